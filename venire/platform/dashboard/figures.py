"""Pages that show stored figures, and reload while a worker computes newer ones."""

from collections.abc import Mapping
from datetime import timedelta
from math import ceil
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from venire.platform.accounts.access import Access
from venire.platform.dashboard.pages import study_page
from venire.platform.models import Job
from venire.platform.use_cases.reports import Figures

RELOAD_SECONDS = 2
# If no worker has come by then, the old figures are left to be read in peace.
WAIT_FOR_WORKER = timedelta(minutes=1)


def figures_page(
    request: HttpRequest,
    access: Access,
    template: str,
    figures: Figures,
    context: Mapping[str, Any],
    *,
    replace_stale: bool = False,
) -> HttpResponse:
    """Reloads until there are figures. Only a page that nobody types into may `replace_stale`."""
    response = study_page(request, access, template, {"figures": figures, **context})
    job, snapshot = figures.job, figures.snapshot
    if job is None or job.is_finished:
        return response
    if snapshot is None:
        response["Refresh"] = str(RELOAD_SECONDS)
    elif replace_stale and _is_coming(job):
        took = snapshot.finished_at - snapshot.as_of  # so that one reload is usually enough
        response["Refresh"] = str(RELOAD_SECONDS + ceil(took.total_seconds()))
    return response


def _is_coming(job: Job) -> bool:
    return job.state == Job.State.RUNNING or timezone.now() < job.created_at + WAIT_FOR_WORKER
