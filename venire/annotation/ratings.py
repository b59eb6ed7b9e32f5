"""Storing an annotator's answers: every answer is kept, and none is kept twice."""

from django.db.models import F
from django.utils import timezone

from venire.annotation.assignment import lock_annotator
from venire.annotation.locks import writing_to
from venire.annotation.models import Annotator, Assignment, Rating, Slot
from venire.annotation.quota import settle_slots
from venire.spec.questions import Answers


def submit_rating(*, annotator: Annotator, assignment: Assignment, answers: Answers) -> Rating:
    pool = annotator.pool
    with writing_to(pool.study_id):
        lock_annotator(annotator)
        this_assignment = Assignment.objects.filter(pk=assignment.pk, annotator=annotator)
        state = this_assignment.select_for_update(no_key=True).values_list("state").get()[0]
        rating = Rating(
            study_id=pool.study_id,
            annotator=annotator,
            slot_id=assignment.slot_id,
            form_version_id=assignment.form_version_id,
            answers=answers,
            language=pool.spec.language,
            seconds=round((timezone.now() - assignment.leased_at).total_seconds(), 3),
        )
        if state == Assignment.State.DONE:
            return _revise(rating)

        this_assignment.update(state=Assignment.State.DONE)
        Annotator.objects.filter(pk=annotator.pk).update(rated_count=F("rated_count") + 1)
        annotator.rated_count += 1
        if state == Assignment.State.LEASED:
            rating.save()  # it takes over the lease's place
            return rating

        rating.status = Rating.Status.EXCLUDED if annotator.excluded_at else Rating.Status.SURPLUS
        rating.save()
        settle_slots(pool, [assignment.slot_id])  # a late rating counts if there is still room
        rating.refresh_from_db(fields=["status"])
        return rating


def _revise(revision: Rating) -> Rating:
    # The slot's lock keeps the earlier rating from being promoted while it is replaced.
    Slot.objects.select_for_update(no_key=True).get(pk=revision.slot_id)
    earlier = Rating.objects.exclude(status=Rating.Status.SUPERSEDED).get(
        annotator=revision.annotator, slot=revision.slot_id
    )
    if earlier.answers == revision.answers:
        return earlier
    revision.status, revision.seconds = earlier.status, earlier.seconds
    Rating.objects.filter(pk=earlier.pk).update(status=Rating.Status.SUPERSEDED)
    revision.save()
    return revision
