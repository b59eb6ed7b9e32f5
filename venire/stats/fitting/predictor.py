"""What is learned about one pool and one question, and what it predicts for new items."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from venire.stats.fitting.arrays import Array, Features, require_shape
from venire.stats.fitting.curves import Curve
from venire.stats.fitting.limits import DECIMALS, Intervals, LabelSets

Kind = Literal["scale", "two labels", "labels"]
"""What is predicted: a mean, the second label's chance, or a chance for each of several labels."""


@dataclass(frozen=True, eq=False)
class Term:
    """What one block of features adds to the scores. A missing value adds nothing."""

    centre: Array
    weights: Array

    def __post_init__(self) -> None:
        require_shape(self.centre, len(self.weights))
        require_shape(self.weights, len(self.centre), self.weights.shape[-1])


@dataclass(frozen=True, eq=False)
class Model:
    """A weighted sum of the features for each output, and a curve from that score to its value."""

    terms: dict[str, Term]
    intercept: Array
    curves: tuple[Curve, ...]
    threshold: float = 0.5
    """Of two labels, the second is the answer above this chance."""

    def __post_init__(self) -> None:
        require_shape(self.intercept, len(self.curves))
        for term in self.terms.values():
            require_shape(term.weights, len(term.centre), len(self.curves))

    def scores(self, features: Features) -> np.ndarray:
        size = len(next(iter(features.values())))
        scores = np.tile(self.intercept, (size, 1))
        for block, term in self.terms.items():
            scores += np.nan_to_num(features[block] - term.centre) @ term.weights
        return scores.round(DECIMALS)  # so that equal items score the same in any batch

    def values(self, scores: np.ndarray) -> np.ndarray:
        values = np.column_stack([c(own) for c, own in zip(self.curves, scores.T, strict=True)])
        if len(self.curves) == 1:
            return values
        return (values + 1e-12) / (values + 1e-12).sum(axis=1, keepdims=True)

    def labels(self, values: np.ndarray) -> np.ndarray:
        """Returns the position of each item's answer among the labels."""
        if len(self.curves) > 1:
            return values.argmax(axis=1)
        return 1 * (values[:, 0] > self.threshold)


@dataclass(frozen=True, eq=False)
class Estimates:
    """What is predicted for some items. Each array has a row for each item."""

    scores: np.ndarray
    values: np.ndarray
    labels: np.ndarray
    bounds: np.ndarray
    """The low and high end of an interval, or else whether each label is in the set."""


@dataclass(frozen=True, eq=False)
class Predictor:
    span: tuple[float, float]
    model: Model
    limits: Intervals | LabelSets

    def predict(self, features: Features) -> Estimates:
        scores = self.model.scores(features)
        values = self.model.values(scores).clip(*self.span)
        bounds = self.bounds(scores, values)
        return Estimates(scores, values.round(DECIMALS), self.model.labels(values), bounds)

    def bounds(self, scores: np.ndarray, values: np.ndarray) -> np.ndarray:
        if isinstance(self.limits, LabelSets):
            return self.limits.of(values)
        return self.limits.around(values[:, 0], scores[:, 0]).T.clip(*self.span).round(DECIMALS)

    def is_narrow(self, bounds: np.ndarray, max_width: float | None = None) -> np.ndarray:
        """Tells which items pass: one label, or an interval of half of the scale by default."""
        if isinstance(self.limits, LabelSets):
            return np.asarray(bounds.sum(axis=1) == 1)
        width = (self.span[1] - self.span[0]) / 2 if max_width is None else max_width
        return np.asarray(bounds[:, 1] - bounds[:, 0] <= width + 1e-9)
