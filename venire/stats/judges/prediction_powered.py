"""Prediction-powered inference: a pool's mean, from a few ratings and many judgments.

Judges predict every item's rating, and the rated items correct those predictions on average
(Angelopoulos et al. 2023). Poor judges only cost precision, as long as the rated items are a
random sample and no item's prediction was fitted to its own ratings (Zrnic and Candès 2024).
"""

import numpy as np

from venire.stats.pool import Pool
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample

MIN_RATED_ITEMS = 10
MAX_FOLDS = 200
MAX_FEATURES = 20
# Each is worth so many items on which the judges know nothing. The last leaves the judges out.
PENALTIES = np.array([0.5, 5, 20, 100, 1e12])


def prediction_powered_mean(out: Recorder, question: Question, pool: Pool, judge: Judge) -> None:
    """Records a pool's mean over every judged item, by regression on the judge's scores."""
    rated = pool.rated & judge.answered
    sample = question.sample(judge.answered)
    if rated.sum() == sample.size:
        return
    if rated.sum() < MIN_RATED_ITEMS:
        reason = f"fewer than {MIN_RATED_ITEMS} judged items have ratings"
        out.add("ppi_mean", undefined(reason, sample.size))
        return
    predicted = np.zeros(len(rated))
    predicted[sample.chosen] = cross_fitted_predictions(
        sample.of(judge.score)[:, None],
        np.where(rated, pool.mean.values, np.nan)[sample.chosen],
        question.dependence.groups[sample.chosen],
    )
    estimate = corrected_mean(sample, pool.mean, predicted, rated, sample.chosen)
    note = f"assumes that the {rated.sum():,} rated items are a random part of those judged"
    out.add("ppi_mean", estimate.noting(note))


def corrected_mean(
    sample: Sample, means: ItemValues, predicted: np.ndarray, rated: np.ndarray, among: np.ndarray
) -> Estimate:
    """Returns the mean prediction `among` some items, plus the mean error on those `rated`."""
    error = sample.mean(means - predicted, rated & among)
    return combine(np.add, error, sample.mean(ItemValues(predicted), among))


def cross_fitted_predictions(
    scores: np.ndarray, means: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None
) -> np.ndarray:
    """Predicts how far each item's mean lies from its stratum's, by ridge regression.

    `scores` has a column for each judge, with NaN where it gave none, and `means` is NaN for an
    unrated item. A rated group's predictions come from a fit to the other groups.

    >>> scores = np.arange(40.0)[:, None]
    >>> means = np.where(np.arange(40) % 2, scores[:, 0] / 10, np.nan)
    >>> cross_fitted_predictions(scores, means, np.arange(40))[[0, 39]].round(1).tolist()
    [-1.9, 1.9]
    """
    features = _features(scores, np.zeros(len(means), int) if strata is None else strata)
    rated = ~np.isnan(means)
    rated_groups = np.unique(groups[rated])
    if len(rated_groups) < 2 or not features.shape[1]:
        return np.zeros(len(means))
    folds = min(len(rated_groups), MAX_FOLDS)
    # The last fold holds the groups without ratings, so its fit is to all the rated items.
    fold = np.searchsorted(rated_groups, groups) % folds
    fold[~np.isin(groups, rated_groups)] = folds
    rows = np.column_stack([np.ones(len(means)), features, means - means[rated].mean()])[rated]
    ends = np.cumsum(np.bincount(fold[rated]))
    parts = np.split(rows[np.argsort(fold[rated], kind="stable")], ends)
    own = np.array([part.T @ part for part in parts])
    return (features * _ridge_slopes(own.sum(axis=0) - own)[fold]).sum(axis=1)


def _features(scores: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Standardises the scores within each stratum. That a judge failed is a feature too."""
    columns = []
    for column in (*scores.T, *np.isnan(scores).T.astype(float)):
        known = ~np.isnan(column)
        filled = np.where(known, column, 0)
        centres = np.bincount(strata, filled) / np.maximum(np.bincount(strata, known), 1)
        centred = np.where(known, column - centres[strata], 0)
        if centred.std() > 1e-9 * np.abs(filled).max():
            columns.append(centred / centred.std())
    features = np.array(columns).reshape(len(columns), len(strata)).T
    if len(columns) > MAX_FEATURES:
        features = features @ np.linalg.eigh(features.T @ features)[1][:, -MAX_FEATURES:]
    return features


def _ridge_slopes(products: np.ndarray) -> np.ndarray:
    """Returns each fit's slopes, with the penalty that generalised cross-validation picks for it.

    Each of `products` holds the sums of products of a constant, the features and the target.
    """
    count, sums = products[:, 0, 0], products[:, 0, 1:]
    centred = products[:, 1:, 1:] - sums[:, :, None] * sums[:, None, :] / count[:, None, None]
    spread, axes = np.linalg.eigh(centred[:, :-1, :-1])
    along = np.einsum("fij,fi->fj", axes, centred[:, :-1, -1])
    damped = spread + PENALTIES[:, None, None]
    explained = (along**2 * (2 * damped - spread) / damped**2).sum(axis=2)
    freedom = np.maximum(count - 1 - (spread / damped).sum(axis=2), 1e-9)
    best = ((centred[:, -1, -1] - explained) / freedom**2).argmin(axis=0)
    return np.einsum("fij,fj->fi", axes, along / damped[best, np.arange(len(count))])
