"""Keeps the slots' free places true, and opens places for single items."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from django.db import connection
from django.db.models import (
    Case,
    Count,
    Exists,
    Expression,
    F,
    IntegerField,
    Max,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Value,
    When,
)
from django.db.models.functions import Coalesce, Greatest

from venire.annotation.bulk import id_list
from venire.annotation.chunks import in_chunks
from venire.annotation.locks import lock_study
from venire.annotation.models import Assignment, Item, Pool, Rating, Slot, Study
from venire.annotation.transactions import consistent_read
from venire.spec.study.item_pools import POOLS, pools_cell, pools_named

LAST_POSITION = 2**63 - 1
# No lease looks further than so many open slots past an annotator's window.
REACH = 1000


def position_of(item_name: str, seed: int) -> int:
    """Returns an item's position in the order. Adding items does not reshuffle the others."""
    digest = hashlib.blake2b(f"{seed}:{item_name}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def new_slot(pool: Pool, item_id: int, name: str, quota: int) -> Slot:
    position = position_of(name, pool.study.spec.seed)
    return Slot(pool=pool, item_id=item_id, position=position, quota=quota, free=quota)


def count_items(pool: Pool) -> None:
    """Stores how many items the pool is to rate."""
    pool.item_count = pool.slots.filter(quota__gt=0, extra_for="").count()
    pool.save(update_fields=["item_count"])


def counted_ratings() -> Coalesce:
    """Returns the number of a slot's counted ratings, for a query of slots."""
    ratings = Rating.objects.filter(slot=OuterRef("pk"), status=Rating.Status.COUNTED)
    return Coalesce(Subquery(ratings.values("slot").annotate(n=Count("*")).values("n")), 0)


def is_full(pool: Pool) -> bool:
    """Tells whether a rating has filled every place in the quota. A lease fills none."""
    leased = pool.slots.filter(pk__in=_leases().values("slot")).alias(counted=counted_ratings())
    with consistent_read():
        unfilled = (pool.slots.filter(free__gt=0), leased.filter(counted__lt=F("quota")))
        return bool(pool.item_count) and not any(slots.exists() for slots in unfilled)


def request_ratings(pool: Pool, item: Item, *, joins_pilot: bool = False) -> None:
    """Opens the pool's quota for an item that is not in the study file, or does after a pilot."""
    with lock_study(pool.study_id):
        item.refresh_from_db()
        if item.in_study_file:
            return
        item.metadata[POOLS] = pools_cell({pool.name, *(pools_named(item.metadata) or ())})
        item.save(update_fields=["metadata"])
        slots = pool.slots.filter(item=item, extra_for="")
        if not joins_pilot:
            slots = slots.filter(pool__study__pilot_items=0)
        slots.update(quota=pool.spec.ratings_per_item)
        recount_slots(slots.values_list("pk", flat=True))
        count_items(pool)


def request_extra_ratings(
    study: Study, gaps: Mapping[str, Sequence[object]], question: str, count: int
) -> None:
    """Gives every pool a second quota for each item in `gaps`, for those who have not seen it."""
    with lock_study(study.pk):
        slots = []
        for item in study.items.filter(name__in=list(gaps)).exclude(slots__extra_for__gt=""):
            for pool in study.pools.all():
                slot = new_slot(pool, item.pk, item.name, count)
                slot.extra_for, slot.picked_by = question, gaps[item.name]
                slots.append(slot)
        Slot.objects.bulk_create(slots)


def recount_slots(slot_ids: Iterable[int]) -> None:
    """Recounts the free places. Surplus ratings are paid for, so they fill a free place first.

    Call inside a transaction on the study.
    """
    for batch in in_chunks(sorted(slot_ids)):
        slots = Slot.objects.filter(pk__in=batch).order_by("pk").select_for_update(no_key=True)
        stored = list(slots.values_list("pk", "free", "quota"))
        quotas = {slot_id: quota for slot_id, _, quota in stored}
        taken = _places_taken(batch)
        promoted = []
        surplus = Rating.objects.filter(slot__in=batch, status=Rating.Status.SURPLUS)
        for rating_id, slot_id in surplus.order_by("pk").values_list("pk", "slot"):
            if taken[slot_id] < quotas[slot_id]:
                taken[slot_id] += 1
                promoted.append(rating_id)
        for rating_ids in in_chunks(promoted):
            Rating.objects.filter(pk__in=rating_ids).update(status=Rating.Status.COUNTED)

        changed: dict[int, list[int]] = defaultdict(list)
        for slot_id, stored_free, quota in stored:
            free = max(0, quota - taken[slot_id])
            if free != stored_free:
                changed[free].append(slot_id)
        for free, ids in changed.items():
            Slot.objects.filter(pk__in=ids).update(free=free)


def recount_many_slots(slot_ids: set[int], quota: int | None = None) -> None:
    """Recounts a study's slots at once, with a new quota if one is given. Lock the study first."""
    if not slot_ids:
        return
    slots = Slot.objects.filter(pk__in=id_list(slot_ids))
    places = F("quota") if quota is None else Value(quota)
    taken: Expression = counted_ratings()
    if quota is not None:  # a slot with a free place says how many are taken, which is quicker
        known = When(free__gt=0, then=F("quota") - F("free"))
        taken = Case(known, default=taken, output_field=IntegerField())
    slots.update(quota=places, free=Greatest(places - taken, 0))
    # Few slots have a lease or a surplus rating. The `exclude` names the index that finds those.
    study = Slot.objects.values_list("pool__study", flat=True).get(pk=min(slot_ids))
    uncounted = Rating.objects.filter(study=study).exclude(status=Rating.Status.COUNTED)
    surplus = uncounted.filter(status=Rating.Status.SURPLUS).values_list("slot", flat=True)
    recount_slots(slot_ids & {*leased_slots(study), *surplus})


def shift_places(study: Study, gained: Mapping[int, int]) -> None:
    """Makes the free places follow counted ratings that came or went, given by slot.

    Call it last in a transaction in `lock_changes`, because it locks the study.
    """
    done = set[int]()
    if connection.vendor == "postgresql":
        connection.check_constraints()  # or the commit would, with the study locked
        done.update(*(recount_out_of_reach(pool, gained) for pool in study.pools.all()))
    by_gain: dict[int, list[int]] = defaultdict(list)
    for slot_id in sorted(gained.keys() - done):
        by_gain[gained[slot_id]].append(slot_id)
    by_gain.pop(0, None)
    with lock_study(study.pk):
        # A full slot may be over its quota, or have surplus ratings.
        lost = id_list(pk for gain, ids in by_gain.items() if gain < 0 for pk in ids)
        full = set(Slot.objects.filter(pk__in=lost, free=0).values_list("pk", flat=True))
        for gain, ids in by_gain.items():
            slots = Slot.objects.filter(pk__in=id_list(ids)).exclude(free=0)
            slots.update(free=Greatest(F("free") - gain, 0))
        recount_many_slots(full)


def recount_out_of_reach(
    pool: Pool, slot_ids: Collection[int], quota: int | None = None
) -> set[int]:
    """Recounts those of the slots that no annotator has had or is about to get. Returns their ids.

    Call it inside `lock_changes`, before `lock_study`, which then has little left to write.
    Their rows stay locked, but nobody waits for them. SQLite has no such head start.
    """
    if connection.vendor != "postgresql" or not slot_ids:
        return set()
    furthest = pool.annotators.aggregate(start=Max("window_start", default=0))["start"]
    ahead = pool.slots.filter(free__gt=0, position__gte=furthest).order_by("position")
    edge = min(ahead.values_list("position", flat=True)[REACH : REACH + 1], default=LAST_POSITION)
    is_unused = ~Exists(Assignment.objects.filter(slot=OuterRef("pk")))
    slots = pool.slots.filter(pk__in=id_list(slot_ids), quota__gt=0)  # so, not a check's
    far = slots.filter(Q(free=0) | Q(position__gt=edge), is_unused)
    locked = far.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True)
    # One of them may have been leased just before it was locked.
    unused = Slot.objects.filter(is_unused, pk__in=id_list(locked))
    recount_many_slots(ids := set(unused.values_list("pk", flat=True)), quota)
    return ids


def leased_slots(study_id: int) -> list[int]:
    return list(_leases().filter(annotator__pool__study=study_id).values_list("slot", flat=True))


def _leases() -> QuerySet[Assignment]:
    return Assignment.objects.filter(state=Assignment.State.LEASED, kind=Assignment.Kind.ITEM)


def _places_taken(slot_ids: list[int]) -> Counter[int]:
    # One statement sees one moment, so a lease that is just becoming a rating counts once.
    leases = _leases().filter(slot__in=slot_ids)
    counted = Rating.objects.filter(slot__in=slot_ids, status=Rating.Status.COUNTED)
    holders = leases.values_list("slot", flat=True).union(
        counted.values_list("slot", flat=True), all=True
    )
    return Counter(holders)
