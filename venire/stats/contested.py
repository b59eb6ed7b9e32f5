"""Items on which two pools differ, with the false-discovery rate held."""

import numpy as np
import pandas as pd
import scipy

from venire.stats.intervals import false_discovery_rates
from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.pool import Pool
from venire.stats.question import Question
from venire.stats.results import Sheet

CONTESTED_COLUMNS = (
    *("question", "pool", "versus", "item", "label"),
    *("pool_mean", "versus_mean", "gap", "p", "q"),
)
# An item's variance is steadied by its pool's, which counts as this many more ratings.
BORROWED_FREEDOM = 4


def contested_items(sheet: Sheet, question: Question, first: Pool, second: Pool) -> pd.DataFrame:
    shared = np.flatnonzero(first.rated & second.rated)
    coding = question.coding
    few_answers = coding.points is not None and (len(coding.points) <= 2 or not coding.has_means)
    by_counts = few_answers and first.ratings is not None and second.ratings is not None
    unpaired = [pool.why_no_pairs for pool in (first, second) if pool.count.max() < 2]
    if len(shared) == 0 or unpaired:
        reason = unpaired[0] if len(shared) else "no items in common"
        sheet.add_exact("contested_items", np.nan, len(shared), reason)
        return pd.DataFrame(columns=list(CONTESTED_COLUMNS))
    means = first.mean.values[shared], second.mean.values[shared]
    labels = np.full(len(shared), "", object)
    if by_counts:
        p, label, shares = _exact_tests(first, second, shared)
        if not coding.has_means:
            means, labels = shares, np.array(coding.texts, object)[label]
    else:
        p = _t_tests(first, second, shared)
    q = false_discovery_rates(p)
    found = np.flatnonzero(q <= FALSE_DISCOVERY_RATE)
    gap = means[0] - means[1]
    found = found[np.lexsort((-np.abs(gap[found]), q[found]))]
    caveat = "their gaps are selected, so overstated"
    if len(found) == 0:
        caveat = "one item needs many ratings to show a gap"
    note = f"at a false-discovery rate of {FALSE_DISCOVERY_RATE:.0%}"
    sheet.add_exact("contested_items", len(found), len(shared), note, caveat)
    columns = [coding.question, first.name, second.name, question.items[shared[found]]]
    columns += [column[found] for column in (labels, *means, gap, p, q)]
    return pd.DataFrame(dict(zip(CONTESTED_COLUMNS, columns, strict=True)))


def _t_tests(first: Pool, second: Pool, shared: np.ndarray) -> np.ndarray:
    """Welch's test. A few ratings often agree by luck, so an item's variance is not trusted."""
    errors, freedoms = [], []
    for pool in (first, second):
        paired, count = pool.count > 1, pool.count[shared]
        typical = np.average(pool.variance.values[paired], weights=pool.count[paired] - 1)
        own = np.nan_to_num(pool.variance.values[shared])
        freedom = count - 1 + min(BORROWED_FREEDOM, (pool.count[paired] - 1).sum())
        steadied = typical + (own - typical) * (count - 1) / freedom
        errors.append(np.maximum(own, steadied) / count)
        freedoms.append(freedom)
    error = errors[0] + errors[1]
    freedom = error**2 / (errors[0] ** 2 / freedoms[0] + errors[1] ** 2 / freedoms[1])
    gap = np.abs(first.mean.values[shared] - second.mean.values[shared])
    p = 2 * scipy.special.stdtr(freedom, -gap / np.sqrt(error))
    if (certain := error == 0).any():
        # Nobody ever disagrees within a pool: the chance of so clean a split, either way round.
        split = 2 * np.exp(-_log_choose((first.count + second.count)[shared], first.count[shared]))
        p[certain] = np.where(gap > 0, np.minimum(split, 1), 1)[certain]
    return p


def _exact_tests(
    first: Pool, second: Pool, shared: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Fisher's test of each label against the rest. An item takes its best, by Bonferroni."""
    assert first.ratings is not None
    assert second.ratings is not None
    tallies = first.ratings.tally, second.ratings.tally
    width = max(labels.max() for _, labels, _ in tallies) + 1
    item, label = np.divmod(np.union1d(*(i * width + labels for i, labels, _ in tallies)), width)
    kept = np.isin(item, shared)
    item, label = item[kept], label[kept]
    a, b = first.ratings.count(item, label), second.ratings.count(item, label)
    tables = pd.MultiIndex.from_arrays([a, b, first.count[item], second.count[item]])
    position, distinct = tables.factorize()
    p = np.array([_fisher(*table) for table in distinct])[position]
    shares = a / first.count[item], b / second.count[item]
    order = np.lexsort((-np.abs(shares[0] - shares[1]), p, item))
    best = order[np.unique(item[order], return_index=True)[1]]
    used = np.bincount(item)[shared]
    tests = np.where(used > 2, used, 1)
    return np.minimum(p[best] * tests, 1), label[best], (shares[0][best], shares[1][best])


def _fisher(a: int, b: int, of_first: float, of_second: float) -> float:
    possible = np.arange(max(0, a + b - of_second), min(of_first, a + b) + 1)
    ways = _log_choose(of_first, possible) + _log_choose(of_second, a + b - possible)
    as_rare = ways <= _log_choose(of_first, a) + _log_choose(of_second, b) + 1e-9
    return float(np.exp(ways[as_rare] - _log_choose(of_first + of_second, a + b)).sum())


def _log_choose(n: np.ndarray | float, k: np.ndarray | float) -> np.ndarray:
    log_gamma = scipy.special.gammaln
    return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)
