"""Predicts a pool's mean answer on a new item from a judge's score, with a conformal interval.

The scores are cut into bands, and each band has its own interval (Mondrian conformal prediction).
So coverage holds in each band, and rating only the doubtful bands' items does not spoil it.
"""

import math
from dataclasses import dataclass

import numpy as np

from venire.stats.errors import DataError

MIN_GROUPS = 20
MIN_BAND_ITEMS = 50
MAX_BANDS = 10
FOLDS = 10
STEEPEST = 3  # times the slope of a perfect correlation
DECIMALS = 9  # so that an interval that ends on a possible mean includes it
SLOPE_STEPS = 60  # halvings, after which a float has no digit left to find


@dataclass(frozen=True, eq=False)
class _Centre:
    """Each band's median, with one slope for scores within a band. Medians minimise the MAE."""

    anchors: np.ndarray
    heights: np.ndarray
    slope: float

    def at(self, scores: np.ndarray, band: np.ndarray) -> np.ndarray:
        return self.heights[band] + self.slope * (scores - self.anchors[band])


@dataclass(frozen=True, eq=False)
class Predictor:
    edges: np.ndarray
    centre: _Centre
    radii: np.ndarray
    span: tuple[float, float]
    items: int
    mae: float
    """Cross-fitted."""
    raw_mae: float

    def predict(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each score the predicted mean, and its interval's low and high ends."""
        band = np.searchsorted(self.edges, scores)
        value, radius = self.centre.at(scores, band).clip(*self.span), self.radii[band]
        low, high = (value - radius).clip(*self.span), (value + radius).clip(*self.span)
        return value.round(DECIMALS), low.round(DECIMALS), high.round(DECIMALS)


def fit_predictor(
    scores: np.ndarray,
    means: np.ndarray,
    groups: np.ndarray,
    *,
    span: tuple[float, float],
    confidence: float = 0.9,
) -> Predictor:
    """One entry per rated item; `span` is the scale's ends. Raises `DataError` for too few."""
    names, group = np.unique(groups, return_inverse=True)
    needed = max(MIN_GROUPS, math.ceil(round(confidence / (1 - confidence), DECIMALS)))
    if len(names) < needed:
        raise DataError(f"{len(names):,} of the {needed} independent items needed to calibrate")
    edges = _band_edges(scores, max(MIN_BAND_ITEMS, needed))
    band, bands = np.searchsorted(edges, scores), len(edges) + 1
    fold = np.random.default_rng(0).permutation(len(names))[group] % FOLDS
    errors = np.empty(len(scores))
    for held in (fold == each for each in range(FOLDS)):
        centre = _fit_centre(scores[~held], means[~held], band[~held], bands)
        errors[held] = np.abs(centre.at(scores[held], band[held]).clip(*span) - means[held])
    radii = np.array([_radius(errors[band == each], confidence) for each in range(bands)])
    centre, raw_mae = _fit_centre(scores, means, band, bands), np.abs(scores - means).mean()
    return Predictor(edges, centre, radii, span, len(scores), float(errors.mean()), float(raw_mae))


def _band_edges(scores: np.ndarray, fewest: int) -> np.ndarray:
    """Equal scores stay together, and every band has at least `fewest` items."""
    distinct, counts = np.unique(scores, return_counts=True)
    size = max(fewest, len(scores) // MAX_BANDS)
    edges, below, closed = [], 0, 0
    for index, count in enumerate(counts[:-1]):
        below += count
        # A common score gets a band to itself, as soon as the one before it is large enough.
        is_full = below - closed >= (fewest if counts[index + 1] >= size else size)
        if is_full and len(scores) - below >= fewest:
            edges.append(distinct[index : index + 2].mean())
            closed = below
    return np.array(edges)


def _fit_centre(scores: np.ndarray, means: np.ndarray, band: np.ndarray, bands: int) -> _Centre:
    slope = _median_slope(scores, means)
    anchors, heights = np.empty((2, bands))
    for each in range(bands):
        own = band == each if (band == each).any() else np.ones(len(band), bool)
        anchors[each] = np.median(scores[own])
        heights[each] = np.median(means[own] - slope * (scores[own] - anchors[each]))
    return _Centre(anchors, heights, slope)


def _median_slope(scores: np.ndarray, means: np.ndarray) -> float:
    """Of the line with the least absolute error, found by bisection on the error's derivative.

    The error has a corner there, which a general minimiser misses by enough to show as 4.999997.
    """
    if min(np.ptp(scores), np.ptp(means)) < 1e-9:
        return 0.0
    high = STEEPEST * means.std() / scores.std()
    low, half = -high, len(scores) // 2
    for _ in range(SLOPE_STEPS):
        slope = (low + high) / 2
        order = np.argsort(means - slope * scores)
        # Raising the slope helps while the upper half of the residuals has the higher scores.
        if scores[order[-half:]].sum() > scores[order[:half]].sum():
            low = slope
        else:
            high = slope
    return float((low + high) / 2)


def _radius(errors: np.ndarray, confidence: float) -> float:
    """The ⌈(n + 1) · confidence⌉-th smallest error."""
    rank = math.ceil(round((len(errors) + 1) * confidence, DECIMALS))
    return float(np.sort(errors)[rank - 1])
