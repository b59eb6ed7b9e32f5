"""Correlations of hidden tastes, which the way that a pool uses the scale does not move.

Both figures start from a noise-corrected correlation of the item means, which needs no model.
The pools' response curves then say how much of it the use of the scale accounts for.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from venire.stats.correlation import Scores
from venire.stats.pools.reliability import PoolScores, disattenuated
from venire.stats.pools.response_curve import DEGREE, WEIGHTS, Curve, polynomials
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample

CORRELATIONS = np.linspace(-1, 1, 401)
# By correlation, degree in taste and degree in ambiguity. Pools are taken to agree on which items
# are ambiguous as much as their tastes are related.
POWERS = (CORRELATIONS[:, None] ** np.arange(DEGREE + 1))[:, :, None] * (
    np.abs(CORRELATIONS)[:, None, None] ** np.arange(3)
)
# How much Fisher's z of two tastes is expected to change over one standard deviation of taste.
UNEVEN_AGREEMENT_SD = 0.15
JUDGE_DEGREE = 5
JUDGE_BEND_SD = 0.5  # how far a judge's standardised scores are expected to bend, in each degree


def taste_correlation(first: PoolScores, second: PoolScores) -> Estimate:
    """Returns the correlation between two pools' hidden tastes."""
    observed = disattenuated(first, second)
    if observed.reason:
        return observed
    a, b = first.fitted.curve, second.fitted.curve
    # The curves' error grows with the correlation, so it is taken at the interval's far end.
    # Otherwise an estimate that is too low would also seem precise.
    defined = observed.replicates[np.isfinite(observed.replicates)]
    far = abs(observed.value) + 3 * (defined.std() if defined.size else 0)
    at_value = np.array(np.copysign(min(far, _highest_correlation(a, b)), observed.value))
    error = first.fitted.error(lambda each: float(_latent_correlation(at_value, each, b)))
    error += second.fitted.error(lambda each: float(_latent_correlation(at_value, a, each)))
    latent = combine(lambda each: _latent_correlation(each, a, b), observed)
    latent = _with_error(latent, first.sample, error.influence, error.assumed)
    # Rare flags show only the worst items, and pools may agree more or less on the rest.
    seen_at = abs(a.shape[1] / a.shape[0] + b.shape[1] / b.shape[0]) / np.sqrt(2)
    shifts = np.tanh(UNEVEN_AGREEMENT_SD * seen_at * first.sample.resampler.normals[1])
    inside = latent.replicates.clip(-1, 1)
    moved = (inside + shifts) / (1 + inside * shifts)  # adds on the scale of Fisher's z
    return replace(latent, replicates=latent.replicates + moved - inside)


def _highest_correlation(first: Curve, second: Curve) -> float:
    return float(WEIGHTS @ (first.standardised * second.standardised))


def _latent_correlation(observed: np.ndarray, first: Curve, second: Curve) -> np.ndarray:
    terms = first.full_shape * second.full_shape
    return latent_correlation(observed, terms, _highest_correlation(first, second))


def latent_correlation(observed: np.ndarray, terms: np.ndarray, at_one_taste: float) -> np.ndarray:
    """Returns the correlation of tastes at which curves correlate as observed (Mehler 1866).

    `terms` are the products of the curves' full shapes.
    """
    rest = (at_one_taste - terms.sum()) * POWERS[:, -1, 0] * CORRELATIONS
    implied = np.maximum.accumulate(np.tensordot(POWERS, terms, 2) + rest)
    beyond = observed - np.clip(observed, implied[0], implied[-1])
    return np.interp(observed, implied, CORRELATIONS) + beyond / at_one_taste


