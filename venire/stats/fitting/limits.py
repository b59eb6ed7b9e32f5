"""Intervals and label sets, from the errors on held-out items.

Each makes two promises. It holds people's answer on the items for which it is narrow enough to
pass. And it holds on the items of each label, or at each end of the scale, however rare they are,
because it includes that answer unless the score rules it out.

Both rest on distribution-free tolerance limits (Wilks 1941). A conformal quantile holds only on
average over studies, and the intervals that came out too narrow are just those that would pass.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from venire.stats.fitting.arrays import Array, require_shape

RISK = 0.05  # that a limit set on the rated items does not hold on new ones
END_WIDTH = 1 / 8  # of the scale: on five points, the means that round to 1 or to 5
MIN_BAND_GROUPS = 50
MAX_BANDS = 10
DECIMALS = 9  # so that an interval that ends on a possible mean includes it
LEFT_IN_DOUBT = (0, 0.25, 0.5, 0.75)  # the shares of lone labels that may be held back


@dataclass(frozen=True)
class End:
    """A label, or one end of a scale, and the scores that rule it out."""

    direction: Literal[-1, 1]
    """-1 for the low end, and 1 for the high one."""
    cutoff: float
    """Nearly all items at this end have this score, or one further in its direction."""
    groups: int
    """How many independent items the cutoff rests on."""

    def is_possible(self, scores: np.ndarray) -> np.ndarray:
        return self.direction * scores >= self.direction * self.cutoff


@dataclass(frozen=True, eq=False)
class Intervals:
    """A radius for each band of scores, stretched to an end that is not ruled out."""

    edges: Array
    radii: Array
    ends: tuple[End, End]

    def __post_init__(self) -> None:
        require_shape(self.edges, len(self.radii) - 1)
        require_shape(self.radii, len(self.edges) + 1)

    def around(self, values: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Returns a row of low ends and a row of high ends, which may be infinite."""
        radius = self.radii[np.searchsorted(self.edges, scores)]
        reaches = [np.where(end.is_possible(scores), np.inf, radius) for end in self.ends]
        return np.array([values - reaches[0], values + reaches[1]])


@dataclass(frozen=True, eq=False)
class LabelSets:
    """The labels that an item's chances do not rule out as the pool's commonest answer."""

    ends: tuple[End, ...]
    sure_from: float
    """A label with a lower chance is wrong too often to stand alone."""

    def of(self, chances: np.ndarray) -> np.ndarray:
        """Returns whether each label is in each item's set."""
        columns = zip(self.ends, chances.T, strict=True)
        sets = np.column_stack([end.is_possible(column) for end, column in columns])
        rows, ranked = np.arange(len(sets)), np.argsort(-chances, axis=1, kind="stable")
        sets[rows, ranked[:, 0]] = True
        sets[rows, ranked[:, 1]] |= (sets.sum(axis=1) == 1) & (chances.max(axis=1) < self.sure_from)
        return sets


def fit_ends(
    scores: np.ndarray, position: np.ndarray, group: np.ndarray, width: float, confidence: float
) -> tuple[End, End]:
    """Finds the scores of the items within `width` of each end. Both are shares of the scale.

    `scores` may have several rows, and the one least like an end then counts for each item.

    >>> shares = np.repeat([0.0, 1.0], 30)
    >>> [end.cutoff for end in fit_ends(np.arange(60.0), shares, np.arange(60), 0.5, 0.9)]
    [29.0, 30.0]
    """

    def fit(direction: Literal[-1, 1], distance: np.ndarray) -> End:
        nearest = np.full(group.max() + 1, np.inf)
        np.minimum.at(nearest, group, distance)
        # If they are too few, the next nearest join them. The middle of a scale says nothing about
        # its ends, but a tie between two labels counts for both.
        enough = np.sort(nearest)[: groups_needed(confidence)][-1]
        at_end = (distance <= width) | ((distance <= enough) & (distance < 1 / 2))
        return _fit_end(direction, np.atleast_2d(scores)[:, at_end], group[at_end], confidence)

    return fit(-1, position.round(DECIMALS)), fit(1, (1 - position).round(DECIMALS))


def band_edges(
    scores: np.ndarray, group: np.ndarray, ends: tuple[End, End], confidence: float
) -> np.ndarray:
    """Cuts the scores into bands, first where they stop ruling out an end of the scale.

    So the few items that a judge flags are never hidden in a band of those that it does not.

    >>> ends = End(-1, 0, 30), End(1, 1, 30)
    >>> band_edges(np.repeat([0.0, 1.0], 30), np.arange(60), ends, 0.9).tolist()
    [0.5]
    """
    fewest = max(MIN_BAND_GROUPS, groups_needed(confidence, RISK / (MAX_BANDS + len(ends))))
    distinct = np.unique(scores)
    reaches = np.array([end.is_possible(distinct) for end in ends])
    cuts = ((distinct[:-1] + distinct[1:]) / 2)[np.diff(reaches).any(axis=0)]
    part, size = np.searchsorted(cuts, scores), len(scores) // MAX_BANDS
    parts = (part == each for each in range(len(cuts) + 1))
    within = [_even_edges(scores[own], group[own], fewest, size) for own in parts]
    return np.sort(np.concatenate([cuts, *within]))


