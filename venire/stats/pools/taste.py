"""Correlations of hidden tastes, which the way that a pool uses the scale does not move.

Both figures start from a noise-corrected correlation of the item means, which needs no model.
The pools' response curves then say how much of it the use of the scale accounts for.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from venire.stats.correlation import Scores
from venire.stats.memo import memoized
from venire.stats.pools.reliability import PoolScores, disattenuated
from venire.stats.pools.response_curve import DEGREE, WEIGHTS, Curve, FittedCurve, polynomials
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample
from venire.stats.uncertainty.rows import sum_by

CORRELATIONS = np.linspace(-1, 1, 401)
# By correlation, degree in taste and degree in ambiguity. Pools are taken to agree on which items
# are ambiguous as much as their tastes are related.
POWERS = (CORRELATIONS[:, None] ** np.arange(DEGREE + 1))[:, :, None] * (
    np.abs(CORRELATIONS)[:, None, None] ** np.arange(3)
)
BEYOND_POWERS = POWERS[:, -1, 0] * CORRELATIONS
# How much Fisher's z of two tastes is expected to change over one standard deviation of taste.
UNEVEN_AGREEMENT_SD = 0.15
JUDGE_DEGREE = 5
JUDGE_BEND_SD = 0.5  # how far a judge's standardised scores are expected to bend, in each degree
PENALTY = np.diag([1e-6, 1e-6, *[JUDGE_BEND_SD**-2] * (JUDGE_DEGREE - 1)])
SWAPPED = [1, 0, *range(2, JUDGE_DEGREE + 1)]  # the coefficients, with the other pool's slope first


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
    error = first.fitted.error(_latent_correlation(at_value, first.fitted.perturbed, b))
    error += second.fitted.error(_latent_correlation(at_value, a, second.fitted.perturbed))
    latent = combine(lambda each: _latent_correlation(each, a, b), observed)
    latent = _with_error(latent, first.sample, error.influence, error.assumed)
    # Rare flags show only the worst items, and pools may agree more or less on the rest.
    seen_at = abs(a.shape[1] / a.shape[0] + b.shape[1] / b.shape[0]) / np.sqrt(2)
    shifts = np.tanh(UNEVEN_AGREEMENT_SD * seen_at * first.sample.resampler.normals[1])
    inside = latent.replicates.clip(-1, 1)
    moved = (inside + shifts) / (1 + inside * shifts)  # adds on the scale of Fisher's z
    return replace(latent, replicates=latent.replicates + moved - inside)


def _highest_correlation(first: Curve, second: Curve) -> Any:
    return (first.standardised * second.standardised) @ WEIGHTS


def _latent_correlation(observed: np.ndarray, first: Curve, second: Curve) -> np.ndarray:
    terms = first.full_shape * second.full_shape
    return latent_correlation(observed, terms, _highest_correlation(first, second))


def latent_correlation(observed: np.ndarray, terms: np.ndarray, at_one_taste: Any) -> np.ndarray:
    """Returns the correlation of tastes at which curves correlate as observed (Mehler 1866).

    `terms` are the products of the curves' full shapes. Several rows of them take one `observed`.
    """
    terms = terms.reshape(*terms.shape[:-2], -1)
    rest = np.multiply.outer(at_one_taste - terms.sum(axis=-1), BEYOND_POWERS)
    implied = np.maximum.accumulate(terms @ POWERS.reshape(len(POWERS), -1).T + rest, axis=-1)
    beyond = observed - np.minimum(np.maximum(observed, implied[..., 0]), implied[..., -1])
    within = [np.interp(observed, row, CORRELATIONS) for row in np.atleast_2d(implied)]
    return np.reshape(within, np.shape(beyond)) + beyond / at_one_taste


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
    for correlation in correlations:
        if correlation.reason:
            return correlation
    sample, scores = judge.sample, judge.centred.values / np.sqrt(judge.variance.value)
    a, b = _terms(first), _terms(second)
    totals = _totals(judge, first), _totals(judge, second)[..., SWAPPED]
    # The regression is fitted for both curves as they are, and then with each one perturbed.
    i = np.concatenate([np.arange(len(a.slopes)), np.zeros(len(b.slopes) - 1, int)])
    j = np.concatenate([np.zeros(len(a.slopes), int), np.arange(1, len(b.slopes))])
    squares = a.squares[i] + b.squares[:, SWAPPED][..., SWAPPED][j] + PENALTY
    contrasts = a.bends[i] - b.bends[j]
    # For each fit, what turns the sums of predictors times scores into the bend's effect.
    to_bend = np.linalg.solve(squares, contrasts[..., None])[..., 0]
    sums = totals[0][..., i, :] + totals[1][..., j, :]
    bends, coefficients = np.vecdot(sums, to_bend), sums[..., 0, :] @ np.linalg.inv(squares[0])
    corrected = correlations[0].value / a.slopes[i] - correlations[1].value / b.slopes[j] - bends
    weights, bend = to_bend[0] * sample.size, bends[..., :1]
    of_a, of_b = a.fit.error(corrected[..., i > 0]), b.fit.error(corrected[..., j > 0])
    of_a -= a.influence(scores, coefficients, weights)
    of_b -= b.influence(scores, coefficients[..., SWAPPED], weights[SWAPPED])
    error = of_a + of_b
    estimate = combine(lambda x, y: x / a.slopes[0] - y / b.slopes[0] - bend, *correlations)
    return _with_error(estimate, sample, error.influence, error.assumed)


class _Terms:
    """One pool's side of the regression of a judge's scores on polynomials of taste.

    The coefficients are this pool's slope, the other pool's, and a shared bend. Along the first
    axis of the arrays lie the pool's fitted curve and then its perturbed ones.
    """

    def __init__(self, fit: FittedCurve) -> None:
        shapes = np.vstack([fit.curve.shape, fit.perturbed.shape])[:, :JUDGE_DEGREE]
        expected = fit.curve.expected_polynomials(JUDGE_DEGREE)
        centres = fit.items @ expected / len(fit.row)
        self.fit, self.slopes = fit, shapes[:, 0]
        #: How much each coefficient adds to the judge's correlation with the pool.
        self.bends = np.pad(shapes[:, 1:] / shapes[:, :1], [(0, 0), (2, 0)])
        self.predictors = np.insert(expected - centres[:, None], 1, 0, axis=2)
        self.squares = (self.predictors.transpose(0, 2, 1) * fit.items) @ self.predictors
        everywhere = fit.posterior @ polynomials()[:, :JUDGE_DEGREE]
        self._of_any_pattern = np.insert(everywhere - centres[0], 1, 0, axis=1)

    def influence(
        self, scores: np.ndarray, coefficients: np.ndarray, weights: np.ndarray
    ) -> ItemValues:
        """Returns each item's part in the error of the bend."""
        by_item, predictors = self.fit.counts.by_item, self._of_any_pattern
        return by_item(predictors @ weights) * (scores - by_item(coefficients @ predictors.T))


@memoized
def _terms(pool: PoolScores) -> _Terms:
    return _Terms(pool.fitted)


@memoized
def _totals(judge: Scores, pool: PoolScores) -> np.ndarray:
    """Returns the sums of predictors times standard scores, by judge, curve and coefficient."""
    scores = judge.sample.of(judge.centred) / np.sqrt(judge.variance.value)
    return np.tensordot(sum_by(pool.fitted.row, scores), _terms(pool).predictors, (-1, 1))


def _with_error(
    estimate: Estimate, sample: Sample, influence: ItemValues, assumed: np.ndarray
) -> Estimate:
    """Adds first-order errors to the estimate's resamples, and leaves its value as it is.

    `assumed` is the error that the ratings cannot show, as a polynomial of a normal number.
    """
    error = sample.mean(influence)
    total = estimate + error
    powers = np.vander(sample.resampler.normals[0], assumed.shape[-1], increasing=True)
    replicates = total.replicates - error.value + assumed @ powers.T
    return replace(total, value=estimate.value, replicates=replicates)
