"""The items on which a judge is furthest from a pool."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from venire.stats.correlation import are_constant
from venire.stats.judges.stack import JudgeStack, stack_judges
from venire.stats.pool import Pool
from venire.stats.question import Question
from venire.stats.uncertainty.rows import take

MISS_COLUMNS = ("question", "pool", "judge", "item", "mean", "score", "majority", "answer")
MISSES = 4


def worst_misses(question: Question) -> pd.DataFrame:
    """Returns each judge's worst items for each pool, with the means and labels of both sides."""
    with stack_judges(question) as stacks:
        rows = [row for pool in question.pools for row in _misses(question, pool, stacks)]
    table = pd.DataFrame(rows, columns=MISS_COLUMNS)
    return table.assign(item=question.items[table["item"].to_numpy(int)])


def _misses(question: Question, pool: Pool, stacks: list[JudgeStack]) -> Iterator[tuple]:
    """Yields the rows of one pool, with each item's position for its name."""
    coding, texts, worst = question.coding, [*question.coding.texts, ""], {}
    has_labels = pool.ratings is not None and coding.points is not None
    majority = pool.raw_ratings.majority.values if has_labels else np.full(len(pool.count), -1)
    for stack in stacks:
        if len(items := np.flatnonzero(pool.rated & stack.answered)):
            by_judge = _sizes(question, pool, stack, items).round(9)
            for judge, sizes in zip(stack.judges, by_judge, strict=True):
                order = np.argsort(-sizes, kind="stable")[:MISSES]
                worst[judge] = items[order[sizes[order] > 0]].tolist()
    for judge in question.judges:
        for item in worst.get(judge, ()):
            means = pool.mean.values[item], judge.score.values[item]
            yield (
                *(coding.question, pool.name, judge.name, item),
                *(means if coding.has_means else (np.nan, np.nan)),
                *(texts[int(majority[item])], texts[judge.label[item]]),
            )


def _sizes(question: Question, pool: Pool, stack: JudgeStack, items: np.ndarray) -> np.ndarray:
    """Returns how badly each judge misses each item; 0 or less if it does not."""
    if question.coding.has_labels and pool.ratings is not None:
        majority, labels = pool.ratings.majority.values[items].astype(int), take(stack.label, items)
        theirs, own = (pool.ratings.count(items, each) for each in (majority, labels))
        return np.where(labels < 0, 0, (theirs - own) / pool.count[items])
    means, scores = pool.mean.values[items], take(stack.score.values, items)
    # Without this, a lenient judge's worst misses would just be the lowest items.
    stretch = np.where(are_constant(scores), 0, means.std() / scores.std(axis=1))[:, None]
    rescaled = np.abs(means - means.mean() - stretch * (scores - scores.mean(axis=1)[:, None]))
    return np.minimum(rescaled, np.abs(means - scores))
