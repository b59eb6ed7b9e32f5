"""Decides which figures a question gets about all its pools at once."""

from itertools import combinations

import numpy as np

from venire.stats.pools.groups import MIN_POOLS, record_groups
from venire.stats.pools.matrix import FLAT, ONLY_NOISE, TOO_FEW_ITEMS, UNKNOWN_NOISE, TasteMatrix
from venire.stats.pools.side_by_side import SideBySide
from venire.stats.pools.variance import record_variance
from venire.stats.question import Question
from venire.stats.results import Recorder

NO_INTERVAL = "no interval: many pools"


def compare_all_pools(out: Recorder, question: Question) -> None:
    """Records the overall test, the groups and the variance, and the matrix in place of pairs."""
    if len(question.pools) < 2:
        return
    question.free_memory()  # this is the only step that holds arrays over all pools' ratings
    pools = SideBySide(question, [pool.first_round for pool in question.pools])
    matrix = TasteMatrix(pools)
    scoped = out.about(simulated=any(pool.simulated for pool in pools.pools))
    is_many = len(pools.pools) >= MIN_POOLS or not question.pairs
    if is_many:
        has_norms = any(pool.ratings is None for pool in pools.pools)
        caveat = "the interval leaves out annotator effects in pools known by norms" * has_norms
        scoped.about(caveat=caveat).add("overall_taste_correlation", matrix.overall())
    if is_many and not matrix.why_incomparable:
        record_groups(scoped, pools)
    record_variance(scoped, matrix)
    if not question.pairs and not out.subject.slice:
        _record_matrix(out, matrix)


def _record_matrix(out: Recorder, matrix: TasteMatrix) -> None:
    """Records one figure for each pair: the plain correlation, if most tastes cannot be known."""
    metric, values, plain = "taste_correlation", matrix.taste_correlations(), matrix.pearson()
    reasons = np.where(matrix.comparable, ONLY_NOISE, UNKNOWN_NOISE)
    if np.isfinite(values).sum() < np.isfinite(plain).sum() / 2:
        metric, values = "pearson", plain.clip(-1, 1)
        reasons = np.full(plain.shape, FLAT)
    notes = np.where(
        np.isfinite(values), NO_INTERVAL, np.where(matrix.overlaps, reasons, TOO_FEW_ITEMS)
    )
    pools = matrix.pools.pools
    for a, b in combinations(range(len(pools)), 2):
        simulated = pools[a].simulated or pools[b].simulated
        about = out.about(pool=pools[a].name, versus=pools[b].name, simulated=simulated)
        about.add_exact(metric, values[a, b], matrix.items[a, b], str(notes[a, b]))
