"""95% intervals that treat both the items and the raters as samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy

from venire.stats.metrics import MAX_WORTH
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.item_values import RatingIndex
from venire.stats.uncertainty.rows import sum_by

TAIL = 0.025
NORMAL_QUANTILE = 1.959963984540054
MIN_UNITS = 5
MIN_REPLICATES = 20
MIN_DEFINED_SHARE = 0.9
NEGLIGIBLE = 1e-6  # a shift this much smaller than the largest is rounding error
LINEAR_BELOW = 0.02  # `ROOT` is nearly linear this close to 0


@dataclass(frozen=True)
class StandardErrors:
    """Standard errors below and above an estimate, and their degrees of freedom."""

    below: float
    above: float
    freedom: float
    #: The shares of the variance that come from raters, and from factors such as systems.
    from_raters: float = 0.0
    from_crossed: float = 0.0

    def interval(self, value: float, tail: float = TAIL) -> tuple[float, float]:
        quantile = float(scipy.special.stdtrit(self.freedom, 1 - tail))
        return value - quantile * self.below, value + quantile * self.above

    def p_value(self, value: float, null: float) -> float:
        """Returns a two-sided p, under 0.05 exactly when the interval leaves out `null`."""
        if abs(value - null) < 1e-12:
            return 1.0
        error = self.below if value > null else self.above
        if not error:
            return 0.0
        return float(2 * scipy.special.stdtr(self.freedom, -abs(value - null) / error))


@dataclass(frozen=True)
class VarianceComponent:
    """One independent source of a figure's error, with a number for each judge of a stack."""

    variance: Any
    freedom: Any
    skew: Any = 0.0
    #: Satterthwaite weighs a part's freedom by the square of its share of the variance. A handful
    #: of systems often shows too small a share, so theirs is weighed by the share, as Cochran does.
    power: int = 2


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
    is_scarce = np.isfinite(replicates).sum(axis=1) / resamples < MIN_DEFINED_SHARE
    return ["no interval: undefined in too many resamples" * each for each in is_scarce.tolist()]


def standard_errors(estimate: Estimate) -> StandardErrors:
    [errors] = standard_errors_by_row(estimate)
    return errors


@np.errstate(all="ignore")
def standard_errors_by_row(estimate: Estimate) -> list[StandardErrors]:
    """Returns errors from the item bootstrap's percentiles and the variance that raters add."""
    value = np.ravel(estimate.value)
    low, high = _percentiles(np.atleast_2d(estimate.replicates))
    sides = np.maximum([value - low, high - value], 0) / NORMAL_QUANTILE
    by_items = sides**2 * estimate.units / (estimate.units - 1)
    of_items = (by_items[0] + by_items[1]) / 2
    parts = [rater_component(index, shifts) for index, shifts in estimate.influence.items()]
    by_raters = sum(part.variance for part in parts)
    crossed = sum(part.variance for part in parts if part.power == 1)
    total = by_raters + of_items
    # A few unusual raters skew a figure. Lengthen that side by the Cornish-Fisher term, and
    # shorten the other.
    skew = sum((part.skew * (part.variance / total) ** 1.5 for part in parts), 0 * total)
    lengthen = abs(skew) * (2 * NORMAL_QUANTILE**2 + 1) / (6 * NORMAL_QUANTILE)
    errors = np.sqrt(by_items + by_raters) * (1 + lengthen) ** np.sign([-skew, skew])
    parts.append(VarianceComponent(of_items, estimate.units - 1))
    satterthwaite = 1 / sum((part.variance / total) ** part.power / part.freedom for part in parts)
    freedom = np.maximum(satterthwaite, 1)
    if estimate.must_reach is not None:
        reach = np.ravel(estimate.must_reach) - value
        needed = np.hypot(reach, NORMAL_QUANTILE * np.sqrt(by_items))
        needed /= scipy.special.stdtrit(freedom, 1 - TAIL)
        errors = np.where([~(reach > 0), reach > 0], np.fmax(errors, needed), errors)
    table = np.array([*errors, freedom, (by_raters - crossed) / total, crossed / total]).T
    table[~(total > 0)] = 0, 0, 1, 0, 0
    return [StandardErrors(*row) for row in table.tolist()]


def _percentiles(replicates: np.ndarray) -> np.ndarray:
    """Returns the lower and the upper percentile of each row's finite replicates."""
    is_finite = np.isfinite(replicates)
    ordered = np.where(is_finite, replicates, np.inf)
    ordered.sort()
    last, rows = is_finite.sum(axis=1) - 1, np.arange(len(ordered))
    position = np.minimum(np.maximum(np.outer([TAIL, 1 - TAIL], last + 2) - 1, 0), last)
    before = position.astype(int)
    below, above = ordered[rows, before], ordered[rows, np.minimum(before + 1, last)]
    return below + (above - below) * (position - before)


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


@np.errstate(all="ignore")
def rater_component(index: RatingIndex, shifts: np.ndarray) -> VarianceComponent:
    """Returns the variance that one pool's raters add to a figure.

    This is the leave-one-rater-out jackknife, less the part that the item bootstrap has already
    counted: what remains are the products of one rater's shifts in different groups of items.
    """
    by_rater, by_cell = sum_by(index.rater, shifts), index.sum_by_cell(shifts)
    jackknife = np.vecdot(by_rater, by_rater)
    remainder = 1 - np.vecdot(by_cell, by_cell) / jackknife
    sizes = np.abs(shifts)
    raters = index.effective_raters(sizes > NEGLIGIBLE * sizes.max(axis=-1, keepdims=True))
    # It is known less well when a few raters dominate it, and when it is a small remainder.
    # What they dominate on one side only is skew, which lengthens that side instead.
    standard = by_rater / np.sqrt(jackknife)[..., None]
    squares = standard**2
    skew = -np.vecdot(squares, standard)
    unevenness = np.vecdot(squares, squares) - 1 / raters - skew**2
    adds = (raters > 1) & (remainder > NEGLIGIBLE)
    return VarianceComponent(
        variance=np.where(adds, remainder * jackknife * (raters - 1) / raters, 0),
        freedom=np.where(adds, remainder / np.maximum(unevenness / 2, 1 / (raters - 1)), 1),
        skew=np.where(adds, skew, 0),
        power=1 if index.is_crossed else 2,
    )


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
