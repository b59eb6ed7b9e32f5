"""An annotator's own address, which shows whatever comes next and takes the answer."""

from contextlib import suppress
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_http_methods

from venire.annotation import statements
from venire.annotation.annotators import finish_for_lack_of_work
from venire.annotation.assignment import PRACTICE, NoItem, next_assignment
from venire.annotation.crowd.checks import REPEAT_GAP
from venire.annotation.crowd.way_in import next_step
from venire.annotation.models import Annotator, Assignment
from venire.annotation.pages.frame import render_page
from venire.annotation.pages.identity import annotator_path, annotator_required
from venire.annotation.pages.screen import render_screen
from venire.annotation.pages.steps import step_page, submit_step
from venire.annotation.ratings import skip_item, submit_rating

WAIT_SECONDS = 15
MAX_SECONDS = 24 * 3600
# Sent by the script, which wants a bare acknowledgement in place of the next page.
BACKGROUND_HEADER = "HTTP_VENIRE_BACKGROUND"


@require_http_methods(["GET", "POST"])
@annotator_required
def rate(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        if request.POST.get("_step") == "break":
            return _end_break(request, annotator)
        return (submit_step if "_step" in request.POST else _submit)(request, annotator)
    if not annotator.outcome and annotator.pool.study.is_open and (step := next_step(annotator)):
        return step_page(request, annotator, step)
    assignment = next_assignment(annotator)
    if assignment is NoItem.WAIT:
        response = render_page(request, annotator.pool, "wait", annotator=annotator)
        response["Refresh"] = str(WAIT_SECONDS)
        return response
    if assignment is NoItem.DONE:
        finish_for_lack_of_work(annotator)
        return redirect(annotator_path(annotator, "finish"))
    if _needs_break(annotator, assignment):
        done = assignment.place - 1
        return render_page(request, annotator.pool, "break", annotator=annotator, done=done)
    return render_screen(request, annotator, assignment)


@require_GET
@annotator_required
def ahead(request: HttpRequest, annotator: Annotator, number: int) -> HttpResponse:
    """The screen after that one, for the script to hold ready. Empty if a whole page comes next."""
    following = None if next_step(annotator) else next_assignment(annotator, after=number)
    return _screen_ahead(request, annotator, following, status=200)


def _screen_ahead(
    request: HttpRequest, annotator: Annotator, following: Assignment | NoItem | None, status: int
) -> HttpResponse:
    if isinstance(following, Assignment) and not _needs_break(annotator, following):
        return render_screen(request, annotator, following, template="screen", status=status)
    return HttpResponse(status=204, headers={"Cache-Control": "no-store"})


@require_GET
@annotator_required
def back(request: HttpRequest, annotator: Annotator, number: int) -> HttpResponse:
    """The answered screen before that one, if it is recent."""
    recent = range(
        max(0, annotator.screens_given - REPEAT_GAP), min(number, annotator.screens_given + 1)
    )
    answered = annotator.assignments.filter(state=Assignment.State.DONE, number__in=recent)
    assignment = answered.order_by("number").last()
    if assignment is None or annotator.outcome:
        return redirect(annotator_path(annotator))
    return render_screen(request, annotator, assignment)


def _own_assignment(annotator: Annotator, key: str) -> Assignment | None:
    if not (key.isdecimal() and len(key) < 19):
        return None
    found = statements.OWN_ASSIGNMENT.records(assignment=int(key), annotator=annotator.pk)
    for assignment, item, version in found:
        assignment.item, assignment.form_version = item, version
        return assignment
    return None


def _needs_break(annotator: Annotator, assignment: Assignment) -> bool:
    every = annotator.pool.study.spec.care.break_every
    since_rest = assignment.place - annotator.rested_after
    return bool(every and assignment.kind != PRACTICE and since_rest > every)


def _end_break(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    annotator.rested_after = int(_number(request, "_done", annotator.screens_given) or 0)
    annotator.save(update_fields=["rested_after"])
    return redirect(annotator_path(annotator))


def _number(request: HttpRequest, name: str, highest: float) -> float | None:
    with suppress(KeyError, ValueError):
        number = float(request.POST[name])
        return number if 0 <= number <= highest else None
    return None


def _submit(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    # There is no assignment if the researcher has just removed the item or its question.
    if assignment := _own_assignment(annotator, request.POST.get("_assignment", "")):
        with suppress(Assignment.DoesNotExist):
            if "_problem" in request.POST:
                problem = request.POST["_problem"].strip() or "(no details)"
                skip_item(annotator=annotator, assignment=assignment, problem=problem)
            elif "_skip" not in request.POST:
                return _take_answers(request, annotator, assignment)
            elif annotator.pool.study.spec.care.skip:
                skip_item(annotator=annotator, assignment=assignment)
    return _acknowledge(request, annotator_path(annotator))


def _take_answers(
    request: HttpRequest, annotator: Annotator, assignment: Assignment
) -> HttpResponse:
    posted = dict(request.POST.lists())
    filled = assignment.form_version.form.read_posted(posted, swapped=bool(assignment.swapped))
    if filled.errors and BACKGROUND_HEADER in request.META:
        return HttpResponse(status=422)
    if filled.errors:
        return render_screen(request, annotator, assignment, posted=posted, errors=filled.errors)
    store = partial(
        submit_rating,
        annotator=annotator,
        assignment=assignment,
        answers=filled.answers,
        submission="".join(filter(str.isalnum, request.POST.get("_submission", "")[:40])),
        seconds=_number(request, "_seconds", MAX_SECONDS),
        age=_number(request, "_age", 365 * MAX_SECONDS) or 0,
    )
    # The script asks for the next screen with the answer, which halves a crowd's requests.
    after = _number(request, "_after", annotator.screens_given)
    if after and not next_step(annotator):
        following = next_assignment(annotator, after=int(after), first=store)
        return _screen_ahead(request, annotator, following, status=201)
    store()
    if assignment.kind == PRACTICE:
        return _acknowledge(request, annotator_path(annotator, "back", assignment.number + 1))
    return _acknowledge(request, annotator_path(annotator))


def _acknowledge(request: HttpRequest, then: str) -> HttpResponse:
    return HttpResponse(status=204) if BACKGROUND_HEADER in request.META else redirect(then)
