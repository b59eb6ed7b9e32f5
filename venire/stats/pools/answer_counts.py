"""How often each item got each answer, in the form that a response curve is fitted to."""

from dataclasses import dataclass

import numpy as np
import scipy

from venire.stats.uncertainty.item_values import ItemValues, RatingIndex
from venire.stats.uncertainty.rows import distinct_values, take

MAX_ANSWERS = 11  # a finer scale is cut into this many bands
# More ratings than this would place an item between two points of the curve's grid.
MAX_RATINGS = 40


@dataclass(frozen=True, eq=False)
class AnswerCounts:
    """The distinct `patterns` of counts, a column for each answer, and which one each item has."""

    answers: np.ndarray
    patterns: np.ndarray
    of_item: np.ndarray
    #: For each rating, the pattern of its item without it; -1 for none.
    without: dict[RatingIndex, np.ndarray]

    def by_item(self, per_pattern: np.ndarray) -> ItemValues:
        values = np.append(per_pattern, per_pattern[..., :1] * np.nan, axis=-1)
        without = {index: take(values, patterns) for index, patterns in self.without.items()}
        return ItemValues(take(values, self.of_item), without)


def count_ratings(index: RatingIndex, values: np.ndarray) -> AnswerCounts:
    _, answer, sizes = distinct_values(values)
    if len(sizes) > MAX_ANSWERS:
        rank = (np.cumsum(sizes) - sizes / 2) / len(values)
        answer = np.unique((rank * MAX_ANSWERS).astype(int), return_inverse=True)[1][answer]
    width = answer.max() + 1
    counts = np.bincount(index.item * width + answer, minlength=index.item_count * width)
    patterns, of_item = _distinct_rows(counts.reshape(-1, width))
    keys, left_out, _ = distinct_values(of_item[index.item] * width + answer)
    fewer = patterns[keys // width] - np.eye(width)[keys % width]
    return AnswerCounts(
        np.bincount(answer, values) / np.bincount(answer),
        _capped(np.vstack([patterns, fewer])),
        of_item,
        {index: np.where(index.others > 0, len(patterns) + left_out, -1).astype(np.int32)},
    )


def _distinct_rows(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the distinct rows in order, and which one each row is. `np.unique` is far slower."""
    which = np.zeros(len(counts), int)
    for column in counts.T:
        keys = which * (column.max() + 1) + column
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return counts[first], which


def count_norms(
    mean: np.ndarray, variance: np.ndarray, count: np.ndarray, low: float, high: float
) -> AnswerCounts:
    """Rebuilds counts of answers that have each item's mean and variance, as near as can be.

    Each item is a mixture of a binomial and of the narrowest or the widest spread with its mean.
    """
    low, high = (np.floor(low), np.ceil(high)) if high - low < MAX_ANSWERS else (low, high)
    steps = int(min(max(high - low, 1), MAX_ANSWERS - 1))
    points, share = np.arange(steps + 1), np.nan_to_num((mean - low) / (high - low))[:, None]
    centre = share.clip(0, 1) * steps
    binomial = scipy.special.binom(steps, points) * share**points * (1 - share) ** (steps - points)
    narrowest = np.maximum(1 - np.abs(points - centre), 0)
    widest = (points == 0) * (1 - share) + (points == steps) * share

    def spread(shares: np.ndarray) -> np.ndarray:
        return (shares * (points - centre) ** 2).sum(axis=1, keepdims=True)

    wanted = (variance * (1 - 1 / count) * (steps / (high - low)) ** 2)[:, None]
    other = np.where(wanted > spread(binomial), widest, narrowest)
    mix = np.nan_to_num((wanted - spread(binomial)) / (spread(other) - spread(binomial))).clip(0, 1)
    counts = count[:, None] * (binomial + mix * (other - binomial))
    used = counts.sum(axis=0) > 1e-6
    patterns, of_item = np.unique(counts[:, used].round(6), axis=0, return_inverse=True)
    return AnswerCounts(np.linspace(low, high, steps + 1)[used], _capped(patterns), of_item, {})


def _capped(patterns: np.ndarray) -> np.ndarray:
    return patterns / np.maximum(patterns.sum(axis=1, keepdims=True) / MAX_RATINGS, 1)
