from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path

from venire.annotation.models import Study
from venire.judges.costs import dollars
from venire.judges.current import current_judges
from venire.judges.ledger import spent_by
from venire.judges.models import Judge
from venire.judges.runs import judge_progress, runnable_judges
from venire.platform.accounts.access import Access, Right
from venire.platform.dashboard.jobs import job_page
from venire.platform.dashboard.pages import needs, study_page
from venire.platform.use_cases.judging import (
    ACTIONS,
    control_judges,
    latest_estimate,
    start_estimate,
)


def judges_section(study: Study) -> dict[str, Any]:
    """What `dashboard/judges.html` shows."""
    runs = judge_progress(study)
    has_models = any(run.judge.source == Judge.Source.MODEL for run in runs)
    return {"judges": runs, "has_models": has_models, **_spending(study)}


@needs(post=Right.EDIT)
def control_judge(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    found = get_object_or_404(current_judges(access.study), name=judge, source=Judge.Source.MODEL)
    control_judges(access, [found], next((a for a in ACTIONS if a in request.POST), "run"))
    return redirect("dashboard:study", access.study.name)


@needs(post=Right.EDIT)
def run_judges(request: HttpRequest, access: Access) -> HttpResponse:
    control_judges(access, runnable_judges(access.study), "run")
    return redirect("dashboard:study", access.study.name)


@needs(Right.EDIT, post=Right.EDIT)
def estimate(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        return job_page(start_estimate(access))
    made = latest_estimate(access)
    rows = made.result["judges"] if made else []
    context = {
        "made": made,
        "rows": [(row, dollars(row["likely_cost"]), dollars(row["highest_cost"])) for row in rows],
        "calls": sum(row["calls"] for row in rows),
        "likely": dollars(sum(row["likely_cost"] for row in rows)),
        "highest": dollars(sum(row["highest_cost"] for row in rows)),
        "is_partial": any(row["unpriced"] or row["obstacle"] for row in rows),
    }
    return study_page(request, access, "dashboard/estimate.html", context | _spending(access.study))


def _spending(study: Study) -> dict[str, str]:
    spent, budget = spent_by(study), study.spec.budget
    return {
        "spent": dollars(spent) if spent or budget is not None else "",
        "budget": "" if budget is None else dollars(budget),
    }


urlpatterns = [
    path("judges/<name:judge>/", control_judge, name="judge"),
    path("judge-runs/", run_judges, name="run-judges"),
    path("judge-estimate/", estimate, name="estimate"),
]
