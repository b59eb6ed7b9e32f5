from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from venire.analytics.exports import open_table
from venire.analytics.report import Report, pool_colour, render_report, render_report_body
from venire.analytics.study_report import slicing_columns, study_report
from venire.analytics.table_names import TABLE_NAMES
from venire.annotation.models import Annotator, Rating, Study
from venire.annotation.progress import pool_progress
from venire.judges.models import Judge
from venire.judges.runs import current_judges
from venire.platform.accounts.views import researcher_required
from venire.platform.dashboard.judges import judges_section
from venire.platform.downloads import download
from venire.platform.studies import entry_link
from venire.spec.problems import InputError
from venire.spec.tables import FORMATS


@require_safe
@researcher_required
def studies(request: HttpRequest) -> HttpResponse:
    listed = [_overview(study) for study in Study.objects.order_by("-created_at")]
    return render(request, "dashboard/studies.html", {"studies": listed})


@require_safe
@researcher_required
def study(request: HttpRequest, name: str) -> HttpResponse:
    found = get_object_or_404(Study, name=name)
    context = {**judges_section(found), "tables": TABLE_NAMES, "formats": list(FORMATS)}
    return render(request, "dashboard/study.html", _overview(found) | context)


@require_safe
@researcher_required
def report(request: HttpRequest, name: str) -> HttpResponse:
    found = get_object_or_404(Study, name=name)
    by = _slicing(request)
    context: dict[str, Any] = {"study": found, "columns": slicing_columns(found), "by": by}
    context["has_excluded"] = found.ratings.filter(status=Rating.Status.EXCLUDED).exists()
    try:
        context["body"] = render_report_body(_report(request, found))
    except InputError as error:
        messages.error(request, str(error))
    return render(request, "dashboard/report.html", context)


@require_safe
@researcher_required
def offline_report(request: HttpRequest, name: str) -> HttpResponse:
    found = get_object_or_404(Study, name=name)
    try:
        page = render_report(_report(request, found), "html")
    except InputError as error:
        messages.error(request, str(error))
        return redirect("dashboard:study", name)
    attachment = content_disposition_header(True, f"{name}-report.html")
    return HttpResponse(page, headers={"Content-Disposition": attachment})


@require_safe
@researcher_required
def table(request: HttpRequest, name: str, table: str, file_format: str) -> HttpResponseBase:
    if table not in TABLE_NAMES or file_format not in FORMATS:
        raise Http404
    found = get_object_or_404(Study, name=name)
    opened = open_table(found, table, everything=request.GET.get("status") == "all")
    try:
        return download(opened, f"{name}-{table}", file_format)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("dashboard:study", name)


def _report(request: HttpRequest, study: Study) -> Report:
    return study_report(study, by=_slicing(request), with_excluded="with_excluded" in request.GET)


def _slicing(request: HttpRequest) -> list[str]:
    return [column for column in request.GET.getlist("by") if column]


def _overview(study: Study) -> dict[str, Any]:
    return {
        "study": study,
        "pools": [
            {"progress": progress, "colour": pool_colour(index), "link": entry_link(progress.pool)}
            for index, progress in enumerate(pool_progress(study))
        ],
        "has_simulated": current_judges(study).filter(source=Judge.Source.SIMULATED).exists()
        or Annotator.objects.filter(pool__study=study, source=Annotator.Source.SIMULATED).exists(),
    }
