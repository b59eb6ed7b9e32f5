"""A permutation test of whether two pools differ more than random splits of their raters do."""

import math

import numpy as np
import scipy

from venire.stats.pool import Pool
from venire.stats.question import Question
from venire.stats.results import Figure, Recorder

MAX_RATINGS = 20_000  # beyond this the test reads a random part of the items
BATCH = 100
MIN_PERMUTATIONS = 20  # with fewer different splits, p cannot reach 0.05
# Once this many permutations reach the observed statistic, the p-value is known well enough.
ENOUGH_EXCEEDANCES = 100


def permutation_test(out: Recorder, question: Question, first: Pool, second: Pool) -> Figure:
    """Records the p-value from assigning raters, with all their ratings, to pools at random."""
    shared = first.rated & second.rated
    count, resamples = first.count + second.count, question.resampler.resamples
    if reason := _why_untestable(first, second, shared, resamples):
        return out.add_exact("permutation_p", np.nan, int(shared.sum()), reason)
    generator = question.resampler.generator()
    partial = ""
    if count[shared].sum() > MAX_RATINGS:
        shuffled = generator.permutation(np.flatnonzero(shared))
        before = np.cumsum(count[shuffled]) - count[shuffled]
        shared[shuffled[before >= MAX_RATINGS]] = False
        partial = "on a random part of the items"
    distance = _PoolDistance(first, second, shared, question.coding.has_means)
    least = distance.measure(distance.in_first[None, :])[0] - 1e-9
    reached = np.empty(0, bool)
    while len(reached) < resamples and reached.sum() < ENOUGH_EXCEEDANCES:
        sides = np.tile(distance.in_first, (min(BATCH, resamples - len(reached)), 1))
        permuted = distance.measure(generator.permuted(sides, axis=1), least)
        reached = np.append(reached, permuted >= least)
    if reached.sum() >= ENOUGH_EXCEEDANCES:
        drawn = int(np.flatnonzero(reached)[ENOUGH_EXCEEDANCES - 1]) + 1
        p = ENOUGH_EXCEEDANCES / drawn
    else:
        drawn, p = resamples, (int(reached.sum()) + 1) / (resamples + 1)
    note = f"{drawn:,} permutations of {len(distance.in_first):,} annotators"
    figure = out.add_exact("permutation_p", p, int(shared.sum()), note, partial)
    figure.p = p
    return figure


def _why_untestable(first: Pool, second: Pool, shared: np.ndarray, resamples: int) -> str:
    if not shared.any():
        return "no items in common"
    if first.ratings is None or second.ratings is None:
        return "norms have no annotators to permute"
    if (first.count + second.count)[shared].max() < 3:
        return "each pool rated each item only once"
    sizes = len(first.ratings.rater_names), len(second.ratings.rater_names)
    needed = MIN_PERMUTATIONS * (2 if sizes[0] == sizes[1] else 1)  # mirror images are alike
    if max(sizes) < MIN_PERMUTATIONS and math.comb(sum(sizes), sizes[0]) < needed:
        return "too few annotators to permute"
    return "" if resamples else "no resamples were asked for"


class _PoolDistance:
    """The sum over items of the squares between two sides, less what chance would give.

    Taking off the chance part matters: real pools split an item's ratings evenly, by their
    quotas, and random sides do not. The sum is divided by its standard error, since a few raters
    who each answer much vary more than a crowd does, and a permutation mixes the two.
    """

    def __init__(self, first: Pool, second: Pool, shared: np.ndarray, has_means: bool) -> None:
        items, raters, values = [], [], []
        for side, pool in enumerate((first, second)):
            index = pool.raw_ratings.index
            kept = shared[index.item]
            items.append(index.item[kept])
            raters.append(2 * index.rater[kept] + side)
            values.append(pool.raw_ratings.value[kept])
        item = np.unique(np.concatenate(items), return_inverse=True)[1]
        people, self.rater = np.unique(np.concatenate(raters), return_inverse=True)
        self.in_first = (people % 2 == 0).astype(float)
        value, ones = np.concatenate(values), np.ones(len(item))
        self.count = np.bincount(item, ones)[:, None]
        # A track is a quantity to compare: an item's score, or one label's share of an item.
        if has_means:
            track, self.item_of_track = item, np.arange(len(self.count))
            value = value - (np.bincount(item, value) / self.count[:, 0])[item]
        else:
            label = np.unique(value, return_inverse=True)[1]
            keys, track = np.unique(item * (label.max() + 1) + label, return_inverse=True)
            self.item_of_track, value = keys // (label.max() + 1), ones
        # Sparse: one stored entry for each rating.
        self.sum_by_track = scipy.sparse.csr_array((value, (track, self.rater)))
        self.has_rated = scipy.sparse.csr_array((ones, (item, self.rater)))[self.item_of_track]
        self.answers, self.rated_tracks = self.sum_by_track.T, self.has_rated.T
        size = self.count[self.item_of_track, 0]
        self.centre = np.bincount(track, value) / size
        self.chance = (np.bincount(track, value**2) - size * self.centre**2) / (size - 1)

    def measure(self, sides: np.ndarray, least: float = 0) -> np.ndarray:
        """Returns the statistic for each row of `sides`, where 1 marks the first side.

        Where it is plainly under a positive `least`, it may be given too high, but still under.
        """
        columns = np.ascontiguousarray(sides.T)
        taken = self.has_rated @ columns
        count, centre = self.count[self.item_of_track], self.centre[:, None]
        sums, pairs = self.sum_by_track @ columns - centre * taken, taken * (count - taken)
        # An item with one side empty has no sum either, so any divisor serves it.
        is_split = np.minimum(pairs, 1)
        between = count[:, 0] @ (sums**2 / np.maximum(pairs, 1)) - self.chance @ is_split
        variance = 2 * self.chance**2 @ is_split
        # The raters' part of the variance is most of the work, and only brings it nearer to 0.
        is_open = (least <= 0) | (between >= least * np.sqrt(variance))
        if is_open.any():
            columns, taken, sums = columns[:, is_open], taken[:, is_open], sums[:, is_open]
            gaps = sums / np.maximum(taken, 1), -sums / np.maximum(count - taken, 1)
            for side, raised in zip((columns, 1 - columns), gaps, strict=True):
                # Each rater's pull: their answers less their side's means, times the gaps.
                pulls = self.answers @ raised - self.rated_tracks @ (raised * (raised + centre))
                variance[is_open] += 4 * (side * pulls**2).sum(axis=0)
        return np.where(variance > 0, between / np.sqrt(variance), 0)
