"""What a notebook would do: resample items as if they were independent, and forget the raters."""

import numpy as np
import pandas as pd
from scipy import stats

from venire.stats import SimulatedStudy

RESAMPLES = 1000


def answer_counts(study: SimulatedStudy, pool: str) -> np.ndarray:
    """A row for each item and a column for each point."""
    rows = study.ratings[study.ratings["pool"] == pool]
    cell = pd.factorize(rows["item"], sort=True)[0] * study.design.points + rows["value"] - 1
    size = study.design.items * study.design.points
    return np.bincount(cell.astype(int), minlength=size).reshape(study.design.items, -1)


def intervals(study: SimulatedStudy, level: str, seed: int) -> dict[tuple, np.ndarray]:
    """Percentile intervals, keyed by metric, pool, versus and judge."""
    items, points = study.design.items, np.arange(1, study.design.points + 1)
    draws = np.random.default_rng(seed).integers(items, size=(RESAMPLES, items))
    draws += items * np.arange(RESAMPLES)[:, None]
    weights = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape) / items
    counts = {pool: answer_counts(study, pool) for pool in "ab"}
    a, b = (each @ points / each.sum(axis=1) for each in counts.values())
    figures = {
        ("krippendorff_alpha", "a", "", ""): _alpha(counts["a"], weights, level),
        ("mean_difference", "a", "b", ""): weights @ (a - b),
        ("pearson", "a", "b", ""): _pearson(a, b, weights),
    }
    scores_all = level != "nominal" and not any(each.failure_rate for each in study.design.judges)
    for judge, rows in study.judgments.groupby("judge") if scores_all else ():
        score = rows["value"].to_numpy()
        stretched = 1 + (score - score.min()) / np.ptp(score) * (points[-1] - 1)
        figures |= {
            ("mae", "a", "", judge): weights @ abs(score - a),
            ("bias", "a", "", judge): weights @ (score - a),
            ("tilt", "a", "b", judge): weights @ (abs(score - b) - abs(score - a)),
            ("tilt_stretched", "a", "b", judge): weights
            @ (abs(stretched - b) - abs(stretched - a)),
            # The plain difference of correlations, with no correction for noise.
            ("orientation", "a", "b", judge): _pearson(score, a, weights)
            - _pearson(score, b, weights),
        }
    return {key: np.quantile(values, [0.025, 0.975]) for key, values in figures.items()}


def _pearson(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    mx, my, xx, yy, xy = np.array([x, y, x * x, y * y, x * y]) @ weights.T
    return (xy - mx * my) / np.sqrt((xx - mx**2) * (yy - my**2))


def _alpha(counts: np.ndarray, weights: np.ndarray, level: str) -> np.ndarray:
    items, points = counts.shape
    pairs = counts[:, :, None] * (counts[:, None, :] - np.eye(points)) / (counts[0].sum() - 1)
    coincidences = (weights * items @ pairs.reshape(items, -1)).reshape(-1, points, points)
    margins = coincidences.sum(axis=1)
    ranks = margins.cumsum(axis=1) - margins / 2
    distance = (ranks[:, :, None] - ranks[:, None, :]) ** 2
    if level == "nominal":
        distance = 1 - np.eye(points)
    expected = margins[:, :, None] * margins[:, None, :] / (counts.sum() - 1)
    return 1 - (coincidences * distance).sum(axis=(1, 2)) / (expected * distance).sum(axis=(1, 2))


def calls_pools_different(study: SimulatedStudy, level: str) -> bool:
    """A paired t-test on item means, or a chi-squared test on the totals of labels."""
    counts = [answer_counts(study, pool) for pool in "ab"]
    if level == "nominal":
        return stats.chi2_contingency([each.sum(axis=0) for each in counts]).pvalue < 0.05
    points = np.arange(study.design.points)
    return stats.ttest_rel(*(each @ points / each.sum(axis=1) for each in counts)).pvalue < 0.05


def contested(study: SimulatedStudy) -> np.ndarray:
    """A t-test on each item, uncorrected."""
    summaries = []
    for pool in "ab":
        by_item = study.ratings[study.ratings["pool"] == pool].groupby("item")["value"]
        summaries += [by_item.mean(), by_item.std(), by_item.size()]
    return stats.ttest_ind_from_stats(*(each.to_numpy() for each in summaries)).pvalue < 0.05
