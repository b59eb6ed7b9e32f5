"""A figure together with what is needed for its interval."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from venire.stats.uncertainty.item_values import RatingIndex
from venire.stats.uncertainty.rows import Value, as_value

RELATIVE_STEP = 1e-7
ROUNDING = 1e-4  # a value and resamples this much smaller than one rating's influence are 0


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value with its item bootstrap (`replicates`) and its leave-one-rating-out `influence`.

    An estimate with a `reason` is undefined, and so is everything computed from it. The interval
    extends to `must_reach`, for an error that resamples cannot show (see `pools.leniency`).
    `upward_bias` is how far the value is expected to lie too high. Neither survives a formula.
    For a stack of judges, the numbers and arrays have a row for each, and the rest is shared.
    """

    value: Value
    items: int = 0
    units: int = 0
    replicates: np.ndarray = field(default_factory=lambda: np.empty(0))
    influence: dict[RatingIndex, np.ndarray] = field(default_factory=dict)
    reason: str = ""
    notes: tuple[str, ...] = ()
    must_reach: Value | None = None
    upward_bias: Value = 0.0

    def noting(self, *notes: str) -> "Estimate":
        return replace(self, notes=(*self.notes, *filter(None, notes)))

    def on_items(self, items: int) -> "Estimate":
        return replace(self, items=items, units=min(self.units, items))

    def as_variance(self) -> "Estimate":
        """Sets replicates that are only rounding error to 0, so that none becomes a divisor."""
        is_real = self.replicates > 1e-9 * self.value
        return replace(self, replicates=np.where(is_real, self.replicates, 0))

    @cached_property
    def step(self) -> Value:
        """The step of a numerical derivative by this estimate.

        A step in proportion to mere rounding error would move no formula, and lose the influence.
        """
        if np.ndim(self.value) == 0:  # on so few numbers, Python is much faster than NumPy
            size = max(0.0, *map(abs, [self.value, *self.replicates[:8].tolist()]))
            if ROUNDING < size < np.inf:
                return RELATIVE_STEP * size
        else:
            size = np.fmax(_largest(self.replicates[..., :8]), abs(self.value))
        for shifts in self.influence.values() if np.min(size) <= ROUNDING else ():
            size = np.where(size < ROUNDING * _largest(shifts), 0, size)
        return RELATIVE_STEP * np.where((size > 0) & (size < np.inf), size, 1)

    def __add__(self, other: "Estimate") -> "Estimate":
        return _linear(operator.add, self, other)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return _linear(operator.sub, self, other)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        return combine(np.divide, self, other)


def _largest(numbers: np.ndarray) -> Value:
    """Returns each row's largest size, as a `Value`."""
    return as_value(np.fmax.reduce(np.abs(numbers), axis=-1, initial=0))


def undefined(reason: str, items: int = 0) -> Estimate:
    return Estimate(np.nan, items, reason=reason)


def _linear(operation: Callable[[Any, Any], Any], a: Estimate, b: Estimate) -> Estimate:
    """Adds or subtracts estimates from one sample, which takes no numerical derivative."""
    for part in (a, b):
        if part.reason:
            return undefined(part.reason, part.items)
    influence = {
        index: operation(a.influence.get(index, 0), b.influence.get(index, 0))
        for index in a.influence | b.influence
    }
    counts = max(a.items, b.items), min(a.units, b.units)
    replicates = operation(a.replicates, b.replicates)
    return Estimate(operation(a.value, b.value), *counts, replicates, influence)


def combine(formula: Callable[..., Any], *parts: Estimate) -> Estimate:
    """Applies a smooth, elementwise formula to estimates from one sample (the delta method)."""
    for part in parts:
        if part.reason:
            return undefined(part.reason, part.items)
    count = len(parts)
    # One call gives the value, and central differences for the delta method.
    steps = zip(parts, _directions(count), strict=True)
    results = formula(*(part.value + part.step * direction for part, direction in steps))
    changes = results[..., 1 : count + 1] - results[..., count + 1 :]
    changes[~np.isfinite(changes)] = 0
    influence: dict[RatingIndex, np.ndarray] = {}
    for number, part in enumerate(parts):
        slope = changes[..., number, None] / (2 * part.step)
        for index, shift in part.influence.items():
            if index in influence:
                influence[index] += slope * shift
            else:
                influence[index] = slope * shift
    return Estimate(
        as_value(results[..., 0]),
        max(part.items for part in parts),
        min(part.units for part in parts),
        formula(*(part.replicates for part in parts)),
        influence,
    )


@cache
def _directions(count: int) -> np.ndarray:
    """Returns a row for each part: its step for the value, then for each part up, then down."""
    return np.hstack([np.zeros((count, 1)), np.eye(count), -np.eye(count)])
