"""Checks one judge against requirements. What cannot be checked fails."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from venire.analytics.check.changes import UNCHANGED, check_unchanged
from venire.analytics.check.summary import CheckResult, CheckRow, in_words, lacks_interval
from venire.analytics.report.build import Report, ReportInput, build_report
from venire.analytics.report.decisions.advice import unfinished_note
from venire.analytics.report.figures import Figure
from venire.analytics.report.page import questions_of, simulation_notice
from venire.analytics.report.pools_and_judges import PoolOrJudge, find_judges, find_pools
from venire.analytics.report.question import Question, Subject
from venire.analytics.report.text import and_list
from venire.problems import InputError
from venire.spec.section import did_you_mean
from venire.stats import DataError
from venire.stats.decisions import MAX_UNANSWERED, UNLIKE, USE, is_trial
from venire.stats.inputs import check_table
from venire.stats.metrics import FAILURE_GAPS

USABLE = f"decision={USE}"
ANY = "any"  # in place of a requirement, in a row that fails them all
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
BAR = re.compile(r"([a-z][a-z0-9_]*)(>=|<=|>|<)(-?\d{0,15}\.?\d{1,15})")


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
    own, analysed = judges[judge], questions_of(report, known_pools, judges)
    wanted = [pool for name, pool in known_pools.items() if name in pools or not pools]
    rows = list(_missing(analysed, questions, wanted, own))
    for each in requirements:
        if each.metric:
            rows += _against_bar(analysed, wanted, own, each)
        elif each.text == USABLE:
            rows += _usable(report, judge, wanted)
        else:
            rows += check_unchanged(_answered(analysed, own), wanted, own)
    stated = {each.metric or each.text for each in requirements}
    if stated != {UNCHANGED} and stated.isdisjoint({USABLE, "failure_rate", "coverage"}):
        rows += _unanswered(analysed, wanted, own)
    if not rows:
        raise InputError(f"There is nothing to check: no pool rated what {judge} answered.")
    notes = [simulation_notice([*known_pools.values()], [*judges.values()]), *inputs.notices]
    notes += _notes(analysed, own, against)
    return CheckResult(judge, against, rows, list(filter(None, notes)))


def _notes(questions: list[Question], judge: PoolOrJudge, against: str) -> Iterator[str]:
    for question in _answered(questions, judge):
        if (rate := question.figure("verdict_flip_rate", judge=judge)).defined:
            flips = f"{judge} gives another answer than {against} on {in_words(rate)}"
            yield f"On {question.name}, {flips} of {rate.n:,} items."
        if not question.is_follow_up and (unfinished := unfinished_note(question, [judge])):
            yield f"{question.name}: {unfinished}"


def _answered(questions: list[Question], judge: PoolOrJudge) -> list[Question]:
    return [question for question in questions if question.pools and judge in question.judges]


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
    return replace(inputs, follow_ups=set(inputs.follow_ups) - set(names), **kept)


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


def _missing(
    questions: list[Question], named: Sequence[str], pools: list[PoolOrJudge], judge: PoolOrJudge
) -> Iterator[CheckRow]:
    """Fails each question that the judge or a pool has not answered. A follow-up need not be."""
    analysed = {each.name: each for each in questions if each.name in each.analysis.scales}
    for name in dict.fromkeys([*named, *(n for n, q in analysed.items() if not q.is_follow_up)]):
        question = analysed.get(name)
        if question is None or judge not in question.judges:
            found = f"{judge} has no answers. --questions chooses the questions to check."
            yield CheckRow(False, name, "", ANY, found)
            continue
        for pool in (pool for pool in pools if pool not in question.pools):
            found = "The pool has no ratings. --pool chooses the pools to check."
            yield CheckRow(False, name, pool.name, ANY, found)


def _against_bar(
    questions: list[Question], pools: list[PoolOrJudge], judge: PoolOrJudge, wanted: Requirement
) -> list[CheckRow]:
    """Checks a metric on each question that has it. There, every pool must have it."""
    rows = []
    for question in questions:
        for subject in _subjects(question, wanted.metric, pools, judge):
            figure = question.figure(wanted.metric, *subject)
            names = " against ".join(pool.name for pool in subject.parties[1:])
            passed = _clears(figure, wanted)
            rows.append(CheckRow(passed, question.name, names, wanted.words, in_words(figure)))
    if not rows:
        results = questions[0].analysis.results
        known = sorted(results.loc[results["judge"] == judge.name, "metric"].unique())
        raise InputError(
            f"{judge} has no metric {wanted.metric!r} here"
            f"{did_you_mean(wanted.metric, known)}. It has: {', '.join(known)}."
        )
    return rows


def _subjects(
    question: Question, metric: str, pools: list[PoolOrJudge], judge: PoolOrJudge
) -> list[Subject]:
    """Returns what has the metric. If one pool has it, that is each pool that gave ratings."""
    shapes = ["judge"], ["pool", "judge"], ["pool", "versus", "judge"]
    found = [
        subject
        for shape in shapes
        for subject in question.subjects(*shape)
        if subject.judge == judge and question.figure(metric, *subject).computed
    ]
    if any(subject.pool and not subject.versus for subject in found):
        found += [Subject(pool, judge=judge) for pool in question.pools]
    return [s for s in dict.fromkeys(found) if not s.pool or s.pool in pools or s.versus in pools]


def _unanswered(
    questions: list[Question], pools: list[PoolOrJudge], judge: PoolOrJudge
) -> Iterator[CheckRow]:
    """Fails a judge whose figures leave out many items, since those may be the hard ones."""
    for question in _answered(questions, judge):
        failed, covered = (question.figure(m, judge=judge) for m in ("failure_rate", "coverage"))
        share = max(failed.size, 1 - covered.size if covered.defined else 0)
        if share > MAX_UNANSWERED:
            found = f"It leaves {share:.0%} of its items unanswered, and its figures omit them."
            yield CheckRow(False, question.name, "", ANY, found)
            continue
        for pool in () if question.is_follow_up else pools:
            judged = question.figure("judged_share", pool, judge=judge)
            if judged.defined and judged.size < 1 - MAX_UNANSWERED:
                gaps = (question.figure(metric, pool, judge=judge) for metric in FAILURE_GAPS)
                found = f"It has judged only {judged.size:.0%} of the rated items."
                if any(gap.direction for gap in gaps):
                    yield CheckRow(False, question.name, pool.name, ANY, f"{found} {UNLIKE}")
                elif is_trial(round(judged.size * judged.n), judged.size):
                    yield CheckRow(False, question.name, pool.name, ANY, found)


def _clears(figure: Figure, wanted: Requirement) -> bool:
    """Whether the whole interval clears the bar. A metric that never has one goes by its value."""
    clears = COMPARISONS[wanted.sign]
    return not lacks_interval(figure) and all(clears(end, wanted.bar) for end in figure.extent)


def _usable(report: Report, judge: str, pools: list[PoolOrJudge]) -> list[CheckRow]:
    names = {pool.name for pool in pools}
    return [
        CheckRow(decision == USE, question, pool, USABLE, f"{decision.capitalize()}. {reason}")
        for question, pool, name, decision, reason in report.decisions[
            ["question", "pool", "judge", "decision", "reason"]
        ].itertuples(index=False)
        if name == judge and pool in names
    ]
