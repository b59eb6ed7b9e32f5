"""Stores an annotator's answers: every answer is kept, and none is kept twice."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from venire.annotation import statements
from venire.annotation.assignment import ITEM, LEASED, PRACTICE, lease_end, save_counters_step
from venire.annotation.locks import lock_annotator
from venire.annotation.models import Annotator, Assignment, CheckAnswer, Rating, Slot
from venire.annotation.people.masking import masked, masked_answers
from venire.annotation.people.outcomes import count_late_rating
from venire.annotation.slots import recount_slots
from venire.annotation.sql import Step, insert, insert_step, run_combined
from venire.spec.questions import Answers
from venire.spec.questions.changes import still_meaningful

DONE, SKIPPED = Assignment.State.DONE, Assignment.State.SKIPPED
MAX_PROBLEM_LENGTH = 1000

Stored = TypeVar("Stored", Rating, CheckAnswer)


class TooLateError(Exception):
    """The answer was given after the annotator had finished, on a page that was still open."""


def submit_rating(
    *,
    annotator: Annotator,
    assignment: Assignment,
    answers: Answers,
    submission: str = "",
    seconds: float | None = None,
    age: float = 0,
    later: list[Step] | None = None,
) -> Rating | CheckAnswer:
    """Stores the answers to a screen, as a rating, a revision or the answer to a check.

    `submission` names one press of the button, so that a late retry cannot undo a revision.
    `seconds` is the browser's own measure, which leaves out the time that the line took, and
    `age` is how many seconds the answer has waited on the device. `later` is for `next_assignment`,
    which sends the steps of a plain rating along with its own.
    """
    pool, now = annotator.pool, timezone.now()
    given_at = now - timedelta(seconds=age)
    answers = masked_answers(answers, assignment.form_version.form, annotator)
    with lock_annotator(annotator):
        if annotator.finished_at or assignment.state == SKIPPED:
            sent_before: QuerySet[Rating | CheckAnswer]
            sent_before = _history(assignment).filter(submission=submission)
            if submission and (earlier := sent_before.first()):
                return earlier
            _refuse_if_finished(annotator, given_at)
        state = _close_assignment(annotator, assignment, DONE)
        _count_screen(annotator, assignment, state, DONE)
        if assignment.kind != ITEM:
            given = CheckAnswer(assignment=assignment, answers=answers, submission=submission)
            steps = [] if state == DONE else _steps_after(annotator, assignment)
            return _record_check(given, steps)
        rating = Rating(
            study_id=pool.study_id,
            annotator=annotator,
            slot_id=assignment.slot_id,
            form_version_id=assignment.form_version_id,
            # An unanswered question may have been changed since this page was made.
            answers=still_meaningful(answers, assignment.form_version.form, pool.study.spec.form),
            language=pool.spec.language,
            swapped=assignment.swapped,
            submission=submission,
            seconds=round(seconds or (now - assignment.leased_at).total_seconds(), 3),
            created_at=given_at,
        )
        if state == DONE:
            return _revise(rating)
        if state == LEASED:  # it takes over the lease's place
            if later is None:
                insert(rating, *_steps_after(annotator, assignment))
            else:
                later += [insert_step(rating), _restart_leases_step(annotator, assignment)]
            return rating
        rating.status = Rating.Status.EXCLUDED if annotator.excluded_at else Rating.Status.SURPLUS
        insert(rating, *_steps_after(annotator, assignment))
        recount_slots([assignment.slot_id])  # a late rating counts if there is still room
        rating.refresh_from_db(fields=["status"])
        count_late_rating(annotator)
        return rating


def skip_item(
    *, annotator: Annotator, assignment: Assignment, problem: str = "", age: float = 0
) -> None:
    """Gives the item back for others. `problem` tells the researcher what is wrong with it.

    Reporting a problem also takes back the annotator's own answer to the item.
    """
    problem = problem and masked(problem.replace("\0", ""), annotator)[:MAX_PROBLEM_LENGTH]
    with lock_annotator(annotator):
        given_at = timezone.now() - timedelta(seconds=age)
        if assignment.state != SKIPPED:
            _refuse_if_finished(annotator, given_at)
        if problem:
            Assignment.objects.filter(pk=assignment.pk).update(problem=problem)
        state = _close_assignment(annotator, assignment, SKIPPED)
        if state == SKIPPED:
            return
        if state == DONE:
            if not (problem and _may_take_back(annotator, assignment, given_at)):
                return
            _take_back(assignment)
        _count_screen(annotator, assignment, state, SKIPPED)
        run_combined(*_steps_after(annotator, assignment))
        recount_slots([assignment.slot_id])


def _refuse_if_finished(annotator: Annotator, given_at: datetime) -> None:
    if annotator.finished_at and given_at > annotator.finished_at:
        raise TooLateError


def _may_take_back(annotator: Annotator, assignment: Assignment, at: datetime) -> bool:
    """Whether the answer is neither newer than the report, nor an approved person's only work."""
    is_only = annotator.outcome == Annotator.Outcome.COMPLETE and annotator.rated_count == 1
    return not (is_only or _history(assignment).filter(created_at__gt=at).exists())


