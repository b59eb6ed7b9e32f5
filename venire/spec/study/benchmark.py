from venire.spec.section import Section


class BenchmarkSpec(Section):
    pass
