from collections.abc import Mapping
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.safestring import SafeString
from django.views.decorators.gzip import gzip_page

from venire.accounts.access import Access, Right
from venire.analytics.models import Snapshot
from venire.analytics.report.folds import SERVED_TABLES, fill_gaps
from venire.analytics.services import (
    ReportPendingError,
    StoredReport,
    checked_variant,
    current_report,
    export_report,
    latest_report,
    refresh_report,
    report_table,
    table_response,
)
from venire.analytics.snapshots import PLAIN, Variant
from venire.annotation.models import Annotator
from venire.jobs.views import redirect_to_job
from venire.stats.question import MAX_PAIRED_POOLS
from venire.web.double_submit import View
from venire.web.downloads import attachment
from venire.web.pages import reload_after, render_study_page, study_view
from venire.web.tabs import Tab

RELOAD_SECONDS = 2


def redirects_while_computing(view: View) -> View:
    """Makes a view that calls `current_report` show the job's progress until there is a report."""

    @wraps(view)
    def waiting_view(*args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(*args, **kwargs)
        except ReportPendingError as pending:
            return redirect_to_job(pending.job)

    return waiting_view


@gzip_page
@study_view(Right.SEE_ALL, post=Right.SEE_ALL)
def report(request: HttpRequest, access: Access) -> HttpResponseBase:
    variant = _variant(request)
    if request.method == "POST":
        return redirect_to_refresh(request, access, variant)
    if (table := request.GET.get("download", "")) in SERVED_TABLES:
        return _download(access, variant, table)
    stored = latest_report(access, variant)
    excluded = Annotator.objects.filter(pool__study=access.study).exclude(excluded_at=None)
    context = {"variant": variant, "has_excluded": excluded.exists()}
    if len(pools := access.study.spec.pools) > MAX_PAIRED_POOLS or variant.compare:
        context |= {
            "pool_names": [pool.name for pool in pools],
            "pair": [*variant.compare, "", ""][:2],
        }
    if snapshot := stored.snapshot:
        context["columns"] = snapshot.read_json("slicing_columns")
        if not snapshot.error:
            context["body"] = _body(request, snapshot)
    return render_snapshot_page(request, access, "analytics/report.html", stored, context)


@gzip_page
@study_view(Right.SEE_ALL)
@redirects_while_computing
def offline_report(request: HttpRequest, access: Access) -> HttpResponseBase:
    stored = current_report(access, _variant(request), allow_stale=True)
    file_name = f"{access.study.name}-report.html"
    return attachment([export_report(access, stored)], file_name, "text/html; charset=utf-8")


@redirects_while_computing
def _download(access: Access, variant: Variant, name: str) -> HttpResponseBase:
    """Returns a table of the stored report, which is the one that the page shows."""
    stored = latest_report(access, variant)
    table = report_table(stored if stored.snapshot else current_report(access, variant), name)
    access.record("exported the report", f"{name}, as csv")
    return table_response(table, f"{access.study.name}-{name}", "csv")


def _body(request: HttpRequest, snapshot: Snapshot) -> SafeString:
    """Returns the stored report, which was escaped when made, with the fold that is asked for."""
    options = request.GET.copy()
    options.pop("open", None)
    return fill_gaps(
        snapshot.read("body").decode(),
        request.GET.get("open", ""),
        read=lambda name: snapshot.read(f"fold/{name}").decode(),
        query=options.urlencode(),
    )


def _variant(request: HttpRequest) -> Variant:
    by, compare = (request.GET.getlist(name) for name in ("by", "compare"))
    if len(set(compare) - {""}) < 2:  # one pool "with all pools"
        compare = []
    return checked_variant(by, with_excluded="with_excluded" in request.GET, compare=compare)


def render_snapshot_page(
    request: HttpRequest,
    access: Access,
    template: str,
    stored: StoredReport,
    context: Mapping[str, Any],
) -> HttpResponse:
    """Renders a page that reloads until there are figures, and never while some may be read."""
    response = render_study_page(request, access, template, {"stored": stored, **context})
    is_empty = stored.snapshot is None or (stored.new_ratings and not stored.snapshot.ratings)
    if is_empty and stored.job and not stored.job.is_finished:
        reload_after(request, response, RELOAD_SECONDS)
    return response


def redirect_to_refresh(
    request: HttpRequest, access: Access, variant: Variant = PLAIN
) -> HttpResponse:
    """Starts a refresh of the report, shows its progress, and then returns to this page."""
    job, back = refresh_report(access, variant), {"next": request.get_full_path()}
    return redirect(reverse("dashboard:job", args=[job.study.name, job.pk], query=back))


TABS = [Tab(70, "Report", "report", Right.SEE_ALL)]
urlpatterns = [
    path("report/", report, name="report"),
    path("report.html", offline_report, name="offline-report"),
]
