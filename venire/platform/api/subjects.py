from drf_spectacular.openapi import AutoSchema


class SchemaBySubject(AutoSchema):
    """Groups the operations by the module that has them."""

    def get_tags(self) -> list[str]:
        return [type(self.view).__module__.split(".")[3]]
