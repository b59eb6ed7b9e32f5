"""An annotator's own address, which shows whatever comes next and takes the answer."""

from contextlib import suppress
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_http_methods

from venire.annotation import statements
from venire.annotation.assignment import PRACTICE, NoItem, next_assignment
from venire.annotation.models import Annotator, Assignment, Item
from venire.annotation.pages.identity import annotator_path, annotator_required
from venire.annotation.pages.onboarding import step_page, submit_step
from venire.annotation.pages.responses import acknowledge, refuse, render_page
from venire.annotation.pages.screen import answered_before, render_screen
from venire.annotation.people.onboarding import next_step
from venire.annotation.people.outcomes import finish_for_lack_of_work
from venire.annotation.ratings import TooLateError, skip_item, submit_rating

WAIT_SECONDS = 15
MAX_SECONDS = 24 * 3600
NO_IMAGE = "The image did not load."


@require_http_methods(["GET", "POST"])
@annotator_required
def rate(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        if request.POST.get("_step") == "break":
            return _end_break(request, annotator)
        return (submit_step if "_step" in request.POST else _submit)(request, annotator)
    if "removed" in request.GET:
        return _notice(request, annotator, "removed")
    if not annotator.outcome and annotator.pool.study.is_open and (step := next_step(annotator)):
        return step_page(request, annotator, step)
    assignment = next_assignment(annotator)
    if assignment is NoItem.WAIT:
        return render_page(
            request, annotator.pool, "wait", annotator=annotator, seconds=WAIT_SECONDS
        )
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
    """Returns the next screen, for the script to hold ready. Empty if a whole page comes next."""
    following = None if next_step(annotator) else next_assignment(annotator, after=number)
    return _screen_ahead(request, annotator, following, status=200)


def _screen_ahead(
    request: HttpRequest, annotator: Annotator, following: Assignment | NoItem | None, status: int
) -> HttpResponse:
    if isinstance(following, Assignment) and not _needs_break(annotator, following):
        return render_screen(request, annotator, following, template="screen", status=status)
    # An empty 201 tells the script that it need not ask again, which a 204 would not.
    return HttpResponse(status=201 if status == 201 else 204, headers={"Cache-Control": "no-store"})


@require_GET
@annotator_required
def back(request: HttpRequest, annotator: Annotator, number: int) -> HttpResponse:
    """Shows the answered screen before that one, if it is recent."""
    if annotator.outcome:
        return redirect(annotator_path(annotator))
    if assignment := answered_before(annotator, number):
        return render_screen(request, annotator, assignment)
    return _notice(request, annotator, "no_earlier")


def _notice(request: HttpRequest, annotator: Annotator, key: str) -> HttpResponse:
    """Renders a page with one sentence, and a link to go on."""
    notice = annotator.pool.strings[key]
    return render_page(request, annotator.pool, "notice", annotator=annotator, notice=notice)


def _own_assignment(annotator: Annotator, key: str) -> Assignment:
    number = int(key) if key.isdecimal() and len(key) < 19 else 0
    found = statements.OWN_ASSIGNMENT.records(assignment=number, annotator=annotator.pk)
    for assignment, version in found:
        assignment.form_version = version
        return assignment
    raise Assignment.DoesNotExist


def _needs_break(annotator: Annotator, assignment: Assignment) -> bool:
    every = annotator.pool.study.spec.care.break_every
    since_rest = assignment.place - annotator.rested_after
    return bool(every and assignment.kind != PRACTICE and since_rest > every)


def _end_break(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    annotator.rested_after = int(_posted_number(request, "_done", annotator.screens_given) or 0)
    annotator.save(update_fields=["rested_after"])
    return acknowledge(request, annotator_path(annotator))


def _posted_number(request: HttpRequest, name: str, highest: float) -> float | None:
    """Returns a posted number, or None if it is missing or out of range."""
    with suppress(KeyError, ValueError):
        number = float(request.POST[name])
        return number if 0 <= number <= highest else None
    return None


def _age(request: HttpRequest) -> float:
    return _posted_number(request, "_age", 365 * MAX_SECONDS) or 0


def _submit(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    try:
        assignment = _own_assignment(annotator, request.POST.get("_assignment", ""))
        if not request.POST.keys() & {"_problem", "_no_image", "_skip"}:
            return _submit_answers(request, annotator, assignment)
        problem = NO_IMAGE if "_no_image" in request.POST else ""
        if "_problem" in request.POST:
            problem = request.POST["_problem"].strip() or "(no details)"
        if problem or annotator.pool.study.spec.care.skip:
            skip_item(
                annotator=annotator, assignment=assignment, problem=problem, age=_age(request)
            )
        return acknowledge(request, annotator_path(annotator))
    except (Assignment.DoesNotExist, Item.DoesNotExist):  # the item or its question was removed
        return refuse(request, "removed", redirect(annotator_path(annotator) + "?removed"))
    except TooLateError:
        return refuse(
            request, "too_late", redirect(annotator_path(annotator, "finish") + "?too_late")
        )


def _submit_answers(
    request: HttpRequest, annotator: Annotator, assignment: Assignment
) -> HttpResponse:
    posted = dict(request.POST.lists())
    filled = assignment.form_version.form.read_posted(posted, swapped=bool(assignment.swapped))
    if filled.errors:
        page = render_screen(request, annotator, assignment, posted=posted, errors=filled.errors)
        return refuse(request, "invalid", page)
    store = partial(
        submit_rating,
        annotator=annotator,
        assignment=assignment,
        answers=filled.answers,
        submission="".join(filter(str.isalnum, request.POST.get("_submission", "")[:40])),
        seconds=_posted_number(request, "_seconds", MAX_SECONDS),
        age=_age(request),
    )
    # The script asks for the next screen with the answer, which halves a crowd's requests.
    after = _posted_number(request, "_after", annotator.screens_given)
    if after and not next_step(annotator):
        following = next_assignment(annotator, after=int(after), store_answer=store)
        return _screen_ahead(request, annotator, following, status=201)
    store()
    if assignment.kind == PRACTICE:
        return acknowledge(request, annotator_path(annotator, "back", assignment.number + 1))
    return acknowledge(request, annotator_path(annotator))
