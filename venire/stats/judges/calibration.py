"""Maps from a judge's scores to a pool's means, judged on items that they were not fitted on."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from venire.stats.correlation import is_constant
from venire.stats.memo import memoized
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder
from venire.stats.uncertainty.estimate import Estimate, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample

MAP_COLUMNS = ("question", "pool", "judge", "method", "score", "calibrated", "temperature")
FOLDS = 5
MIN_GROUPS = 2 * FOLDS
TEMPERATURES = 2.0 ** np.linspace(-3, 6, 37)

Knots = tuple[np.ndarray, np.ndarray]


def calibrate(out: Recorder, question: Question, pool: Pool, judge: Judge) -> None:
    """Records each map's cross-fitted MAE, and the map as fitted on all items."""
    sample = question.sample(pool.rated & judge.answered)
    rows = []
    for method, fit in (("linear", _linear), ("isotonic", _isotonic)):
        if _can_fit(out, f"mae_{method}", sample):
            scores, means = sample.of(judge.score), sample.of(pool.mean)
            error = _error(
                sample, pool, _cross_fit_curve(fit, scores, means, fold_of_each_item(sample))
            )
            knots = fit(scores, means, (scores.min(), scores.max()))
            # A map does worse than the best map on new items, and about as much better on its own.
            overfit = max(error.value - np.abs(np.interp(scores, *knots) - means).mean(), 0)
            out.add(f"mae_{method}", replace(error, upward_bias=overfit / 2))
            rows += [(method, *knot, np.nan) for knot in zip(*knots, strict=True)]
    if judge.probabilities is not None and (known := ~np.isnan(judge.probabilities[:, 0])).any():
        assert question.coding.points is not None
        sample = question.sample(sample.chosen & known)
        if _can_fit(out, "mae_temperature", sample):
            probabilities, means = judge.probabilities[sample.chosen], sample.of(pool.mean)
            predicted, temperature = _cross_fit_temperature(
                probabilities, question.coding.points, means, fold_of_each_item(sample)
            )
            at_limit = temperature in TEMPERATURES[[0, -1]]
            note = f"the best temperature is at its limit, {temperature:g}" if at_limit else ""
            out.add("mae_temperature", _error(sample, pool, predicted).noting(note))
            rows.append(("temperature", np.nan, np.nan, temperature))
    keyed = [(question.coding.question, pool.name, judge.name, *row) for row in rows]
    out.add_details("calibration_maps", pd.DataFrame(keyed, columns=MAP_COLUMNS))


def _can_fit(out: Recorder, metric: str, sample: Sample) -> bool:
    """Returns whether there are enough items to fit on. If not, records the metric as undefined."""
    if sample.units < MIN_GROUPS:
        reason = f"fewer than {MIN_GROUPS} independent items to fit on"
        out.add(metric, undefined(reason, sample.size))
    return sample.units >= MIN_GROUPS


@memoized
def fold_of_each_item(sample: Sample) -> np.ndarray:
    return sample.resampler.generator().permutation(sample.units)[sample.unit] % FOLDS


def _error(sample: Sample, pool: Pool, predicted: np.ndarray) -> Estimate:
    everywhere = np.full(len(sample.chosen), np.nan)
    everywhere[sample.chosen] = predicted
    error = sample.mean(abs(ItemValues(everywhere) - pool.mean))
    return error.noting(f"cross-fitted in {FOLDS} folds")


def _cross_fit_curve(
    fit: Callable[..., Knots], scores: np.ndarray, means: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    predicted, ends = np.empty(len(scores)), (scores.min(), scores.max())
    for fold in range(FOLDS):
        held = folds == fold
        predicted[held] = np.interp(scores[held], *fit(scores[~held], means[~held], ends))
    return predicted


def _linear(scores: np.ndarray, means: np.ndarray, ends: tuple[float, float]) -> Knots:
    centred = scores - scores.mean()
    slope = 0.0 if is_constant(scores) else centred @ means / (centred @ centred)
    knots = np.unique(ends)
    return knots, means.mean() + slope * (knots - scores.mean())


def _isotonic(scores: np.ndarray, means: np.ndarray, ends: tuple[float, float]) -> Knots:
    distinct, position, counts = np.unique(scores, return_inverse=True, return_counts=True)
    averages = np.bincount(position, means) / counts
    fitted = scipy.optimize.isotonic_regression(averages, weights=counts)
    corners = np.union1d(fitted.blocks[:-1], fitted.blocks[1:] - 1)
    return distinct[corners], fitted.x[corners]


def _cross_fit_temperature(
    probabilities: np.ndarray, points: np.ndarray, means: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, float]:
    """Returns cross-fitted expected scores, and the temperature with the least squared error."""
    logits = np.log(probabilities / probabilities.max(axis=1, keepdims=True))

    def expected(temperature: np.ndarray) -> np.ndarray:
        masses = np.exp(logits / temperature)
        return masses @ points / (masses @ np.ones(len(points)))

    errors = np.array([np.bincount(folds, (expected(each) - means) ** 2) for each in TEMPERATURES])
    overall = errors.sum(axis=1)
    by_fold = TEMPERATURES[(overall[:, None] - errors).argmin(axis=0)]
    return expected(by_fold[folds, None]), float(TEMPERATURES[overall.argmin()])
