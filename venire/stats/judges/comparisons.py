"""One judge minus another, on the items that both answered."""

from itertools import combinations

import numpy as np
import pandas as pd

from venire.stats.judges.fit import mae
from venire.stats.judges.labels import Flagging, recall_precision_f1
from venire.stats.judges.lean import accuracy
from venire.stats.judges.worth import pool_correlation
from venire.stats.pool import Pool
from venire.stats.pools.reliability import pool_scores
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder
from venire.stats.uncertainty.estimate import Estimate

COMPARISON_COLUMNS = (
    *("question", "pool", "judge", "other", "metric", "value", "low", "high", "n", "note"),
)
MAX_JUDGES = 12  # pairs grow with the square; `gap_to_best` is there for any number


def compare_judges(question: Question, pool: Pool, flagged: int | None) -> pd.DataFrame:
    """Returns for every pair of judges the differences in correlation and in error."""
    judges = question.judges
    everything = np.logical_and.reduce([pool.rated, *(judge.answered for judge in judges)])
    on_everything: dict[str, dict[str, Estimate]] = {}

    def figures(judge: Judge, common: np.ndarray) -> dict[str, Estimate]:
        if (common != everything).any():
            return _figures(question, pool, judge, common, flagged)
        if judge.name not in on_everything:
            on_everything[judge.name] = _figures(question, pool, judge, common, flagged)
        return on_everything[judge.name]

    rows = []
    for judge, other in combinations(judges, 2):
        common = pool.rated & judge.answered & other.answered
        own, theirs = figures(judge, common), figures(other, common)
        simulated = pool.simulated or judge.simulated or other.simulated
        out = Recorder().about(simulated=simulated, caveat=pool.caveat)
        for metric in own:
            gap = out.add("difference", own[metric] - theirs[metric])
            keys = question.coding.question, pool.name, judge.name, other.name, metric
            rows.append((*keys, gap.value, gap.low, gap.high, gap.items, gap.note))
    return pd.DataFrame(rows, columns=COMPARISON_COLUMNS)


def _figures(
    question: Question, pool: Pool, judge: Judge, common: np.ndarray, flagged: int | None
) -> dict[str, Estimate]:
    sample = question.sample(common)
    figures = {"correlation": pool_correlation(question, sample, pool, judge)}
    if not question.coding.has_means:
        figures["accuracy"] = accuracy(question.coding, sample, pool, judge)
    elif flagged is None or pool.ratings is None:
        figures["mae"] = mae(judge.scores_on(sample), pool_scores(pool, sample))
    else:
        flagging = Flagging(question, pool, judge, flagged)
        figures |= recall_precision_f1(flagging, question.sample(common & flagging.decided))
    return figures
