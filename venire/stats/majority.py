"""Answers against a pool's majority label."""

import numpy as np

from venire.stats.estimate import Estimate, combine, undefined
from venire.stats.item_values import ItemValues, apply
from venire.stats.pool import Ratings
from venire.stats.resampling import Sample

ALL_TIED = "every item is a tie"


def judge_against_majority(
    sample: Sample, ratings: Ratings, label: np.ndarray, points: int
) -> tuple[Estimate, Estimate]:
    """Accuracy and Cohen's κ. Ties, the pool's or the judge's, are left out and counted."""
    majority = ratings.majority
    used = sample.chosen & (majority.values >= 0) & (label >= 0)
    if not used.any():
        nothing = undefined(ALL_TIED if sample.size else sample.if_empty)
        return nothing, nothing
    own, theirs = _shares(label[used], points), _shares(majority.values[used], points)
    counted = apply(lambda top, own: _if_known(top, (top >= 0) & (own >= 0)), majority, label)
    hit = counted * apply(np.equal, majority, label)
    luck = counted * (apply(lambda top: own[_index(top)], majority) + theirs[label])
    figures = _accuracy_and_kappa(sample, [counted, hit, luck], own @ theirs)
    ties = f"{sample.size - used.sum():,} ties left out" if used.sum() < sample.size else ""
    accuracy, kappa = (each.on_items(int(used.sum())).noting(ties) for each in figures)
    return accuracy, kappa


def rater_against_majority(
    sample: Sample, ratings: Ratings, points: int
) -> tuple[Estimate, Estimate]:
    """The same for one rater against the majority of an item's other raters."""
    assert ratings.label is not None
    pool, label = ratings.assignments, ratings.label
    others = _index(ratings.majority.without[pool])
    used = sample.chosen[pool.item] & (others >= 0)
    if not used.any():
        nothing = undefined(ALL_TIED if sample.size else sample.if_empty)
        return nothing, nothing
    weight = 1 / pool.per_item[pool.item[used]]
    own, theirs = _shares(label[used], points, weight), _shares(others[used], points, weight)
    parts = [
        pool.average(used * each).needing_pairs()
        for each in (1.0, label == others, own[others] + theirs[label])
    ]
    return _accuracy_and_kappa(sample, parts, own @ theirs)


def _accuracy_and_kappa(
    sample: Sample, parts: list[ItemValues], chance: float
) -> tuple[Estimate, Estimate]:
    """Chance agreement is a product of two sets of shares; `luck` varies it to first order."""
    counted, hit, luck = map(sample.mean, parts)
    accuracy = hit / counted
    if chance > 1 - 1e-12:
        return accuracy, undefined("no variance: both always give the same answer", hit.items)
    return accuracy, combine(
        lambda accuracy, luck: (accuracy - (luck - chance)) / (1 - (luck - chance)),
        accuracy,
        luck / counted,
    )


def _index(labels: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(labels), -1, labels).astype(int)


def _if_known(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(labels), np.nan, values)


def _shares(labels: np.ndarray, points: int, weights: np.ndarray | None = None) -> np.ndarray:
    counts = np.bincount(labels.astype(int), weights, minlength=points)
    return counts / counts.sum()
