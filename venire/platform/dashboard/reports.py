from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.http import content_disposition_header

from venire.analytics.report import Report, render_report, render_report_body
from venire.analytics.study_report import slicing_columns, study_report
from venire.annotation.models import Rating, Study
from venire.platform.accounts.access import Access, Right
from venire.platform.dashboard.pages import needs, study_page
from venire.spec.problems import InputError


@needs(Right.SEE_ALL)
def report(request: HttpRequest, access: Access) -> HttpResponse:
    found = access.study
    by = _slicing(request)
    context: dict[str, Any] = {"study": found, "columns": slicing_columns(found), "by": by}
    context["has_excluded"] = found.ratings.filter(status=Rating.Status.EXCLUDED).exists()
    try:
        context["body"] = render_report_body(_report(request, found))
    except InputError as error:
        messages.error(request, str(error))
    return study_page(request, access, "dashboard/report.html", context)


@needs(Right.SEE_ALL)
def offline_report(request: HttpRequest, access: Access) -> HttpResponse:
    found = access.study
    try:
        page = render_report(_report(request, found), "html")
    except InputError as error:
        messages.error(request, str(error))
        return redirect("dashboard:study", access.study.name)
    attachment = content_disposition_header(True, f"{access.study.name}-report.html")
    return HttpResponse(page, headers={"Content-Disposition": attachment})


def _report(request: HttpRequest, study: Study) -> Report:
    return study_report(study, by=_slicing(request), with_excluded="with_excluded" in request.GET)


def _slicing(request: HttpRequest) -> list[str]:
    return [column for column in request.GET.getlist("by") if column]


urlpatterns = [
    path("report/", report, name="report"),
    path("report.html", offline_report, name="offline-report"),
]
