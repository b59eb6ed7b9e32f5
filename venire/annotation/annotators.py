"""An annotator's way through a study: joining, finishing, and being excluded."""

from django.utils import timezone

from venire.annotation.assignment import lock_annotator, release
from venire.annotation.locks import holding, writing_to
from venire.annotation.models import Annotator, Assignment, Pool, Rating
from venire.annotation.quota import settle_slots
from venire.spec.problems import InputError


def join_pool(*, pool: Pool, secret: str) -> Annotator:
    """Joining twice with one secret, as a double click does, gives one annotator."""
    with writing_to(pool.study_id):
        return pool.annotators.get_or_create(secret=secret)[0]


def finish(annotator: Annotator) -> None:
    with writing_to(annotator.pool.study_id):
        lock_annotator(annotator)
        if annotator.finished_at is None:
            annotator.finished_at = timezone.now()
            annotator.save(update_fields=["finished_at"])
            _release_leases(annotator)


def exclude(annotator: Annotator, *, reason: str) -> None:
    """Frees the annotator's places in the quota. Their ratings stay on record."""
    if not reason.strip():
        raise InputError("Give a reason for the exclusion.")
    with holding(annotator.pool.study_id):
        annotator.excluded_at, annotator.exclusion_reason = timezone.now(), reason.strip()
        annotator.save(update_fields=["excluded_at", "exclusion_reason"])
        _set_ratings(annotator, Rating.Status.EXCLUDED)
        _release_leases(annotator)


def reinstate(annotator: Annotator) -> None:
    """Undoes an exclusion. Where others have filled a place since, the rating is surplus."""
    with holding(annotator.pool.study_id):
        lock_annotator(annotator)
        if annotator.excluded_at is None:
            return
        annotator.excluded_at, annotator.exclusion_reason = None, ""
        annotator.save(update_fields=["excluded_at", "exclusion_reason"])
        has_quota = annotator.source == Annotator.Source.BROWSER
        _set_ratings(annotator, Rating.Status.SURPLUS if has_quota else Rating.Status.COUNTED)


def _set_ratings(annotator: Annotator, status: Rating.Status) -> None:
    current = annotator.ratings.exclude(status=Rating.Status.SUPERSEDED)
    current.update(status=status)
    settle_slots(annotator.pool, current.values_list("slot", flat=True))


def _release_leases(annotator: Annotator) -> None:
    leases = annotator.assignments.filter(state=Assignment.State.LEASED)
    release(annotator.pool, leases.select_for_update(no_key=True))
