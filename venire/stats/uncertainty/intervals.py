"""95% intervals that treat both the items and the raters as samples."""

import math
from collections.abc import Callable
from itertools import cycle
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import scipy

from venire.stats.metrics import MAX_WORTH
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.item_values import RatingIndex

TAIL = 0.025
NORMAL_QUANTILE = 1.959963984540054
MIN_UNITS = 5
MIN_REPLICATES = 20
MIN_DEFINED_SHARE = 0.9
NEGLIGIBLE = 1e-6  # a shift this much smaller than the largest is rounding error
LINEAR_BELOW = 0.02  # `ROOT` is nearly linear this close to 0
_VARIANCE = attrgetter("variance")


class StandardErrors(NamedTuple):
    """Standard errors below and above an estimate, and their degrees of freedom."""

    below: float
    above: float
    freedom: float
    #: The shares of the variance that come from raters, and from factors such as systems.
    from_raters: float = 0.0
    from_crossed: float = 0.0

    def interval(self, value: float, tail: float = TAIL) -> tuple[float, float]:
        return self.around(value, float(scipy.special.stdtrit(self.freedom, 1 - tail)))

    def around(self, value: float, quantile: float) -> tuple[float, float]:
        return value - quantile * self.below, value + quantile * self.above

    def p_value(self, value: float, null: float) -> float:
        """Returns a two-sided p, under 0.05 exactly when the interval leaves out `null`."""
        if abs(value - null) < 1e-12:
            return 1.0
        error = self.below if value > null else self.above
        if not error:
            return 0.0
        return float(2 * scipy.special.stdtr(self.freedom, -abs(value - null) / error))


class VarianceComponent(NamedTuple):
    """One independent source of a figure's error."""

    variance: float
    freedom: float
    skew: float = 0.0
    #: Satterthwaite weighs a part's freedom by the square of its share of the variance. A handful
    #: of systems often shows too small a share, so theirs is weighed by the share, as Cochran does.
    power: int = 2


def t_quantiles(rows: list[StandardErrors]) -> list[float]:
    """Returns how many standard errors each row's 95% interval reaches."""
    return scipy.special.stdtrit([row.freedom for row in rows], 1 - TAIL).tolist()


def why_no_interval(estimate: Estimate) -> str:
    [reason] = why_no_intervals(estimate)
    return reason


def why_no_intervals(estimate: Estimate) -> list[str]:
    """Returns for each row of an estimate why it has no interval, or nothing if it has one."""
    replicates = np.atleast_2d(estimate.replicates)
    rows, resamples = replicates.shape
    if estimate.units < MIN_UNITS:
        return [f"no interval: fewer than {MIN_UNITS} independent items"] * rows
    if resamples < MIN_REPLICATES:
        return [f"no interval: fewer than {MIN_REPLICATES} resamples"] * rows
    if (is_finite := np.isfinite(replicates)).all():
        return [""] * rows
    is_scarce = is_finite.sum(axis=1) / resamples < MIN_DEFINED_SHARE
    return ["no interval: undefined in too many resamples" * each for each in is_scarce.tolist()]


def standard_errors(estimate: Estimate) -> StandardErrors:
    [errors] = standard_errors_by_row(estimate)
    return errors


def standard_errors_by_row(estimate: Estimate) -> list[StandardErrors]:
    """Returns errors from the item bootstrap's percentiles and the variance that raters add."""
    ends = _percentiles(np.atleast_2d(estimate.replicates))
    reaches = [None] if estimate.must_reach is None else np.ravel(estimate.must_reach).tolist()
    by_pool = (rater_components(index, shifts) for index, shifts in estimate.influence.items())
    columns = map(cycle, (ends, reaches, *by_pool))  # a single row holds for all judges
    rows = zip(np.ravel(estimate.value).tolist(), *columns, strict=False)
    return [_errors(estimate.units, *row) for row in rows]


def _errors(
    units: int, value: float, ends: list[float], must_reach: float | None, *parts: VarianceComponent
) -> StandardErrors:
    """Returns one row's errors. On so few numbers, Python is much faster than NumPy."""
    factor = math.sqrt(units / (units - 1)) / NORMAL_QUANTILE
    by_items = max(value - ends[0], 0) * factor, max(ends[1] - value, 0) * factor
    squares = by_items[0] * by_items[0], by_items[1] * by_items[1]
    of_items = (squares[0] + squares[1]) / 2
    by_raters = sum(map(_VARIANCE, parts))
    if not (total := by_raters + of_items) > 0:
        return StandardErrors(0.0, 0.0, 1.0)
    skew, crossed, satterthwaite = 0.0, 0.0, (of_items / total) ** 2 / (units - 1)
    for variance, own_freedom, own_skew, power in parts:
        share = variance / total
        skew += own_skew * share**1.5
        crossed += share * (power == 1)
        satterthwaite += share**power / own_freedom
    freedom = max(1 / satterthwaite, 1.0)
    # A few unusual raters skew a figure. Lengthen that side by the Cornish-Fisher term, and
    # shorten the other.
    lengthen = 1 + abs(skew) * (2 * NORMAL_QUANTILE**2 + 1) / (6 * NORMAL_QUANTILE)
    errors = [math.sqrt(squares[0] + by_raters), math.sqrt(squares[1] + by_raters)]
    errors[skew > 0] *= lengthen
    errors[skew <= 0] /= lengthen
    if must_reach is not None:
        side = must_reach > value
        needed = math.hypot(must_reach - value, NORMAL_QUANTILE * by_items[side])
        errors[side] = max(errors[side], needed / float(scipy.special.stdtrit(freedom, 1 - TAIL)))
    return StandardErrors(errors[0], errors[1], freedom, by_raters / total - crossed, crossed)


