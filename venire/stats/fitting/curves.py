"""Maps from a score to a pool's mean answer, or to the chance of a label."""

from dataclasses import dataclass

import numpy as np
import scipy

from venire.stats.fitting.arrays import Array, require_shape

MAX_SLOPE = 3  # times the slope of a perfect correlation
SLOPE_STEPS = 60  # halvings, after which a float has no digit left to find
LOGISTIC_KNOTS = 101


@dataclass(frozen=True, eq=False)
class Curve:
    """Straight lines between knots, and level beyond them."""

    knots: Array
    heights: Array

    def __post_init__(self) -> None:
        require_shape(self.knots, max(len(self.knots), 1))
        require_shape(self.heights, len(self.knots))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.knots, self.heights)


def level(height: float) -> Curve:
    return Curve(np.zeros(1), np.array([height]))


def fit_isotonic(scores: np.ndarray, shares: np.ndarray) -> Curve:
    """Fits a label's chance as any rising curve. A median would hide a rare label.

    >>> fit_isotonic(np.repeat([0.0, 1.0], 9), np.repeat([0.0, 1.0], 9))(np.array([0, 1])).tolist()
    [0.05, 0.95]
    """
    # An average item at each extreme keeps the curve from claiming certainty.
    scores = np.append(scores, [scores.min(), scores.max()])
    shares = np.append(shares, [shares.mean()] * 2)
    distinct, index, counts = np.unique(scores, return_inverse=True, return_counts=True)
    steps = scipy.optimize.isotonic_regression(np.bincount(index, shares) / counts, weights=counts)
    starts = steps.blocks[:-1]
    return Curve(np.add.reduceat(distinct * counts, starts) / steps.weights, steps.x[starts])


def fit_logistic(scores: np.ndarray, shares: np.ndarray) -> Curve:
    """Fits a label's chance as an S-curve, which takes fewer items than an isotonic one.

    >>> fit_logistic(np.arange(9.0), np.arange(9) / 8)(np.array([4.0])).round(2).tolist()
    [0.5]
    """
    from sklearn.linear_model import LogisticRegression

    if np.ptp(scores) < 1e-9 or np.ptp(shares) == 0:
        return level(shares.mean())
    knots = np.linspace(scores.min(), scores.max(), LOGISTIC_KNOTS)
    seen, wanted = ((each[:, None] - scores.mean()) / scores.std() for each in (scores, knots))
    # Each item counts for and against the label, by the shares of its annotators.
    rows, is_label = np.vstack([seen, seen]), np.repeat([True, False], len(seen))
    fitted = LogisticRegression(C=10).fit(rows, is_label, np.append(shares, 1 - shares))
    return Curve(knots, fitted.predict_proba(wanted)[:, 1])


def fit_median(scores: np.ndarray, means: np.ndarray, edges: np.ndarray) -> Curve:
    """Fits each band's median, with one slope within the bands. Medians minimise the MAE.

    >>> curve = fit_median(np.arange(4.0), np.array([1.0, 3, 5, 7]), np.array([1.5]))
    >>> curve(np.array([0.5, 3.5])).round(6).tolist()
    [2.0, 8.0]
    """
    band, slope = np.searchsorted(edges, scores), _median_slope(scores, means)
    residuals = means - slope * scores
    heights = [
        np.median(residuals[band == each] if (band == each).any() else residuals)
        for each in range(len(edges) + 1)
    ]
    reach = np.ptp(scores) + 1
    starts = np.append(scores.min() - reach, np.nextafter(edges, np.inf))
    knots = np.column_stack([starts, np.append(edges, scores.max() + reach)]).ravel()
    return Curve(knots, np.repeat(heights, 2) + slope * knots)


def best_threshold(chances: np.ndarray, shares: np.ndarray) -> float:
    """Returns the cut that best agrees with the majority by κ. One of a half hides a rare label.

    >>> best_threshold(np.array([0, 0, 0, 0.4, 0.4]), np.array([0, 0, 0, 0, 1.0]))
    0.2
    """
    distinct, index = np.unique(chances.round(9), return_inverse=True)
    is_second = (np.sign(shares - 0.5) + 1) / 2
    if len(distinct) < 2 or np.ptp(is_second) == 0:
        return 0.5
    counts = np.array([np.bincount(index), np.bincount(index, is_second)]) / len(index)
    flagged, hits = (counts.sum(axis=1, keepdims=True) - counts.cumsum(axis=1))[:, :-1]
    rate = is_second.mean()
    best = np.argmax((hits - flagged * rate) / (flagged + rate - 2 * flagged * rate))
    return float(distinct[best : best + 2].mean())


def _median_slope(scores: np.ndarray, means: np.ndarray) -> float:
    """Returns the slope of least absolute error, by bisection on the error's derivative.

    The error has a corner there, which a general minimiser misses by enough to show as 4.999997.
    """
    if min(np.ptp(scores), np.ptp(means)) < 1e-9:
        return 0.0
    high = MAX_SLOPE * means.std() / scores.std()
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