def fit_intervals(
    scores: np.ndarray,
    errors: np.ndarray,
    group: np.ndarray,
    ends: tuple[End, End],
    confidence: float,
) -> Intervals:
    """Gives each band of scores a radius that nearly all of its absolute errors keep within.

    >>> ends = End(-1, -1, 30), End(1, 1, 30)
    >>> fit_intervals(np.zeros(40), np.arange(40.0), np.arange(40), ends, 0.9).radii.tolist()
    [39.0]
    """
    edges = band_edges(scores, group, ends, confidence)
    band = np.searchsorted(edges, scores)
    bands = [band == each for each in range(len(edges) + 1)]
    # Any band that is narrow by luck would pass, so the bands share the risk.
    radii = [_upper_limit(errors[own], group[own], confidence, RISK / len(bands)) for own in bands]
    return Intervals(edges, np.array(radii), ends)


def unsafe_bands(
    intervals: Intervals,
    scores: np.ndarray,
    passes: np.ndarray,
    is_missed: np.ndarray,
    group: np.ndarray,
    confidence: float,
) -> np.ndarray:
    """Finds the bands of which only a part passes, unless that part keeps the promise by itself.

    The end of the scale cuts some of a band's intervals short, and its radius is for all of them.

    >>> one_band = Intervals(np.empty(0), np.ones(1), (End(-1, 0, 30), End(1, 99, 30)))
    >>> place = np.arange(100)
    >>> [unsafe_bands(one_band, place, place < n, place < 0, place, 0.9).item() for n in (9, 50)]
    [True, False]
    """
    band, unsafe = np.searchsorted(intervals.edges, scores), np.zeros(len(intervals.radii), bool)
    for each in set(band[passes]) & set(band[~passes]):
        own = passes & (band == each)
        unsafe[each] = _upper_limit(1.0 * is_missed[own], group[own], confidence, RISK) > 0
    return unsafe


def fit_label_sets(
    chances: np.ndarray,
    shares: np.ndarray,
    group: np.ndarray,
    guarded: np.ndarray,
    confidence: float,
) -> LabelSets:
    """Finds the chances that rule out each `guarded` label, and that let a label stand alone.

    `chances` has one table or more of items by labels. The first is held out, and the lowest counts
    towards a cutoff.

    >>> shares = np.tile(np.eye(3), (40, 1))
    >>> sets = fit_label_sets(shares[None], shares, np.arange(120), np.ones(3, bool), 0.9)
    >>> sets.of(np.array([[0.0, 1.0, 0.0], [0.2, 0.5, 0.3]])).tolist()
    [[False, True, False], [False, True, True]]
    """
    is_commonest = shares >= shares.max(axis=1, keepdims=True) - 1e-9
    ends = tuple(
        _fit_end(1, chances[:, own, label], group[own], confidence)
        if guarded[label]
        else End(1, math.inf, len(np.unique(group[own])))
        for label, own in enumerate(is_commonest.T)
    )
    is_alone = LabelSets(ends, 0).of(chances[0]).sum(axis=1) == 1
    top = chances[0].max(axis=1)
    is_wrong = 1.0 - is_commonest[np.arange(len(top)), chances[0].argmax(axis=1)]
    for least in np.quantile(top[is_alone], LEFT_IN_DOUBT) if is_alone.any() else ():
        own = is_alone & (top >= least)
        if _upper_limit(is_wrong[own], group[own], confidence, RISK / len(LEFT_IN_DOUBT)) == 0:
            return LabelSets(ends, float(least))
    return LabelSets(ends, math.inf)


def groups_needed(confidence: float, risk: float = RISK) -> int:
    """Returns how many independent items it takes to set a limit at all.

    >>> groups_needed(0.9)
    29
    """
    return math.ceil(math.log(risk) / math.log(confidence))


def _upper_limit(values: np.ndarray, group: np.ndarray, confidence: float, risk: float) -> float:
    """Returns a tolerance limit for the share `confidence`; infinite for too few groups."""
    size = len(np.unique(group))
    if size < groups_needed(confidence, risk):
        return math.inf
    # So few values above a limit would be unlikely if it let through more than it should.
    allowed = max(0, int(scipy.stats.binom.ppf(risk, size, 1 - confidence)) - 1)
    return float(np.sort(values)[-1 - allowed * len(values) // size])


def _fit_end(
    direction: Literal[-1, 1], scores: np.ndarray, group: np.ndarray, confidence: float
) -> End:
    limit = _upper_limit((-direction * scores).max(axis=0), group, confidence, RISK)
    return End(direction, -direction * limit, len(np.unique(group)))


def _even_edges(scores: np.ndarray, group: np.ndarray, fewest: int, size: int) -> np.ndarray:
    """Cuts bands of about `size` items and `fewest` groups or more. Equal scores share one."""
    distinct, counts = np.unique(scores, return_counts=True)
    in_order = group[np.argsort(scores)].tolist()
    last_seen = sorted({each: place for place, each in enumerate(in_order)}.values())
    edges: list[float] = []
    groups: set[int] = set()
    below = closed = 0
    for index, count in enumerate(counts[:-1]):
        groups.update(in_order[below : below + count])
        below += count
        # A common score gets a band to itself, as soon as the one before it is large enough.
        is_full = len(groups) >= fewest and max(below - closed, counts[index + 1]) >= size
        if is_full and last_seen[-fewest] >= below:  # enough groups are left for another band
            edges.append(distinct[index : index + 2].mean())
            closed, groups = below, set()
    return np.array(edges)