def _percentiles(replicates: np.ndarray) -> list[list[float]]:
    """Returns the lower and the upper percentile of each row's finite replicates."""
    if not (is_finite := np.isfinite(replicates)).all():
        rows = zip(replicates, is_finite, strict=True)
        return [_percentiles(row[None, finite])[0] for row, finite in rows]
    if (last := replicates.shape[1] - 1) < 0:
        return [[math.nan, math.nan]] * len(replicates)
    low, high = (min(max(share * (last + 2) - 1, 0), last) for share in (TAIL, 1 - TAIL))
    places = [min(int(position) + step, last) for position in (low, high) for step in (0, 1)]
    neighbours = _with_sorted_tails(replicates, places[1], places[2]).take(places, axis=1).tolist()
    return [[a + (b - a) * (low % 1), c + (d - c) * (high % 1)] for a, b, c, d in neighbours]


def _with_sorted_tails(rows: np.ndarray, low: int, high: int) -> np.ndarray:
    """Returns the rows, sorted up to place `low` and from place `high` on. The middle is slow."""
    if high <= low:
        return np.sort(rows)
    parted = np.partition(rows, low)
    parted[:, low + 1 :].partition(high - low - 1)
    parted[:, :low].sort()
    parted[:, high:].sort()
    return parted


def share_interval(estimate: Estimate, row: int = 0) -> tuple[float, float]:
    """Returns Wilson's interval, for as many independent items as vary like the resamples.

    Percentiles end too low for a share that rests on a handful of cases.
    """
    share, units = np.ravel(estimate.value)[row], estimate.units
    variance = np.nanvar(np.atleast_2d(estimate.replicates)[row]) * units / (units - 1)
    return _wilson(share, variance, units - 1)


def rate_interval(share: float, errors: StandardErrors) -> tuple[float, float]:
    """Returns Wilson's interval for a share that raters add variance to."""
    return _wilson(share, ((errors.below + errors.above) / 2) ** 2, errors.freedom)


def _wilson(share: float, variance: float, freedom: float) -> tuple[float, float]:
    pull = scipy.special.stdtrit(freedom, 1 - TAIL) ** 2 * variance / (share * (1 - share))
    return wilson_interval(share, pull)


def wilson_interval(share: float, pull: float) -> tuple[float, float]:
    """Returns Wilson's interval, where `pull` is the squared quantile over the number of cases."""
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (share + pull / 2 + np.array([-half, half])) / (1 + pull)
    return float(low), float(high)


def rater_components(index: RatingIndex, shifts: np.ndarray) -> list[VarianceComponent]:
    """Returns the variance that one pool's raters add to each row of a figure.

    This is the leave-one-rater-out jackknife, less the part that the item bootstrap has already
    counted: what remains are the products of one rater's shifts in different groups of items.
    """
    by_rater, by_cell = index.sum_by_rater(shifts), index.sum_by_cell(shifts)
    sizes, squares = np.abs(shifts), by_rater**2
    is_counted = sizes > NEGLIGIBLE * sizes.max(axis=-1, keepdims=True)
    busy = index.effective_raters(is_counted).ravel().tolist()
    factors = (by_cell, by_cell), (by_rater, by_rater), (squares, by_rater), (squares, squares)
    sums = np.array([np.vecdot(*each) for each in factors]).reshape(len(factors), -1)
    power, components = 1 if index.is_crossed else 2, []
    for (counted, jackknife, cubes, fourths), raters in zip(sums.T.tolist(), cycle(busy)):
        if not (raters > 1 and jackknife and (remainder := 1 - counted / jackknife) > NEGLIGIBLE):
            components.append(VarianceComponent(0.0, 1.0, 0.0, power))
            continue
        # It is known less well when a few raters dominate it, and when it is a small remainder.
        # What they dominate on one side only is skew, which lengthens that side instead.
        skew = -cubes / jackknife / math.sqrt(jackknife)
        unevenness = fourths / jackknife / jackknife - 1 / raters - skew * skew
        freedom = remainder / max(unevenness / 2, 1 / (raters - 1))
        variance = remainder * jackknife * (raters - 1) / raters
        components.append(VarianceComponent(variance, freedom, skew, power))
    return components


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """Returns Benjamini and Hochberg's adjusted p-values."""
    order = np.argsort(p_values)
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


class Transform(NamedTuple):
    """A scale on which a figure's error is nearer normal. Its interval is made there."""

    forward: Callable[[Any], Any]
    back: Callable[[float], float]


def _root(agreement: np.ndarray) -> np.ndarray:
    """Returns a signed root. Agreement is a product of accuracies, so its root is linear in one."""
    size = np.sqrt(np.abs(agreement) + LINEAR_BELOW) - np.sqrt(LINEAR_BELOW)
    return np.sign(agreement) * size


def _square(root: float) -> float:
    return round(float(root * (abs(root) + 2 * np.sqrt(LINEAR_BELOW))), 14)


def _worth(root: float) -> float:
    share = max(root, 0) ** 2
    return share / (1 - share) if share < MAX_WORTH / (1 + MAX_WORTH) else MAX_WORTH


ROOT = Transform(_root, _square)
LOG = Transform(np.log, lambda log: float(np.exp(min(log, 50))))
# This stays smooth where the worth runs to infinity, and goes below 0 with the correlation.
WORTH = Transform(lambda worth: np.sqrt(worth / (1 + worth)), _worth)
