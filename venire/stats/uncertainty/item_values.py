"""A number for each item that remembers how it depends on each rating."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from venire.stats.uncertainty.rows import SumsBy, are_distinct, sum_by, take


@dataclass(frozen=True, eq=False)
class RatingIndex:
    """Who rated what in one pool: the position of the item, group and rater of each rating."""

    item: np.ndarray
    group: np.ndarray
    rater: np.ndarray
    item_count: int
    #: Whether the "raters" are the levels of a crossed factor, such as systems.
    is_crossed: bool = False

    @cached_property
    def per_item(self) -> np.ndarray:
        return np.bincount(self.item, minlength=self.item_count).astype(float)

    @cached_property
    def others(self) -> np.ndarray:
        """For each rating, how many other ratings its item has; NaN for none."""
        others = self.per_item[self.item] - 1
        return np.where(others > 0, others, np.nan)

    @cached_property
    def _cell(self) -> np.ndarray | None:
        keys = self.group * (self.rater.max() + 1) + self.rater
        return None if are_distinct(keys) else np.unique(keys, return_inverse=True)[1]

    def sum_by_cell(self, per_rating: np.ndarray) -> np.ndarray:
        """Returns a sum for each rater within each group of items, in no particular order."""
        return per_rating if self._cell is None else sum_by(self._cell, per_rating)

    @cached_property
    def _workload(self) -> np.ndarray:
        return np.bincount(self.rater).astype(float)

    def effective_raters(self, counted: np.ndarray) -> Any:
        """Returns how many equally busy raters would weigh as those of the counted ratings do."""
        workload = self._workload if counted.all() else self.sum_by_rater(counted)
        return workload.sum(axis=-1) ** 2 / np.maximum(np.vecdot(workload, workload), 1)

    @cached_property
    def sum_by_item(self) -> SumsBy:
        return SumsBy(self.item, self.item_count)

    @cached_property
    def sum_by_rater(self) -> SumsBy:
        return SumsBy(self.rater, len(self._workload))

    def average(self, per_rating: np.ndarray) -> "ItemValues":
        """Returns the mean over each item's ratings."""
        total = self.sum_by_item(per_rating)
        without = (take(total, self.item) - per_rating) / self.others
        return ItemValues(total / self.per_item, {self: without})

    def average_pairs(self, to_others: np.ndarray) -> "ItemValues":
        """Returns the mean over each item's pairs, from each rating's sum over its pairs."""
        total, count = self.sum_by_item(to_others), self.per_item
        pairs_left = np.where(self.others > 1, self.others * (self.others - 1), np.nan)
        without = (total[self.item] - 2 * to_others) / pairs_left
        return ItemValues(
            np.where(count > 1, total / (count * (count - 1)), np.nan), {self: without}
        )


@dataclass(frozen=True, eq=False)
class ItemValues(NDArrayOperatorsMixin):
    """An array over items, NaN where an item has no value, that tracks each rating's part.

    `without[index]` holds, for each rating, its item's value had that rating been left out (NaN if
    the item would then have none). Arithmetic carries this along, so that any figure built from
    item values knows how much it owes to each rater. A stack of judges has a row for each.
    """

    values: np.ndarray
    without: dict[RatingIndex, np.ndarray] = field(default_factory=dict)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any
    ) -> "ItemValues":
        if method != "__call__" or kwargs:
            return NotImplemented
        return apply(ufunc, *inputs)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def needing_pairs(self) -> "ItemValues":
        """Returns these values for a figure that drops an item once it has one rating left."""
        without = {
            index: np.where(index.others > 1, values, np.nan)
            for index, values in self.without.items()
        }
        return ItemValues(self.values, without)


def apply(function: Callable[..., np.ndarray], *inputs: Any) -> ItemValues:
    """Applies an elementwise function to item values, arrays over items and scalars."""
    plain = [each.values if isinstance(each, ItemValues) else each for each in inputs]
    known = [each.without if isinstance(each, ItemValues) else {} for each in inputs]
    without = {}
    for index in dict.fromkeys(index for each in known for index in each):
        arguments = (
            left_out[index] if index in left_out else _by_rating(index, values)
            for values, left_out in zip(plain, known, strict=True)
        )
        without[index] = function(*arguments)
    return ItemValues(function(*plain), without)


def _by_rating(index: RatingIndex, values: Any) -> Any:
    is_by_item = isinstance(values, np.ndarray) and values.ndim and values.shape[-1] > 1
    return take(values, index.item) if is_by_item else values
