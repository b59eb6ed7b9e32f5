from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.analytics.services import (
    ReportPendingError,
    StoredReport,
    checked_variant,
    current_report,
    export_report,
)
from venire.analytics.snapshots import PLAIN, Variant
from venire.jobs.api import JobStatus, job_accepted
from venire.web.api import StudyView

COMPARE_HELP = "Analyse only these pools, and each pair of them in full."


class StaleQuery(s.Serializer):
    allow_stale = s.BooleanField(
        default=False,
        help_text="Take the latest stored figures of a large study, in place of a 202.",
    )


class ReportQuery(StaleQuery):
    by = s.ListField(child=s.CharField(), default=list, help_text="Columns to slice by.")
    with_excluded = s.BooleanField(default=False)
    compare = s.ListField(child=s.CharField(), default=list, help_text=COMPARE_HELP)


class StoredReportView(StudyView):
    """A view that answers from the stored report, with headers that say how fresh that is.

    While the report is being computed, the answer is a 202 with the job to wait for.
    """

    _stored: StoredReport | None = None

    def stored_report(self, allow_stale: bool, variant: Variant = PLAIN) -> StoredReport:
        self._stored = current_report(self.access, variant, allow_stale=allow_stale)
        return self._stored

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, ReportPendingError):
            return job_accepted(error.job)
        return super().handle_exception(error)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        if (stored := self._stored) and stored.as_of and response.status_code == 200:
            response["Venire-As-Of"] = s.DateTimeField().to_representation(stored.as_of)
            response["Venire-Current"] = "true" if stored.is_current else "false"
        return super().finalize_response(request, response, *args, **kwargs)


class ReportView(StoredReportView):
    rights = {"GET": Right.SEE_ALL}

    @extend_schema(
        operation_id="report",
        parameters=[ReportQuery],
        responses={(200, "text/html"): OpenApiTypes.STR, 202: JobStatus},
    )
    def get(self, request: Request, name: str) -> HttpResponse:
        """The report as one file. After a 202, wait for the job and ask again."""
        query = self.query(ReportQuery)
        variant = checked_variant(
            query["by"], with_excluded=query["with_excluded"], compare=query["compare"]
        )
        stored = self.stored_report(query["allow_stale"], variant)
        return HttpResponse(export_report(self.access, stored))


urlpatterns = [path("report/", ReportView.as_view(), name="report")]
