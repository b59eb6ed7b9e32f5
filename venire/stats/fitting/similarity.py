"""Which items are nearly the same, and which are unlike any that were rated."""

from dataclasses import dataclass

import numpy as np
import scipy

from venire.stats.fitting.arrays import Array, require_shape

# Squared distances, as shares of the mean squared distance between two items.
NEAR = 0.2
TIGHT = 0.1
NEIGHBOURS = 20
LARGE_SHARE = 0.05
COMPONENTS = 24
FAMILIAR_SHARE = 0.98
MAX_ITEMS = 2000  # enough to learn what is usual
MARGIN = 0.1  # of the range of a judge's scores
USUALLY_THERE = 0.98


def near_duplicates(embeddings: np.ndarray) -> np.ndarray:
    """Returns a number for each row, which nearly equal rows share. It is -1 for a row of NaN.

    >>> near_duplicates(np.array([[0, 1], [1, 0], [0.01, 1], [np.nan] * 2, [-1, 0]])).tolist()
    [0, 1, 0, -1, 2]
    """
    import pandas as pd
    from sklearn.neighbors import kneighbors_graph

    known, numbers = ~np.isnan(embeddings).all(axis=1), np.full(len(embeddings), -1)
    rows = np.nan_to_num(embeddings[known])
    index = pd.factorize(np.array([hash(row.tobytes()) for row in rows]))[0]
    rows = rows[np.unique(index, return_index=True)[1]]
    if len(rows) > 1:
        rows = rows / np.sqrt(2 * rows.var(axis=0).sum() or 1)
        distances = kneighbors_graph(rows, min(NEIGHBOURS, len(rows) - 1), mode="distance")
        distances.data = np.maximum(distances.data**2, 1e-12)  # a zero would be no link at all
        index = _clusters(rows, distances, NEAR, max(5, LARGE_SHARE * len(rows)))[index]
    numbers[known] = pd.factorize(index)[0]
    return numbers


def _clusters(
    rows: np.ndarray, distances: "scipy.sparse.csr_matrix", limit: float, large: float
) -> np.ndarray:
    """Links near rows. A large, loose cluster is a chain of unlike items, and is cut again."""
    links = distances.copy()
    links.data[links.data > limit] = 0
    links.eliminate_zeros()
    cluster = scipy.sparse.csgraph.connected_components(links, directed=False)[1]
    for each in np.flatnonzero(np.bincount(cluster) > large):
        own = np.flatnonzero(cluster == each)
        if 2 * rows[own].var(axis=0).sum() > TIGHT:
            parts = _clusters(rows[own], distances[own][:, own], limit / 2, large)
            cluster[own] = cluster.max() + 1 + parts
    return np.asarray(cluster)


@dataclass(frozen=True, eq=False)
class Region:
    """Where the rated items' embeddings lie, as a Mahalanobis distance along their main axes."""

    centre: Array
    axes: Array
    variances: Array
    """Along each axis, and then along any direction that the axes leave out."""
    radius: float

    def __post_init__(self) -> None:
        require_shape(self.axes, len(self.variances) - 1, self.centre.size)
        require_shape(self.variances, len(self.axes) + 1)

    def distances(self, embeddings: np.ndarray) -> np.ndarray:
        centred = np.nan_to_num(embeddings) - self.centre
        along = (centred @ self.axes.T) ** 2
        across = (centred**2).sum(axis=1) - along.sum(axis=1)
        return np.asarray(np.column_stack([along, across]) @ (1 / self.variances))

    def excludes(self, embeddings: np.ndarray) -> np.ndarray:
        return self.distances(embeddings) > self.radius


def fit_region(embeddings: np.ndarray, groups: np.ndarray) -> Region:
    """Finds a region that holds nearly all held-out items. The groups take turns to be those.

    >>> rows = np.random.default_rng(0).normal(size=(100, 3))
    >>> fit_region(rows, np.arange(100)).excludes(np.array([[0, 1, 0], [0, 9, 0]])).tolist()
    [False, True]
    """
    from sklearn.model_selection import GroupKFold

    step = -(-len(embeddings) // MAX_ITEMS)
    rows, groups = np.nan_to_num(embeddings[::step]).astype(float), groups[::step]
    count = max(1, min(COMPONENTS, len(rows) // 10, rows.shape[1] - 1))
    splits = GroupKFold(min(5, len(np.unique(groups)))).split(rows, groups=groups)
    distances = [_region(rows[known], count, 0).distances(rows[new]) for known, new in splits]
    radius = np.quantile(np.concatenate(distances), FAMILIAR_SHARE, method="higher")
    return _region(rows, count, 1.001 * float(radius) + 0.001)


def _region(rows: np.ndarray, count: int, radius: float) -> Region:
    from sklearn.utils.extmath import randomized_svd

    centred = rows - (centre := rows.mean(axis=0))
    _, lengths, axes = randomized_svd(centred, count, n_iter=2, random_state=0)
    rest = ((centred**2).sum() - (lengths**2).sum()) / max(rows.shape[1] - len(axes), 1)
    return Region(centre, axes, np.maximum(np.append(lengths**2, rest) / len(rows), 1e-7), radius)


@dataclass(frozen=True, eq=False)
class Ranges:
    """The scores that each judge gave the rated items, and how often it gave one."""

    low: Array
    high: Array
    answered: Array

    def __post_init__(self) -> None:
        for each in (self.low, self.high, self.answered):
            require_shape(each, len(self.low))

    def excludes(self, scores: np.ndarray) -> np.ndarray:
        """Tells of each score whether it is far out of range, or is missing as few others were."""
        is_out = (scores < self.low) | (scores > self.high)
        return np.asarray(is_out | (np.isnan(scores) & (self.answered >= USUALLY_THERE)))


def fit_ranges(scores: np.ndarray) -> Ranges:
    """Finds each column's range.

    >>> fit_ranges(np.array([[1.0], [5]])).excludes(np.array([[3], [9], [np.nan]])).ravel().tolist()
    [False, True, True]
    """
    low, high = np.nan_to_num([np.fmin.reduce(scores), np.fmax.reduce(scores)])
    margin = MARGIN * (high - low) + 1e-9
    return Ranges(low - margin, high + margin, (~np.isnan(scores)).mean(axis=0))
