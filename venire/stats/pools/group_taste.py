"""How far groups of annotators, such as the young and the old, differ in taste.

Two annotators of one pool who rate one item lie further apart if their groups differ in taste. So
the squared gaps of such pairs are regressed on the two's groups, for all attributes at once. The
pool is the same in every pair, and cannot pass for an attribute.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from venire.stats.pool import Ratings
from venire.stats.pools.attributes import Attribute
from venire.stats.pools.response_curve import WEIGHTS
from venire.stats.pools.side_by_side import SideBySide
from venire.stats.uncertainty.estimate import Estimate, undefined

MAX_PAIRS = 500_000  # in a larger study, a rating is paired with only some of its item's others
# Two groups that seldom meet are taken to be as far apart as the others, as if by so many pairs.
PRIOR_PAIRS = 5
MIN_PAIRS = 10
TOO_FEW_PAIRS = (
    "too few items were rated by two annotators of one group, and by two of different groups"
)


class TasteFit:
    """The distances between the groups of each attribute. `values` are a track's ratings each."""

    def __init__(
        self, pools: SideBySide, attributes: Sequence[Attribute], values: Sequence[np.ndarray]
    ) -> None:
        self._pools, cells = pools, pools.by_pool_and_item
        self._ends = first, second = _pairs(cells.item)
        cell, pool = cells.item[first], pools.pool_of_rating
        weight = cells.per_item[cell] / np.bincount(cell)[cell]
        self._weight = weight / weight.mean()
        codes, penalties = [pool[first]], [np.zeros((len(pools.pools),) * 2)]
        #: For each attribute, the column of each two groups. The last group is the unknown one.
        self._columns: dict[Attribute, np.ndarray] = {}
        for attribute in attributes:
            columns, penalty = _columns(attribute.size)
            self._columns[attribute] = columns = columns + sum(map(len, penalties))
            codes.append(columns[tuple(attribute.group[cells.rater[end]] for end in self._ends)])
            penalties.append(penalty)
        penalty = scipy.linalg.block_diag(*penalties)
        rows = np.tile(np.arange(len(first)), len(codes))
        self._design = design = scipy.sparse.csr_array(
            (np.ones(len(rows)), (rows, np.concatenate(codes))), shape=(len(first), len(penalty))
        )
        squares = ((design.T * self._weight) @ design).toarray()
        self._inverse = np.linalg.inv(squares + penalty + 1e-4 * np.eye(len(penalty)))
        gaps, products = np.zeros((2, len(first)))
        for value in values:
            steady = Ratings(cells, value, value, np.empty(0)).leniency_adjusted().value
            steady = steady - (np.bincount(pool, steady) / np.bincount(pool))[pool]
            gaps += (steady[first] - steady[second]) ** 2 / 2
            products += steady[first] * steady[second]
        self._gaps, self._residuals = self._regress(gaps)
        self._products = self._regress(products)[0]
        self._often = self._weight @ design / len(first)
        self._mean_product = float(self._weight @ products / len(first))

    def distance(self, attribute: Attribute, pairs: np.ndarray) -> Estimate:
        """Returns half the mean squared gap between two groups' item means, less their leniency.

        `pairs` says how often each two groups meet.
        """
        contrast, index = np.zeros(len(self._inverse)), self._pools.index
        np.add.at(contrast, self._columns[attribute][:-1, :-1], pairs - np.diag(pairs.sum(axis=1)))
        pulls = self._inverse @ contrast
        if contrast @ pulls * MIN_PAIRS > (pairs.sum() - pairs.trace()) ** 2:
            return undefined(TOO_FEW_PAIRS, self._pools.sample.size)
        parts = self._design @ pulls * self._weight * self._residuals
        by_item = np.bincount(index.item[self._ends[0]], parts, index.item_count)
        shifts = -np.bincount(np.concatenate(self._ends), np.tile(parts, 2), len(index.item))
        return self._pools.estimate(contrast @ self._gaps, by_item, shifts)

    def by_spread(self, attribute: Attribute, pairs: np.ndarray) -> float:
        """Returns the part of `distance` that comes from groups spreading their scores unalike."""
        own = np.unique(self._columns[attribute])
        variances = self._products[self._columns[attribute].diagonal()[:-1]]
        variances = variances + self._mean_product - self._often[own] @ self._products[own]
        sds = np.sqrt(np.maximum(variances, 0))
        return float((pairs * (sds[:, None] - sds) ** 2).sum() / 2)

    def _regress(self, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centred = outcome - self._weight @ outcome / len(outcome)
        coefficients = self._inverse @ (self._weight * centred @ self._design)
        return coefficients, centred - self._design @ coefficients


def bend_by_leniency(pools: SideBySide) -> float:
    """Returns how much of a gap in leniency comes back as a gap that varies from item to item.

    Leniency moves an item in the middle of the scale further than one at its end. What that does
    to the spread is left out, since `by_spread` has it.
    """
    bends = []
    for curve in filter(None, pools.curves):
        step = 0.01 * np.eye(len(curve.parameters))[0]
        slopes = curve.moved(-step).means - curve.moved(step).means
        slopes /= WEIGHTS @ slopes
        bends.append(WEIGHTS @ (slopes - 1) ** 2 - (WEIGHTS @ (slopes * curve.standardised)) ** 2)
    return float(np.median(bends)) if bends else 0.0


def _pairs(cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the positions of two ratings of one cell. A cell's ratings lie side by side."""
    lags = range(1, min(np.bincount(cell).max(), max(MAX_PAIRS // len(cell), 1) + 1))
    firsts = [np.flatnonzero(cell[:-lag] == cell[lag:]) for lag in lags]
    seconds = [first + lag for first, lag in zip(firsts, lags, strict=True)]
    return np.concatenate(firsts), np.concatenate(seconds)


def _columns(groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns a column for each two groups, counting the unknown one, and the columns' penalty.

    It spares each group's own noise, and one distance that holds between all groups.
    """
    a, b = np.triu_indices(groups + 1)
    columns = np.zeros((groups + 1, groups + 1), int)
    columns[a, b] = columns[b, a] = np.arange(len(a))
    own_noise = np.eye(groups + 1)[a] + np.eye(groups + 1)[b]
    spared = np.column_stack([own_noise, (a != b) & (b < groups), a == groups])
    return columns, PRIOR_PAIRS * (np.eye(len(a)) - spared @ np.linalg.pinv(spared))
