"""95% intervals that treat both the items and the raters as samples."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from venire.stats.estimate import Estimate
from venire.stats.item_values import Assignments

TAIL = 0.025
NORMAL_QUANTILE = 1.959963984540054
MIN_UNITS = 5
MIN_REPLICATES = 20
MIN_DEFINED_SHARE = 0.9


@dataclass(frozen=True)
class Spread:
    """Standard errors below and above an estimate, and their degrees of freedom."""

    below: float
    above: float
    freedom: float

    def interval(self, value: float) -> tuple[float, float]:
        quantile = float(stdtrit(self.freedom, 1 - TAIL))
        return value - quantile * self.below, value + quantile * self.above

    def p_value(self, value: float, null: float) -> float:
        """Two-sided, and under 0.05 exactly when the interval leaves out `null`."""
        if abs(value - null) < 1e-12:
            return 1.0
        error = self.below if value > null else self.above
        return float(2 * stdtr(self.freedom, -abs(value - null) / error)) if error else 0.0


def why_no_interval(estimate: Estimate) -> str:
    replicates = estimate.replicates
    if estimate.units < MIN_UNITS:
        return f"no interval: fewer than {MIN_UNITS} independent items"
    if len(replicates) < MIN_REPLICATES:
        return f"no interval: fewer than {MIN_REPLICATES} resamples"
    if np.isfinite(replicates).mean() < MIN_DEFINED_SHARE:
        return "no interval: undefined in too many resamples"
    return ""


def spread(estimate: Estimate) -> Spread:
    """The item bootstrap's percentiles, widened by the variance that raters add."""
    replicates = np.sort(estimate.replicates[np.isfinite(estimate.replicates)])
    positions = np.array([TAIL, 1 - TAIL]) * (len(replicates) + 1) - 1
    low, high = np.interp(positions, np.arange(len(replicates)), replicates)
    sides = np.maximum([estimate.value - low, high - estimate.value], 0) / NORMAL_QUANTILE
    by_items = sides**2 * estimate.units / (estimate.units - 1)
    parts = [rater_variance(pool, shifts) for pool, shifts in estimate.influence.items()]
    by_raters = sum(variance for variance, _ in parts)
    parts.append((by_items.mean(), estimate.units - 1))
    total = by_raters + by_items.mean()
    if not total > 0:
        return Spread(0, 0, 1)
    satterthwaite = 1 / sum((variance / total) ** 2 / freedom for variance, freedom in parts)
    below, above = np.sqrt(by_items + by_raters)
    return Spread(float(below), float(above), satterthwaite)


def rater_variance(pool: Assignments, shifts: np.ndarray) -> tuple[float, float]:
    """What a rater's habits add to the variance, and its degrees of freedom.

    This is the leave-one-rater-out jackknife, less the part that the item bootstrap has already
    counted: what remains are the products of one rater's shifts in different groups of items.
    """
    workload = np.bincount(pool.rater, shifts != 0)
    if np.count_nonzero(workload) < 2:
        return 0.0, 1.0
    raters = workload.sum() ** 2 / (workload @ workload)
    by_rater = np.bincount(pool.rater, shifts)
    by_cell = np.bincount(pool.cell, shifts)
    excess = (by_rater @ by_rater - by_cell @ by_cell) * (raters - 1) / raters
    return max(float(excess), 0.0), max(raters - 1, 1.0)


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjusted p-values."""
    order = np.argsort(p_values)
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
