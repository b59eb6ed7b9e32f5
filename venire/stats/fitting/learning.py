"""Fits each pool's predictor for one question, and predicts every item out of fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from venire.stats.errors import DataError
from venire.stats.fitting import held_out, limits
from venire.stats.fitting.arrays import Features
from venire.stats.fitting.curves import (
    Curve,
    best_threshold,
    fit_isotonic,
    fit_logistic,
    fit_median,
    level,
)
from venire.stats.fitting.held_out import HeldOut
from venire.stats.fitting.predictor import Kind, Model, Predictor, Term
from venire.stats.fitting.stacking import FOLDS, PAIRS, Folds, Rated, Stack

MIN_ITEMS = 20
MIN_GROUPS = 10
ISOTONIC_FROM = 300  # groups; on fewer, an isotonic curve is too noisy
CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)


@dataclass(frozen=True, eq=False)
class Examples:
    """Every item's features, and one pool's answers: a column for each output, NaN if unrated."""

    features: Features
    answers: np.ndarray
    mirrored: "Examples | None" = None
    """The same items with their two responses swapped, so that no side is favoured."""

    @property
    def has_features(self) -> np.ndarray:
        return np.any([~np.isnan(block).all(axis=1) for block in self.features.values()], axis=0)

    @property
    def is_usable(self) -> np.ndarray:
        return self.has_features & ~np.isnan(self.answers[:, 0])


@dataclass(frozen=True)
class Settings:
    kind: Kind
    span: tuple[float, float] = (0, 1)
    confidence: float = 0.9
    borrow: bool = True
    embeddings: tuple[str, ...] = ()
    """The blocks of features that are embeddings."""
    unguarded: tuple[int, ...] = ()
    """The labels that need not be ruled out, such as a tie."""
    flagged: int = 1
    """The one of two labels whose recall and precision are given."""
    with_learning_curve: bool = True


@dataclass(frozen=True, eq=False)
class PoolFit:
    predictor: Predictor
    figures: HeldOut
    lenders: list[str]
    """The other pools that it borrows from."""
    values: np.ndarray
    """For every item, from a model that saw no rating of its group."""
    labels: np.ndarray


def fit_pools(
    pools: Mapping[str, Examples], groups: np.ndarray, settings: Settings
) -> dict[str, PoolFit | DataError]:
    """Returns each pool's fit, or why it has none. No item may have been picked by its score.

    A judge that misses half of a rare label cannot rule it out:

    >>> unsafe, flagged = (1.0 * (np.arange(1000) < count)[:, None] for count in (30, 15))
    >>> pools = {"us": Examples({"judge": flagged}, unsafe)}
    >>> fit = fit_pools(pools, np.arange(1000), Settings("two labels"))["us"]
    >>> unflagged = fit.predictor.predict({"judge": np.zeros((1, 1))})
    >>> unflagged.values.round(3).tolist(), unflagged.bounds.tolist()
    ([[0.015]], [[0.0, 1.0]])
    """
    group = np.unique(groups, return_inverse=True)[1]
    usable = {name: examples.is_usable for name, examples in pools.items()}
    results: dict[str, Any] = {name: _too_few(group[rows]) for name, rows in usable.items()}
    ready = [name for name in pools if results[name] is None]
    fold = _folds(group, [usable[name] for name in ready]) if ready else group
    rated = {name: _rated(pools[name], usable[name], group, fold, settings) for name in ready}
    for name in ready:
        others = {other: rated[other] for other in ready if other != name and settings.borrow}
        results[name] = _Learner(pools[name], group, fold, others, settings).fit(rated[name])
    return results


def _too_few(group: np.ndarray) -> DataError | None:
    if len(group) < MIN_ITEMS:
        return DataError(f"only {len(group)} of the {MIN_ITEMS} rated items that a fit needs")
    if (count := len(np.unique(group))) < MIN_GROUPS:
        return DataError(
            f"only {count} of the {MIN_GROUPS} independent groups of rated items that a fit needs"
        )
    return None


def _folds(group: np.ndarray, rated: Sequence[np.ndarray]) -> np.ndarray:
    """Deals the groups out in a seeded order, so that each fold gets its share of each pool's."""
    keys = [np.bincount(group, rows) > 0 for rows in sorted(rated, key=np.sum, reverse=True)]
    order = np.lexsort([np.random.default_rng(0).permutation(group.max() + 1), *keys])
    return (np.argsort(order) % FOLDS)[group]


