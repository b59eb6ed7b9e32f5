"""How far pools, and groups of annotators, differ in leniency with the others allowed for.

This is one regression of the ratings on item, pool and attributes. Its errors are clustered by
annotator and by item (Cameron, Gelbach and Miller 2011).
"""

from typing import NamedTuple

import numpy as np
import scipy

from venire.stats.pools.side_by_side import SideBySide
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.intervals import NORMAL_QUANTILE, TAIL

# Leniency's usual variance over that of noise. It keeps a busy annotator from counting as many.
USUAL_LENIENCY = 0.2
MAX_LEVERAGE = 0.9


class Spread(NamedTuple):
    """The variance of some effects, and the p-value that it is 0."""

    estimate: Estimate
    p: float


class LeniencyFit:
    """The effects of `columns`, which have a row for each annotator."""

    def __init__(self, pools: SideBySide, columns: np.ndarray) -> None:
        self._pools, self._columns, index = pools, columns, pools.index
        workload = np.bincount(index.rater)
        weight = (1 / (1 + USUAL_LENIENCY * workload))[index.rater]
        in_item = weight / index.sum_by_item(weight)[index.item]
        self._item_means = self._table(in_item) @ columns
        self._inverse = np.linalg.pinv(self._squares(weight), rcond=1e-10, hermitian=True)
        self._pulls = self._by_rater(weight) / np.sqrt(np.bincount(index.rater, weight))[:, None]
        leverage = (self._pulls @ self._inverse * self._pulls).sum(axis=1)
        self._freedom = 1 - np.minimum(leverage, MAX_LEVERAGE)
        self._effects, self._of_raters = [], np.zeros_like(self._inverse)
        self._of_items = np.zeros_like(self._inverse)
        #: For each track, the ratings less what their pool and attributes add.
        self.rest: list[np.ndarray] = []
        for track in pools.tracks:
            # These arrays span all pools' ratings, so one of them is changed in place.
            gaps = track.value - index.sum_by_item(in_item * track.value)[index.item]
            effects = self._inverse @ (np.bincount(index.rater, weight * gaps) @ columns)
            added = columns @ effects
            gaps -= added[index.rater]
            gaps += (self._item_means @ effects)[index.item]
            gaps *= weight
            self._add_errors(gaps, np.maximum(1 - in_item, 1 - MAX_LEVERAGE))
            self._effects.append(effects)
            self.rest.append(track.value - added[index.rater])

    def spread(self, start: int, pairs: np.ndarray, random: np.random.Generator) -> Spread:
        """Returns half the mean squared gap between two of the effects from column `start` on.

        `pairs` says how often each two meet. The test is Brunner, Dette and Munk's (1997).
        """
        form, sample = np.zeros_like(self._inverse), self._pools.sample
        own = slice(start, start + len(pairs))
        form[own, own] = np.diag(pairs.sum(axis=1)) - pairs
        errors, of_items = (
            self._inverse @ m @ self._inverse for m in (self._of_raters, self._of_items)
        )
        errors += of_items * (np.trace(form @ of_items) > 0)
        observed, by_chance = sum(b @ form @ b for b in self._effects), np.trace(form @ errors)
        rounding = 1e-14 * sum(track.value.var() for track in self._pools.tracks)
        if by_chance <= rounding:  # annotators who never disagree
            replicates = np.full(sample.resampler.resamples, observed)
            estimate = Estimate(float(observed), sample.size, sample.units, replicates)
            return Spread(estimate, float(observed <= rounding))
        contrasts = max(by_chance**2 / np.trace(form @ errors @ form @ errors), 1)
        parts = self._pulls @ self._inverse
        parts = (parts @ form * parts).sum(axis=1)
        freedom = np.clip(parts.sum() ** 2 / (parts**2 / self._freedom).sum(), 1, sample.units - 1)
        # A sum of squares is the square along the observed effects, plus the rest of the noise.
        along = by_chance / contrasts  # equal effects point nowhere, so take a typical direction
        if observed > rounding:
            along = sum(b @ form @ errors @ form @ b for b in self._effects) / observed
        main = observed - by_chance * (1 - 1 / contrasts)
        normals = random.normal(size=(2, sample.resampler.resamples))
        normals *= scipy.special.stdtrit(freedom, 1 - TAIL) / NORMAL_QUANTILE
        root = np.sqrt(max(main, 0)) + np.sqrt(max(along, 0)) * normals[0]
        rest = by_chance * np.sqrt(2 * (contrasts - 1)) / contrasts * normals[1]
        replicates = min(main, 0) + root * np.abs(root) + rest
        estimate = Estimate(float(observed - by_chance), sample.size, sample.units, replicates)
        return Spread(
            estimate, float(scipy.special.fdtrc(contrasts, freedom, observed / by_chance))
        )

    def _add_errors(self, residuals: np.ndarray, kept: np.ndarray) -> None:
        """`kept` is the part of a rating's error that its item's mean leaves in its residual."""
        by_rater = self._by_rater(residuals / kept) / np.sqrt(self._freedom)[:, None]
        self._of_raters += by_rater.T @ by_rater
        by_item, dependence = (
            self._table(residuals) @ self._columns,
            self._pools.question.dependence,
        )
        for unit in (dependence.groups, *(levels for _, levels in dependence.crossed)):
            by_unit = np.zeros_like(by_item)
            np.add.at(by_unit, unit, by_item)
            self._of_items += by_unit.T @ by_unit - self._squares(residuals**2)

    def _table(self, per_rating: np.ndarray) -> "scipy.sparse.csr_array":
        index = self._pools.index
        shape = index.item_count, len(self._columns)
        return scipy.sparse.csr_array((per_rating, (index.item, index.rater)), shape=shape)

    def _by_rater(self, weight: np.ndarray) -> np.ndarray:
        """Returns each annotator's weighted sum of the columns less their items' means."""
        table = self._table(weight)
        return np.asarray(self._columns * table.sum(axis=0)[:, None] - table.T @ self._item_means)

    def _squares(self, weight: np.ndarray) -> np.ndarray:
        """Returns the weighted sums of products of the columns less their items' means."""
        table, means = self._table(weight), self._item_means
        by_item = table @ self._columns - means * table.sum(axis=1)[:, None]
        return np.asarray(self._columns.T @ self._by_rater(weight) - means.T @ by_item)
