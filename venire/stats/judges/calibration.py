"""Maps from a judge's scores to a pool's means, judged on items that they were not fitted on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from venire.stats.correlation import Scores, are_constant
from venire.stats.judges.stack import JudgeStack
from venire.stats.memo import memoized
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder, Recorders
from venire.stats.uncertainty.estimate import Estimate, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample
from venire.stats.uncertainty.rows import SumsBy, as_value, distinct_values

MAP_COLUMNS = ("question", "pool", "judge", "method", "score", "calibrated", "temperature")
FOLDS = 5
MIN_GROUPS = 2 * FOLDS
TEMPERATURES = 2.0 ** np.linspace(-3, 6, 37)

Knots = tuple[np.ndarray, np.ndarray]


def calibrate(out: Recorders, question: Question, pool: Pool, stack: JudgeStack) -> None:
    """Records each map's cross-fitted MAE, and the map as fitted on all items."""
    sample = question.sample(pool.rated & stack.answered)
    scores, means = stack.scores_on(sample), sample.of(pool.mean)
    for method, fit in (("linear", _linear), ("isotonic", _isotonic)):
        if not _can_fit(out, f"mae_{method}", sample):
            continue
        predicted, maps = fit(scores, means)
        error = _error(sample, pool, predicted)
        rows = zip(sample.of(scores.values), maps, strict=True)
        fitted = np.array([np.interp(row, *knots) for row, knots in rows])
        # A map does worse than the best map on new items, and about as much better on its own.
        overfit = np.maximum(error.value - as_value(np.abs(fitted - means).mean(axis=1)), 0)
        out.add(f"mae_{method}", replace(error, upward_bias=overfit / 2))
        for one, (at, heights) in zip(out, maps, strict=True):
            _add_knots(one, method, at.tolist(), heights.tolist())
    for some, alike in stack.split(out, _with_probabilities):
        if (known := _with_probabilities(alike.judges[0])).any():
            _fit_temperatures(some, question.sample(sample.chosen & known), pool, alike)


def _add_knots(
    out: Recorder, method: str, at: list[float], heights: list[float], temperature: float = np.nan
) -> None:
    keys = out.subject.question, out.subject.pool, out.subject.judge, method
    out.knots += [(*keys, *knot, temperature) for knot in zip(at, heights, strict=True)]


def _can_fit(out: Recorders, metric: str, sample: Sample) -> bool:
    """Returns whether there are enough items to fit on. If not, records the metric as undefined."""
    if sample.units < MIN_GROUPS:
        reason = f"fewer than {MIN_GROUPS} independent items to fit on"
        out.add(metric, undefined(reason, sample.size))
    return sample.units >= MIN_GROUPS


@memoized
def fold_of_each_item(sample: Sample) -> np.ndarray:
    return sample.resampler.generator().permutation(sample.units)[sample.unit] % FOLDS


def _error(sample: Sample, pool: Pool, predicted: np.ndarray) -> Estimate:
    everywhere = np.full((len(predicted), len(sample.chosen)), np.nan)
    everywhere[:, sample.chosen] = predicted
    error = sample.mean(abs(ItemValues(everywhere) - pool.mean))
    return error.noting(f"cross-fitted in {FOLDS} folds")


def _linear(scores: Scores, means: np.ndarray) -> tuple[np.ndarray, list[Knots]]:
    """Returns each judge's cross-fitted predictions, and their line on all items."""
    values, folds = scores.sample.of(scores.values), fold_of_each_item(scores.sample)
    predicted = np.empty(values.shape)
    for held in folds == np.arange(FOLDS)[:, None]:
        predicted[:, held] = _on_line(values[:, ~held], means[~held], values[:, held])
    ends = np.column_stack([values.min(axis=1), values.max(axis=1)])
    lines = zip(ends, _on_line(values, means, ends), strict=True)
    return predicted, [(at, on) if at[0] < at[1] else (at[:1], on[:1]) for at, on in lines]


