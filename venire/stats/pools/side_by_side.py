"""Every pool's answers to one question, in arrays that have a column for each pool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from venire.stats.correlation import is_constant
from venire.stats.pool import Pool
from venire.stats.pools.reliability import item_noise
from venire.stats.pools.response_curve import Curve
from venire.stats.question import Question
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.item_values import ItemValues, RatingIndex
from venire.stats.uncertainty.resampling import Sample

MIN_ITEMS = 10  # that two pools share, or that a pool rated twice
MAX_LABELS = 12  # the rarest of more labels count as one
NO_RATINGS = np.empty(0, int)


class Track(NamedTuple):
    """One number for each answer: its score, or 1 if it is a certain label and otherwise 0."""

    #: By item and pool: the item mean less the pool's mean, and its noise. 0 where unrated.
    mean: np.ndarray
    noise: np.ndarray
    #: By rating: its number, and how its item's mean and noise-free square move without it.
    value: np.ndarray
    mean_shift: np.ndarray
    square_shift: np.ndarray


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Pools side by side. Their ratings are listed one pool after another, and never averaged."""

    question: Question
    pools: Sequence[Pool]

    @cached_property
    def rated(self) -> np.ndarray:
        return np.column_stack([pool.rated for pool in self.pools])

    @cached_property
    def shared(self) -> np.ndarray:
        """The items that two pools or more rated."""
        return np.asarray(self.rated.sum(axis=1) > 1)

    @cached_property
    def sample(self) -> Sample:
        return self.question.sample(np.asarray(self.rated.any(axis=1)))

    @cached_property
    def has_known_noise(self) -> np.ndarray:
        return np.array([(pool.count > 1).sum() >= MIN_ITEMS for pool in self.pools])

    @cached_property
    def pool_of_rater(self) -> np.ndarray:
        sizes = [len(pool.ratings.rater_names) if pool.ratings else 0 for pool in self.pools]
        return np.repeat(np.arange(len(sizes)), sizes)

    @property
    def pool_of_rating(self) -> np.ndarray:
        return self.pool_of_rater[self.index.rater]

    @cached_property
    def index(self) -> RatingIndex:
        """Who rated what, with the raters numbered through all pools."""
        firsts = np.searchsorted(self.pool_of_rater, range(len(self.pools)))
        own = [(p.ratings.index, n) for p, n in zip(self.pools, firsts, strict=True) if p.ratings]
        item = np.concatenate([NO_RATINGS, *(index.item for index, _ in own)])
        rater = np.concatenate([NO_RATINGS, *(index.rater + first for index, first in own)])
        return RatingIndex(item, self.question.dependence.groups[item], rater, len(self.rated))

    @property
    def by_pool_and_item(self) -> RatingIndex:
        """The same, where one item in two pools counts as two items."""
        index = self.index
        # Each pool's ratings are sorted by item, so a cell starts wherever either changes.
        starts = np.diff(self.pool_of_rating * index.item_count + index.item, prepend=-1) > 0
        return RatingIndex(np.cumsum(starts) - 1, index.group, index.rater, int(starts.sum()))

    @cached_property
    def tracks(self) -> list[Track]:
        if self.question.coding.has_means:
            return [_track(self.pools)]
        counts = np.bincount(np.concatenate([pool.raw_ratings.label for pool in self.pools]))
        labels = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        sets = np.split(labels, range(1, min(len(labels), MAX_LABELS)))
        return [_track([_share_of(pool, each) for pool in self.pools]) for each in sets]

    @cached_property
    def curves(self) -> list[Curve | None]:
        """Each pool's response curve. Unordered labels have none, nor has a pool that is flat."""
        curves: list[Curve | None] = [None] * len(self.pools)
        for place in np.flatnonzero(self.has_known_noise & self.question.coding.has_means).tolist():
            pool = self.pools[place]
            chosen = pool.rated & self.shared
            if chosen.sum() >= MIN_ITEMS and not is_constant(pool.mean.values[chosen]):
                curves[place] = pool.response_curve(chosen).curve
        return curves

    def estimate(
        self, value: float, by_item: np.ndarray, shifts: np.ndarray, sample: Sample | None = None
    ) -> Estimate:
        """Returns a figure to which each item adds so much, and which moves by `shifts` when a
        rating is left out."""
        sample = sample or self.sample
        total = sample.mean(ItemValues(by_item * sample.size))
        influence = total.influence | ({self.index: shifts} if len(shifts) else {})
        replicates = total.replicates - total.value + value
        return replace(total, value=float(value), replicates=replicates, influence=influence)


def _share_of(pool: Pool, labels: np.ndarray) -> Pool:
    ratings = replace(pool.raw_ratings, value=1.0 * np.isin(pool.raw_ratings.label, labels))
    return ratings.as_pool(pool.name, pool.simulated, (0, 1))


def _track(pools: Sequence[Pool]) -> Track:
    mean, noise, *by_rating = zip(*map(_column, pools), strict=True)
    return Track(np.column_stack(mean), np.column_stack(noise), *map(np.concatenate, by_rating))


def _column(pool: Pool) -> Track:
    paired, single = pool.count > 1, pool.count == 1
    mean, of_pairs = pool.mean - pool.mean.values[pool.rated].mean(), item_noise(pool, paired)
    noise = np.zeros(len(paired))
    if paired.any():
        # An item with one rating takes the others' mean variance, so they carry its error too.
        variance = pool.variance.values[paired]
        carried = (variance - variance.mean()) * single.sum() / paired.sum()
        noise[paired], noise[single] = of_pairs.values[paired] + carried, variance.mean()
    centred, nothing = np.nan_to_num(mean.values), np.empty(0)
    if pool.ratings is None:
        return Track(centred, noise, nothing, nothing, nothing)
    index, square = pool.ratings.index, mean**2 - of_pairs
    return Track(
        centred,
        noise,
        pool.ratings.value,
        _shifts(index, mean.without[index], centred),
        _shifts(index, square.without[index], centred**2 - noise),
    )


def _shifts(index: RatingIndex, without: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Returns how an item's value moves without each rating. With too few left, it drops out."""
    centre = index.sum_by_item(without) / index.per_item
    dropped = values[index.per_item > 0].mean() - values
    return np.where(np.isnan(without), dropped[index.item], without - centre[index.item])
