"""Whether a judge is shown to answer otherwise than another judge, or its earlier version."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import scipy

from venire.analytics.check.summary import CheckRow, in_words
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.stats.claims import holm
from venire.stats.inputs import ANSWERED, check_table
from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.scale import as_labels

UNCHANGED = "unchanged"
CHANGES = ("bias_change", "mae_change", "pearson_change", "compression_change", "accuracy_change")
# Token probabilities drift with a provider's hardware, steadily enough to pass any test.
NEGLIGIBLE = 0.01
MIN_COMMON_ITEMS = 20  # fewer could not show even a gross change

Test = tuple[CheckRow, float]


def check_unchanged(
    questions: Sequence[Question], pools: Sequence[PoolOrJudge], judge: PoolOrJudge
) -> list[CheckRow]:
    """Tests every change from the other judge, as one family with an error rate of 5%."""
    rows: list[CheckRow] = []
    tests: list[Test] = []
    for question in questions:
        figures = (question.figure(m, pool, judge=judge) for m in CHANGES for pool in pools)
        common = max((figure.n for figure in figures if figure.interval), default=0)
        if common < MIN_COMMON_ITEMS and not question.is_follow_up:
            found = f"Under {MIN_COMMON_ITEMS} rated items were answered by both."
            rows.append(CheckRow(False, question.name, "", UNCHANGED, found))
        tests += _changes_in_figures(question, pools, judge)
        tests += _changes_in_shares(question, judge)
    adjusted = holm(np.array([p for _, p in tests], float), np.ones(len(tests)))
    is_same = (adjusted > FALSE_DISCOVERY_RATE).tolist()
    return rows + [row._replace(passed=same) for (row, _), same in zip(tests, is_same, strict=True)]


def _changes_in_figures(
    question: Question, pools: Sequence[PoolOrJudge], judge: PoolOrJudge
) -> Iterator[Test]:
    tests = question.table("tests").query("slice == '' and versus == ''")
    p_values = tests.set_index(["pool", "metric", "judge"])["p"]
    for metric in CHANGES:
        for pool in pools:
            if (figure := question.figure(metric, pool, judge=judge)).interval:
                span = np.ptp(question.span or [0, 1]) if metric in CHANGES[:2] else 1
                p = p_values[pool.name, metric, judge.name]
                found = f"{metric} {in_words(figure)}"
                row = CheckRow(True, question.name, pool.name, UNCHANGED, found)
                yield row, p if figure.size >= NEGLIGIBLE * span else 1


def _changes_in_shares(question: Question, judge: PoolOrJudge) -> Iterator[Test]:
    """Yields McNemar's test of giving no answer, and of each label where they have no mean."""
    judged = question.inputs.judgments
    assert judged is not None
    judged = check_table(judged[judged["question"] == question.name], "judgments")
    is_answer = judged["status"] == ANSWERED
    marks = {"unanswered": 1.0 * ~is_answer}
    if not question.figure("mean", judge=judge).computed:
        labels = as_labels(judged["value"][is_answer])
        marks |= {f"“{label}”": 1.0 * (labels == label) for label in sorted(labels.unique())}
    for name, marked in marks.items():
        rows = judged.assign(marked=marked)
        both: pd.DataFrame = rows.pivot(index="item", columns="judge", values="marked").dropna()
        if both.shape[1] == 2 and both.any(axis=None):
            now = both.pop(judge.name)
            before = both.iloc[:, 0]
            more, fewer = int((now > before).sum()), int((now < before).sum())
            p = scipy.stats.binomtest(more, more + fewer).pvalue if more + fewer else 1
            found = f"{now.mean():.1%} {name}, against {before.mean():.1%}"
            yield CheckRow(True, question.name, "", UNCHANGED, found), p
