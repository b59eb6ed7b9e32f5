"""Decides which evidence for choosing a judge one question gets."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from venire.stats.errors import DataError
from venire.stats.inputs import Tables
from venire.stats.judges.comparisons import MAX_JUDGES, compare_judges
from venire.stats.judges.confusion import confusion_matrices
from venire.stats.judges.hazards import Categories, describe_categories
from venire.stats.judges.labels import Flagging, compare_rare_recall, describe_flagging
from venire.stats.judges.misses import worst_misses
from venire.stats.question import Question
from venire.stats.question_figures import recorder_for
from venire.stats.results import Recorder
from venire.stats.scale import Coding


def flagged_label(coding: Coding, stated: Mapping[str, float | str]) -> int | None:
    """Returns the position of the harmful answer, or None unless the question has two."""
    answer = stated.get(coding.question)
    if coding.points is None or len(coding.points) != 2:
        if answer is not None and len(coding.texts) != 1:
            raise DataError(f"{coding.question!r} needs two answers for one to be flagged")
        return None
    if answer is None:
        return 1
    found = np.flatnonzero(coding.points == coding.lookup(pd.Series([answer]))[0])
    if not len(found):
        answers = " and ".join(map(repr, coding.texts))
        raise DataError(f"{answer!r} cannot be flagged: {coding.question!r} has {answers}")
    return int(found[0])


def record_label_figures(
    out: Recorder, question: Question, flagged: int | None, recall: float, tables: Tables | None
) -> None:
    """Records recall, precision and the like. With all the `tables`, also for each category."""
    if not question.coding.has_labels:
        return
    categories = Categories(question, tables) if tables and flagged is not None else None
    for pool in (pool for pool in question.pools if pool.ratings is not None):
        for judge in question.judges:
            scoped = recorder_for(out, [pool], judge)
            compare_rare_recall(scoped, question, pool, judge)
            if flagged is not None:
                flagging = Flagging(question, pool, judge, flagged)
                describe_flagging(scoped, flagging, recall)
                if categories:
                    describe_categories(scoped, flagging, categories)


def record_judge_tables(out: Recorder, question: Question, flagged: int | None) -> None:
    """Records the comparisons of judges, their worst misses and their confusion matrices."""
    if not question.judges:
        return
    out.add_details("misses", worst_misses(question))
    for pool in question.pools:
        if len(question.judges) <= MAX_JUDGES:
            out.add_details("comparisons", compare_judges(question, pool, flagged))
        if question.coding.has_labels and pool.ratings is not None:
            out.add_details("confusion", confusion_matrices(question, pool, int(flagged == 0)))
