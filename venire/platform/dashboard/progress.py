from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_safe

from venire.analytics.report import pool_colour
from venire.annotation.progress import PoolProgress, pool_progress
from venire.judges.current import current_judges
from venire.judges.models import Judge
from venire.platform.accounts.access import Access, Right, access_of, studies_of
from venire.platform.dashboard.judges import judges_section
from venire.platform.dashboard.pages import needs, signed_in, study_page
from venire.platform.models import Via
from venire.platform.use_cases.studies import entry_link


@require_safe
@login_required
def studies(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    listed = [
        _overview(access_of(user, study, Via.BROWSER))
        for study in studies_of(user).order_by("-created_at")
    ]
    return render(request, "dashboard/studies.html", {"studies": listed})


@needs(Right.VISIT)
def study(request: HttpRequest, access: Access) -> HttpResponse:
    if not access.allows(Right.SEE_POOL):
        return redirect("dashboard:writing", access.study.name)
    context = _overview(access)
    if access.allows(Right.SEE_ALL):
        context |= judges_section(access.study)
    return study_page(request, access, "dashboard/study.html", context)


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


urlpatterns = [path("", study, name="study")]
