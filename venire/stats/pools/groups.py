"""Groups of pools whose tastes go together.

Clustering finds groups in any noise. So they are found on one half of the items, and only those
that hold on the other half are kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.pools.matrix import TasteMatrix
from venire.stats.pools.side_by_side import SideBySide
from venire.stats.results import Figure, Recorder
from venire.stats.uncertainty.intervals import standard_errors, why_no_interval

MIN_POOLS = 3
MAX_CLUSTERS = 12
MIN_GAP = 0.1  # between the correlation within a group and that with its nearest neighbour
HELD_OUT = "on the half of the items that the groups were not found on"
TOO_LITTLE = "too few pools, items or ratings to find groups on one half of the items"
OF_GROUPS = ("taste_group", "taste_within_groups", "taste_between_groups")


class Group(NamedTuple):
    members: np.ndarray
    p: float


def record_groups(out: Recorder, pools: SideBySide) -> None:
    """Records how many groups there are, each pool's group, and how well the groups part."""
    question = pools.question
    units = np.unique(question.dependence.groups[pools.shared])
    drawn = question.resampler.generator().permutation(units)[::2]
    is_first = np.isin(question.dependence.groups, drawn)
    found = TasteMatrix(pools, pools.shared & is_first).taste_correlations()
    held_out, items = TasteMatrix(pools, pools.shared & ~is_first), int(pools.shared.sum())
    is_known = np.isfinite(found).any(axis=1)
    if is_known.sum() < MIN_POOLS or why_no_interval(held_out.overall()):
        reason = TOO_LITTLE if question.resampler.resamples else "no resamples were asked for"
        out.add_exact("taste_groups", np.nan, items, reason)
        return
    cluster = np.zeros(len(found), int)
    cluster[is_known] = _best_cut(_distances(found[is_known][:, is_known]))
    groups = sorted(
        _confirmed(cluster, found, held_out),
        key=lambda group: (-group.members.sum(), group.members.argmax()),
    )
    out.add_exact("taste_groups", len(groups), items).p = min((g.p for g in groups), default=1)
    if not groups:
        return
    number = np.sum([group.members * place for place, group in enumerate(groups, 1)], axis=0)
    for place in np.flatnonzero(number).tolist():
        out.about(pool=pools.pools[place].name).add_exact("taste_group", number[place], items)
    together, grouped = number[:, None] == number, (number > 0)[:, None]
    out.add("taste_within_groups", held_out.overall(grouped & together).noting(HELD_OUT))
    out.add("taste_between_groups", held_out.overall(grouped & ~together).noting(HELD_OUT))


def drop_unclaimed_groups(figures: list[Figure]) -> None:
    """Removes the groups that the report may not claim."""
    unclaimed = set()
    for figure in figures:
        if figure.metric == "taste_groups" and figure.value > 0 and not figure.is_claimed:
            figure.value = 0
            unclaimed.add(figure.subject)
    figures[:] = [
        f
        for f in figures
        if f.metric not in OF_GROUPS or f.subject._replace(pool="") not in unclaimed
    ]


def cluster_order(correlations: np.ndarray) -> list[int]:
    """Returns an order of the pools in which like ones are neighbours. NaN is an unknown pair.

    >>> cluster_order(np.array([[1, 0.1, 0.9], [0.1, 1, 0.3], [0.9, 0.3, 1]]))[1]
    2
    """
    order: list[int] = scipy.cluster.hierarchy.leaves_list(_tree(_distances(correlations))).tolist()
    return order


def _distances(correlations: np.ndarray) -> np.ndarray:
    distances = 1 - np.nan_to_num(correlations, nan=np.nanmedian(correlations)).clip(-1, 1)
    np.fill_diagonal(distances, 0)
    return distances


def _tree(distances: np.ndarray) -> np.ndarray:
    pairs = distances[np.triu_indices(len(distances), 1)]
    return np.asarray(scipy.cluster.hierarchy.linkage(pairs, "average", optimal_ordering=True))


def _best_cut(distances: np.ndarray) -> np.ndarray:
    """Returns each pool's cluster, from 1, at the cut with the best silhouette (Rousseeuw 1987)."""

    def silhouette(cluster: np.ndarray) -> float:
        is_in = cluster[:, None] == np.unique(cluster)
        means = distances @ is_in / (is_in.sum(axis=0) - is_in)
        own, nearest = means[is_in], np.where(is_in, np.inf, means).min(axis=1)
        return float(np.nan_to_num((nearest - own) / np.maximum(nearest, own)).mean())

    tree, counts = _tree(distances), range(2, min(len(distances), MAX_CLUSTERS + 1))
    cuts = [scipy.cluster.hierarchy.fcluster(tree, count, "maxclust") for count in counts]
    return np.asarray(max(cuts, key=silhouette))


def _confirmed(cluster: np.ndarray, found: np.ndarray, held_out: TasteMatrix) -> Iterator[Group]:
    """Yields the clusters that are more alike within than with the nearest other cluster."""
    clusters = [cluster == number for number in range(1, cluster.max() + 1)]
    tested = [members for members in clusters if members.sum() > 1 and len(clusters) > 1]
    again = held_out.taste_correlations()
    for members in tested:
        others = [each for each in clusters if each is not members]
        nearest = max(others, key=lambda other: _likeness(found, other)[members].mean())
        within, across = (held_out.overall(np.outer(members, each)) for each in (members, nearest))
        gap = min(within.value, 1) - across.value
        if not gap >= MIN_GAP or why_no_interval(difference := within - across):
            continue
        p = standard_errors(difference).p_value(gap, 0) * len(tested)  # Bonferroni
        # A pool that only fell in with the group by chance is about as near to another.
        elsewhere = np.max([_likeness(again, other) for other in others], axis=0)
        margin = _likeness(again, members) - elsewhere
        staying = members & (margin >= max(np.median(margin[members]), MIN_GAP) / 2)
        if p <= FALSE_DISCOVERY_RATE and staying.sum() > 1:
            yield Group(staying, p)


def _likeness(correlations: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Returns each pool's mean correlation with these pools; -1 if it has none."""
    some = correlations[:, members]
    return np.nan_to_num(np.nansum(some, axis=1) / np.isfinite(some).sum(axis=1), nan=-1)
