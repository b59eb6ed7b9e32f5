"""The reliability of a pool's item means, and correlations corrected for their noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from venire.stats.correlation import Scores, standardise
from venire.stats.memo import memoized
from venire.stats.pool import Pool
from venire.stats.pools.response_curve import FittedCurve
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample

MIN_RELIABILITY = 0.2  # below this, a correction for noise would mostly divide by noise


@dataclass(frozen=True, eq=False)
class PoolScores(Scores):
    """A pool's item means on one sample of items."""

    pool: Pool

    @cached_property
    def fitted(self) -> FittedCurve:
        return self.pool.response_curve(self.sample.chosen)

    @property
    def first_round(self) -> "PoolScores":
        without = self.pool.without_tie_breaks
        return pool_scores(without, self.sample) if without else self

    @property
    def leniency_adjusted(self) -> "PoolScores":
        return pool_scores(self.pool.leniency_adjusted, self.sample)

    @cached_property
    def within_variance(self) -> Estimate:
        """The pooled variance of the ratings within an item."""
        return self.sample.mean(self.pool.variance, np.maximum(self.pool.count - 1, 0))

    @cached_property
    def noise(self) -> Estimate:
        """The variance that chance adds to the item means: the mean of s²/k, less what they share.

        An item with one rating is given the others' mean variance.
        """
        count, variance = self.pool.count, self.pool.variance
        paired = self.sample.chosen & (count > 1)
        if not paired.any():
            return undefined(self.pool.why_no_pairs, self.sample.size)
        noise = self.sample.mean(item_noise(self.pool, paired), paired)
        single = 1 - paired.sum() / self.sample.size
        if single == 0:
            return noise
        return combine(
            lambda of_pairs, typical: (1 - single) * of_pairs + single * typical,
            noise,
            self.sample.mean(variance, paired),
        )

    @cached_property
    def true_variance(self) -> Estimate:
        """The variance that the item means would have with endless raters."""
        if self.why_flat:
            return undefined(self.why_flat, self.sample.size)
        signal = self.variance - self.noise
        if signal.value < MIN_RELIABILITY * self.variance.value:
            reason = f"the item means of {self.owner} are almost all noise"
            return undefined(f"{reason} (reliability under {MIN_RELIABILITY})", self.sample.size)
        return signal

    @memoized
    def disattenuated_with(self, judge: Scores) -> Estimate:
        """Returns a judge's correlation with this pool, corrected for the pool's noise."""
        if judge.why_flat:
            return undefined(judge.why_flat, self.sample.size)
        return combine(standardise, self.covariance(judge), judge.variance, self.true_variance)


def item_noise(pool: Pool, paired: np.ndarray) -> ItemValues:
    """Returns the variance that chance adds to the mean of each of these items."""
    shared = _shared_noise(pool, paired)  # first, because it needs the most memory
    return pool.variance / pool.count - shared


def _shared_noise(pool: Pool, paired: np.ndarray) -> ItemValues | float:
    """Returns how an item's error covaries with others', through the raters they share.

    Leniency that moves all means alike does not spread them. Taking it off gives Cronbach's
    formula when every rater answers every item, and fades as the raters grow many.
    """
    ratings, items = pool.ratings, paired.sum()
    if ratings is None or items < 2:
        return 0.0
    index = ratings.index
    used = paired[index.item]
    pull = np.where(used, ratings.mean.values[index.item] - ratings.others_mean, 0)
    # Each rating's pull on its item's mean, times the rater's mean pull on the other items.
    pull *= (np.bincount(index.rater, pull)[index.rater] - pull) / (items - 1)
    raters = index.effective_raters(used)
    return index.average(pull).needing_pairs() * (index.per_item * (1 - 1 / raters))


@memoized
def pool_scores(pool: Pool, sample: Sample) -> PoolScores:
    return PoolScores(sample, pool.mean, pool.name, pool)


@memoized
def disattenuated(first: PoolScores, second: PoolScores) -> Estimate:
    """Returns the correlation that two pools' item means would have with endless raters."""
    return combine(standardise, first.covariance(second), first.true_variance, second.true_variance)


def intraclass(scores: PoolScores) -> tuple[Estimate, Estimate]:
    """Returns the reliability of one rating, ICC(1,1), and of an item's mean (Cronbach's α)."""
    pool, sample = scores.pool, scores.sample
    count, size = pool.count, sample.size
    reason = pool.why_no_pairs if count.max() < 2 else scores.why_flat
    if reason:
        return undefined(reason, size), undefined(reason, size)
    total, centre = count.sum(), scores.mean.value
    between = combine(
        lambda square, mean: (square - (mean - centre) ** 2) * total / (size - 1),
        sample.mean(scores.centred**2, count),
        sample.mean(pool.mean, count),
    ).as_variance()
    within = scores.within_variance
    typical = (total - count @ count / total) / (size - 1)
    of_one = combine(lambda b, w: (b - w) / (b + (typical - 1) * w), between, within)
    if pool.ratings is not None and pool.ratings.is_complete:
        classic = combine(lambda noise, all_: 1 - noise / all_, scores.noise, scores.variance)
        return of_one, classic.noting("classic formula, as every annotator answered every item")
    of_mean = combine(lambda b, w: 1 - w / b, between, within)
    return of_one, of_mean.noting("one-way ICC(1,k), as the design is sparse")
