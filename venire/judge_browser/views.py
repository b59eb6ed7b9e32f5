from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path

from venire.accounts.access import Access, Right
from venire.analytics.services import latest_report
from venire.analytics.views import redirect_to_refresh
from venire.annotation.models import Study
from venire.jobs.models import Job
from venire.jobs.views import redirect_to_job
from venire.judge_browser.comparison_page import compare, comparison_url, judge_choices
from venire.judge_browser.listing import changes_between, list_versions
from venire.judge_browser.prompts import example_prompts
from venire.judge_browser.services import (
    USUAL_TEMPLATE,
    add_robustness,
    count_variants,
    edit_prompt,
)
from venire.judges.costs import describe_spent, dollars
from venire.judges.current import current_judges, runnable_judges
from venire.judges.ledger import spending_of
from venire.judges.models import Judge
from venire.judges.progress import judge_progress
from venire.judges.services import ACTIONS, control_judges, start_estimate
from venire.judges.trials import TRIAL_SIZE
from venire.judges.versions import all_versions, earlier_version
from venire.problems import InputError
from venire.web.pages import render_study_page, study_view
from venire.web.tabs import Tab


@study_view(Right.SEE_ALL, post=Right.SEE_ALL)
def judges(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        return redirect_to_refresh(request, access)
    study = access.study
    runs = {run.judge.name: run for run in judge_progress(study)}
    stored = latest_report(access) if study.judges.exists() else None
    listed = list_versions(study, stored.snapshot if stored else None)
    context = {
        "stored": stored,
        "judges": [(name, runs.get(name), versions) for name, versions in listed.items()],
        "choices": judge_choices(listed),
        "has_models": any(run.judge.source == Judge.Source.MODEL for run in runs.values()),
        "trial_size": TRIAL_SIZE,
        **_spending_context(study),
    }
    return render_study_page(request, access, "judge_browser/judges.html", context)


@study_view(post=Right.EDIT)
def control_judge(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    found = get_object_or_404(current_judges(access.study), name=judge, source=Judge.Source.MODEL)
    if "robustness" in request.POST:
        add_robustness(access, judge)
        messages.info(request, f"Run {judge}.reversed and {judge}.repeated to see what flips.")
    else:
        action = next((action for action in ACTIONS if action in request.POST), "run")
        limit = {"retry": found.item_limit}.get(action, TRIAL_SIZE * ("try" in request.POST))
        control_judges(access, [found], action, limit)
    return redirect("dashboard:judges", access.study.name)


@study_view(post=Right.EDIT)
def run_judges(request: HttpRequest, access: Access) -> HttpResponse:
    control_judges(access, runnable_judges(access.study), "run")
    return redirect("dashboard:judges", access.study.name)


@study_view(Right.SEE_ALL, post=Right.EDIT)
def version(request: HttpRequest, access: Access, judge_id: int) -> HttpResponse:
    study, mistake = access.study, ""
    judge = get_object_or_404(all_versions(study), pk=judge_id)
    current = current_judges(study).filter(name=judge.name, source=Judge.Source.MODEL).first()
    typed = {
        "template": judge.recipe.get("template") or USUAL_TEMPLATE,
        "system_prompt": judge.recipe.get("system_prompt", ""),
    }
    if request.method == "POST":
        typed = {key: request.POST.get(key, text) for key, text in typed.items()}
        try:
            return _save_prompt(request, access, edit_prompt(access, judge.name, **typed), judge)
        except InputError as error:
            mistake = str(error)
            study.refresh_from_db()
    stored = latest_report(access)
    versions = list_versions(study, stored.snapshot)[judge.name]
    names = {each.name for each in study.spec.judges}
    differences = set(changes_between(judge, current)) if current else set()
    context = {
        "judge": judge,
        "current": current,
        "stored": stored,
        "versions": versions,
        "version": next(each for each in versions if each.judge == judge),
        "earlier": earlier_version(judge),
        "prompts": example_prompts(judge),
        "typed": typed,
        "mistake": mistake,
        "can_go_back": differences and differences <= {"prompt", "system prompt"},
        "variants": count_variants(current) if current else 0,
        "has_robustness": names & {f"{judge.name}.reversed", f"{judge.name}.repeated"}
        or judge.recipe.keys() & {"reversed", "rewording", "repeated"},
        "trial_size": min(TRIAL_SIZE, study.item_count),
    }
    return render_study_page(request, access, "judge_browser/version.html", context)


def _save_prompt(request: HttpRequest, access: Access, saved: Judge, edited: Judge) -> HttpResponse:
    """Tries the saved version if that was asked for, and leads to what it changed."""
    if "try" not in request.POST:
        messages.info(request, f"{saved.name} is now version {saved.version}.")
        return redirect("dashboard:judge-version", access.study.name, saved.pk)
    control_judges(access, [saved], "run", TRIAL_SIZE)
    has_answers = edited != saved and edited.judgments.filter(is_current=True).exists()
    if before := edited if has_answers else earlier_version(saved):
        return redirect(comparison_url(before, saved))
    return redirect("dashboard:judges", access.study.name)


@study_view(Right.EDIT, post=Right.EDIT)
def estimate(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        return redirect_to_job(start_estimate(access))
    estimates = access.study.jobs.filter(name="estimate_cost", state=Job.State.DONE)
    made = estimates.order_by("pk").last()
    rows = made.result["judges"] if made else []
    context = {
        "made": made,
        "rows": [
            (row, _total([row], "likely_cost"), _total([row], "highest_cost")) for row in rows
        ],
        "calls": sum(row["calls"] for row in rows),
        "likely": _total(rows, "likely_cost"),
        "highest": _total(rows, "highest_cost"),
        "is_partial": any(row["obstacle"] for row in rows),
    }
    return render_study_page(
        request, access, "judge_browser/estimate.html", context | _spending_context(access.study)
    )


def _total(rows: list[dict[str, Any]], cost: str) -> str:
    is_unknown = any(row["unpriced"] for row in rows)
    return "Not known" if is_unknown else dollars(sum(row[cost] for row in rows))


def _spending_context(study: Study) -> dict[str, str]:
    spending = spending_of(study)
    spent = describe_spent(spending.spent, spending.unpriced_calls)
    if spending.budget is None:
        return {"spent": spent, "budget": ""}
    return {"spent": spent or dollars(0), "budget": dollars(spending.budget)}


TABS = [Tab(65, "Judges", "judges", Right.SEE_ALL)]
# Only a judge's name may stand alone after `judges/`, since it could be any word.
urlpatterns = [
    path("judges/", judges, name="judges"),
    path("judges/<name:judge>/", control_judge, name="judge"),
    path("judges/all/run/", run_judges, name="run-judges"),
    path("judges/all/estimate/", estimate, name="estimate"),
    path("judges/versions/<int:judge_id>/", version, name="judge-version"),
    path("judges/versions/compare/", compare, name="judge-comparison"),
]
