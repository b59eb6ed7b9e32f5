"""Keeps each pool's slots true: which items it is to rate, how often, and what is still free."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import Count, F, Q

from venire.annotation.chunks import in_chunks
from venire.annotation.locks import consistent_read, lock_study
from venire.annotation.models import Assignment, Item, Pool, Rating, Slot, Study
from venire.hooks import hooks
from venire.spec.study.item_pools import POOLS, is_for_pool, pools_cell, pools_named

LAST_POSITION = 2**63 - 1


def _position_of(item_name: str, seed: int) -> int:
    """Returns an item's position in the order. Adding items does not reshuffle the others."""
    digest = hashlib.blake2b(f"{seed}:{item_name}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def new_slot(pool: Pool, item_id: int, name: str, quota: int) -> Slot:
    position = _position_of(name, pool.study.spec.seed)
    return Slot(pool=pool, item_id=item_id, position=position, quota=quota, free=quota)


def sync_slots(pool: Pool, *, is_new_pilot: bool = False) -> None:
    """Gives every item a slot that follows the study file. Call inside `lock_study`."""
    checks = {check.item for check in pool.study.spec.checks}
    stored = {slot.item_id: slot for slot in pool.slots.filter(extra_for="")}
    added, changed = [], []
    items = Item.objects.filter(study=pool.study_id).values_list("pk", "name", "metadata")
    given_out = [
        n for _, n, metadata in items if n not in checks and is_for_pool(metadata, pool.name)
    ]
    left_out = {name for hook in hooks("items_not_to_rate") for name in hook(pool.study)}
    given_out = [name for name in given_out if name not in left_out]
    wanted_names = set(given_out)
    if pool.study.pilot_items:
        kept = set() if is_new_pilot else wanted_names & _in_pilot(pool)
        given_out.sort(
            key=lambda name: (name not in kept, _position_of(name, pool.study.spec.seed))
        )
        wanted_names = kept | set(given_out[: pool.study.pilot_items])
    for item_id, name, _ in items:
        slot = stored.get(item_id)
        quota = pool.spec.ratings_per_item if name in wanted_names else 0
        wanted = new_slot(pool, item_id, name, quota)
        if slot is None:
            added.append(wanted)
        elif (slot.position, slot.quota) != (wanted.position, wanted.quota):
            wanted.pk = slot.pk
            changed.append(wanted)
    Slot.objects.bulk_create(added, batch_size=1000)
    Slot.objects.bulk_update(changed, ["position", "quota"], batch_size=300)
    recount_slots(slot.pk for slot in stored.values())
    count_items(pool)


def _in_pilot(pool: Pool) -> set[str]:
    """Returns the items of a running pilot, which no edit takes out. A new pool gets the same."""
    slots = pool.slots if pool.slots.exists() else Slot.objects.filter(pool__study=pool.study_id)
    return set(slots.filter(quota__gt=0, extra_for="").values_list("item__name", flat=True))


def count_items(pool: Pool) -> None:
    """Stores how many items the pool is to rate."""
    pool.item_count = pool.slots.filter(quota__gt=0, extra_for="").count()
    pool.save(update_fields=["item_count"])


def is_full(pool: Pool) -> bool:
    """Tells whether a rating has filled every place in the quota. A lease fills none."""
    leases = Assignment.objects.filter(state=Assignment.State.LEASED, kind=Assignment.Kind.ITEM)
    counted = Count("ratings", filter=Q(ratings__status=Rating.Status.COUNTED))
    leased = pool.slots.filter(pk__in=leases.values("slot")).alias(counted=counted)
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


def _places_taken(slot_ids: list[int]) -> Counter[int]:
    # One statement sees one moment, so a lease that is just becoming a rating counts once.
    leases = Assignment.objects.filter(
        slot__in=slot_ids, state=Assignment.State.LEASED, kind=Assignment.Kind.ITEM
    )
    counted = Rating.objects.filter(slot__in=slot_ids, status=Rating.Status.COUNTED)
    holders = leases.values_list("slot", flat=True).union(
        counted.values_list("slot", flat=True), all=True
    )
    return Counter(holders)
