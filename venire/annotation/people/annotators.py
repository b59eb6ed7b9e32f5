"""Joining a pool, and being excluded from it."""

from contextlib import suppress

from django.db import IntegrityError
from django.utils import timezone

from venire.annotation.assignment import release_leases_of
from venire.annotation.locks import lock_annotator, lock_study, lock_study_shared
from venire.annotation.models import Annotator, Pool, Rating
from venire.annotation.people.masking import masked
from venire.annotation.people.outcomes import undo_exclusion
from venire.annotation.slots import recount_slots
from venire.annotation.sql import insert
from venire.annotation.statements import ANNOTATOR_BY_SECRET
from venire.problems import InputError


def join_pool(*, pool: Pool, secret: str) -> Annotator:
    """Creates an annotator. Joining twice with one secret, as a double click does, gives one."""
    if not ANNOTATOR_BY_SECRET.rows(secret=secret):
        with suppress(IntegrityError), lock_study_shared(pool.study_id):
            insert(annotator := Annotator(pool=pool, secret=secret))
            return annotator
    return pool.annotators.get(secret=secret)


def exclude(annotator: Annotator, *, reason: str) -> None:
    """Excludes the annotator and frees their places in the quota. Their ratings stay on record."""
    reason = reason.replace("\0", "").strip()
    if not reason:
        raise InputError("Give a reason for the exclusion.")
    with lock_study(annotator.pool.study_id), lock_annotator(annotator):
        annotator.excluded_at = annotator.excluded_at or timezone.now()
        annotator.exclusion_reason = masked(reason, annotator)
        annotator.save(update_fields=["excluded_at", "exclusion_reason"])
        _set_ratings(annotator, Rating.Status.EXCLUDED)
        release_leases_of(annotator)


def reinstate(annotator: Annotator) -> None:
    """Undoes an exclusion. Where others have filled a place since, the rating is surplus."""
    with lock_study(annotator.pool.study_id), lock_annotator(annotator):
        if annotator.excluded_at is None:
            return
        undo_exclusion(annotator)
        has_quota = annotator.source == Annotator.Source.BROWSER
        _set_ratings(annotator, Rating.Status.SURPLUS if has_quota else Rating.Status.COUNTED)


def _set_ratings(annotator: Annotator, status: Rating.Status) -> None:
    current = annotator.ratings.exclude(status=Rating.Status.SUPERSEDED)
    current.update(status=status)
    recount_slots(current.values_list("slot", flat=True))
