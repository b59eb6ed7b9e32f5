"""Makes each pool's slots follow the study file: which items it is to rate, and how often."""

from collections.abc import Collection, Iterator, Sequence

from venire.annotation.bulk import Rows
from venire.annotation.models import Item, Pool, Slot, Study
from venire.annotation.slots import position_of, recount_many_slots, recount_out_of_reach
from venire.hooks import hooks
from venire.spec.study.item_pools import POOLS, is_for_pool
from venire.spec.study.schema import StudySpec


class SlotChanges:
    """What has to be written so that a pool has a slot with the right quota for every item.

    Making one only reads. The pool and the items need not be stored until `store` is called.
    """

    def __init__(
        self, pool: Pool, items: Sequence[Item], wanted: Collection[str], *, is_new_seed: bool
    ) -> None:
        """`wanted` names those of the items that the pool is to rate."""
        self._pool, self._quota, self._item_count = pool, pool.spec.ratings_per_item, len(wanted)
        names, seed = {item.id: item.name for item in items}, pool.study.spec.seed
        slots = Slot.objects.filter(pool=pool.pk, extra_for="").values_list("item", "pk", "quota")
        stored = {names[item]: (pk, quota) for item, pk, quota in slots if item in names}
        self._opened = {pk for n, (pk, old) in stored.items() if n in wanted and old != self._quota}
        self._closed = {pk for n, (pk, old) in stored.items() if n not in wanted and old}
        moved = {pk: position_of(n, seed) for n, (pk, _) in stored.items()} if is_new_seed else {}
        self._moved, self._moved_ids = Rows(Slot, {"position": [*moved.values()]}), [*moved]
        self._new = [item for item in items if item.name not in stored]
        quotas = [self._quota if item.name in wanted else 0 for item in self._new]
        self._added = Rows(
            Slot,
            {
                "position": [position_of(item.name, seed) for item in self._new],
                "quota": quotas,
                "free": quotas,
                "extra_for": [""] * len(quotas),
            },
        )

    def store_out_of_reach(self) -> None:
        """Writes what it can without making annotators wait. Call inside `lock_changes`."""
        self._opened -= recount_out_of_reach(self._pool, self._opened, self._quota)

    def store(self, study: Study) -> None:
        """Writes the rest. Call inside `lock_study`."""
        pool = study.pools.get(name=self._pool.name)
        recount_many_slots(self._closed, 0)
        self._moved.update(self._moved_ids)
        recount_many_slots(self._opened, self._quota)
        self._added.insert(pool_id=[pool.pk] * len(self._new), item_id=[i.id for i in self._new])
        Pool.objects.filter(pk=pool.pk).update(item_count=self._item_count)


def items_not_to_rate(spec: StudySpec, items: Sequence[Item]) -> set[str]:
    """Names the items that features leave out, such as those outside a sample. It can be slow."""
    return {name for hook in hooks("items_not_to_rate") for name in hook(spec, items)}


def slot_changes(
    study: Study,
    items: Sequence[Item],
    left_out: set[str],
    *,
    is_new_pilot: bool = False,
    is_new_seed: bool = False,
) -> Iterator[SlotChanges]:
    """Compares each pool's slots with the study's spec and the items that it is to have."""
    spec, pools = study.spec, {pool.name: pool for pool in study.pools.all()}
    left_out = left_out | {check.item for check in spec.checks}
    cells = {item.name: item.metadata.get(POOLS) for item in items if item.name not in left_out}
    distinct = set(cells.values()) - {None}
    for name in (pool.name for pool in spec.pools):
        pool = pools.get(name) or Pool(study=study, name=name)
        own = {None, *(cell for cell in distinct if is_for_pool({POOLS: cell}, name))}
        wanted = {item for item, cell in cells.items() if cell in own}
        if study.pilot_items:
            kept = set() if is_new_pilot else wanted & _in_pilot(pool)
            order = sorted(wanted - kept, key=lambda item: position_of(item, spec.seed))
            wanted = kept | set(order[: max(0, study.pilot_items - len(kept))])
        yield SlotChanges(pool, items, wanted, is_new_seed=is_new_seed)


def _in_pilot(pool: Pool) -> set[str]:
    """Names the items of a running pilot, which no edit takes out. A new pool gets the same."""
    slots = pool.slots if pool.slots.exists() else Slot.objects.filter(pool__study=pool.study_id)
    return set(slots.filter(quota__gt=0, extra_for="").values_list("item__name", flat=True))
