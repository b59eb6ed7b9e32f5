"""Items on which two pools differ in taste, with the false-discovery rate held."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import scipy

from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.pool import Pool
from venire.stats.pools.reliability import pool_scores
from venire.stats.pools.response_curve import WEIGHTS
from venire.stats.question import Question
from venire.stats.results import Figure, Recorder
from venire.stats.uncertainty.intervals import false_discovery_rates

CONTESTED_COLUMNS = (
    *("question", "pool", "versus", "item", "label"),
    *("pool_mean", "versus_mean", "gap", "p", "q"),
)
# An item's variance is steadied by its pool's, which counts as this many more ratings.
PRIOR_DEGREES_OF_FREEDOM = 4
RATE = f"at a false-discovery rate of {FALSE_DISCOVERY_RATE:.0%}"
NONE_FOUND = "one item needs many ratings to show a gap"


def find_contested(out: Recorder, question: Question, first: Pool, second: Pool) -> list[tuple]:
    """Counts the items with a gap that neither noise nor the use of the scale explains.

    Returns their rows of `CONTESTED_COLUMNS`.
    """
    shared = np.flatnonzero(first.rated & second.rated)
    coding = question.coding
    unpaired = [pool.why_no_pairs for pool in (first, second) if pool.count.max() < 2]
    if len(shared) == 0 or unpaired:
        reason = unpaired[0] if len(shared) else "no items in common"
        out.add_exact("contested_items", np.nan, len(shared), reason)
        return []
    if coding.has_means:
        p, labels = _test_scores(question, first, second, shared), np.full(len(shared), "", object)
        means = first.mean.values[shared], second.mean.values[shared]
    else:
        p, label, means = _test_labels(first, second, shared)
        labels = np.array(coding.texts, object)[label]
    q = false_discovery_rates(p)
    found = np.flatnonzero(q <= FALSE_DISCOVERY_RATE)
    gap = means[0] - means[1]
    found = found[np.lexsort((-np.abs(gap[found]), q[found]))]
    caveat = "their gaps are selected, so overstated" if len(found) else NONE_FOUND
    out.add_exact("contested_items", len(found), len(shared), RATE, caveat).p = q.min()
    columns = [question.items[shared[found]], *(c[found] for c in (labels, *means, gap, p, q))]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [(coding.question, first.name, second.name, *row) for row in rows]


def keep_claimed(contested: pd.DataFrame, figures: Iterable[Figure]) -> pd.DataFrame:
    """Drops the items of a pair of pools, and their count, unless the report may claim them."""
    for figure in figures:
        if figure.metric == "contested_items" and figure.value > 0 and not figure.is_claimed:
            figure.value, figure.notes = 0, [RATE, NONE_FOUND]
            if not figure.subject.slice:
                keys = contested[["question", "pool", "versus"]]
                contested = contested[(keys != list(figure.subject[:3])).any(axis=1)]
    return contested.reset_index(drop=True)


def _test_scores(question: Question, first: Pool, second: Pool, shared: np.ndarray) -> np.ndarray:
    """Returns each item's p against both no gap and the gap that one taste would give it."""
    coding = question.coding
    by_counts = len(coding.texts) == 2 and bool(first.ratings and second.ratings)

    def test(items: np.ndarray, expected: np.ndarray) -> np.ndarray:
        if not by_counts:
            return _t_tests(first, second, items, expected[0] - expected[1])
        width = coding.high - coding.low
        counts = [pool.count[items] for pool in (first, second)]
        a, b = (
            np.round((pool.mean.values[items] - coding.low) / width * pool.count[items])
            for pool in (first, second)
        )
        log_odds = scipy.special.logit(((expected - coding.low) / width).clip(1e-6, 1 - 1e-6))
        return _exact_tests(a, b, *counts, (log_odds[0] - log_odds[1]).round(6))

    p = test(shared, np.zeros((2, len(shared))))
    if (apart := p <= FALSE_DISCOVERY_RATE).any():
        items = shared[apart]
        expected = _means_with_one_taste(question, first, second, items)
        gap = first.mean.values[items] - second.mean.values[items]
        is_wider = gap * (gap - expected[0] + expected[1]) > 0
        p[apart] = np.where(is_wider, np.maximum(p[apart], test(items, expected)), 1)
    return p


