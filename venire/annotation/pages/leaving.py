"""The pages for finishing, stopping early and withdrawing, and the help page that offers them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_http_methods

from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.models import Annotator
from venire.annotation.pages.identity import (
    annotator_path,
    annotator_required,
    personal_path,
    redirect_erased,
)
from venire.annotation.pages.responses import render_message, render_page
from venire.annotation.people import outcomes
from venire.annotation.people.onboarding import next_step
from venire.annotation.people.outcomes import Outcome
from venire.annotation.people.panels import arrival_of, panel_return
from venire.annotation.people.payments import is_being_paid
from venire.annotation.people.withdrawal import record_withdrawal, try_to_erase
from venire.spec.strings import fill


@require_GET
@annotator_required
def help_page(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    link = request.build_absolute_uri(personal_path(annotator))
    return render_page(request, annotator.pool, "help", annotator=annotator, personal_link=link)


@require_http_methods(["GET", "POST"])
@annotator_required
def finish(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    pool = annotator.pool
    if request.method == "POST" and not annotator.outcome:
        outcome = outcomes.outcome_of_leaving(annotator, has_work=_has_work(annotator))
        if outcome == Outcome.STOPPED and "_confirmed" not in request.POST:
            return render_page(request, pool, "stop", annotator=annotator)
        outcomes.finish(annotator, outcome)
    if request.method == "POST":
        return redirect(request.path)
    if not annotator.outcome:
        return redirect(annotator_path(annotator))
    if not annotator.finished_at:  # they are the last to hear of it
        outcomes.finish(annotator, annotator.outcome)
    is_closed = annotator.outcome == Outcome.FULL and not pool.study.is_open
    rated = annotator.rated_count
    return render_message(
        request,
        pool,
        "closed" if is_closed else annotator.outcome,
        annotator=annotator,
        count=fill(pool.strings["complete_count"], count=rated) if rated else "",
        panel_return=panel_return(pool, annotator.outcome, arrival_of(annotator)),
        is_too_late="too_late" in request.GET,
    )


def _has_work(annotator: Annotator) -> bool:
    if annotator.pool.study.is_open and next_step(annotator):
        return True
    return not isinstance(next_assignment(annotator), NoItem)


@require_http_methods(["GET", "POST"])
@annotator_required
def withdraw(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if annotator.has_done_share:  # and so has earned the pay, even before seeing the last page
        outcomes.finish_for_lack_of_work(annotator)
    pool, is_owed = annotator.pool, is_being_paid(annotator)
    if request.method == "GET":
        return render_page(request, pool, "withdraw", annotator=annotator, is_owed=is_owed)
    keep_pay = "_give_up_pay" not in request.POST
    back = panel_return(pool, annotator.outcome or Outcome.NO_CONSENT, arrival_of(annotator))
    record_withdrawal(annotator, keep_pay=keep_pay)
    try_to_erase(annotator)
    return redirect_erased(request, annotator, back, is_owed=is_owed and keep_pay)
