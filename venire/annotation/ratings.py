"""Storing an annotator's answers: every answer is kept, and none is kept twice."""

from datetime import timedelta

from django.utils import timezone

from venire.annotation.assignment import EXPIRED, ITEM, LEASED, lease_end, lock_annotator
from venire.annotation.crowd.checks import record_check
from venire.annotation.locks import writing_to
from venire.annotation.models import Annotator, Assignment, CheckAnswer, Rating, Slot
from venire.annotation.quota import settle_slots
from venire.spec.questions import Answers
from venire.spec.questions.changes import still_meaningful

MAX_PROBLEM_LENGTH = 1000


def submit_rating(
    *,
    annotator: Annotator,
    assignment: Assignment,
    answers: Answers,
    submission: str = "",
    seconds: float | None = None,
    age: float = 0,
) -> Rating | CheckAnswer:
    """`submission` names one press of the button, so that a late retry cannot undo a revision.

    `seconds` is the browser's own measure, which leaves out the time that the line took, and
    `age` is how many seconds the answer has waited on the device.
    """
    pool, now = annotator.pool, timezone.now()
    with writing_to(pool.study_id):
        state = _lock(annotator, assignment)
        if state != Assignment.State.DONE:
            _close(annotator, assignment, Assignment.State.DONE)
        if assignment.kind != ITEM:
            return record_check(assignment, answers, submission)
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
            created_at=now - timedelta(seconds=age),
        )
        if state == Assignment.State.DONE:
            return _revise(rating)

        annotator.rated_count += 1
        annotator.save(update_fields=["rated_count"])
        if state == LEASED:
            rating.save()  # it takes over the lease's place
            return rating
        rating.status = Rating.Status.EXCLUDED if annotator.excluded_at else Rating.Status.SURPLUS
        rating.save()
        settle_slots([assignment.slot_id])  # a late rating counts if there is still room
        rating.refresh_from_db(fields=["status"])
        return rating


def skip_item(*, annotator: Annotator, assignment: Assignment, problem: str = "") -> None:
    """The item goes back for others. `problem` tells the researcher what is wrong with it."""
    with writing_to(annotator.pool.study_id):
        if _lock(annotator, assignment) in (LEASED, EXPIRED):
            _close(annotator, assignment, Assignment.State.SKIPPED)
            settle_slots([assignment.slot_id])
        if problem:
            text = problem.replace("\0", "")[:MAX_PROBLEM_LENGTH]
            Assignment.objects.filter(pk=assignment.pk).update(problem=text)


def _lock(annotator: Annotator, assignment: Assignment) -> str:
    """Returns the assignment's state as it is now."""
    lock_annotator(annotator)
    locked = annotator.assignments.select_for_update(no_key=True)
    return locked.values_list("state", flat=True).get(pk=assignment.pk)


def _close(annotator: Annotator, assignment: Assignment, state: str) -> None:
    Assignment.objects.filter(pk=assignment.pk).update(state=state)
    # The time of an item that was loaded ahead starts now.
    now = timezone.now()
    ahead = annotator.assignments.filter(state=LEASED, kind=ITEM, number__gt=assignment.number)
    ahead.update(leased_at=now, expires_at=lease_end(annotator.pool.study, now))


def _revise(revision: Rating) -> Rating:
    # The slot's lock keeps the earlier rating from being promoted while it is replaced.
    Slot.objects.select_for_update(no_key=True).get(pk=revision.slot_id)
    history = list(revision.annotator.ratings.filter(slot=revision.slot_id))
    current = next(rating for rating in history if rating.status != Rating.Status.SUPERSEDED)
    is_retry = revision.submission and revision.submission in {r.submission for r in history}
    if is_retry or current.answers == revision.answers:
        return current
    if revision.created_at < current.created_at:  # given first, on a device that was offline
        revision.status = Rating.Status.SUPERSEDED
    else:
        revision.status, revision.seconds = current.status, current.seconds
        Rating.objects.filter(pk=current.pk).update(status=Rating.Status.SUPERSEDED)
    revision.save()
    return revision


def answers_given(assignment: Assignment) -> Answers:
    stored = (
        Rating.objects.filter(annotator=assignment.annotator_id, slot=assignment.slot_id)
        if assignment.kind == ITEM
        else assignment.check_answers.all()
    )
    answers: Answers = stored.order_by("created_at").values_list("answers", flat=True).last() or {}
    return answers
