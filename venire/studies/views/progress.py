"""The list of studies, and the page that shows a study's progress."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from venire.accounts.access import Access, Right, get_access, visible_studies
from venire.accounts.models import Via
from venire.annotation.lookups import entry_link
from venire.judges.current import current_judges
from venire.judges.models import Judge
from venire.palette import pool_colour
from venire.studies.progress import PoolProgress, pool_progress
from venire.web.pages import current_user, render_study_page, study_view


@require_safe
@login_required
def studies(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    listed = [
        _overview(get_access(user, study, Via.BROWSER))
        for study in visible_studies(user).order_by("-created_at")
    ]
    return render(request, "studies/studies.html", {"studies": listed})


@study_view(Right.VISIT)
def study(request: HttpRequest, access: Access) -> HttpResponse:
    if not access.allows(Right.SEE_POOL):
        return redirect("dashboard:writing", access.study.name)
    return render_study_page(request, access, "studies/study.html", _overview(access))


def _overview(access: Access) -> dict[str, Any]:
    study, sees_all = access.study, access.allows(Right.SEE_ALL)
    pools = pool_progress(study, access.pools) if access.allows(Right.SEE_POOL) else []
    simulated_judges = current_judges(study).filter(source=Judge.Source.SIMULATED)
    return {
        "study": study,
        "sees_all": sees_all,
        "pools": [_tile(progress) for progress in pools],
        "has_simulated": any(progress.simulated_annotators for progress in pools)
        or (sees_all and simulated_judges.exists()),
    }


def _tile(progress: PoolProgress) -> dict[str, Any]:
    pool, cost = progress.pool, progress.cost_left
    return {
        "progress": progress,
        "colour": pool_colour(pool.colour),
        "link": entry_link(pool),
        "time_left": _duration(progress.seconds_left),
        "work_left": _duration(progress.work_seconds_left, longest="h"),
        "cost_left": "" if cost is None else f"{cost:,.2f}",
    }


def _duration(seconds: float | None, longest: str = "days") -> str:
    if not seconds:
        return ""
    if seconds < 90 * 60:
        return f"{max(1, round(seconds / 60))} min"
    if seconds < 48 * 3600 or longest == "h":
        return f"{seconds / 3600:,.0f} h"
    return f"{seconds / 86400:,.0f} days"
