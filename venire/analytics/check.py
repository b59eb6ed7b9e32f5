"""A gate for CI: whether one judge meets some requirements, and a summary in Markdown."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from venire.analytics.report import markdown
from venire.analytics.report.build import Report, ReportInput, build_report
from venire.analytics.report.figures import Figure
from venire.analytics.report.page import questions_of, simulation_notice
from venire.analytics.report.pools_and_judges import find_judges, find_pools
from venire.analytics.report.question import Question, Subject
from venire.analytics.report.text import and_list
from venire.problems import InputError
from venire.spec.section import did_you_mean
from venire.stats import DataError
from venire.stats.claims import holm
from venire.stats.decisions import USE
from venire.stats.inputs import ANSWERED, check_table
from venire.stats.metrics import FALSE_DISCOVERY_RATE

USABLE, UNCHANGED = f"decision={USE}", "unchanged"
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
BAR = re.compile(r"([a-z][a-z0-9_]*)(>=|<=|>|<)(-?\d{0,15}\.?\d{1,15})")
CHANGES = ("bias_change", "mae_change", "pearson_change", "compression_change", "accuracy_change")
# Token probabilities drift with a provider's hardware, steadily enough to pass any test.
NEGLIGIBLE = 0.01


class Requirement(NamedTuple):
    """A bar for a metric. Without a `metric`, its `text` is `USABLE` or `UNCHANGED`."""

    text: str
    metric: str = ""
    sign: str = ""
    bar: float = 0

    @property
    def words(self) -> str:
        sign = {">=": "at least", "<=": "at most", ">": "over", "<": "under"}[self.sign]
        return f"{self.metric} {sign} {self.bar:g}"


class CheckRow(NamedTuple):
    passed: bool
    question: str
    pool: str
    requirement: str
    found: str


@dataclass(frozen=True)
class CheckResult:
    judge: str
    against: str
    rows: Sequence[CheckRow]
    notes: Sequence[str]

    @property
    def passed(self) -> bool:
        return all(row.passed for row in self.rows)

    def as_markdown(self) -> str:
        failed = sum(not row.passed for row in self.rows)
        who = self.judge + f" against {self.against}" * bool(self.against)
        rows = sorted(self.rows, key=lambda row: row.passed)
        return markdown.document(
            [
                f"## {'Passed' if self.passed else 'Failed'}: {markdown.escape(who)}",
                f"Checks: {len(rows) - failed:,} passed, {failed:,} failed. Parentheses hold 95% "
                "intervals, and a figure passes only if its whole interval clears the bar.",
                markdown.table(
                    ["Result", "Question", "Pool", "Requirement", "Found"],
                    [["passed" if row.passed else "FAILED", *row[1:]] for row in rows],
                ),
                *map(markdown.escape, self.notes),
            ]
        )


def parse_requirement(text: str) -> Requirement:
    text = "".join(text.split()).lower().replace("==", "=")
    if text in (USABLE, UNCHANGED):
        return Requirement(text)
    if found := BAR.fullmatch(text):
        return Requirement(text, found[1], found[2], float(found[3]))
    raise InputError(
        f'{text!r} is no requirement. Give one like "recall>=0.9", "{USABLE}" or "{UNCHANGED}". '
        "The quotes keep the shell from taking > or < as a file."
    )


def check_judge(
    inputs: ReportInput,
    judge: str,
    requirements: Sequence[Requirement],
    *,
    pools: Sequence[str] = (),
    questions: Sequence[str] = (),
    against: str = "",
) -> CheckResult:
    """Checks a judge for these pools and questions, or all. Raises InputError for a mistake.

    The judge was named beforehand, so the others are left out and it owes nothing to luck.
    """
    requirements = requirements or [Requirement(UNCHANGED if against else USABLE)]
    if Requirement(UNCHANGED) in requirements and not against:
        raise InputError(f'"{UNCHANGED}" needs --against, with the judge to compare it to.')
    report = _analyse(_only_questions(inputs, questions), judge, against)
    known_pools, judges = find_pools(report.inputs), find_judges(report.inputs)
    for name in pools:
        if name not in known_pools:
            raise InputError(f"There is no pool {name!r}. There are: {', '.join(known_pools)}.")
    found = _Figures(questions_of(report, known_pools, judges), judge, pools)
    judged_for = {subject.pool.name for _, subject in found.subjects if subject.pool}
    rows: list[CheckRow] = []
    for each in requirements:
        if each.metric:
            rows += found.against_bar(each)
        else:
            rows += _usable(report, judge, pools) if each.text == USABLE else _unchanged(found)
    rows += [
        CheckRow(False, "", name, "any", "The pool has no ratings on the judge's questions.")
        for name in pools or known_pools or [""]
        if name not in judged_for
    ]
    notes = [simulation_notice([*known_pools.values()], [*judges.values()]), *inputs.notices]
    notes += [
        f"On {q.name}, {judge} gives another answer than {against} on {_in_words(rate)} of items."
        for q, _, rate in found.of("verdict_flip_rate")
    ]
    if skipped := [q.name for q in found.questions if q.pools and judges[judge] not in q.judges]:
        notes.append(f"Not checked, since {judge} has no answers: {and_list(skipped)}.")
    return CheckResult(judge, against, rows, list(filter(None, notes)))


def _only_questions(inputs: ReportInput, names: Sequence[str]) -> ReportInput:
    for name in names:
        if name not in inputs.scales:
            raise InputError(f"There is no question {name!r}{did_you_mean(name, inputs.scales)}.")
    tables = {"ratings": inputs.ratings, "judgments": inputs.judgments, "norms": inputs.norms}
    kept: dict[str, Any] = {
        kind: table[table["question"].isin(names)]
        for kind, table in tables.items()
        if table is not None and names
    }
    return replace(inputs, **kept)


def _analyse(inputs: ReportInput, judge: str, against: str) -> Report:
    judged = inputs.judgments
    known = [] if judged is None else sorted(judged["judge"].unique())
    for name in filter(None, (judge, against)):
        if name not in known:
            others = f" There are: {and_list(known, 20)}." if known else ""
            raise InputError(f"No judgments are by {name!r}{did_you_mean(name, known)}.{others}")
    if judge == against:
        raise InputError("--against must name another judge, or another version.")
    assert judged is not None
    judges = check_table(inputs.judges, "judges").set_index("judge").reindex([judge])
    try:
        return build_report(
            replace(
                inputs,
                judgments=judged[judged["judge"].isin([judge, against])],
                judges=judges.assign(baseline=against).reset_index(),
            )
        )
    except DataError as error:
        raise InputError(str(error)) from error


def _is_for(subject: Subject, pools: Sequence[str]) -> bool:
    names = {pool.name for pool in (subject.pool, subject.versus) if pool}
    return not pools or not names or not names.isdisjoint(pools)


class _Figures:
    """The figures of one judge, and of the pools that it is checked for."""

    def __init__(self, questions: list[Question], judge: str, pools: Sequence[str]) -> None:
        shapes = ["judge"], ["pool", "judge"], ["pool", "versus", "judge"]
        self.questions, self.judge = questions, judge
        self.subjects = [
            (question, subject)
            for question in questions
            for shape in shapes
            for subject in question.subjects(*shape)
            if subject.judge and subject.judge.name == judge and _is_for(subject, pools)
        ]

    def of(self, metric: str) -> Iterator[tuple[Question, str, Figure]]:
        for question, subject in self.subjects:
            if (figure := question.figure(metric, *subject)).computed:
                pools = " against ".join(p.name for p in (subject.pool, subject.versus) if p)
                yield question, pools, figure

    def against_bar(self, wanted: Requirement) -> list[CheckRow]:
        rows = [
            CheckRow(_clears(figure, wanted), question.name, pools, wanted.words, _in_words(figure))
            for question, pools, figure in self.of(wanted.metric)
        ]
        if not rows:
            results = self.questions[0].analysis.results
            known = sorted(results.loc[results["judge"] == self.judge, "metric"].unique())
            raise InputError(
                f"{self.judge} has no metric {wanted.metric!r} here"
                f"{did_you_mean(wanted.metric, known)}. It has: {', '.join(known)}."
            )
        return rows


def _in_words(figure: Figure) -> str:
    """Prints a figure without brackets, which Markdown would have to escape."""
    if not figure.interval:
        return str(figure) if _lacks_interval(figure) else figure.number
    return f"{figure.number} ({figure.interval[1:-1].replace(', ', ' to ')})"


def _lacks_interval(figure: Figure) -> bool:
    return figure.value is None or "no interval" in figure.note


def _clears(figure: Figure, wanted: Requirement) -> bool:
    """Whether the whole interval clears the bar. A metric that never has one goes by its value."""
    clears = COMPARISONS[wanted.sign]
    return not _lacks_interval(figure) and all(clears(end, wanted.bar) for end in figure.extent)


def _usable(report: Report, judge: str, pools: Sequence[str]) -> list[CheckRow]:
    return [
        CheckRow(decision == USE, question, pool, USABLE, f"{decision.capitalize()}. {reason}")
        for question, pool, name, decision, reason in report.decisions[
            ["question", "pool", "judge", "decision", "reason"]
        ].itertuples(index=False)
        if name == judge and (pool in pools or not pools)
    ]


def _unchanged(found: _Figures) -> list[CheckRow]:
    """Tests every change from the other judge, as one family with an error rate of 5%."""
    tested: list[tuple[CheckRow, float]] = []
    tests = found.questions[0].analysis.tests.query("slice == '' and versus == ''")
    p_values = tests.set_index(["question", "pool", "metric", "judge"])["p"]
    for metric in CHANGES:
        for question, pool, figure in found.of(metric):
            if figure.interval:
                span = np.ptp(question.span or [0, 1]) if metric in CHANGES[:2] else 1
                p = p_values[question.name, pool, metric, found.judge]
                row = CheckRow(
                    True, question.name, pool, UNCHANGED, f"{metric} {_in_words(figure)}"
                )
                tested.append((row, p if figure.size >= NEGLIGIBLE * span else 1))
    compared = {row.question for row, _ in tested}
    rows = [
        CheckRow(False, name, "", UNCHANGED, "Too few rated items were answered by both.")
        for name in _judged_questions(found)
        if name not in compared
    ]
    tested += _changes_in_failures(found)
    p = holm(np.array([each for _, each in tested], float), np.ones(len(tested)))
    is_same = (p > FALSE_DISCOVERY_RATE).tolist()
    return rows + [
        row._replace(passed=same) for (row, _), same in zip(tested, is_same, strict=True)
    ]


def _judged_questions(found: _Figures) -> list[str]:
    """Names the rated questions that either judge answered, less follow-ups such as a severity."""
    names = [question.name for question in found.questions if question.pools and question.judges]
    return [name for name in names if name.rpartition(".")[0] not in names]


def _changes_in_failures(found: _Figures) -> Iterator[tuple[CheckRow, float]]:
    """Yields McNemar's test of the items that one of the two was asked about and did not answer."""
    judged = check_table(found.questions[0].inputs.judgments, "judgments")
    judged = judged.assign(failed=1.0 * (judged["status"] != ANSWERED))
    for question, rows in judged.groupby("question"):
        failed: pd.DataFrame = rows.pivot(index="item", columns="judge", values="failed").dropna()
        if failed.shape[1] == 2 and failed.any(axis=None):
            now = failed.pop(found.judge)
            before = failed.iloc[:, 0]
            more, fewer = int((now > before).sum()), int((now < before).sum())
            p = scipy.stats.binomtest(more, more + fewer).pvalue if more + fewer else 1
            words = f"{now.mean():.1%} unanswered, against {before.mean():.1%}"
            yield CheckRow(True, str(question), "", UNCHANGED, words), p
