"""Confusion matrices: a judge's or an annotator's labels against a pool's majority."""

import numpy as np
import pandas as pd

from venire.stats.pool import Pool
from venire.stats.question import Question

CONFUSION_COLUMNS = ("question", "pool", "judge", "majority", "answer", "count", "share")
MAX_LABELS = 26


def confusion_matrices(question: Question, pool: Pool, unflagged: int) -> pd.DataFrame:
    """Returns each judge's matrix, and with an empty `judge` that of ratings against the rest.

    `unflagged` is the label that stands for a judge's score just halfway between two.
    """
    ratings, texts = pool.raw_ratings, question.coding.texts
    first = pool.first_round.raw_ratings
    pairs = {"": (first.majority.without[first.index], first.label)}
    for judge in question.judges:
        majority = np.where(pool.rated & judge.answered, ratings.majority.values, -1)
        pairs[judge.name] = majority, np.where(judge.label < 0, unflagged, judge.label)
    rows = []
    for name, (majority, answer) in pairs.items() if len(texts) <= MAX_LABELS else ():
        counts, used = np.zeros((len(texts),) * 2, int), majority >= 0
        np.add.at(counts, (majority[used].astype(int), answer[used]), 1)
        keys = question.coding.question, pool.name, name
        rows += [
            (*keys, texts[row], texts[column], count, count / counts[row].sum())
            for (row, column), count in np.ndenumerate(counts)
            if counts[row].any()
        ]
    return pd.DataFrame(rows, columns=CONFUSION_COLUMNS)
