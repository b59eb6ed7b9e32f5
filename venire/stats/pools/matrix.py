"""The correlations of all pools' tastes at once, and the one correlation that sums up many."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from venire.stats.pools.reliability import MIN_RELIABILITY
from venire.stats.pools.response_curve import TASTES, WEIGHTS, all_polynomials
from venire.stats.pools.side_by_side import MIN_ITEMS, SideBySide, Track
from venire.stats.pools.taste import latent_correlation
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.resampling import Sample

# Response curves are a model, and its error does not average out over pools as noise does. These
# are standard deviations: a part of what the curves put down to the scale, and a least amount.
CURVE_DOUBT, LEAST_DOUBT = 0.4, 0.01
TOO_FEW_ITEMS = f"fewer than {MIN_ITEMS} items in common"
UNKNOWN_NOISE = f"fewer than {MIN_ITEMS} items have two ratings from one pool"
FLAT = "no variance: a pool scores every item alike"
ONLY_NOISE = f"the item means are almost all noise (reliability under {MIN_RELIABILITY})"


class TasteMatrix:
    """Moments of item means, by pool and pool. Each is over the chosen items that both rated.

    In a variance, the row is the pool that it is of, and the column is the other pool.
    """

    def __init__(self, pools: SideBySide, chosen: np.ndarray | None = None) -> None:
        self.pools = pools
        self._chosen = pools.sample.chosen if chosen is None else chosen
        self._rated = rated = 1.0 * (pools.rated & self._chosen[:, None])
        self.items = rated.T @ rated
        self._divisor = size = np.maximum(self.items, 2)
        self._centres = [
            track.mean.T @ rated / size for track in map(self._on_chosen, pools.tracks)
        ]
        self.covariance, self.variance, noise = np.zeros((3, *size.shape))
        for track, centre in zip(map(self._on_chosen, pools.tracks), self._centres, strict=True):
            self.covariance += (track.mean.T @ track.mean - size * centre * centre.T) / (size - 1)
            self.variance += ((track.mean**2).T @ rated - size * centre**2) / (size - 1)
            noise += track.noise.T @ rated / size
        self.variance[self.variance < 1e-12 * self.variance.max()] = 0  # rounding error
        self.true_variance = self.variance - noise
        # Noise can make a true variance negative. Dropping or clipping it would bias the rest.
        self._sd = np.sign(self.true_variance) * np.sqrt(np.abs(self.true_variance))
        self.overlaps = (self.items >= MIN_ITEMS) & ~np.eye(len(size), dtype=bool)
        self.comparable = self.overlaps & np.outer(pools.has_known_noise, pools.has_known_noise)

    def _on_chosen(self, track: Track) -> Track:
        return track._replace(mean=track.mean * self._rated, noise=track.noise * self._rated)

    @property
    def why_incomparable(self) -> str:
        if self.comparable.any():
            return ""
        return UNKNOWN_NOISE if self.overlaps.any() else TOO_FEW_ITEMS

    @cached_property
    def _sample(self) -> Sample:
        whole = self.pools.sample
        return whole if self._chosen is whole.chosen else self.pools.question.sample(self._chosen)

    @cached_property
    def _curves(self) -> tuple[np.ndarray, np.ndarray]:
        """Each curve's shape, and how each two correlate at one taste. No curve is a line."""
        line = TASTES / np.sqrt(WEIGHTS @ TASTES**2)
        means = np.array([curve.standardised if curve else line for curve in self.pools.curves])
        return np.tensordot(means * WEIGHTS, all_polynomials(), 1), (means * WEIGHTS) @ means.T

    def pearson(self) -> np.ndarray:
        """Returns the plain correlations of item means; NaN where there is none."""
        product = np.where(self.overlaps, self.variance * self.variance.T, 0)
        return self.covariance / np.sqrt(np.where(product > 0, product, np.nan))

    def taste_correlations(self) -> np.ndarray:
        """Returns each pair's `taste_correlation`; NaN where there is none."""
        is_reliable = (self.variance > 0) & (self.true_variance >= MIN_RELIABILITY * self.variance)
        observed, (shapes, highest) = self.covariance / (self._sd * self._sd.T), self._curves
        latent = np.full(observed.shape, np.nan)
        for a, b in np.argwhere(np.triu(self.comparable & is_reliable & is_reliable.T)):
            terms = shapes[a] * shapes[b]
            latent[a, b] = latent[b, a] = latent_correlation(observed[a, b], terms, highest[a, b])
        return latent.clip(-1, 1)

    def weights(self, pairs: np.ndarray | None = None) -> np.ndarray:
        """Returns each pair's share of the items that these pairs, or all, have in common."""
        items = self.items * self.comparable * (1 if pairs is None else pairs | pairs.T)
        return items / max(items.sum(), 1)

    def overall(self, pairs: np.ndarray | None = None) -> Estimate:
        """Returns the one correlation of tastes that gives these pairs their summed covariance."""
        weights = self.weights(pairs)
        if not weights.any():
            return undefined(self.why_incomparable or TOO_FEW_ITEMS)
        covariance, sd_product = self.mean_covariance(weights), self._mean_sd_product(weights)
        with_noise = (weights * np.sqrt(self.variance * self.variance.T)).sum()
        if not sd_product.value > MIN_RELIABILITY * with_noise > 0:
            return undefined(ONLY_NOISE if with_noise else FLAT, covariance.items)
        shapes, highest = self._curves
        weights = weights * self._sd * self._sd.T / sd_product.value
        terms = (shapes * np.tensordot(weights, shapes, 1)).sum(axis=0)
        at_one_taste = float((weights * highest).sum())
        latent = combine(
            lambda top, bottom: latent_correlation(top / bottom, terms, at_one_taste),
            covariance,
            sd_product,
        )
        return self._doubted(latent, 1 - at_one_taste, 1)

    def mean_covariance(self, weights: np.ndarray) -> Estimate:
        """Returns the variance of what pools have in common."""
        return self._estimate((weights * self.covariance).sum(), weights, 0 * weights)

    def mean_true_variance(self, weights: np.ndarray) -> Estimate:
        return self._estimate((weights * self.true_variance).sum(), 0 * weights, weights)

    def covariance_at_one_taste(self, weights: np.ndarray) -> Estimate:
        """Returns `mean_covariance` as it would be if pools differed only in use of the scale."""
        straight = (weights * self._sd * self._sd.T).sum()
        curved = self._mean_sd_product(weights * self._curves[1])
        return self._doubted(curved, straight - curved.value, straight)

    def _doubted(self, estimate: Estimate, by_curves: float, whole: float) -> Estimate:
        doubt = np.hypot(CURVE_DOUBT * by_curves, LEAST_DOUBT * whole)
        errors = doubt * self.pools.question.resampler.normals[0]
        return replace(estimate, replicates=estimate.replicates + errors)

    def _mean_sd_product(self, weights: np.ndarray) -> Estimate:
        # A root is steep at 0, so its slope is taken no nearer than one standard error.
        least = np.sqrt(self.variance * np.sqrt(2 / self._divisor))
        slopes = np.nan_to_num(self._sd.T / np.maximum(np.abs(self._sd), least), posinf=0, neginf=0)
        return self._estimate(
            (weights * self._sd * self._sd.T).sum(), 0 * weights, weights * slopes
        )

    def _estimate(self, value: float, by_covariance: np.ndarray, by_true: np.ndarray) -> Estimate:
        """Returns a figure that has these derivatives by the covariances and true variances."""
        pools, rated = self.pools, self._rated
        across, own = by_covariance / self._divisor, by_true / self._divisor
        of_squares, at = rated @ own.T * rated, (pools.index.item, pools.pool_of_rating)
        constant = -across * self.covariance - own * self.true_variance
        by_item, shifts = np.zeros(len(rated)), np.zeros(len(at[0]))
        for track, centre in zip(map(self._on_chosen, pools.tracks), self._centres, strict=True):
            others = track.mean @ across
            centring = -2 * rated @ (across * centre.T + own * centre).T
            squares = track.mean**2 - track.noise
            by_item += (track.mean * (others + centring) + squares * of_squares).sum(axis=1)
            constant += across * centre * centre.T + own * centre**2
            shifts += ((2 * others + centring) * rated)[at] * track.mean_shift
            shifts += of_squares[at] * track.square_shift
        by_item += (rated @ constant * rated).sum(axis=1)
        estimate = pools.estimate(value, by_item, shifts, self._sample)
        return estimate.on_items(int((pools.shared & self._chosen).sum()))
