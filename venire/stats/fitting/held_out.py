"""How good a fit is on items that it did not learn from, and what more items would buy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from venire.stats.uncertainty.intervals import wilson_interval

# One-sided. Each item helps to predict the others, so chance reaches further than a t-test expects.
ALPHA = 0.01
MORE_ITEMS = 100


@dataclass(frozen=True)
class HeldOut:
    """A fit's figures. The control gives every item the pool's usual answer."""

    items: int
    groups: int
    beats_control: bool
    r: float | None
    """None if it learned nothing, and so is the control."""
    r_low: float | None
    r_high: float | None
    mae: float
    control_mae: float
    passed: float
    """The share of the items whose interval or label set is narrow enough."""
    accuracy: float | None = None
    """Against the pool's commonest label, where one label is that."""
    control_accuracy: float | None = None
    recall: float | None = None
    """Of the flagged one of two labels."""
    precision: float | None = None
    learning_curve: tuple[tuple[int, float], ...] = ()
    """The held-out r from so many rated items."""
    r_with_100_more: float | None = None


def correlation(values: np.ndarray, answers: np.ndarray) -> float:
    """Returns Pearson's r, pooled over the columns; 0 if either side never varies.

    >>> correlation(np.array([[1.0], [2], [3]]), np.array([[1.0], [3], [2]]))
    0.5
    """
    own, theirs = values - values.mean(axis=0), answers - answers.mean(axis=0)
    scale = np.sqrt((own**2).sum() * (theirs**2).sum())
    is_flat = min(np.abs(own).max(), np.abs(theirs).max()) < 1e-9
    return 0.0 if is_flat else float(np.clip((own * theirs).sum() / scale, -1, 1))


def correlation_interval(r: float, groups: int) -> tuple[float, float]:
    """Returns Fisher's 95% interval, in which a group counts as one item.

    >>> np.round(correlation_interval(0.5, 103), 2).tolist()
    [0.34, 0.63]
    """
    middle, radius = np.arctanh(min(r, 1 - 1e-12)), 1.96 / np.sqrt(groups - 3)
    return float(np.tanh(middle - radius)), float(np.tanh(middle + radius))


def share_interval(share: float, groups: int) -> tuple[float, float]:
    """Returns Wilson's 95% interval, in which a group counts as one item.

    >>> np.round(share_interval(0.1, 100), 3).tolist()
    [0.055, 0.174]
    """
    return wilson_interval(share, 1.96**2 / groups)


def is_clearly_related(values: np.ndarray, answers: np.ndarray, group: np.ndarray) -> bool:
    """Tells whether their covariance is above zero, by a t-test on the groups' sums.

    >>> rising = np.arange(20.0)[:, None]
    >>> is_clearly_related(rising, rising, np.arange(20))
    True
    """
    products = ((values - values.mean(axis=0)) * (answers - answers.mean(axis=0))).sum(axis=1)
    sums = np.bincount(np.unique(group, return_inverse=True)[1], products)
    error = sums.std(ddof=1) / np.sqrt(len(sums))
    return bool(sums.mean() > scipy.stats.t.isf(ALPHA, len(sums) - 1) * error + 1e-12)


def label_figures(labels: np.ndarray, shares: np.ndarray, flagged: int) -> dict[str, float | None]:
    """Compares labels with the commonest of each item's shares. Ties are left out.

    >>> label_figures(np.array([0, 1, 1]), np.array([[1.0, 0], [0, 1], [1, 0]]), 1)["precision"]
    0.5
    """
    is_clear = (shares >= shares.max(axis=1, keepdims=True) - 1e-9).sum(axis=1) == 1
    said, truth = labels[is_clear], shares.argmax(axis=1)[is_clear]
    if not is_clear.any():
        return {}
    hits = {"accuracy": said == truth, "control_accuracy": truth == np.bincount(truth).argmax()}
    if shares.shape[1] == 2:
        hits["recall"] = hits["accuracy"][truth == flagged]
        hits["precision"] = hits["accuracy"][said == flagged]
    return {name: float(each.mean()) if len(each) else None for name, each in hits.items()}


def forecast(curve: Sequence[tuple[int, float]]) -> float | None:
    """Extends a learning curve by `MORE_ITEMS`, as 1/r² is linear in 1/n (Daetwyler et al. 2008).

    >>> round(forecast([(50, 0.5), (100, 0.6)]), 2)
    0.68
    """
    *earlier, (size, r) = curve
    if not (earlier := [point for point in earlier if point[1] > 0]):
        return None
    sizes, rs = np.transpose(earlier)
    along, up = 1 / sizes - 1 / size, 1 / rs**2 - 1 / r**2
    weights = (sizes * rs**3) ** 2  # a low r from few items is a noisy point
    slope = (weights * along) @ up / ((weights * along) @ along)
    slope = np.clip(slope, 0, (1 / r**2 - 1) * size)  # r neither falls nor ever passes 1
    return float((1 / r**2 - slope * (1 / size - 1 / (size + MORE_ITEMS))) ** -0.5)
