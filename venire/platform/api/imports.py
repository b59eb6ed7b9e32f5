from typing import Any

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers as s
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from venire.platform.accounts.access import Right
from venire.platform.api.base import StudyView
from venire.platform.api.jobs import JobStatus, job_accepted
from venire.platform.use_cases.imports import CHOICES, HINTS, LISTS, TABLES, start_import
from venire.spec.tables import limits


@extend_schema_field(OpenApiTypes.BINARY)
class TableFile(s.FileField):
    pass


def _option(name: str) -> s.Field:
    described: dict[str, Any] = {"required": False, "help_text": HINTS[name]}
    if name in LISTS:
        return s.ListField(child=s.CharField(), **described)
    return (
        s.ChoiceField(CHOICES[name], **described) if name in CHOICES else s.CharField(**described)
    )


class ImportUpload(s.Serializer):
    file = TableFile()
    table = s.ChoiceField(TABLES, default="ratings", help_text="Published norms count as ratings.")

    def get_fields(self) -> dict[str, s.Field]:
        return super().get_fields() | {name: _option(name) for name in HINTS}


class ImportsView(StudyView):
    rights = {"POST": Right.EDIT}
    parser_classes = [MultiPartParser]
    max_body_bytes = limits.FILE_BYTES + limits.MEGABYTE

    @extend_schema(operation_id="import_table", request=ImportUpload, responses={202: JobStatus})
    def post(self, request: Request, name: str) -> Response:
        """Adds ratings, norms or judgments that were made elsewhere.

        The job's result has `table`, `added`, `revised`, `unchanged` and `notices`.
        """
        return job_accepted(start_import(self.access, **self.parsed(ImportUpload)))


urlpatterns = [path("imports/", ImportsView.as_view(), name="imports")]