def orientation(judge: Scores, first: PoolScores, second: PoolScores) -> Estimate:
    """Returns a judge's correlation with the first pool's hidden taste minus the second's.

    A pool that crowds the top of the scale tells only its low items apart, and a strict pool only
    its high ones. A judge may be better at one end, so its curve over taste is allowed to bend,
    by the same amount for both pools. Where the pools use the scale alike, the bend cancels.
    """
    first, second = first.first_round, second.first_round
    if reason := first.true_variance.reason or second.true_variance.reason:
        return undefined(reason, judge.sample.size)
    correlations = [pool.leniency_adjusted.disattenuated_with(judge) for pool in (first, second)]
    if (plain := correlations[0] - correlations[1]).reason:
        return plain
    sample, a, b = judge.sample, first.fitted.curve, second.fitted.curve
    scores = judge.centred.values / np.sqrt(judge.variance.value)
    regression = _Regression(scores, first, second)

    def corrected(a: Curve, b: Curve) -> float:
        straight = correlations[0].value / a.shape[0] - correlations[1].value / b.shape[0]
        return float(straight - _contrast(a, b) @ regression.fit(a, b)[1])

    error = first.fitted.error(lambda each: corrected(each, b))
    error += second.fitted.error(lambda each: corrected(a, each))
    influence = error.influence - regression.influence(a, b)
    bend = _contrast(a, b) @ regression.fit(a, b)[1]
    estimate = combine(lambda x, y: x / a.shape[0] - y / b.shape[0] - bend, *correlations)
    return _with_error(estimate, sample, influence, error.assumed)


def _contrast(first: Curve, second: Curve) -> np.ndarray:
    """Returns how much each regression coefficient adds to the gap between the correlations."""
    a, b = (curve.shape[1:JUDGE_DEGREE] / curve.shape[0] for curve in (first, second))
    return np.concatenate([[0, 0], a - b])


class _Regression:
    """A judge's scores on polynomials of taste: a slope for each pool, and a shared bend."""

    def __init__(self, scores: np.ndarray, *pools: PoolScores) -> None:
        chosen = pools[0].sample.chosen
        self.scores, self.size = scores, chosen.sum()
        self.fits = [pool.fitted for pool in pools]
        self.totals = [np.bincount(fit.row, scores[chosen]) for fit in self.fits]
        self._sums = cache(self._sum)

    def _predictors(self, side: int, curve: Curve, expected: np.ndarray) -> np.ndarray:
        centre = self.fits[side].items @ curve.expected_polynomials / self.size
        return np.insert((expected - centre)[:, :JUDGE_DEGREE], 1 - side, 0, axis=1)

    def _sum(self, side: int, curve: Curve) -> tuple[np.ndarray, np.ndarray]:
        predictors = self._predictors(side, curve, curve.expected_polynomials)
        return (predictors.T * self.fits[side].items) @ predictors, self.totals[side] @ predictors

    def fit(self, first: Curve, second: Curve) -> tuple[np.ndarray, np.ndarray]:
        """Returns the penalised sums of squares, and the coefficients."""
        a, b = self._sums(0, first), self._sums(1, second)
        squares = a[0] + b[0] + np.diag([1e-6, 1e-6, *[JUDGE_BEND_SD**-2] * (JUDGE_DEGREE - 1)])
        return squares, np.linalg.solve(squares, a[1] + b[1])

    def influence(self, first: Curve, second: Curve) -> ItemValues:
        """Returns each item's part in the error of the contrast."""
        squares, coefficients = self.fit(first, second)
        weights = np.linalg.solve(squares, _contrast(first, second)) * self.size
        parts = []
        for side, fit in enumerate(self.fits):
            predictors = self._predictors(side, fit.curve, fit.posterior @ polynomials())
            residuals = self.scores - fit.counts.by_item(predictors @ coefficients)
            parts.append(fit.counts.by_item(predictors @ weights) * residuals)
        return parts[0] + parts[1]


def _with_error(
    estimate: Estimate, sample: Sample, influence: ItemValues, assumed: np.polynomial.Polynomial
) -> Estimate:
    """Adds first-order errors to the estimate's resamples, and leaves its value as it is.

    `assumed` gives the error that the ratings cannot show, from a standard normal number.
    """
    error = sample.mean(influence)
    total = combine(lambda own, added: own + added - error.value, estimate, error)
    replicates = total.replicates + assumed(sample.resampler.normals[0])
    return replace(total, value=estimate.value, replicates=replicates)