def _rated(
    examples: Examples, rows: np.ndarray, group: np.ndarray, fold: np.ndarray, settings: Settings
) -> Rated:
    sides = [examples, examples.mirrored] if examples.mirrored else [examples]
    return Rated(
        {b: np.vstack([side.features[b][rows] for side in sides]) for b in examples.features},
        settings.embeddings,
        np.vstack([side.answers[rows] for side in sides]),
        np.tile(group[rows], len(sides)),
        np.tile(fold[rows], len(sides)),
    )


class _Learner:
    """Fits one pool. Every choice is made in `_models`, from the folds that it is given."""

    def __init__(
        self,
        examples: Examples,
        group: np.ndarray,
        fold: np.ndarray,
        others: Mapping[str, Rated],
        settings: Settings,
    ) -> None:
        self._examples, self._group, self._fold = examples, group, fold
        self._others, self._settings = others, settings
        self._rows = examples.is_usable
        self._answers = examples.answers[self._rows]
        # One judge's score needs no weights. As it is, it keeps its ties.
        self._is_one_score = sum(each.shape[1] for each in examples.features.values()) == 1
        self._is_median = self._is_one_score and settings.kind == "scale"

    def fit(self, rated: Rated) -> PoolFit:
        scores, values, labels = self._out_of_fold(rated)
        [model], lenders = self._models(rated, [frozenset()])
        # The other folds' mean is low when a fold's own is high. So a fit that learned nothing
        # seems to run against the pool, and it is replaced by the control that it amounts to.
        if held_out.correlation(values[self._rows], self._answers) <= 0:
            model, lenders = _constant(self._usual(self._answers)), []
            scores = model.scores(self._examples.features)
            labels = model.labels(values := model.values(scores))
        predictor = self._predictor(model, scores[self._rows], values[self._rows])
        figures = self._figures(predictor, scores[self._rows], values[self._rows], labels)
        if figures.r and figures.beats_control and self._settings.with_learning_curve:
            curve = (*self._learning_curve(), (figures.items, figures.r))
            figures = replace(
                figures, learning_curve=curve, r_with_100_more=held_out.forecast(curve)
            )
        values[~self._examples.has_features] = np.nan
        return PoolFit(predictor, figures, lenders, values, labels)

    def _out_of_fold(self, rated: Rated) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scores, values = np.empty((2, *self._examples.answers.shape))
        labels = np.empty(len(scores), int)
        for pair in PAIRS:
            parts = [frozenset([fold]) for fold in pair]
            for folds, model in zip(parts, self._models(rated, parts)[0], strict=True):
                own = np.isin(self._fold, list(folds))
                scores[own] = model.scores({b: x[own] for b, x in self._examples.features.items()})
                values[own] = model.values(scores[own]).clip(*self._settings.span)
                labels[own] = model.labels(values[own])
        return scores, values, labels

    def _models(self, rated: Rated, parts: Sequence[Folds]) -> tuple[list[Model], list[str]]:
        """Returns a model without each part, and the pools that they borrow from.

        They share their choices, which are made without any of the parts.
        """
        without = frozenset().union(*parts)
        if not rated.rows(without).any():
            return [_constant(np.zeros(rated.answers.shape[1]))] * len(parts), []
        if self._is_one_score:
            [(block, centred)] = rated.centred.items()
            scores = (centred + rated.centres[block]).round(limits.DECIMALS)
            as_it_is = {block: Term(np.zeros(1), np.ones((1, 1)))}, np.zeros(1)
            seen = map(rated.rows, parts)
            return [Model(*as_it_is, *self._calibrate(rated, r, scores[r])) for r in seen], []
        stack = Stack(rated, [*self._others.values()], without)
        calibration = self._calibrate(rated, stack.rows, stack.scores)
        used = {ridge.rated for ridge in stack.shares}
        lenders = [name for name, other in self._others.items() if other in used]
        return [Model(*stack.weighted_sum(part), *calibration) for part in parts], lenders

    def _calibrate(
        self, rated: Rated, rows: np.ndarray, scores: np.ndarray
    ) -> tuple[tuple[Curve, ...], float]:
        """Returns the curves from these rows' scores to their answers, and the threshold."""
        answers, group = rated.answers[rows], rated.group[rows]
        curves = tuple(self._curve(*each, group) for each in zip(scores.T, answers.T, strict=True))
        if self._settings.kind != "two labels" or self._examples.mirrored:
            return curves, 0.5
        return curves, best_threshold(curves[0](scores[:, 0]), answers[:, 0])

    def _curve(self, scores: np.ndarray, answers: np.ndarray, group: np.ndarray) -> Curve:
        if self._is_median:
            ends = self._ends(scores, answers, group)
            edges = limits.band_edges(scores, group, ends, self._settings.confidence)
            return fit_median(scores, answers, edges)
        if self._settings.kind == "scale":
            return Curve(span := np.array(self._settings.span, float), span)
        is_large = self._is_one_score or len(np.unique(group)) >= ISOTONIC_FROM
        return (fit_isotonic if is_large else fit_logistic)(scores, answers)

    def _ends(
        self, scores: np.ndarray, answers: np.ndarray, group: np.ndarray
    ) -> tuple[limits.End, limits.End]:
        (low, high), confidence = self._settings.span, self._settings.confidence
        width = limits.END_WIDTH if self._settings.kind == "scale" else 1 / 2
        return limits.fit_ends(scores, (answers - low) / (high - low), group, width, confidence)

    def _predictor(self, model: Model, scores: np.ndarray, values: np.ndarray) -> Predictor:
        """Sets the limits on held-out scores.

        Items with equal features score a little differently in each fold, and a cutoff must not
        fall between them. So the final model's scores count too, where they are less favourable.
        """
        settings, group = self._settings, self._group[self._rows]
        final = model.scores(self._examples.features)[self._rows]
        if settings.kind == "labels":
            guarded = ~np.isin(np.arange(values.shape[1]), settings.unguarded)
            chances = np.array([values, model.values(final)])
            sets = limits.fit_label_sets(
                chances, self._answers, group, guarded, settings.confidence
            )
            return Predictor(settings.span, model, sets)
        ends = self._ends(np.hstack([scores, final]).T, self._answers[:, 0], group)
        errors = np.abs(values - self._answers)[:, 0]
        intervals = limits.fit_intervals(scores[:, 0], errors, group, ends, settings.confidence)
        tried = Predictor(settings.span, model, intervals)
        low, high = (bounds := tried.bounds(scores, values)).T
        is_missed = (self._answers[:, 0] < low - 1e-9) | (self._answers[:, 0] > high + 1e-9)
        unsafe = limits.unsafe_bands(
            intervals, scores[:, 0], tried.is_narrow(bounds), is_missed, group, settings.confidence
        )
        too_wide = 0.51 * np.ptp(settings.span)
        radii = np.where(unsafe, np.maximum(intervals.radii, too_wide), intervals.radii)
        return replace(tried, limits=replace(intervals, radii=radii))

    def _usual(self, answers: np.ndarray) -> np.ndarray:
        return np.asarray(np.median(answers, axis=0) if self._is_median else answers.mean(axis=0))

    def _figures(
        self, predictor: Predictor, scores: np.ndarray, values: np.ndarray, labels: np.ndarray
    ) -> HeldOut:
        answers, group = self._answers, self._group[self._rows]
        errors, control = np.abs(values - answers), np.abs(self._usual(answers) - answers)
        power = 1 if self._is_median else 2  # the error that each is fitted to keep small
        is_closer = bool((errors**power).mean() < (control**power).mean())
        beats = is_closer and held_out.is_clearly_related(values, answers, group)
        r, groups = held_out.correlation(values, answers), len(np.unique(group))
        low, high = held_out.correlation_interval(r, groups) if r else (None, None)
        passed = beats * float(predictor.is_narrow(predictor.bounds(scores, values)).mean())
        maes = float(errors.mean()), float(control.mean())
        figures = HeldOut(len(answers), groups, beats, r or None, low, high, *maes, passed)
        if self._settings.kind == "scale":
            return figures
        shares = answers if self._settings.kind == "labels" else np.hstack([1 - answers, answers])
        more: dict[str, Any] = held_out.label_figures(
            labels[self._rows], shares, self._settings.flagged
        )
        return replace(figures, **more)

    def _learning_curve(self) -> list[tuple[int, float]]:
        """Fits again on a part of the pool's groups, and scores that on all of its items."""
        draw, curve = np.random.default_rng(1).random(self._group.max() + 1)[self._group], []
        for share in CURVE_SHARES:
            kept = self._rows & (draw <= np.quantile(draw[self._rows], share))
            if not _too_few(self._group[kept]) and kept.sum() < self._rows.sum():
                rated = _rated(self._examples, kept, self._group, self._fold, self._settings)
                values = self._out_of_fold(rated)[1]
                r = held_out.correlation(values[self._rows], self._answers)
                curve.append((int(kept.sum()), r))
        return curve


def _constant(values: np.ndarray) -> Model:
    return Model({}, values, tuple(map(level, values)))
