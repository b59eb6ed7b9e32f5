from venire.spec.section import Section


class WritingSpec(Section):
    pass
