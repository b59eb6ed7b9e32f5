"""An annotator's way through a study: joining, finishing, withdrawing and being excluded."""

import re

from django.db.models import F
from django.utils import timezone

from venire.annotation.assignment import ITEM, LEASED, release
from venire.annotation.locks import holding, writing_as, writing_to
from venire.annotation.models import Annotator, Assignment, PanelIdentity, Pool, Rating
from venire.annotation.quota import settle_slots
from venire.annotation.statements import COUNT_IN_STATE
from venire.spec.problems import InputError


def join_pool(*, pool: Pool, secret: str) -> Annotator:
    """Joining twice with one secret, as a double click does, gives one annotator."""
    with writing_to(pool.study_id):
        return pool.annotators.get_or_create(secret=secret)[0]


def finish(annotator: Annotator, outcome: str = Annotator.Outcome.COMPLETE) -> None:
    """The first outcome stands."""
    with writing_as(annotator):
        if not annotator.outcome:
            annotator.outcome, annotator.finished_at = outcome, timezone.now()
            annotator.save(update_fields=["outcome", "finished_at"])
            _release_leases(annotator)


def finish_for_lack_of_work(annotator: Annotator) -> None:
    """They completed the study, unless it was their own skipping or an exclusion that ended it."""
    cap, rated = annotator.pool.spec.items_per_annotator, annotator.rated_count
    skipped = _count(annotator, Assignment.State.SKIPPED)
    fell_short = bool(annotator.excluded_at) or (skipped > rated and not (cap and rated >= cap))
    finish(annotator, Annotator.Outcome.STOPPED if fell_short else Annotator.Outcome.COMPLETE)


def withdraw(annotator: Annotator) -> None:
    """Erases the person and all that they gave. Only the count of withdrawals remains."""
    with holding(annotator.pool.study_id):
        slot_ids = list(annotator.assignments.values_list("slot", flat=True))
        annotator.ratings.all().delete()
        if Annotator.objects.filter(pk=annotator.pk).delete()[0]:
            Pool.objects.filter(pk=annotator.pool_id).update(
                withdrawn_count=F("withdrawn_count") + 1
            )
        settle_slots(set(slot_ids))


def exclude(annotator: Annotator, *, reason: str) -> None:
    """Frees the annotator's places in the quota. Their ratings stay on record."""
    reason = reason.replace("\0", "").strip()
    if not reason:
        raise InputError("Give a reason for the exclusion.")
    for identity in PanelIdentity.objects.filter(annotator=annotator):  # viewers read the reason
        reason = re.sub(
            rf"(?i)(?<![a-z0-9]){re.escape(identity.panel_id)}(?![a-z0-9])", "…", reason
        )
    with holding(annotator.pool.study_id):
        annotator.excluded_at, annotator.exclusion_reason = timezone.now(), reason
        annotator.save(update_fields=["excluded_at", "exclusion_reason"])
        _set_ratings(annotator, Rating.Status.EXCLUDED)
        _release_leases(annotator)


def reinstate(annotator: Annotator) -> None:
    """Undoes an exclusion. Where others have filled a place since, the rating is surplus."""
    with holding(annotator.pool.study_id), writing_as(annotator):
        if annotator.excluded_at is None:
            return
        annotator.excluded_at, annotator.exclusion_reason = None, ""
        annotator.save(update_fields=["excluded_at", "exclusion_reason"])
        has_quota = annotator.source == Annotator.Source.BROWSER
        _set_ratings(annotator, Rating.Status.SURPLUS if has_quota else Rating.Status.COUNTED)


def _set_ratings(annotator: Annotator, status: Rating.Status) -> None:
    current = annotator.ratings.exclude(status=Rating.Status.SUPERSEDED)
    current.update(status=status)
    settle_slots(current.values_list("slot", flat=True))


def _release_leases(annotator: Annotator) -> None:
    if _count(annotator, LEASED):
        leases = annotator.assignments.filter(state=LEASED, kind=ITEM)
        release(leases.select_for_update(no_key=True))


def _count(annotator: Annotator, state: Assignment.State) -> int:
    return COUNT_IN_STATE.rows(annotator=annotator.pk, state=state.value)[0][0]
