"""One pool's answers to one question, summarised by item."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from venire.stats.memo import Memo
from venire.stats.pools.answer_counts import AnswerCounts, count_norms, count_ratings
from venire.stats.pools.response_curve import FittedCurve, fit_curve
from venire.stats.uncertainty.item_values import ItemValues, RatingIndex, apply
from venire.stats.uncertainty.rows import distinct_values

MEAN_DECIMALS = 12  # so that equal means tie, whatever the order of addition
LENIENCY_PRIOR = 5  # a rater's leniency is shrunk as if by so many more answers without any
KEPT_CURVES = 16  # enough for the items shared with each other pool, with and without a judge


@dataclass(frozen=True, eq=False)
class Ratings:
    """One pool's single answers. `label` is each one's position on the scale, or -1 if none."""

    index: RatingIndex
    value: np.ndarray
    label: np.ndarray
    rater_names: np.ndarray

    @cached_property
    def mean(self) -> ItemValues:
        return apply(lambda mean: mean.round(MEAN_DECIMALS), self.index.average(self.value))

    @property
    def others_mean(self) -> np.ndarray:
        """For each rating, the mean of its item's other ratings."""
        return self.mean.without[self.index]

    @property
    def is_complete(self) -> bool:
        """Whether every rater answered every rated item."""
        rated = int(np.count_nonzero(self.index.per_item))
        return rated > 1 and len(self.value) == rated * len(self.rater_names)

    def leniency_adjusted(self) -> "Ratings":
        """Takes from each answer what its rater's other answers predict of its gap."""
        index = self.index
        gap = np.nan_to_num(self.value - self.others_mean)
        elsewhere = np.bincount(index.rater, gap)[index.rater] - gap
        usual = elsewhere / (np.bincount(index.rater)[index.rater] + LENIENCY_PRIOR)
        # A gap holds the others' leniency too, so the slope is of the gaps that `usual` makes.
        predicted = np.nan_to_num(usual - index.average(usual).without[index])
        slope = np.clip(gap @ predicted / max(predicted @ predicted, 1e-300), 0, 1)
        return replace(self, value=self.value - slope * usual)

    def only(self, kept: np.ndarray) -> "Ratings":
        old = self.index
        index = RatingIndex(old.item[kept], old.group[kept], old.rater[kept], old.item_count)
        return Ratings(index, self.value[kept], self.label[kept], self.rater_names)

    def as_pool(self, name: str, simulated: bool, ends: tuple[float, float]) -> "Pool":
        count, variance = self.index.per_item, self.variance(self.value)
        return Pool(name, count, self.mean, variance, self, simulated, ends)

    def variance(self, values: np.ndarray) -> ItemValues:
        """Returns the variance within each item of a number given for each rating."""
        index = self.index
        squares = (values - (index.sum_by_item(values) / index.per_item)[index.item]) ** 2
        to_others = index.per_item[index.item] * squares + index.sum_by_item(squares)[index.item]
        return index.average_pairs(to_others / 2)

    @cached_property
    def distance_to_others(self) -> ItemValues:
        """Each item's mean distance from a rating to the mean of the other ratings.

        Leaving a rating out takes its own distance away, and also moves everyone else's.
        """
        index, rest = self.index, self.others_mean
        distinct, position, _ = distinct_values(self.value)
        keys = index.item * len(distinct) + position
        order = np.argsort(keys)
        centre = self.mean.values[index.item]
        running = np.concatenate([[0], np.cumsum((self.value - centre)[order])])
        start = (np.cumsum(index.per_item) - index.per_item).astype(int)[index.item]
        cut = np.searchsorted(
            keys[order], index.item * len(distinct) + np.searchsorted(distinct, rest)
        )
        # Distances below a mean sum to as much as those above it.
        below = (cut - start) * (rest - centre) - (running[cut] - running[start])
        below -= np.maximum(rest - self.value, 0)
        without = 2 * below / np.where(index.others > 1, index.others - 1, np.nan)
        whole = index.sum_by_item(np.abs(self.value - rest)) / index.per_item
        return ItemValues(whole, {index: without})

    @cached_property
    def _counts(self) -> tuple[int, np.ndarray, np.ndarray]:
        """A width, each `item * width + label` that occurs, and how often it does."""
        width = int(self.label.max()) + 2  # room for any label that nobody gave
        return width, *np.unique(self.index.item * width + self.label, return_counts=True)

    @property
    def tally(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The item, label and count of every answer given, sorted by item and label."""
        width, keys, counts = self._counts
        return keys // width, keys % width, counts

    def count(self, item: np.ndarray, label: np.ndarray) -> np.ndarray:
        """Returns how often each of these items was given the label beside it. -1 is no label."""
        width, keys, counts = self._counts
        wanted = item * width + np.minimum(label, width - 1)
        position = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[position] == wanted, counts[position], 0)

    def share_of(self, label: int | np.integer | np.ndarray) -> ItemValues:
        """Returns the share of each item's ratings that have this label."""
        return self.index.average(1.0 * (self.label == label))

    @cached_property
    def matches(self) -> np.ndarray:
        """For each rating, how many others on its item are the same."""
        return self.count(self.index.item, self.label) - 1.0

    @cached_property
    def majority(self) -> ItemValues:
        """Each item's commonest label; -1 on a tie."""
        index = self.index
        items, labels, counts = self.tally
        top = np.zeros(index.item_count, int)
        np.maximum.at(top, items, counts)
        leads = counts == top[items]
        leaders = np.bincount(items, leads, index.item_count)
        label_sum = np.bincount(items, leads * labels, index.item_count)
        close = np.bincount(items, counts == top[items] - 1, index.item_count) > 0
        majority = np.where(leaders == 1, label_sum, -1)
        is_leader = self.matches + 1 == top[index.item]
        without = np.select(
            [~is_leader, leaders[index.item] == 2, close[index.item]],
            [majority[index.item], label_sum[index.item] - self.label, -1],
            majority[index.item],
        )
        return ItemValues(majority, {index: np.where(index.others > 0, without, np.nan)})


@dataclass(frozen=True, eq=False)
class Pool:
    """A pool's count, mean and variance for each item. One known by norms has no `ratings`."""

    name: str
    count: np.ndarray
    mean: ItemValues
    variance: ItemValues
    ratings: Ratings | None
    simulated: bool
    #: The ends of the question's scale.
    ends: tuple[float, float]
    #: The pool without its tie-breaking ratings, if it has any. See `first_round`.
    without_tie_breaks: "Pool | None" = None
    _curves: Memo = field(default_factory=lambda: Memo(KEPT_CURVES))

    @property
    def first_round(self) -> "Pool":
        """The pool for the figures that tie-breaking ratings would bias."""
        return self.without_tie_breaks or self

    def response_curve(self, chosen: np.ndarray) -> FittedCurve:
        """Fits the curve to these items. Most judges answer the same items, so fits are kept."""
        key = np.packbits(chosen).tobytes()
        return self._curves.get(key, lambda: fit_curve(self._answer_counts, chosen))

    @cached_property
    def leniency_adjusted(self) -> "Pool":
        """The pool with steadier item means: they no longer depend on who happened to rate."""
        if self.ratings is None:
            return self
        return self.ratings.leniency_adjusted().as_pool(self.name, self.simulated, self.ends)

    @cached_property
    def _answer_counts(self) -> AnswerCounts:
        if self.ratings is None:
            return count_norms(self.mean.values, self.variance.values, self.count, *self.ends)
        return count_ratings(self.ratings.index, self.ratings.value)

    def free_memory(self) -> None:
        """Drops what is kept for each rating and is quick to compute again."""
        vars(self).pop("leniency_adjusted", None)
        kept = vars(self.ratings) if self.ratings else {}
        for name in ("distance_to_others", "matches", "majority", "_counts"):
            kept.pop(name, None)

    @property
    def raw_ratings(self) -> Ratings:
        """The ratings, for code that a pool known by its norms never reaches."""
        assert self.ratings is not None
        return self.ratings

    @property
    def rated(self) -> np.ndarray:
        return self.count > 0

    @property
    def caveat(self) -> str:
        left_out = "so the interval leaves out annotator effects"
        if self.ratings is None:
            return f"{self.name} is known by its norms, {left_out}"
        return {
            1: f"{self.name} has one annotator, {left_out}",
            2: f"{self.name} has two annotators, so intervals of agreement hold for these two only",
        }.get(len(self.ratings.rater_names), "")

    @property
    def why_no_pairs(self) -> str:
        if self.ratings is not None and len(self.ratings.rater_names) == 1:
            return f"{self.name} has only one annotator"
        return f"no item has two ratings from {self.name}"
