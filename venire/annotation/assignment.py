"""Which item an annotator gets next.

All pools work through one seeded order of the items, so a study that stops early has finished
items that the pools share. Each annotator draws at random from a window at the front of that
order, so that annotators overlap widely and their leniency can be estimated.
"""

import hashlib
import random
import time
from datetime import datetime, timedelta
from enum import Enum

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from venire.annotation.locks import writing_to
from venire.annotation.models import Annotator, Assignment, Pool, Slot, Study
from venire.annotation.quota import settle_slots

LEASED, EXPIRED = Assignment.State.LEASED, Assignment.State.EXPIRED
ATTEMPTS = 100


class NoItem(Enum):
    WAIT = "others hold the last places, and may give them back"
    DONE = "nothing is left for this annotator"


def position_of(item_name: str, seed: int) -> int:
    """An item's place in the order. Adding items later does not reshuffle the others."""
    digest = hashlib.blake2b(f"{seed}:{item_name}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def window_size(study: Study) -> int:
    return min(max(study.item_count // 10, 4), 50)


def next_assignment(annotator: Annotator) -> Assignment | NoItem:
    """The item that the annotator holds, or a new lease, or why there is none."""
    release_expired_leases(annotator.pool, timezone.now())
    # Every open place may be locked this instant. Waiting for one inside the transaction could
    # deadlock with a release, so let go of everything and look again.
    for _ in range(ATTEMPTS):
        with writing_to(annotator.pool.study_id):
            if outcome := _try_to_assign(annotator):
                return outcome
        time.sleep(random.uniform(0.002, 0.02))
    return NoItem.WAIT


def lock_annotator(annotator: Annotator) -> None:
    """Two tabs or a double click take turns. Brings the annotator's state up to date."""
    rows = Annotator.objects.select_for_update(no_key=True).filter(pk=annotator.pk)
    state = rows.values_list("rated_count", "finished_at", "excluded_at").get()
    annotator.rated_count, annotator.finished_at, annotator.excluded_at = state


def release_expired_leases(pool: Pool, now: datetime) -> None:
    overdue = Assignment.objects.filter(state=LEASED, expires_at__lte=now, annotator__pool=pool)
    if overdue.exists():
        with writing_to(pool.study_id):
            # A locked lease is being submitted or released by someone else.
            release(pool, overdue.select_for_update(skip_locked=True, no_key=True, of=["self"]))


def release(pool: Pool, leases: QuerySet[Assignment]) -> None:
    slot_of = dict(leases.values_list("pk", "slot"))
    Assignment.objects.filter(pk__in=slot_of).update(state=EXPIRED)
    settle_slots(pool, slot_of.values())


def _try_to_assign(annotator: Annotator) -> Assignment | NoItem | None:
    pool, study = annotator.pool, annotator.pool.study
    lock_annotator(annotator)
    if annotator.finished_at or annotator.excluded_at or not study.is_open:
        return NoItem.DONE
    if held := annotator.assignments.filter(state=LEASED).first():
        return held
    if annotator.rated_count >= (pool.spec.items_per_annotator or study.item_count):
        return NoItem.DONE

    # An item that lapsed unanswered goes back to the same person first, if there is still room.
    lapsed = annotator.assignments.filter(state=EXPIRED, slot__free__gt=0)
    lapsed_slots = list(lapsed.values_list("slot", flat=True))
    window = lapsed_slots or list(_open_to(annotator)[: window_size(study)])
    if not window:
        return NoItem.WAIT if _may_come_back(annotator) else NoItem.DONE
    slot_id = _take_a_place(window)
    if slot_id is None:
        return None
    now = timezone.now()
    expiry = now + timedelta(minutes=study.spec.lease_minutes)
    lease = {"state": LEASED, "leased_at": now, "expires_at": expiry}
    if lapsed_slots:
        return annotator.assignments.update_or_create(slot_id=slot_id, defaults=lease)[0]
    return annotator.assignments.create(slot_id=slot_id, form_version=study.current_form(), **lease)


def _open_to(annotator: Annotator) -> QuerySet[Slot, int]:
    seen = Assignment.objects.filter(annotator=annotator, slot=OuterRef("pk"))
    slots = Slot.objects.filter(~Exists(seen), pool=annotator.pool_id, free__gt=0)
    return slots.order_by("position").values_list("pk", flat=True)


def _take_a_place(slot_ids: list[int]) -> int | None:
    unlocked = Slot.objects.select_for_update(skip_locked=True, no_key=True)
    drawn = unlocked.filter(pk__in=slot_ids, free__gt=0).order_by("?")
    slot_id = drawn.values_list("pk", flat=True).first()
    if slot_id is not None:
        Slot.objects.filter(pk=slot_id).update(free=F("free") - 1)
    return slot_id


def _may_come_back(annotator: Annotator) -> bool:
    """Whether someone else holds a lease on an item that this annotator could still rate."""
    answered = annotator.assignments.filter(slot=OuterRef("slot")).exclude(state=EXPIRED)
    leases = Assignment.objects.filter(state=LEASED, annotator__pool=annotator.pool_id)
    # A lease that lapsed since the window was read has left an open place instead.
    return leases.filter(~Exists(answered)).exists() or _open_to(annotator).exists()
