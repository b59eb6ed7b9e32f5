"""Finds the items that are not independent, from the columns of the items table."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from venire.stats.memo import Memo
from venire.stats.names import as_text, positions_in
from venire.stats.uncertainty.item_values import RatingIndex
from venire.stats.uncertainty.resampling import Resampler, Sample
from venire.tables.conversations import opening_of

# What items can share, and the columns that say so.
SHARED = {
    "image": re.compile(r"image(_(id|url|path|file|name)|(_\d)?(\..+)?)"),
    "prompt": re.compile(r"prompt(_id|\..+)?|messages(\..+)?"),
    "source item": re.compile("source_item"),
    "system": re.compile("system"),
}
MIN_GROUPS = 10
MAX_GROUP_SHARE = 0.2
MIN_LEVELS = 3  # two systems or prompts cannot show how much a third would differ


@dataclass(frozen=True, eq=False)
class Dependence:
    """How items hang together. Each array has an entry for each item.

    Items with the same entry in `groups` are resampled and split together. The entry is the
    position of the group's first item. A factor in `crossed` cuts across the groups, as systems
    cut across prompts, and adds a variance of its own to each interval.
    """

    groups: np.ndarray
    #: What the items of a group share, apart from a declared `group`.
    grouped_by: tuple[str, ...] = ()
    crossed: tuple[tuple[str, np.ndarray], ...] = ()
    #: Factors with only two values. Figures hold for those two.
    fixed: tuple[str, ...] = ()

    def sample(
        self, chosen: np.ndarray, resampler: Resampler, if_empty: str, memo: Memo | None = None
    ) -> Sample:
        return Sample(chosen, self.groups, resampler, if_empty, self._crossed_indexes, memo)

    @cached_property
    def _crossed_indexes(self) -> list[RatingIndex]:
        """The crossed factors as raters: a system in many groups adds variance as a rater does."""
        item = np.arange(len(self.groups))
        return [
            RatingIndex(item, self.groups, levels, len(item), is_crossed=True)
            for _, levels in self.crossed
        ]

    @property
    def notice(self) -> str:
        """What was found, in sentences; empty if nothing was."""
        sentences = []
        if self.grouped_by:
            sentences.append(
                f"Items with the same {' or '.join(self.grouped_by)} are resampled together, in "
                f"{len(np.unique(self.groups)):,} groups."
            )
        if sizes := {name: len(np.unique(levels)) for name, levels in self.crossed}:
            counts = " and ".join(f"the {size:,} {name}s" for name, size in sizes.items())
            sentences.append(f"Intervals treat {counts} as a sample too.")
        if self.fixed:
            counts = " and ".join(f"these two {name}s" for name in self.fixed)
            sentences.append(f"The figures hold for {counts} only.")
        return " ".join(sentences)


class ItemLinks:
    """What the items of a table share. Its texts are read once, however many subsets are asked."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    def dependence(self, items: pd.Index) -> Dependence:
        """Groups the named items by their `group` and by what they share."""
        groups = np.arange(len(items))
        if len(self.table) == 0 or len(items) == 0:
            return Dependence(groups)
        rows = positions_in(self.table["item"], items)
        codes = {name: np.where(rows < 0, -1, each[:, rows]) for name, each in self._codes.items()}
        if "group" in codes:
            groups = link_groups(groups, list(codes.pop("group")))
        return _link_factors(groups, _factors(codes))

    @cached_property
    def _codes(self) -> dict[str, np.ndarray]:
        """For `group` and each kind of `SHARED`, a row of codes for each of its columns."""
        table = self.table
        kinds = {
            name: [column for column in table if pattern.fullmatch(str(column).lower())]
            for name, pattern in SHARED.items()
        }
        # One numbering for all of a kind's columns, since one item's image may be another's second.
        return {
            name: _codes([table[column] for column in columns])
            for name, columns in (kinds | {"group": ["group"] * ("group" in table)}).items()
            if columns
        }


def find_dependence(items: pd.Index, table: pd.DataFrame) -> Dependence:
    """Groups the named items by their `group` and by what they share in `table`.

    >>> table = pd.DataFrame({"item": [*"abcd"], "group": ["x", "", "x", ""]})
    >>> find_dependence(pd.Index([*"abcd"]), table).groups.tolist()
    [0, 1, 0, 3]
    """
    return ItemLinks(table).dependence(items)


