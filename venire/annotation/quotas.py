"""Makes each pool's slots follow the study file: which items it is to rate, and how often."""

from collections.abc import Collection, Iterator, Mapping

from django.db.models.fields.json import KT

from venire.annotation.bulk import Rows
from venire.annotation.models import Pool, Slot, Study
from venire.annotation.slots import position_of, recount_many_slots, recount_out_of_reach
from venire.hooks import hooks
from venire.spec.study.item_pools import POOLS, is_for_pool


class SlotChanges:
    """What has to be written so that a pool has a slot with the right quota for every item."""

    def __init__(self, pool: Pool, names: Mapping[int, str], wanted: Collection[int]) -> None:
        """`names` has every item by its id, and `wanted` those that the pool is to rate."""
        self._pool, self._quota, self._item_count = pool, pool.spec.ratings_per_item, len(wanted)
        stored = list(pool.slots.filter(extra_for="").values_list("pk", "item", "quota"))
        self._opened = {pk for pk, item, old in stored if item in wanted and old != self._quota}
        self._closed = {pk for pk, item, old in stored if item not in wanted and old}
        new, seed = sorted(names.keys() - {item for _, item, _ in stored}), pool.study.spec.seed
        quotas = [self._quota if item in wanted else 0 for item in new]
        self._added = Rows(
            Slot,
            {
                "pool_id": [pool.pk] * len(new),
                "item_id": new,
                "position": [position_of(names[item], seed) for item in new],
                "quota": quotas,
                "free": quotas,
                "extra_for": [""] * len(new),
            },
        )

    def store_out_of_reach(self) -> None:
        """Writes what it can without making annotators wait. Call inside `lock_changes`."""
        self._opened -= recount_out_of_reach(self._pool, self._opened, self._quota)

    def store(self) -> None:
        """Writes the rest. Call inside `lock_study`."""
        recount_many_slots(self._opened, self._quota)
        recount_many_slots(self._closed, 0)
        self._added.insert()
        Pool.objects.filter(pk=self._pool.pk).update(item_count=self._item_count)


def slot_changes(study: Study, *, is_new_pilot: bool = False) -> Iterator[SlotChanges]:
    """Compares each pool's slots with the study's spec and its stored items. It only reads."""
    items = list(study.items.values_list("pk", "name", KT(f"metadata__{POOLS}")))
    names, seed = {pk: name for pk, name, _ in items}, study.spec.seed
    left_out = {name for hook in hooks("items_not_to_rate") for name in hook(study)}
    left_out |= {check.item for check in study.spec.checks}
    cells = {cell for _, _, cell in items} - {None}
    for pool in study.pools_in_order():
        own = {None, *(cell for cell in cells if is_for_pool({POOLS: cell}, pool.name))}
        wanted = {pk for pk, name, cell in items if cell in own and name not in left_out}
        if study.pilot_items:
            kept = set() if is_new_pilot else wanted & _in_pilot(pool)
            order = sorted(wanted - kept, key=lambda pk: position_of(names[pk], seed))
            wanted = kept | set(order[: max(0, study.pilot_items - len(kept))])
        yield SlotChanges(pool, names, wanted)


def sync_slots(study: Study, *, is_new_pilot: bool = False) -> None:
    """Makes every pool's slots follow the study file. Call inside `lock_study`."""
    for changes in slot_changes(study, is_new_pilot=is_new_pilot):
        changes.store()


def reorder_slots(study: Study) -> None:
    """Puts the slots into the order of the study's seed. Call inside `lock_study`."""
    slots, seed = Slot.objects.filter(pool__study=study, extra_for=""), study.spec.seed
    names = dict(slots.values_list("pk", "item__name"))
    Rows(Slot, {"position": [position_of(name, seed) for name in names.values()]}).update([*names])


def _in_pilot(pool: Pool) -> set[int]:
    """Returns the items of a running pilot, which no edit takes out. A new pool gets the same."""
    slots = pool.slots if pool.slots.exists() else Slot.objects.filter(pool__study=pool.study_id)
    return set(slots.filter(quota__gt=0, extra_for="").values_list("item", flat=True))
