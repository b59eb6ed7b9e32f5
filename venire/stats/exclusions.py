"""How agreement changes when some ratings are left out."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from venire.stats.inputs import CHECKS, Tables, check_table, rows_by
from venire.stats.pool import Pool
from venire.stats.pools.alpha import krippendorff_alpha
from venire.stats.pools.between import cross_replication
from venire.stats.question import Question, build_question
from venire.stats.scale import Scale
from venire.stats.scale_inference import infer_coding
from venire.stats.uncertainty.resampling import Resampler

LEFT_OUT, KEPT = "left out", "kept"

Changes = dict[tuple[str, ...], tuple[float, float]]


@np.errstate(all="ignore")
def agreement_changes(
    ratings: pd.DataFrame, is_kept: np.ndarray, scales: Mapping[str, Scale]
) -> dict[str, Changes]:
    """Returns by question each pool's Krippendorff's α and each pair's xRR that can change.

    Each is given for the kept ratings and then for all, with NaN where it is undefined.

    >>> ratings = pd.DataFrame({"item": [*"aaabbb"], "value": [1, 1, 2, 2, 2, 1]})
    >>> ratings = ratings.assign(pool="us", question="q")
    >>> changes = agreement_changes(ratings, np.array([True, True, False] * 2), {})
    >>> np.round(changes["q"]["us",], 2).tolist()
    [1.0, -0.11]
    """
    # Neither figure depends on who gave a rating, so the rater's name can carry the mark.
    marks = pd.Categorical.from_codes(is_kept.astype(np.int8), pd.Index([LEFT_OUT, KEPT]))
    tables: dict[str, Any] = {name: check_table(None, name) for name in CHECKS}
    changes = {}
    for name, rows in rows_by(ratings.assign(rater=marks, simulated=False), "question"):
        coding = infer_coding(name, scales.get(name), None, rows["value"])
        tables["ratings"] = rows
        question = build_question(Tables(**tables), coding, Resampler(0, 0))
        changes[name] = dict(_changes(question))
        question.memo.clear()
    return changes


def _changes(question: Question) -> Iterator[tuple[tuple[str, ...], tuple[float, float]]]:
    kept = {pool: _kept(pool) for pool in question.pools}
    for pools in [*combinations(question.pools, 1), *question.pairs]:
        if (fewer := tuple(kept[pool] for pool in pools)) != pools:
            figures = _agreement(question, *fewer), _agreement(question, *pools)
            yield tuple(pool.name for pool in pools), figures


def _kept(pool: Pool) -> Pool | None:
    ratings = pool.raw_ratings
    is_kept = (ratings.rater_names == KEPT)[ratings.index.rater]
    if is_kept.all():
        return pool
    if not is_kept.any():
        return None
    return ratings.only(is_kept).as_pool(pool.name, pool.simulated, pool.ends)


def _agreement(question: Question, *pools: Pool | None) -> float:
    match pools:
        case [Pool() as pool]:
            figure = krippendorff_alpha(pool, question.sample(pool.rated), question.coding.level)
        case [Pool() as a, Pool() as b]:
            sample = question.sample(a.rated & b.rated)
            figure = cross_replication(sample, a, b, question.coding.has_means)
        case _:
            return math.nan
    return float(figure.value)