def _means_with_one_taste(
    question: Question, first: Pool, second: Pool, items: np.ndarray
) -> np.ndarray:
    """Returns a row for each pool: its mean for each item, if both liked the item equally."""
    sample = question.sample(first.rated & second.rated)
    pools = [pool_scores(pool, sample) for pool in (first, second)]
    if any(pool.why_flat for pool in pools):
        return np.outer([pool.mean.value for pool in pools], np.ones(len(items)))
    a, b = (pool.fitted for pool in pools)
    # Items with the same answers have the same means, and a large study has many such.
    width = len(b.posterior)
    keys = a.counts.of_item[items] * width + b.counts.of_item[items]
    kinds, kind = np.unique(keys, return_inverse=True)
    joint = np.maximum(a.posterior[kinds // width] * b.posterior[kinds % width] / WEIGHTS, 1e-300)
    return (np.array([a.curve.means, b.curve.means]) @ joint.T / joint.sum(axis=1))[:, kind]


def _t_tests(first: Pool, second: Pool, shared: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Returns Welch's p-values. Few ratings often agree by luck, so variances are moderated."""
    errors, freedoms = [], []
    for pool in (first, second):
        paired, count = pool.count > 1, pool.count[shared]
        typical = np.average(pool.variance.values[paired], weights=pool.count[paired] - 1)
        own = np.nan_to_num(pool.variance.values[shared])
        freedom = count - 1 + min(PRIOR_DEGREES_OF_FREEDOM, (pool.count[paired] - 1).sum())
        steadied = typical + (own - typical) * (count - 1) / freedom
        errors.append(np.maximum(own, steadied) / count)
        freedoms.append(freedom)
    error = errors[0] + errors[1]
    freedom = error**2 / (errors[0] ** 2 / freedoms[0] + errors[1] ** 2 / freedoms[1])
    raw = first.mean.values[shared] - second.mean.values[shared]
    gap = np.abs(raw - expected)
    p = 2 * scipy.special.stdtr(freedom, -gap / np.sqrt(error))
    if (certain := error == 0).any():
        # Nobody ever disagrees within a pool: the chance of so clean a split, either way round.
        split = 2 * np.exp(-_log_choose((first.count + second.count)[shared], first.count[shared]))
        p[certain] = np.where(gap > np.abs(raw) / 2, np.minimum(split, 1), 1)[certain]
    return p


def _test_labels(
    first: Pool, second: Pool, shared: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Returns each item's best Fisher test of a label against the rest, Bonferroni-adjusted."""
    tallies = first.raw_ratings.tally, second.raw_ratings.tally
    width = max(labels.max() for _, labels, _ in tallies) + 1
    item, label = np.divmod(np.union1d(*(i * width + labels for i, labels, _ in tallies)), width)
    kept = np.isin(item, shared)
    item, label = item[kept], label[kept]
    a, b = first.raw_ratings.count(item, label), second.raw_ratings.count(item, label)
    p = _exact_tests(a, b, first.count[item], second.count[item], np.zeros(len(item)))
    shares = a / first.count[item], b / second.count[item]
    order = np.lexsort((-np.abs(shares[0] - shares[1]), p, item))
    best = order[np.unique(item[order], return_index=True)[1]]
    used = np.bincount(item)[shared]
    tests = np.where(used > 2, used, 1)
    return np.minimum(p[best] * tests, 1), label[best], (shares[0][best], shares[1][best])


def _exact_tests(*columns: np.ndarray) -> np.ndarray:
    """Applies `_fisher` to each distinct row of its arguments."""
    position, distinct = pd.MultiIndex.from_arrays(columns).factorize()
    return np.array([_fisher(*table) for table in distinct])[position]


def _fisher(a: float, b: float, of_first: float, of_second: float, log_odds: float) -> float:
    """Returns Fisher's exact p that the odds of an answer in two pools have this log ratio."""
    possible = np.arange(max(0, a + b - of_second), min(of_first, a + b) + 1)
    ways = _log_choose(of_first, possible) + _log_choose(of_second, a + b - possible)
    ways += log_odds * possible
    chances = np.exp(ways - ways.max())
    return float(chances[ways <= ways[possible == a] + 1e-9].sum() / chances.sum())


def _log_choose(n: np.ndarray | float, k: np.ndarray | float) -> np.ndarray:
    log_gamma = scipy.special.gammaln
    return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)
