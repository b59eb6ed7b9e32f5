"""Means over items, with their bootstrap replicates and each rating's influence."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from venire.stats.errors import DataError
from venire.stats.memo import Memo
from venire.stats.uncertainty.estimate import Estimate, undefined
from venire.stats.uncertainty.item_values import ItemValues, RatingIndex
from venire.stats.uncertainty.rows import as_value, sum_by, take

# More groups than this are dealt at random into this many blocks, which are resampled whole.
# Sums of independent groups are independent too, and the cost stops growing with the study.
MAX_UNITS = 1000
MAX_RESAMPLES = 20_000
KEPT_UNITS = 4 * MAX_UNITS  # in the weights of all sizes of sample together


class Resampler:
    """Draws the bootstrap's weights. Equally large samples share them, as drawing is the cost."""

    def __init__(self, resamples: int, seed: int) -> None:
        if not isinstance(resamples, int | np.integer) or not 0 <= resamples <= MAX_RESAMPLES:
            raise DataError(f"resamples must be a whole number from 0 to {MAX_RESAMPLES:,}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise DataError("the seed must be a whole number, 0 or more")
        self.resamples = resamples
        self.seed = seed
        self._weights: dict[int, np.ndarray] = {}

    def weights(self, units: int) -> np.ndarray:
        """Returns how often each resample (row) draws each unit (column)."""
        if (weights := self._weights.get(units)) is None:
            if sum(self._weights) + units > KEPT_UNITS:
                self._weights.clear()
            weights = self._weights[units] = self._draw(units)
        return weights

    def generator(self) -> np.random.Generator:
        """Returns a fresh stream, so that no figure depends on those computed before it."""
        return np.random.default_rng(self.seed)

    @cached_property
    def normals(self) -> np.ndarray:
        """Two rows of standard normal numbers, for errors that resampling cannot show."""
        return self.generator().spawn(1)[0].normal(size=(2, self.resamples))

    def _draw(self, units: int) -> np.ndarray:
        draws = self.generator().integers(units, size=(self.resamples, units))
        draws += units * np.arange(self.resamples)[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size)
        return counts.reshape(draws.shape).astype(float)


class Sample:
    """The items that a figure rests on. Estimates from one sample share resamples: they pair."""

    def __init__(
        self,
        chosen: np.ndarray,
        groups: np.ndarray,
        resampler: Resampler,
        if_empty: str = "",
        crossed: Sequence[RatingIndex] = (),
        memo: Memo | None = None,
    ) -> None:
        self.memo = memo or Memo()
        self.crossed = crossed
        self.chosen = chosen
        self._positions = np.flatnonzero(chosen)
        self.size = len(self._positions)
        self.if_empty = if_empty
        self.resampler = resampler
        present = np.bincount(groups[chosen], minlength=1) > 0
        self.units = int(present.sum())
        self.unit = (np.cumsum(present) - 1)[groups[chosen]]
        if self.units > MAX_UNITS:
            self.unit = resampler.generator().permutation(self.units)[self.unit] % MAX_UNITS
            self.units = MAX_UNITS
        self._is_by_item = np.array_equal(self.unit, np.arange(self.size))
        self._by_weights = Memo(3)  # a pair of pools weighs by each one's counts, and by both

    def of(self, quantity: ItemValues) -> np.ndarray:
        return take(quantity.values, self._positions)

    def mean(self, quantity: ItemValues, weights: np.ndarray | None = None) -> Estimate:
        """Returns the mean over the sample's items. An item of weight 0 need have no value."""
        share = self.chosen * (1.0 if weights is None else weights)
        total = share.sum()
        if total == 0:
            return undefined(self.if_empty)
        counted = share > 0
        value = as_value(np.vecdot(np.where(counted, quantity.values, 0), share) / total)
        deviation = np.where(counted, quantity.values - value, 0)
        items, units, sizes = self._whole if weights is None else self._weighted(share)
        replicates = value + self._resample(take(deviation * share, self._positions)) / sizes
        influence = {
            index: _influence(index, without - value, deviation, share / total)
            for index, without in quantity.without.items()
        }
        for factor in self.crossed:  # the mean moves so far when a whole level is left out
            rest = total - np.bincount(factor.rater, share)[factor.rater]
            influence[factor] = np.where(rest > 1e-9 * total, -deviation * share / rest, 0)
        return Estimate(value, items, units, replicates, influence)

    @cached_property
    def _whole(self) -> tuple[int, int, np.ndarray]:
        return self.size, self.units, self._resample(np.ones(self.size))

    def _weighted(self, share: np.ndarray) -> tuple[int, int, np.ndarray]:
        """Returns how many items and units have weight, and each resample's total of it."""

        def count() -> tuple[int, int, np.ndarray]:
            units = np.count_nonzero(np.bincount(self.unit, weights > 0))
            return int((weights > 0).sum()), int(units), self._resample(weights)

        weights = share[self.chosen]
        return self._by_weights.get(weights.tobytes(), count)

    def resampled_totals(self, counts: np.ndarray) -> np.ndarray:
        """Returns each resample's column totals, from a row of counts for each chosen item."""
        by_unit = np.zeros((self.units, counts.shape[1]))
        np.add.at(by_unit, self.unit, counts)
        return self.resampler.weights(self.units) @ by_unit

    def _resample(self, per_item: np.ndarray) -> np.ndarray:
        by_unit = per_item if self._is_by_item else sum_by(self.unit, per_item)
        return by_unit @ self.resampler.weights(self.units).T


def _influence(
    index: RatingIndex, without: np.ndarray, deviation: np.ndarray, share: np.ndarray
) -> np.ndarray:
    """Returns how far the mean moves when each rating is left out.

    Fewer ratings make any item noisier, whoever left, so shifts are centred within the item.
    """
    totals = index.sum_by_item(without)
    centre = totals / index.per_item
    if np.isnan(totals).any():  # such an item drops out with a rating
        without[np.isnan(without)] = 0
        centre = np.where(np.isnan(centre), deviation, centre)
    without -= take(centre, index.item)
    without *= share[index.item]
    return without
