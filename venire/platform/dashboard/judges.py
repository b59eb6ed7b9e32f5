from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from venire.annotation.models import Study
from venire.judges.models import Judge
from venire.judges.runs import cancel_runs, current_judges, start_run, stop_runs
from venire.platform.accounts.views import researcher_required


@require_POST
@researcher_required
def control_judge(request: HttpRequest, name: str, judge: str) -> HttpResponse:
    study = get_object_or_404(Study, name=name)
    found = get_object_or_404(current_judges(study), name=judge, source=Judge.Source.MODEL)
    if "stop" in request.POST:
        stop_runs([found])
    elif "cancel" in request.POST:
        cancel_runs(study, [found])
    else:
        start_run(found, retry_failures="retry" in request.POST)
    return redirect("dashboard:study", name)
