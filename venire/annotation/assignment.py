"""Which item an annotator gets next.

All pools work through one seeded order of the items, so a study that stops early has finished
items that the pools share. Each annotator draws at random from a window at the front of that
order, so that annotators overlap widely and their leniency can be estimated.
"""

import random
import time
from datetime import datetime, timedelta
from enum import Enum

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from venire.annotation.crowd.checks import take_due_check
from venire.annotation.locks import writing_to
from venire.annotation.models import Annotator, Assignment, Pool, Slot, Study
from venire.annotation.quota import settle_slots

LEASED, EXPIRED = Assignment.State.LEASED, Assignment.State.EXPIRED
ITEM = Assignment.Kind.ITEM
ATTEMPTS = 100
# One on screen, one loaded ahead, and one whose answer is on its way.
MAX_HELD = 3

_STATE = ("screens_given", "items_given", "checks_given", "rated_count", "outcome", "excluded_at")


class NoItem(Enum):
    WAIT = "others hold the last places, and may give them back; or the study is paused"
    DONE = "nothing is left for this annotator"


def window_size(pool: Pool) -> int:
    return min(max(pool.item_count // 10, 4), 50)


def next_assignment(annotator: Annotator, *, after: int = 0) -> Assignment | NoItem:
    """The first that the annotator holds, or a new lease, or why there is none.

    A page that loads the next item ahead gives the number of its own assignment as `after`.
    """
    release_expired_leases(annotator.pool, timezone.now())
    # Every open place may be locked this instant. Waiting for one inside the transaction could
    # deadlock with a release, so let go of everything and look again.
    for _ in range(ATTEMPTS):
        with writing_to(annotator.pool.study_id):
            if outcome := _try_to_assign(annotator, after):
                return outcome
        time.sleep(random.uniform(0.002, 0.02))
    return NoItem.WAIT


def lock_annotator(annotator: Annotator) -> None:
    """Two tabs or a double click take turns. Brings the annotator's state up to date."""
    locked = Annotator.objects.select_for_update(no_key=True)
    annotator.refresh_from_db(fields=_STATE, from_queryset=locked)


def lease_end(study: Study, now: datetime) -> datetime:
    return now + timedelta(minutes=study.spec.lease_minutes)


def release_expired_leases(pool: Pool, now: datetime) -> None:
    overdue = Assignment.objects.filter(state=LEASED, expires_at__lte=now, annotator__pool=pool)
    if overdue.exists():
        with writing_to(pool.study_id):
            # A locked lease is being submitted or released by someone else.
            release(overdue.select_for_update(skip_locked=True, no_key=True, of=["self"]))


def release(leases: QuerySet[Assignment]) -> None:
    slot_of = dict(leases.values_list("pk", "slot"))
    Assignment.objects.filter(pk__in=slot_of).update(state=EXPIRED)
    settle_slots(slot_of.values())


def _try_to_assign(annotator: Annotator, after: int) -> Assignment | NoItem | None:
    pool = annotator.pool
    lock_annotator(annotator)
    if annotator.outcome or annotator.excluded_at or pool.study.state == Study.State.CLOSED:
        return NoItem.DONE
    if not pool.study.is_open:
        return NoItem.WAIT
    held = list(annotator.assignments.filter(state=LEASED).order_by("number"))
    if ahead := [assignment for assignment in held if assignment.number > after]:
        return ahead[0]
    if len(held) >= MAX_HELD:
        return NoItem.WAIT
    if check := take_due_check(annotator):
        return _give(annotator, *check)
    cap = pool.spec.items_per_annotator
    if cap and annotator.rated_count + sum(a.kind == ITEM for a in held) >= cap:
        return NoItem.DONE

    # An item that lapsed unanswered goes back to the same person first, if there is still room.
    lapsed = annotator.assignments.filter(state=EXPIRED, slot__free__gt=0)
    lapsed_slots = list(lapsed.values_list("slot", flat=True))
    window = lapsed_slots or list(_open_to(annotator)[: window_size(pool)])
    if not window:
        return NoItem.WAIT if _may_come_back(annotator) else NoItem.DONE
    slot = _take_a_place(window)
    return _give(annotator, ITEM, slot, again=bool(lapsed_slots)) if slot else None


def _open_to(annotator: Annotator) -> QuerySet[Slot, int]:
    seen = Assignment.objects.filter(annotator=annotator, item=OuterRef("item"))
    slots = Slot.objects.filter(~Exists(seen), pool=annotator.pool_id, free__gt=0)
    return slots.order_by("position").values_list("pk", flat=True)


def _take_a_place(slot_ids: list[int]) -> Slot | None:
    unlocked = Slot.objects.select_for_update(skip_locked=True, no_key=True)
    slot = unlocked.filter(pk__in=slot_ids, free__gt=0).order_by("?").first()
    if slot:
        Slot.objects.filter(pk=slot.pk).update(free=F("free") - 1)
    return slot


def _give(annotator: Annotator, kind: str, slot: Slot, again: bool = False) -> Assignment:
    study, now = annotator.pool.study, timezone.now()
    if again:
        assignment = annotator.assignments.get(slot=slot, kind=kind)
    else:
        version = study.current_form()
        assignment = Assignment(
            annotator=annotator, slot=slot, item_id=slot.item_id, kind=kind, form_version=version
        )
        if version.form.compares_responses:
            # Practice feedback may speak of "Response A", so there the sides stay put.
            assignment.swapped = kind != Assignment.Kind.PRACTICE and random.random() < 0.5
        annotator.items_given += kind == ITEM
    annotator.screens_given += 1
    annotator.save(update_fields=["screens_given", "items_given", "checks_given"])
    assignment.number, assignment.state, assignment.leased_at = annotator.screens_given, LEASED, now
    assignment.expires_at = lease_end(study, now) if kind == ITEM else None
    assignment.save()
    return assignment


def _may_come_back(annotator: Annotator) -> bool:
    """Whether someone else holds a lease on an item that this annotator could still rate."""
    dealt_with = annotator.assignments.filter(item=OuterRef("item")).exclude(
        state=EXPIRED, slot=OuterRef("slot")
    )
    leases = _item_leases(annotator.pool)
    # A lease that lapsed since the window was read has left an open place instead.
    return leases.filter(~Exists(dealt_with)).exists() or _open_to(annotator).exists()


def has_places(pool: Pool) -> bool:
    """Whether a newcomer may get an item, now or after a wait."""
    return pool.slots.filter(free__gt=0).exists() or _item_leases(pool).exists()


def _item_leases(pool: Pool) -> QuerySet[Assignment]:
    return Assignment.objects.filter(state=LEASED, kind=ITEM, annotator__pool=pool)
