"""The items on which a judge is furthest from a pool."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from venire.stats.correlation import is_constant
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question

MISS_COLUMNS = ("question", "pool", "judge", "item", "mean", "score", "majority", "answer")
MISSES = 4


def worst_misses(question: Question) -> pd.DataFrame:
    """Returns each judge's worst items for each pool, with the means and labels of both sides."""
    rows = [row for pool in question.pools for row in _misses(question, pool)]
    table = pd.DataFrame(rows, columns=MISS_COLUMNS)
    return table.assign(item=question.items[table["item"].to_numpy(int)])


def _misses(question: Question, pool: Pool) -> Iterator[tuple]:
    """Yields the rows of one pool, with each item's position for its name."""
    coding, texts = question.coding, [*question.coding.texts, ""]
    has_labels = pool.ratings is not None and coding.points is not None
    majority = pool.raw_ratings.majority.values if has_labels else np.full(len(pool.count), -1)
    for judge in question.judges:
        if not len(items := np.flatnonzero(pool.rated & judge.answered)):
            continue
        sizes = _sizes(question, pool, judge, items).round(9)
        order = np.argsort(-sizes, kind="stable")[:MISSES]
        for item in items[order[sizes[order] > 0]].tolist():
            means = pool.mean.values[item], judge.score.values[item]
            yield (
                *(coding.question, pool.name, judge.name, item),
                *(means if coding.has_means else (np.nan, np.nan)),
                *(texts[int(majority[item])], texts[judge.label[item]]),
            )


def _sizes(question: Question, pool: Pool, judge: Judge, items: np.ndarray) -> np.ndarray:
    """Returns how badly each item is missed; 0 or less if it is not."""
    if question.coding.has_labels and pool.ratings is not None:
        majority = pool.ratings.majority.values[items].astype(int)
        theirs, own = (pool.ratings.count(items, each) for each in (majority, judge.label[items]))
        return np.where(judge.label[items] < 0, 0, (theirs - own) / pool.count[items])
    means, scores = pool.mean.values[items], judge.score.values[items]
    # Without this, a lenient judge's worst misses would just be the lowest items.
    stretch = 0 if is_constant(scores) else means.std() / scores.std()
    rescaled = np.abs(means - means.mean() - stretch * (scores - scores.mean()))
    return np.minimum(rescaled, np.abs(means - scores))