def _take_back(assignment: Assignment) -> None:
    statements.CHANGE_STATE.execute(assignment=assignment.pk, old=DONE, new=SKIPPED)
    if assignment.kind == ITEM:
        Slot.objects.select_for_update(no_key=True).get(pk=assignment.slot_id)
        _history(assignment).update(status=Rating.Status.SUPERSEDED)
    else:
        assignment.check_answers.all().delete()


def _close_assignment(annotator: Annotator, assignment: Assignment, new: str) -> str:
    """Moves the assignment to a new state, unless it is done. Returns the state that it was in."""
    if statements.CHANGE_STATE.execute(assignment=assignment.pk, old=LEASED, new=new).rowcount:
        return LEASED
    locked = annotator.assignments.select_for_update(no_key=True)
    old: str = locked.values_list("state", flat=True).get(pk=assignment.pk)
    if old != DONE:
        statements.CHANGE_STATE.execute(assignment=assignment.pk, old=old, new=new)
    return old


def _count_screen(annotator: Annotator, assignment: Assignment, old: str, new: str) -> None:
    """Counts a screen's change of state, without saving the counters."""
    if assignment.kind != PRACTICE:
        answered = (new == DONE) - (old == DONE)
        annotator.screens_answered += answered
        annotator.rated_count += answered * (assignment.kind == ITEM)
        annotator.skipped_count += (new == SKIPPED) - (old == SKIPPED)


def _steps_after(annotator: Annotator, assignment: Assignment) -> list[Step]:
    """Returns the steps that store what follows from a screen's change of state."""
    return [save_counters_step(annotator), _restart_leases_step(annotator, assignment)]


def _restart_leases_step(annotator: Annotator, assignment: Assignment) -> Step:
    """Returns the step that starts the time of the items that were loaded ahead of this one."""
    now = timezone.now()
    times = {"now": now, "expires_at": lease_end(annotator.pool.study, now)}
    ahead = {"annotator": annotator.pk, "number": assignment.number}
    return statements.RESTART_LEASES_AHEAD, times | ahead


def _is_retry(given: Stored, current: Stored, history: Sequence[Stored]) -> bool:
    """Whether this is the same press of the button again, or another that changes nothing."""
    presses = {earlier.submission for earlier in history} - {""}
    return given.submission in presses or given.answers == current.answers


def _record_check(given: CheckAnswer, along_with: list[Step]) -> CheckAnswer:
    history = list(given.assignment.check_answers.order_by("pk"))
    if history and _is_retry(given, history[-1], history):
        return history[-1]
    insert(given, *along_with)
    return given


def _revise(revision: Rating) -> Rating:
    # The slot's lock keeps the earlier rating from being promoted while it is replaced.
    Slot.objects.select_for_update(no_key=True).get(pk=revision.slot_id)
    history = list(revision.annotator.ratings.filter(slot=revision.slot_id))
    current = next(rating for rating in history if rating.status != Rating.Status.SUPERSEDED)
    if _is_retry(revision, current, history):
        return current
    if revision.created_at < current.created_at:  # given first, on a device that was offline
        revision.status = Rating.Status.SUPERSEDED
    else:
        revision.status, revision.seconds = current.status, current.seconds
        Rating.objects.filter(pk=current.pk).update(status=Rating.Status.SUPERSEDED)
    revision.save()
    return revision


def _history(assignment: Assignment) -> QuerySet[Any]:
    if assignment.kind == ITEM:
        return Rating.objects.filter(annotator=assignment.annotator_id, slot=assignment.slot_id)
    return assignment.check_answers.all()


def answers_given(assignment: Assignment) -> Answers:
    """Returns the annotator's current answers to this screen."""
    stored = _history(assignment)
    if assignment.kind == ITEM:
        stored = stored.exclude(status=Rating.Status.SUPERSEDED)
    answers: Answers = stored.order_by("created_at").values_list("answers", flat=True).last() or {}
    return answers
