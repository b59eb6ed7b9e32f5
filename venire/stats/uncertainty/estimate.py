"""A figure together with what is needed for its interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import filterfalse
from typing import Any

import numpy as np

from venire.stats.uncertainty.item_values import RatingIndex

RELATIVE_STEP = 1e-7


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value with its item bootstrap (`replicates`) and its leave-one-rating-out `influence`.

    An estimate with a `reason` is undefined, and so is everything computed from it. The interval
    extends to `must_reach`, for an error that resamples cannot show (see `pools.leniency`).
    `upward_bias` is how far the value is expected to lie too high. Neither survives a formula.
    """

    value: float
    items: int = 0
    units: int = 0
    replicates: np.ndarray = field(default_factory=lambda: np.empty(0))
    influence: dict[RatingIndex, np.ndarray] = field(default_factory=dict)
    reason: str = ""
    notes: tuple[str, ...] = ()
    must_reach: float | None = None
    upward_bias: float = 0.0

    def noting(self, *notes: str) -> "Estimate":
        return replace(self, notes=(*self.notes, *filter(None, notes)))

    def on_items(self, items: int) -> "Estimate":
        return replace(self, items=items, units=min(self.units, items))

    def as_variance(self) -> "Estimate":
        """Sets replicates that are only rounding error to 0, so that none becomes a divisor."""
        is_real = self.replicates > 1e-9 * self.value
        return replace(self, replicates=np.where(is_real, self.replicates, 0))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return combine(np.subtract, self, other)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        return combine(np.divide, self, other)


def undefined(reason: str, items: int = 0) -> Estimate:
    return Estimate(np.nan, items, reason=reason)


def combine(formula: Callable[..., Any], *parts: Estimate) -> Estimate:
    """Applies a smooth, elementwise formula to estimates from one sample (the delta method)."""
    for part in parts:
        if part.reason:
            return undefined(part.reason, part.items)
    values = np.array([part.value for part in parts])
    steps = RELATIVE_STEP * np.array([_magnitude(part) for part in parts])
    # One call gives the value, and central differences for the delta method.
    results = formula(*(values[:, None] + steps[:, None] * _directions(len(parts))))
    slopes = (results[1 : len(parts) + 1] - results[len(parts) + 1 :]) / (2 * steps)
    influence: dict[RatingIndex, np.ndarray] = {}
    for slope, part in zip(np.where(np.isfinite(slopes), slopes, 0).tolist(), parts, strict=True):
        for index, shift in part.influence.items():
            if index in influence:
                influence[index] += slope * shift
            else:
                influence[index] = slope * shift
    return Estimate(
        float(results[0]),
        max(part.items for part in parts),
        min(part.units for part in parts),
        formula(*(part.replicates for part in parts)),
        influence,
    )


@cache
def _directions(count: int) -> np.ndarray:
    """Returns a row for each part: its step for the value, then for each part up, then down."""
    return np.hstack([np.zeros((count, 1)), np.eye(count), -np.eye(count)])


def _magnitude(part: Estimate) -> float:
    sizes = map(abs, [part.value, *part.replicates[:8].tolist()])
    size = max(filterfalse(math.isnan, sizes), default=0)
    return float(size) if 0 < size < np.inf else 1.0
