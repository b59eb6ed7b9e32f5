from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request

from venire.accounts.access import Right
from venire.analytics.api import StaleQuery, StoredReportView
from venire.analytics.services import table_response
from venire.jobs.api import JobStatus
from venire.systems.services import export_stored_benchmark
from venire.tables.writing import FORMATS
from venire.web.api import list_response, page_schema


class BenchmarkQuery(StaleQuery):
    format = s.ChoiceField(["json", *FORMATS], default="json")


class BenchmarkFigure(s.Serializer):
    system = s.CharField()
    task = s.CharField(allow_blank=True, help_text="Empty for all.")
    language = s.CharField(allow_blank=True, help_text="Empty for all.")
    modality = s.CharField(allow_blank=True, help_text="Empty for all.")
    question = s.CharField(allow_blank=True, help_text="Empty for a score against references.")
    label = s.CharField(allow_blank=True)  # type: ignore[assignment]
    metric = s.CharField()
    pool = s.CharField(allow_blank=True)
    value = s.FloatField(allow_null=True)
    low = s.FloatField(allow_null=True)
    high = s.FloatField(allow_null=True)
    n = s.IntegerField(help_text="How many items it rests on.")
    note = s.CharField(allow_blank=True)
    signature = s.CharField(allow_blank=True, help_text="How the text was split and counted.")
    versus = s.CharField(allow_blank=True, help_text="For a difference, the system taken away.")
    q = s.FloatField(allow_null=True, help_text="A difference is clear if this is 0.05 or less.")


class BenchmarkView(StoredReportView):
    rights = {"GET": Right.SEE_ALL}

    @extend_schema(
        operation_id="benchmark",
        parameters=[BenchmarkQuery],
        responses={
            (200, "application/json"): page_schema(BenchmarkFigure),
            **{(200, media): OpenApiTypes.BINARY for media in FORMATS.values()},
            202: JobStatus,
        },
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """Each system's figures, all in one page. After a 202, wait for the job and ask again."""
        query = self.query(BenchmarkQuery)
        stored = self.stored_report(query["allow_stale"])
        table = export_stored_benchmark(self.access, stored, query["format"])
        if query["format"] == "json":
            return list_response(dict(zip(table.columns, row, strict=True)) for row in table.rows())
        return table_response(table, f"{name}-benchmark", query["format"])


urlpatterns = [path("benchmark/", BenchmarkView.as_view(), name="benchmark")]
