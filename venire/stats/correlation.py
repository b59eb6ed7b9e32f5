"""Variances and correlations over items."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from venire.stats.memo import Memo, memoized
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues, apply
from venire.stats.uncertainty.resampling import Sample
from venire.stats.uncertainty.rows import Value, distinct_values, is_special, sum_by

MIN_ITEMS = 3


@dataclass(frozen=True, eq=False)
class Scores:
    """A pool's item means, a judge's scores or a stack of judges', on one sample of items."""

    sample: Sample
    values: ItemValues
    owner: str
    own_memo: Memo | None = field(default=None, kw_only=True)

    @property
    def memo(self) -> Memo:
        return self.own_memo or self.sample.memo

    def with_values(self, values: ItemValues) -> "Scores":
        return Scores(self.sample, values, self.owner, own_memo=self.own_memo)

    @cached_property
    def mean(self) -> Estimate:
        return self.sample.mean(self.values)

    @property
    def centred(self) -> ItemValues:
        return self.values - self.mean.value

    @cached_property
    def variance(self) -> Estimate:
        return self.covariance(self).as_variance()

    @cached_property
    def ranking(self) -> "Ranking | _Rankings":
        values = self.sample.of(self.values)
        return Ranking(values) if values.ndim == 1 else _Rankings(values)

    @cached_property
    def is_constant(self) -> bool:
        return is_special(are_constant(self.sample.of(self.values)))

    @cached_property
    def why_flat(self) -> str:
        """Why nothing can be correlated with these scores, if so."""
        if self.sample.size == 0:
            return self.sample.if_empty
        if self.sample.size < MIN_ITEMS:
            return f"fewer than {MIN_ITEMS} items in common"
        if self.is_constant:
            return f"no variance: {self.owner} scores every item alike"
        return ""

    @memoized
    def covariance(self, other: "Scores") -> Estimate:
        """Returns the sample covariance over the items."""
        size = self.sample.size
        if size < 2:
            return undefined("only one item" if size else self.sample.if_empty, size)
        product, factor = self.sample.mean(self.centred * other.centred), size / (size - 1)
        # A resample has means of its own. One rating moves them too little to matter here.
        x, y = (each.replicates - each.value for each in (self.mean, other.mean))
        influence = {index: shifts * factor for index, shifts in product.influence.items()}
        replicates = (product.replicates - x * y) * factor
        return Estimate(product.value * factor, product.items, product.units, replicates, influence)


def is_constant(values: np.ndarray) -> bool:
    return bool(are_constant(np.ravel(values)))


def are_constant(rows: np.ndarray) -> Value:
    return np.ptp(rows, axis=-1) <= 1e-12 * np.abs(rows).max(axis=-1)


def standardise(covariance: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns a correlation from a covariance and two variances; NaN unless both are positive."""
    return covariance / (np.sqrt(first) * np.sqrt(second))


@memoized
def pearson(first: Scores, second: Scores) -> Estimate:
    if reason := first.why_flat or second.why_flat:
        return undefined(reason, first.sample.size)
    return combine(standardise, first.covariance(second), first.variance, second.variance)


def spearman(first: Scores, second: Scores) -> Estimate:
    """Returns Spearman's ρ, with the ranks' own sampling error carried to first order."""
    if reason := first.why_flat or second.why_flat:
        return undefined(reason, first.sample.size)
    sample = first.sample
    ranks = _ranks(first), _ranks(second)
    correlation = pearson(*ranks)
    deviations = [sample.of(each.centred) for each in ranks]
    spreads = [each.std(axis=-1, keepdims=True) for each in deviations]
    standard = [each / spread for each, spread in zip(deviations, spreads, strict=True)]
    corrections = []
    for own, scores in enumerate((first, second)):
        slope = (standard[1 - own] - correlation.value * standard[own]) / spreads[own]
        corrections.append(scores.ranking.item_influence(slope / sample.size, scores.values))
    return correlation + sample.mean(corrections[0] + corrections[1])


@memoized
def _ranks(scores: Scores) -> Scores:
    return scores.with_values(apply(scores.ranking.rank, scores.values))


class Ranking:
    """Mid-ranks of some values, as shares of their number."""

    def __init__(self, values: np.ndarray) -> None:
        self.distinct, self.position, counts = distinct_values(values)
        self.ranks = (np.cumsum(counts) - counts / 2) / len(values)

    def rank(self, values: np.ndarray) -> np.ndarray:
        return self._interpolate(values, self.ranks)

    def influence(self, slopes: np.ndarray) -> np.ndarray:
        """Returns for each distinct value how a figure moves as that value gets commoner.

        A commoner value lifts the ranks of all above it. `slopes` are the figure's derivatives
        by the rank of each observation.
        """
        by_value = sum_by(self.position, slopes)
        return np.cumsum(by_value[..., ::-1], axis=-1)[..., ::-1] - by_value / 2

    def item_influence(self, slopes: np.ndarray, values: ItemValues) -> ItemValues:
        influence = self.influence(slopes)
        return apply(lambda each: self._interpolate(each, influence), values)

    def _interpolate(self, values: np.ndarray, heights: np.ndarray) -> np.ndarray:
        if heights.ndim > 1:
            return np.array([self._interpolate(values, row) for row in heights])
        return np.interp(values, self.distinct, heights)


class _Rankings:
    """A ranking for each judge of a stack."""

    def __init__(self, values: np.ndarray) -> None:
        self._rows = [Ranking(row) for row in values]

    def rank(self, values: np.ndarray) -> np.ndarray:
        return np.array([each.rank(row) for each, row in zip(self._rows, values, strict=True)])

    def item_influence(self, slopes: np.ndarray, values: ItemValues) -> ItemValues:
        rows = zip(self._rows, slopes, values.values, strict=True)
        parts = [ranking.item_influence(slope, ItemValues(row)) for ranking, slope, row in rows]
        return ItemValues(np.array([part.values for part in parts]))
