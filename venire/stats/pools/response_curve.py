"""A pool's response curve: the mean answer that it gives at each level of its hidden taste.

The model is an ordered probit. A rating is a rising spline of taste, plus normal noise, cut at the
pool's own thresholds. Taste is measured in normal scores, so it says only how the pool ranks the
items. The thresholds take in a ceiling, strictness and extreme answers, and the spline lets the
taste be skewed or have two humps. Ambiguous items have more noise. That lowers their mean under a
ceiling and raises it under a strict threshold, which would otherwise pass for another taste.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy

from venire.stats.pools.answer_counts import AnswerCounts
from venire.stats.uncertainty.item_values import ItemValues

TASTE_GRID = np.linspace(-4, 4, 81)
AMBIGUITY_GRID, AMBIGUITY_WEIGHTS = np.polynomial.hermite_e.hermegauss(3)
# The kinds of item: each taste with each ambiguity. Both are standard normal.
TASTES, AMBIGUITIES = (each.ravel() for each in np.meshgrid(TASTE_GRID, AMBIGUITY_GRID))
WEIGHTS = np.outer(AMBIGUITY_WEIGHTS, np.exp(-(TASTE_GRID**2) / 2)).ravel()
WEIGHTS /= WEIGHTS.sum()
KNOTS = np.array([-4, -2, -1.25, -0.65, -0.2, 0.2, 0.65, 1.25, 2, 4])
SEGMENTS = len(KNOTS) - 1
# A column for each segment, which rises by the segment's length and is 0 at the middle.
RAMPS = np.clip(TASTES[:, None], KNOTS[:-1], KNOTS[1:]) - np.clip(0, KNOTS[:-1], KNOTS[1:])
BEND_SD = 1.0  # how much the log slope is expected to change from one segment to the next
PARAMETER_SD = 5.0  # keeps the fit finite where annotators never disagree
# The standard deviation of the log of an item's noise, as six public pools have it on average, and
# how far they differ. Answers on a scale outweigh these, but two labels say nothing of it.
NOISE_SPREAD, NOISE_SPREAD_SD = 0.3, 0.17
DEGREE = 16
STEP = 1e-5
MAX_ITERATIONS = 100


@cache
def all_polynomials() -> np.ndarray:
    """Returns Hermite's polynomials, orthonormal on the grid, by kind of item, degree in taste
    and degree in ambiguity."""
    root = np.sqrt(WEIGHTS)[:, None]

    def orthonormal(points: np.ndarray, degree: int) -> np.ndarray:
        basis, triangle = np.linalg.qr(np.polynomial.hermite_e.hermevander(points, degree) * root)
        return basis * np.sign(np.diag(triangle)) / root

    return orthonormal(TASTES, DEGREE)[:, :, None] * orthonormal(AMBIGUITIES, 2)[:, None, :]


@cache
def polynomials() -> np.ndarray:
    """Returns the polynomials of taste alone, from degree 1 up: a column for each."""
    return np.ascontiguousarray(all_polynomials()[:, 1:, 0])


@cache
def _penalty(parameters: int) -> np.ndarray:
    bends = np.diff(np.eye(parameters)[-SEGMENTS - 1 : -1], axis=0)
    spreads = np.append(np.full(parameters - 1, PARAMETER_SD), NOISE_SPREAD_SD)
    return bends.T @ bends / BEND_SD**2 + np.diag(spreads**-2)


@cache
def _design(thresholds: int) -> np.ndarray:
    """Returns threshold minus spline, by threshold and taste, as a linear map of the terms."""
    steps = np.tri(thresholds, thresholds - 1, -1)
    of_threshold = np.column_stack([np.ones(thresholds), steps - steps.mean(axis=0)])
    parts = np.repeat(of_threshold[:, None], len(TASTES), 1), np.tile(-RAMPS, (thresholds, 1, 1))
    return np.concatenate(parts, axis=2)


@dataclass(frozen=True, eq=False)
class Curve:
    """A response curve, with the `patterns` of the items that it is fitted to.

    `parameters` are the mean threshold, the log gaps between thresholds, the log slopes, and the
    spread of the items' noise less `NOISE_SPREAD`. With several rows of them, the chances and
    the shapes have a row for each.
    """

    answers: np.ndarray
    patterns: np.ndarray
    parameters: np.ndarray

    @cached_property
    def _precisions(self) -> np.ndarray:
        return np.exp(-(NOISE_SPREAD + self.parameters[..., -1:]) * AMBIGUITIES)

    @cached_property
    def _cuts(self) -> np.ndarray:
        terms = np.concatenate([self.parameters[..., :1], np.exp(self.parameters[..., 1:-1])], -1)
        cuts = _design(len(self.answers) - 1) @ terms[..., None, :, None]
        return cuts[..., 0] * self._precisions[..., None, :]

    @cached_property
    def chances(self) -> np.ndarray:
        """The probability of each answer (row) for each kind of item (column)."""
        return np.diff(scipy.special.ndtr(self._cuts), axis=-2, prepend=0, append=1) + 1e-7

    @cached_property
    def means(self) -> np.ndarray:
        """The mean answer for each kind of item."""
        return self.answers @ self.chances / self.chances.sum(axis=0)

    @cached_property
    def standardised(self) -> np.ndarray:
        centred = (self.answers - self.answers.mean()) @ self.chances
        centred -= (centred @ WEIGHTS)[..., None]
        return centred / np.sqrt(centred**2 @ WEIGHTS)[..., None]

    @cached_property
    def shape(self) -> np.ndarray:
        """The curve's correlation with each polynomial of taste. The first is with taste itself."""
        return WEIGHTS * self.standardised @ polynomials()

    @cached_property
    def full_shape(self) -> np.ndarray:
        """The curve's correlation with each of `all_polynomials`."""
        return np.tensordot(WEIGHTS * self.standardised, all_polynomials(), 1)

    def likelihoods(self, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns each pattern's posterior over the kinds of item, and its log likelihood."""
        logs = patterns @ np.log(self.chances)
        top = logs.max(axis=1, keepdims=True)
        joint = np.exp(logs - top) * WEIGHTS
        total = joint.sum(axis=1, keepdims=True)
        return joint / total, (top + np.log(total))[:, 0]

    @cached_property
    def _fitted(self) -> tuple[np.ndarray, np.ndarray]:
        return self.likelihoods(self.patterns)

    def expected_polynomials(self, degree: int) -> np.ndarray:
        """Returns each pattern's posterior mean of each polynomial of taste, up to a degree.

        Along the first axis lie this curve, and then those of `FittedCurve.perturbed`.
        """
        posterior, of_taste = self._fitted[0], polynomials()[:, :degree]
        expected = posterior @ of_taste
        # The derivative of a posterior mean is the posterior covariance with the score.
        products = [self.scores(self.patterns, posterior * each) for each in of_taste.T]
        scores = self.scores(self.patterns, posterior)
        slopes = np.transpose(products) - scores.T[..., None] * expected
        return np.concatenate([[expected], expected + STEP * slopes, expected - STEP * slopes])

    def objective(self, items: np.ndarray) -> float:
        """Returns the penalised log likelihood, given how many items have each pattern."""
        penalty = self.parameters @ _penalty(len(self.parameters)) @ self.parameters
        return float(items @ self._fitted[1] - penalty / 2)

    @cached_property
    def _slopes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The density at the cuts, and the derivatives of the cuts and of the log chances."""
        density = np.exp(-(self._cuts**2) / 2) / np.sqrt(2 * np.pi)
        of_cuts = _design(len(self.answers) - 1) * np.append(1, np.exp(self.parameters[1:-1]))
        of_cuts *= self._precisions[:, None]
        of_cuts = np.dstack([of_cuts, -self._cuts * AMBIGUITIES])
        of_chances = np.diff(density[..., None] * of_cuts, axis=0, prepend=0, append=0)
        return density, of_cuts, of_chances / self.chances[..., None]

    def scores(self, patterns: np.ndarray, posterior: np.ndarray) -> np.ndarray:
        """Returns the derivatives of each pattern's log likelihood."""
        return (patterns[:, None] @ (posterior @ self._slopes[2]).transpose(1, 0, 2))[:, 0]

    def newton(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the objective's gradient, and the inverse of its curvature (Louis 1982)."""
        density, of_cuts, of_logs = self._slopes
        patterns, size = self.patterns, len(self.parameters)
        scores, weighted = self.scores(patterns, self._fitted[0]), self._fitted[0].T * items
        gradient, expected = items @ scores, (weighted @ patterns).T
        pairs = weighted @ (patterns[:, :, None] * patterns[:, None, :]).reshape(len(items), -1)
        paired = pairs.reshape(len(TASTES), len(self.answers), -1) @ of_logs.transpose(1, 0, 2)
        by_logs = paired.transpose(1, 0, 2) - expected[..., None] * of_logs
        pulls = np.diff(expected / self.chances, axis=0) * density
        by_cuts = (pulls * self._cuts)[..., None]
        hessian = of_logs.reshape(-1, size).T @ by_logs.reshape(-1, size)
        hessian += of_cuts.reshape(-1, size).T @ (by_cuts * of_cuts).reshape(-1, size)
        hessian += np.diag([0, *gradient[1:-1], 0]) - (scores.T * items) @ scores
        with_noise = (pulls * AMBIGUITIES).ravel() @ of_cuts.reshape(-1, size)
        hessian[-1] += with_noise
        hessian[:-1, -1] += with_noise[:-1]
        sizes, axes = np.linalg.eigh(_penalty(size) - hessian)
        inverse = (axes / np.maximum(np.abs(sizes), PARAMETER_SD**-2)) @ axes.T
        return gradient - _penalty(size) @ self.parameters, inverse

    def moved(self, step: np.ndarray) -> "Curve":
        return Curve(self.answers, self.patterns, self.parameters + step)


@dataclass(frozen=True, eq=False)
class CurveError:
    """The error that a figure owes to fitted curves."""

    #: Each item's part in the sampling error.
    influence: ItemValues
    #: If the spread of the items' noise is z standard deviations more than assumed, the figure
    #: moves by a polynomial of z, which has these coefficients from degree 0 up.
    assumed: np.ndarray

    def __add__(self, other: "CurveError") -> "CurveError":
        return CurveError(self.influence + other.influence, self.assumed + other.assumed)

    def __sub__(self, influence: ItemValues) -> "CurveError":
        return CurveError(self.influence - influence, self.assumed)


@dataclass(frozen=True, eq=False)
class FittedCurve:
    """A curve with what is needed to carry its sampling error into a figure."""

    curve: Curve
    counts: AnswerCounts
    #: For each fitted item, its row of the curve's patterns.
    row: np.ndarray

    @cached_property
    def items(self) -> np.ndarray:
        return np.bincount(self.row).astype(float)

    @cached_property
    def posterior(self) -> np.ndarray:
        """For every pattern of `counts`, fitted or not, the probability of each kind of item."""
        return self.curve.likelihoods(self.counts.patterns)[0]

    @cached_property
    def perturbed(self) -> Curve:
        """The curve with each parameter a step higher, and then with each a step lower."""
        steps = STEP * np.eye(len(self.curve.parameters))
        return self.curve.moved(np.vstack([steps, -steps]))

    @cached_property
    def _inverse(self) -> np.ndarray:
        return self.curve.newton(self.items)[1]

    @cached_property
    def _parameter_influence(self) -> np.ndarray:
        scores = self.curve.scores(self.counts.patterns, self.posterior)
        return scores @ self._inverse * len(self.row)

    def error(self, figures: np.ndarray) -> CurveError:
        """Returns the error that the fit adds to a figure, from its value at each `perturbed`."""
        count = len(self.curve.parameters)
        slopes = (figures[..., :count] - figures[..., count:]) / (2 * STEP)
        shifts = self._inverse[-1] / NOISE_SPREAD_SD
        # A figure follows the square of the spread.
        bend = shifts[-1] / 2 / max(NOISE_SPREAD + self.curve.parameters[-1], shifts[-1])
        assumed = (slopes @ shifts)[..., None] * np.array([0, 1, bend])
        return CurveError(self.counts.by_item(slopes @ self._parameter_influence.T), assumed)


def fit_curve(counts: AnswerCounts, chosen: np.ndarray) -> FittedCurve:
    """Fits a curve to the chosen items by Newton's method. There must be two answers or more."""
    used, row, items = np.unique(counts.of_item[chosen], return_inverse=True, return_counts=True)
    totals = items @ counts.patterns[used] + 0.5
    thresholds = np.sqrt(2) * scipy.special.ndtri(np.cumsum(totals)[:-1] / totals.sum())
    start = np.concatenate([[thresholds.mean()], np.log(np.diff(thresholds)), np.zeros(SEGMENTS)])
    curve = Curve(counts.answers, counts.patterns[used], np.append(start, 0))
    for _ in range(MAX_ITERATIONS):
        gradient, inverse = curve.newton(items)
        step = inverse @ gradient
        step /= max(np.abs(step).max(), 1)
        floor = curve.objective(items) - 1e-10 * len(row)
        while (moved := curve.moved(step)).objective(items) < floor:
            step /= 2
        curve = moved
        if np.abs(step).max() < 1e-6:
            break
    return FittedCurve(curve, counts, row)
