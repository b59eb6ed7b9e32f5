from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_safe

from venire.analytics.report import pool_colour
from venire.analytics.table_names import TABLE_NAMES
from venire.annotation.models import Annotator
from venire.annotation.progress import pool_progress
from venire.judges.models import Judge
from venire.judges.runs import current_judges
from venire.platform.accounts.access import Access, Right, access_of, studies_of
from venire.platform.dashboard.judges import judges_section
from venire.platform.dashboard.pages import needs, signed_in, study_page
from venire.platform.models import Via
from venire.platform.studies import entry_link
from venire.spec.tables import FORMATS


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
    context = _overview(access) | {"tables": TABLE_NAMES, "formats": list(FORMATS)}
    if access.allows(Right.SEE_ALL):
        context |= judges_section(access.study)
    return study_page(request, access, "dashboard/study.html", context)


def _overview(access: Access) -> dict[str, Any]:
    study = access.study
    return {
        "study": study,
        "pools": [
            {"progress": progress, "colour": pool_colour(index), "link": entry_link(progress.pool)}
            for index, progress in enumerate(pool_progress(study))
            if progress.pool in access.pools and access.allows(Right.SEE_POOL)
        ],
        "has_simulated": current_judges(study).filter(source=Judge.Source.SIMULATED).exists()
        or Annotator.objects.filter(pool__study=study, source=Annotator.Source.SIMULATED).exists(),
    }


urlpatterns = [path("", study, name="study")]
