"""Divides a pool's rated items into those that a search may see, and those that test it."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from venire.annotation.models import Item, Study
from venire.judges.conditions.held_out import with_relatives
from venire.judges.related_items import find_related_items

MAX_TRAINING_ITEMS, MAX_TEST_ITEMS = 150, 500
MIN_GROUPS = 10  # for training, and as many for the test


@dataclass(frozen=True)
class Split:
    examples: list[Item]
    """The items whose misses the reflecting model is shown."""
    selection: list[Item]
    """The items by which the search picks the best guidance."""
    test: list[Item]
    group_of: Mapping[str, int]

    @property
    def training(self) -> list[Item]:
        return [*self.examples, *self.selection]

    def only(self, names: Collection[str]) -> "Split":
        parts = (self.examples, self.selection, self.test)
        examples, selection, test = ([i for i in part if i.name in names] for part in parts)
        return Split(examples, selection, test, self.group_of)

    @property
    def is_large_enough(self) -> bool:
        training, test = ({self.group_of[i.name] for i in p} for p in (self.training, self.test))
        return (
            bool(self.examples and self.selection) and min(len(training), len(test)) >= MIN_GROUPS
        )


def split_items(study: Study, rated: Collection[str], seen: Collection[str]) -> Split:
    """Gives half of the groups to training. Items that the judge has `seen` are in no test.

    The order follows from the items' names alone, so no option can buy a luckier test.
    """
    items = list(study.items.order_by("pk"))
    dependence = find_related_items(items)
    members: dict[int, list[Item]] = defaultdict(list)
    for item, group in zip(items, dependence.groups.tolist(), strict=True):
        if item.name in rated:
            members[group].append(item)
    order = sorted(
        members, key=lambda g: hashlib.sha256(f"align {items[g].name}".encode()).digest()
    )
    chosen: list[list[Item]] = []
    for group in order[: len(order) // 2]:
        if len(chosen) < MIN_GROUPS or sum(map(len, chosen)) < MAX_TRAINING_ITEMS:
            chosen.append(members[group])
    examples, selection = (_spread(chosen[start::2], MAX_TRAINING_ITEMS // 2) for start in (0, 1))
    training = {item.name for item in (*examples, *selection)}
    known = {*seen, *(with_relatives(training, items, dependence) if training else ())}
    unseen = [[item for item in members[g] if item.name not in known] for g in reversed(order)]
    group_of = {item.name: group for group, own in members.items() for item in own}
    return Split(examples, selection, _spread(unseen, MAX_TEST_ITEMS), group_of)


def _spread(groups: Sequence[Sequence[Item]], limit: int) -> list[Item]:
    """Takes up to `limit` items, one from each group in turn."""
    return [item for turn in zip_longest(*groups) for item in turn if item][:limit]
