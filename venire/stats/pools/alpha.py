"""Krippendorff's α from sums over each item's ratings.

α = 1 − (mean distance between two ratings of one item) / (the same between any two ratings).
The denominator is a mean over pairs. Resamples vary it to first order, through each rating's mean
distance to all others, so no table of coincidences is needed however many answers there are.
"""

import numpy as np

from venire.stats.correlation import Ranking, is_constant
from venire.stats.memo import memoized
from venire.stats.pool import Pool, Ratings
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample

MAX_RATIO_PAIRS = 200_000_000


@memoized
def krippendorff_alpha(pool: Pool, sample: Sample, level: str) -> Estimate:
    """Returns Krippendorff's α over the sample's items that have two ratings or more."""
    weights = pool.count * (sample.chosen & (pool.count > 1))
    items = int(np.count_nonzero(weights))
    if items == 0:
        return undefined(pool.why_no_pairs if sample.size else sample.if_empty)
    if items == 1:
        return undefined(f"only one item has two ratings from {pool.name}", items)
    if _never_varies(pool, weights > 0):
        return undefined(f"no variance: every answer from {pool.name} is the same", items)
    ratings = pool.ratings
    if ratings is None or level == "interval":
        return _squared_alpha(pool.mean, pool.variance, sample, weights).noting("interval level")
    by_level = {"nominal": _nominal_alpha, "ordinal": _ordinal_alpha, "ratio": _ratio_alpha}
    return by_level[level](ratings, sample, weights).noting(f"{level} level")


def _never_varies(pool: Pool, used: np.ndarray) -> bool:
    if pool.ratings is not None:
        return is_constant(pool.ratings.value[used[pool.ratings.index.item]])
    return is_constant(pool.mean.values[used]) and not pool.variance.values[used].any()


def _alpha(within: ItemValues, to_all: ItemValues, sample: Sample, weights: np.ndarray) -> Estimate:
    """Returns α from each item's mean distance within itself and to all ratings."""
    expected = sample.mean(to_all.needing_pairs(), weights)
    centre, total = expected.value, weights.sum()
    return combine(
        lambda observed, expected: 1 - observed / (2 * expected - centre) * (total - 1) / total,
        sample.mean(within, weights),
        expected,
    )


def mean_square(mean: ItemValues, variance: ItemValues, count: np.ndarray) -> ItemValues:
    """Returns the mean square of each item's ratings, from their mean and variance."""
    without = {
        index: _mean_square(means, variance.without[index], index.others)
        for index, means in mean.without.items()
    }
    return ItemValues(_mean_square(mean.values, variance.values, count), without)


def _mean_square(mean: np.ndarray, variance: np.ndarray, count: np.ndarray) -> np.ndarray:
    return mean**2 + np.where(count > 1, variance * (count - 1) / count, 0)


def _squared_alpha(
    mean: ItemValues, variance: ItemValues, sample: Sample, weights: np.ndarray
) -> Estimate:
    used = weights > 0
    centre = np.average(mean.values[used], weights=weights[used])
    square = mean_square(mean - centre, variance, weights)
    overall = np.average(square.values[used], weights=weights[used])
    return _alpha(2 * variance, square + overall, sample, weights)


def _nominal_alpha(ratings: Ratings, sample: Sample, weights: np.ndarray) -> Estimate:
    index = ratings.index
    shares = np.bincount(ratings.label, weights[index.item] > 0) / weights.sum()
    within = 1 - index.average_pairs(ratings.matches)
    return _alpha(within, index.average(1 - shares[ratings.label]), sample, weights)


def _ordinal_alpha(ratings: Ratings, sample: Sample, weights: np.ndarray) -> Estimate:
    """Returns ordinal α, whose distance is the squared difference of mid-ranks."""
    index, total = ratings.index, weights.sum()
    used = weights[index.item] > 0
    ranking = Ranking(ratings.value[used])
    ranks = np.zeros(len(used))
    ranks[used] = ranking.ranks[ranking.position] - 0.5
    mean = index.average(ranks)
    alpha = _squared_alpha(mean, ratings.variance(ranks), sample, weights)
    # Resampling would move the ranks too; add that to first order.
    inside = (ranks - mean.values[index.item]) * (index.others + 1) / index.others
    slopes = (1 - alpha.value) * ranks - inside * (total - 1) / total
    influence = np.zeros(len(used))
    influence[used] = ranking.influence(2 * slopes[used] / (ranks @ ranks))[ranking.position]
    return alpha + sample.mean(index.average(influence).needing_pairs(), weights)


def _ratio_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.nan_to_num(((first - second) / (first + second)) ** 2)


def _ratio_alpha(ratings: Ratings, sample: Sample, weights: np.ndarray) -> Estimate:
    index, values = ratings.index, ratings.value
    distinct, position = np.unique(values, return_inverse=True)
    longest = int(index.per_item.max())
    if max(len(distinct) ** 2, longest * len(values)) > MAX_RATIO_PAIRS:
        reason = "too many different answers for the ratio level; use the interval level"
        return undefined(reason, int(np.count_nonzero(weights)))
    shares = np.bincount(position, weights[index.item] > 0) / weights.sum()
    to_all = np.array([_ratio_distance(value, distinct) @ shares for value in distinct])
    to_others = np.zeros(len(values))
    for step in range(1, longest):  # an item's ratings are neighbours
        same_item = index.item[step:] == index.item[:-step]
        distance = _ratio_distance(values[step:], values[:-step]) * same_item
        to_others[step:] += distance
        to_others[:-step] += distance
    return _alpha(index.average_pairs(to_others), index.average(to_all[position]), sample, weights)