def _link_factors(
    groups: np.ndarray, factors: Iterable[tuple[str, list[np.ndarray]]]
) -> Dependence:
    """Joins the groups by each factor that leaves enough of them. The others are crossed."""
    grouped_by: list[str] = []
    crossed: list[tuple[str, np.ndarray]] = []
    fixed: list[str] = []
    for name, columns in sorted(factors, key=lambda factor: -_count(factor[1][0])):
        if max(map(_count, columns)) < MIN_LEVELS:
            fixed.append(name)
            continue
        columns = [_without_majority_value(column) for column in columns]
        linked = link_groups(groups, columns)
        if _count(linked) == _count(groups):
            continue
        if _leaves_enough_groups(linked, min(_count(groups), *map(_count, columns))):
            groups = linked
            grouped_by.append(name)
        else:
            crossed += [(name, link_groups(np.arange(len(groups)), [column])) for column in columns]
    return Dependence(groups, tuple(grouped_by), _distinct(crossed, groups), tuple(fixed))


def with_shared_columns(items: pd.DataFrame, rated: pd.DataFrame) -> pd.DataFrame:
    """Returns the items table, plus the columns of the ratings that say what items share."""
    for column in rated:
        name = str(column).lower()
        is_shared = any(pattern.fullmatch(name) for pattern in SHARED.values())
        if name in items or column in items or not (is_shared or name == "group"):
            continue
        cells = rated[["item", column]].drop_duplicates().set_axis(["item", name], axis="columns")
        # A `group` with few values is rather a condition of the experiment.
        if cells["item"].is_unique and (is_shared or cells[name].nunique() >= MIN_GROUPS):
            items = items.merge(cells.astype({"item": "str"}), how="outer", on="item")
    return items


def _factors(codes: dict[str, np.ndarray]) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Yields each kind's columns, less those where no two items, or all, are alike."""
    for name, stacked in codes.items():
        columns = [each for each in stacked if each.max() >= 0 and np.ptp(each[each >= 0]) > 0]
        used = np.concatenate([each[each >= 0] for each in columns] or [np.empty(0, int)])
        if np.bincount(used, minlength=1).max() > 1:
            yield name, columns


def _shared_part(cells: pd.Series) -> pd.Series:
    """Returns what relates items. Conversations that open alike are answers to one prompt."""
    texts = as_text(cells)
    return texts.map(opening_of) if str(cells.name).lower().startswith("messages") else texts


def _codes(columns: list[pd.Series]) -> np.ndarray:
    """Returns a row for each column, with a number for each distinct text and -1 for a blank."""
    texts = pd.concat(map(_shared_part, columns)).str.strip()
    return np.asarray(pd.factorize(texts.mask(texts == ""))[0]).reshape(len(columns), -1)


def _count(codes: np.ndarray) -> int:
    """Counts the distinct values. Each blank is a value of its own."""
    return len(np.unique(codes[codes >= 0])) + int((codes < 0).sum())


def _without_majority_value(codes: np.ndarray) -> np.ndarray:
    """Blanks a value that most items have. It is part of the task, like a common prompt."""
    sizes = np.bincount(codes[codes >= 0])
    return np.where((codes >= 0) & (sizes[codes] > len(codes) / 2), -1, codes)


def link_groups(groups: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    """Joins the groups whose items have a code in common. A negative code is none.

    >>> link_groups(np.array([0, 0, 2, 3]), [np.array([-1, 7, 7, -1])]).tolist()
    [0, 0, 0, 3]
    """
    size, codes = len(groups), np.concatenate(columns)
    item = np.tile(np.arange(size), len(columns))[codes >= 0]
    ends = np.append(np.arange(size), item), np.append(groups, size + codes[codes >= 0])
    nodes = size + codes.max() + 1
    graph = scipy.sparse.coo_array((np.ones(len(ends[0])), ends), shape=(nodes, nodes))
    component = scipy.sparse.csgraph.connected_components(graph, directed=False)[1][:size]
    _, first, position = np.unique(component, return_index=True, return_inverse=True)
    return first[position]


def _leaves_enough_groups(linked: np.ndarray, expected: int) -> bool:
    """Returns False if a crossed factor has chained the items into a few large groups."""
    largest = np.bincount(linked).max() / len(linked)
    return _count(linked) >= max(MIN_GROUPS, expected / 2) and largest <= MAX_GROUP_SHARE


def _distinct(
    factors: list[tuple[str, np.ndarray]], groups: np.ndarray
) -> tuple[tuple[str, np.ndarray], ...]:
    """Drops a factor that lies inside the groups or a coarser factor, which already count it."""
    kept: list[tuple[str, np.ndarray]] = []
    for name, levels in sorted(factors, key=lambda factor: _count(factor[1])):
        coarser = [groups, *(other for _, other in kept)]
        if _count(levels) >= MIN_LEVELS and not any((o[levels] == o).all() for o in coarser):
            kept.append((name, levels))
    return tuple(kept)
