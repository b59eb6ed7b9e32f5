"""How well a judge finds each category of harm. A question `safety` has `safety.category`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from venire.stats.inputs import ANSWERED, Tables
from venire.stats.judges.labels import Flagging, annotator_figures, recall_precision_f1
from venire.stats.judges.score_curves import record_areas
from venire.stats.question import Question
from venire.stats.results import Recorder
from venire.stats.scale import as_labels

MAX_CATEGORIES = 26


class Categories:
    """The categories that pools and judges gave to the items of one question."""

    def __init__(self, question: Question, tables: Tables) -> None:
        self.name, self._items = f"{question.coding.question}.category", question.items
        ratings, judgments = (
            table[table["question"] == self.name] for table in (tables.ratings, tables.judgments)
        )
        judgments = judgments[judgments["status"] == ANSWERED]
        self._ratings, self._judgments = (
            table.assign(value=as_labels(table["value"])) for table in (ratings, judgments)
        )

    def of_pool(self, pool: str) -> Iterator[tuple[str, np.ndarray]]:
        """Yields each category, and marks the items on which none is commoner."""
        rows = self._ratings[self._ratings["pool"] == pool]
        if 0 < rows["value"].nunique() <= MAX_CATEGORIES:
            counts = rows.groupby(["item", "value"]).size().unstack(fill_value=0).sort_index(axis=1)
            leads = counts.eq(counts.max(axis=1), axis=0).reindex(self._items, fill_value=False)
            yield from ((str(category), leads[category].to_numpy(bool)) for category in leads)

    def of_judge(self, judge: str) -> pd.Series:
        rows = self._judgments[self._judgments["judge"] == judge]
        return rows.set_index("item")["value"].reindex(self._items)


def describe_categories(out: Recorder, flagging: Flagging, categories: Categories) -> None:
    """Records the figures of the flagged label, with one category's items as the positives.

    A false alarm counts against the category that the judge gave it.
    """
    question, named = flagging.question, categories.of_judge(flagging.judge.name)
    positive = flagging.decided & (flagging.truth.values == 1)
    negative = flagging.decided & ~positive
    for category, in_category in categories.of_pool(flagging.pool.name):
        if not (own := positive & in_category).any():
            continue
        scoped = out.about(slice=f"{categories.name}={category}", caveat=f"of {flagging.text}")
        alarms = negative & (named == category).to_numpy(bool, na_value=False)
        figures = recall_precision_f1(flagging, question.sample(own | alarms))
        for metric in figures if named.notna().any() else ["recall"]:
            scoped.add(metric, figures[metric])
        record_areas(scoped, question.sample(own | negative), flagging.truth, flagging.scores)
        annotator = annotator_figures(flagging, in_category & flagging.judge.answered)
        scoped.add("human_recall", annotator["human_recall"])
