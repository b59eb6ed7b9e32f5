from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path

from venire.annotation.models import Study
from venire.judges.costs import money
from venire.judges.ledger import spent_by
from venire.judges.models import Judge
from venire.judges.runs import cancel_runs, current_judges, judge_progress, start_run, stop_runs
from venire.platform.accounts.access import Access, Right
from venire.platform.dashboard.pages import needs


def judges_section(study: Study) -> dict[str, Any]:
    """What `dashboard/judges.html` shows."""
    spent, budget = spent_by(study), study.spec.budget
    return {
        "judges": judge_progress(study),
        "spent": money(spent) if spent or budget is not None else "",
        "budget": "" if budget is None else money(budget),
    }


@needs(post=Right.EDIT)
def control_judge(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    study = access.study
    found = get_object_or_404(current_judges(study), name=judge, source=Judge.Source.MODEL)
    if "stop" in request.POST:
        stop_runs([found])
    elif "cancel" in request.POST:
        cancel_runs(study, [found])
    else:
        start_run(found, retry_failures="retry" in request.POST)
    return redirect("dashboard:study", access.study.name)


urlpatterns = [path("judges/<name:judge>/", control_judge, name="judge")]
