"""The ways out: finishing, stopping early and withdrawing, and the help page that offers them."""

from typing import cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_http_methods

from venire.annotation import annotators
from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.crowd.panels import arrival_of, way_back
from venire.annotation.crowd.way_in import next_step
from venire.annotation.models import Annotator
from venire.annotation.pages.frame import render_message, render_page
from venire.annotation.pages.identity import annotator_path, annotator_required, personal_path
from venire.spec.strings import fill
from venire.spec.study import Outcome


@require_GET
@annotator_required
def help_page(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    link = request.build_absolute_uri(personal_path(annotator))
    return render_page(request, annotator.pool, "help", annotator=annotator, personal_link=link)


@require_http_methods(["GET", "POST"])
@annotator_required
def finish(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    pool = annotator.pool
    if request.method == "POST":
        if not next_step(annotator) and isinstance(next_assignment(annotator), NoItem):
            annotators.finish_for_lack_of_work(annotator)
        else:
            annotators.finish(annotator, Annotator.Outcome.STOPPED)
        return redirect(request.path)
    if not annotator.outcome:
        return redirect(annotator_path(annotator))
    outcome = cast(Outcome, annotator.outcome)
    count = fill(pool.strings["complete_count"], count=annotator.rated_count)
    return render_message(
        request,
        pool,
        "complete" if outcome == "stopped" else outcome,
        annotator=annotator,
        count=count if outcome in ("complete", "stopped") else "",
        way_back=way_back(pool, outcome, arrival_of(annotator) if pool.spec.panel else None),
    )


@require_http_methods(["GET", "POST"])
@annotator_required
def withdraw(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    pool = annotator.pool
    if annotator.outcome == Annotator.Outcome.SCREENED_OUT:
        # Their answers were never kept, and erasing the id would let them try other ones.
        return redirect(annotator_path(annotator, "finish"))
    if request.method == "GET":
        return render_page(request, pool, "withdraw", annotator=annotator)
    back = way_back(pool, "no_consent", arrival_of(annotator))
    annotators.withdraw(annotator)
    return render_message(request, pool, "withdrawn", way_back=back, erased=annotator.pseudonym)
