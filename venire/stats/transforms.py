"""Scales on which a figure's error is nearer normal. Its interval and test are made there."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from venire.stats.metrics import MAX_WORTH

STRAIGHT_BELOW = 0.02


class Transform(NamedTuple):
    forward: Callable[[Any], Any]
    back: Callable[[float], float]


def _root(agreement: np.ndarray) -> np.ndarray:
    """Agreement is a product of two raters' accuracies, so one rater moves its root linearly."""
    size = np.sqrt(np.abs(agreement) + STRAIGHT_BELOW) - np.sqrt(STRAIGHT_BELOW)
    return np.asarray(np.sign(agreement) * size)


def _square(root: float) -> float:
    return round(float(root * (abs(root) + 2 * np.sqrt(STRAIGHT_BELOW))), 14)


def _worth(root: float) -> float:
    share = max(root, 0) ** 2
    return share / (1 - share) if share < MAX_WORTH / (1 + MAX_WORTH) else MAX_WORTH


ROOT = Transform(_root, _square)
LOG = Transform(np.log, lambda log: float(np.exp(min(log, 50))))
# This stays smooth where the worth runs to infinity, and goes below 0 with the correlation.
WORTH = Transform(lambda worth: np.sqrt(worth / (1 + worth)), _worth)