def _on_line(scores: np.ndarray, means: np.ndarray, at: np.ndarray) -> np.ndarray:
    centre = scores.mean(axis=1, keepdims=True)
    centred = scores - centre
    slope = np.vecdot(centred, means) / np.vecdot(centred, centred)
    return means.mean() + np.where(are_constant(scores), 0, slope)[:, None] * (at - centre)


class _Levels(NamedTuple):
    """The distinct scores of one judge, which one each item has, and how many items have each."""

    distinct: np.ndarray
    position: np.ndarray
    counts: np.ndarray

    def fit(self, means: np.ndarray) -> "scipy.optimize.OptimizeResult":
        averages = np.bincount(self.position, means) / self.counts
        return scipy.optimize.isotonic_regression(averages, weights=self.counts)


@memoized
def _levels(scores: Scores) -> list[list[_Levels]]:
    """Returns each judge's levels without each fold, and last on all items. Pools share them."""
    values, folds = scores.sample.of(scores.values), fold_of_each_item(scores.sample)
    return [
        [_Levels(*distinct_values(row)) for row in values[:, used]]
        for used in folds != np.arange(FOLDS + 1)[:, None]
    ]


def _isotonic(scores: Scores, means: np.ndarray) -> tuple[np.ndarray, list[Knots]]:
    """Returns each judge's cross-fitted predictions, and their rising curve on all items."""
    values, folds = scores.sample.of(scores.values), fold_of_each_item(scores.sample)
    *by_fold, whole = _levels(scores)
    predicted, maps = np.empty(values.shape), []
    for fold, judges in enumerate(by_fold):
        held, rest = folds == fold, means[folds != fold]
        rows = zip(values[:, held], judges, strict=True)
        predicted[:, held] = [np.interp(row, own.distinct, own.fit(rest).x) for row, own in rows]
    for levels in whole:
        fitted = levels.fit(means)
        corners = np.union1d(fitted.blocks[:-1], fitted.blocks[1:] - 1)
        maps.append((levels.distinct[corners], fitted.x[corners]))
    return predicted, maps


def _with_probabilities(judge: Judge) -> np.ndarray:
    if judge.probabilities is None:
        return np.zeros(len(judge.label), bool)
    return ~np.isnan(judge.probabilities[:, 0])


def _fit_temperatures(out: Recorders, sample: Sample, pool: Pool, stack: JudgeStack) -> None:
    """Records the cross-fitted MAE, and the temperature with the least squared error."""
    if not _can_fit(out, "mae_temperature", sample):
        return
    means, folds = sample.of(pool.mean), fold_of_each_item(sample)
    predicted, notes, sum_by_fold = [], [], SumsBy(folds, FOLDS)
    for one, expected in zip(out, _expected_scores(stack, sample), strict=True):
        errors = sum_by_fold((expected - means) ** 2)
        overall = errors.sum(axis=1)
        by_fold = (overall[:, None] - errors).argmin(axis=0)
        predicted.append(expected[by_fold[folds], np.arange(sample.size)])
        best = float(TEMPERATURES[overall.argmin()])
        at_limit = best in (TEMPERATURES[0], TEMPERATURES[-1])
        notes.append(f"the best temperature is at its limit, {best:g}" if at_limit else "")
        _add_knots(one, "temperature", [np.nan], [np.nan], best)
    out.add("mae_temperature", _error(sample, pool, np.array(predicted)), notes=notes)


@memoized
def _expected_scores(stack: JudgeStack, sample: Sample) -> list[np.ndarray]:
    """Returns each judge's expected scores, by temperature and item. Pools share them."""
    points = stack.question.coding.points
    assert points is not None
    ones = np.ones(len(points))
    probabilities = np.array([judge.probabilities for judge in stack.judges])[:, sample.chosen]
    logits = np.log(probabilities / probabilities.max(axis=-1, keepdims=True))
    masses = (np.exp(logits / temperature) for temperature in TEMPERATURES)
    expected = np.stack([each @ points / (each @ ones) for each in masses], axis=-1)
    return list(expected.mT)  # an item's numbers lie together, as `SumsBy` reads them
