"""Picks contested items on one set of ratings, and measures their gaps on another.

The items with the widest observed gaps are partly those whose noise happened to be widest, so
their own ratings overstate the gaps. Fresh ratings do not.
"""

import numpy as np
import pandas as pd
import scipy

from venire.stats.names import factorize_names
from venire.stats.scale import Scale

GAP_COLUMNS = [
    *("item", "pool", "versus", "label", "selected_gap"),
    *("gap", "low", "high", "n_pool", "n_versus"),
]


def widest_gaps(ratings: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Returns each item's widest gap between two pools on one question, widest first.

    A gap is `pool` minus `versus`: in mean answer, or for unordered answers in the share of
    `label`. Columns: item, pool, versus, label, selected_gap.
    """
    item, items = factorize_names(ratings["item"], sort=True)
    pool, pools = factorize_names(ratings["pool"], sort=True)
    gaps = []
    for label in _labels(scale):
        scores = pd.Series(_scores(ratings["value"], scale, label)).groupby(
            item * len(pools) + pool
        )
        means, found = np.full((len(items), len(pools)), np.nan), scores.mean()
        means.flat[found.index] = found
        rows = np.flatnonzero((~np.isnan(means)).sum(axis=1) > 1)
        if len(rows):
            one, other, sizes = _highest_against_lowest(means[rows])
            columns = rows, pools[one], pools[other], label, sizes
            gaps.append(pd.DataFrame(dict(zip(GAP_COLUMNS, columns, strict=False))))
    if not gaps:
        return pd.DataFrame(columns=GAP_COLUMNS[:5])
    table = pd.concat(gaps)
    order = np.lexsort((table["item"], -table["selected_gap"].abs().to_numpy().round(12)))
    widest = table.take(order).drop_duplicates("item").reset_index(drop=True)
    return widest.assign(item=items[widest["item"]])


def _highest_against_lowest(means: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns each row's two extreme columns in order, and their gap. Of equal ones, the first."""
    rounded, rows = means.round(12), np.arange(len(means))
    highest = np.nanargmax(rounded, axis=1)
    rounded[rows, highest] = np.nan
    one, other = np.sort([highest, np.nanargmin(rounded, axis=1)], axis=0)
    return one, other, means[rows, one] - means[rows, other]


def measure_gaps(selected: pd.DataFrame, fresh: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Measures the selected gaps on the `fresh` ratings alone, each with a 95% interval."""
    by_item_and_pool = dict(iter(fresh.groupby(["item", "pool"])["value"]))
    rows = []
    for item, pool, versus, label, selected_gap in selected.itertuples(index=False, name=None):
        one, other = (
            _scores(by_item_and_pool.get((item, name), pd.Series()), scale, label)
            for name in (pool, versus)
        )
        estimate = (np.nan,) * 3
        if len(one) and len(other):
            estimate = (_share_gap if label != "" else _mean_gap)(one, other)
        rows.append((item, pool, versus, label, selected_gap, *estimate, len(one), len(other)))
    return pd.DataFrame(rows, columns=GAP_COLUMNS)


def _labels(scale: Scale) -> list[float | str]:
    if scale.level != "nominal" or not scale.values:
        return [""]
    return list(scale.values[1:] if len(scale.values) == 2 else scale.values)


def _scores(values: pd.Series, scale: Scale, label: float | str) -> np.ndarray:
    if label != "":
        return (values == label).to_numpy(float)
    if scale.values and isinstance(scale.values[0], str):
        values = values.map({value: rank for rank, value in enumerate(scale.values, start=1)})
    return values.to_numpy(float)


def _mean_gap(one: np.ndarray, other: np.ndarray) -> tuple[float, float, float]:
    """Returns the gap in means and Welch's interval. One rating, or no variance, gives none."""
    gap = one.mean() - other.mean()
    if min(len(one), len(other)) < 2 or not (one.var() or other.var()):
        return gap, np.nan, np.nan
    errors = np.array([sample.var(ddof=1) / len(sample) for sample in (one, other)])
    freedom = errors.sum() ** 2 / (errors**2 / [len(one) - 1, len(other) - 1]).sum()
    margin = scipy.special.stdtrit(freedom, 0.975) * np.sqrt(errors.sum())
    return gap, gap - margin, gap + margin


def _share_gap(one: np.ndarray, other: np.ndarray) -> tuple[float, float, float]:
    """Returns the gap in shares, with Agresti and Caffo's (2000) interval for few ratings."""
    sizes = np.array([len(one), len(other)]) + 2
    shares = (np.array([one.sum(), other.sum()]) + 1) / sizes
    middle = shares[0] - shares[1]
    margin = scipy.special.ndtri(0.975) * np.sqrt((shares * (1 - shares) / sizes).sum())
    return one.mean() - other.mean(), max(-1, middle - margin), min(1, middle + margin)
