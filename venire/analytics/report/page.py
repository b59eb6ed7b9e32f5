"""Puts a report's content in order, for any format to print."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from venire.analytics.report.blocks import Section
from venire.analytics.report.build import Report
from venire.analytics.report.decisions.grid import Grid
from venire.analytics.report.findings import findings
from venire.analytics.report.methods import methods
from venire.analytics.report.pools_and_judges import (
    SIMULATED_NOTE,
    PoolOrJudge,
    chosen_pools_notice,
    find_judges,
    find_pools,
)
from venire.analytics.report.question import Question, tables_by_question
from venire.analytics.report.sections import sections
from venire.analytics.report.sections.comparisons import comparison_table
from venire.analytics.report.sections.labels import confusion_table
from venire.analytics.report.text import and_list, bidi_safe, printable
from venire.analytics.report.warnings import dependence_notice, detailed_warnings, merged_warnings
from venire.stats import Scale
from venire.stats.criteria import criteria_by_question
from venire.stats.judges.comparisons import MAX_JUDGES

OPENING_FINDINGS = 6
MAIN_FINDINGS = 3  # whether pools differ, whom judges follow, and whether a pool agrees
FEW_QUESTIONS = 6
OPEN_QUESTIONS = 2
OPEN_GRIDS = 3
MAX_PANELS = 240
WHOLE_REPORT = "results"
NOTHING = {
    "decisions": "A decision takes a judge and a pool that answered the same question.",
    "comparisons": f"Judges are compared in pairs where a question has 2 to {MAX_JUDGES} of them.",
    "confusion": "A confusion matrix takes a judge and ratings, on a question with labels.",
}
NO_RATINGS = (
    "No ratings yet. Send each pool its entry link (venire links STUDY), or bring in ratings made "
    "elsewhere (venire import STUDY RATINGS.csv). Findings appear with the first ratings, and "
    "pools are compared once two have rated the same items."
)


LEGEND = (
    "A number says how many of the pool's annotators a judge is worth. Use: it is shown to be "
    "worth at least {bar:g}. Undecided: the data cannot tell yet. Assist: it is good for averages "
    "and triage, but not for an item's verdict. Avoid: it is not shown to beat a constant answer. "
    "★ marks the best judge, or those that cannot be told from it. “Very likely” gives a 95% "
    "interval."
)
# The tables that can be printed alone, beside the decisions.
SINGLE_TABLES = {"comparisons": comparison_table, "confusion": confusion_table}


class Chapter:
    """The findings and sections on one question, which is number `index` of `total`."""

    def __init__(self, question: Question, index: int, total: int, table: str) -> None:
        found = findings(question) if table == WHOLE_REPORT else []
        labels = question.inputs.answer_labels.get(question.name, {})
        room = max(OPENING_FINDINGS // total, MAIN_FINDINGS if total <= FEW_QUESTIONS else 1)
        self.anchor = f"question-{index + 1}"
        self.name = bidi_safe(question.name)
        self.text = question.text
        self.opening, self.further = found[:room], found[room:]
        self.coding = coding_of(question.scale, labels)
        self.folded = total > OPEN_QUESTIONS and index > 0
        if table == WHOLE_REPORT:
            self.sections = sections(question)
        else:
            tables = [replace(each, folded=False) for each in SINGLE_TABLES[table](question)]
            self.sections = [Section("In figures", tables=tables)] if tables else []


class Page:
    """Everything that a report prints, whatever the format. `table` can narrow it to one.

    A wide page puts judges and pools side by side in small tables, and folds the long ones away.
    """

    def __init__(self, report: Report, table: str = WHOLE_REPORT, *, is_wide: bool = False) -> None:
        inputs = report.inputs
        by_name = find_pools(inputs), find_judges(inputs)
        questions = questions_of(report, *by_name, is_wide=is_wide)
        pools, judges = (list(each.values()) for each in by_name)
        notices = (chosen_pools_notice(inputs), *inputs.notices, dependence_notice(report.analysis))
        details = detailed_warnings(questions, pools=len(pools))
        self.title = printable(inputs.title)
        self.totals = _totals(report, pools, judges)
        self.pools = pools
        self.simulation = simulation_notice(pools, judges)
        self.notices = [printable(notice) for notice in notices if notice]
        self.first_step = "" if any(pool.count or pool.has_norms for pool in pools) else NO_RATINGS
        self.warnings = merged_warnings(questions, pools=len(pools))
        #: Every single warning, where `warnings` merges some.
        self.warning_details = details if details != self.warnings else []
        self.is_whole = table == WHOLE_REPORT
        self.grids = [] if table in SINGLE_TABLES else _grids(questions)
        shown = min(sum(not grid.is_follow_up for grid in self.grids) or OPEN_GRIDS, OPEN_GRIDS)
        self.first_grids, self.further_grids = self.grids[:shown], self.grids[shown:]
        self.legend = LEGEND.format(bar=inputs.bar) + f" {SIMULATED_NOTE}" * bool(self.simulation)
        self.chapters = [
            Chapter(question, index, len(questions), table)
            for index, question in enumerate(questions if table != "decisions" else ())
        ]
        self.methods = methods(report, questions, pools, judges) if self.is_whole else ""
        is_empty = not (self.grids or any(chapter.sections for chapter in self.chapters))
        self.nothing = NOTHING[table] if is_empty and not self.is_whole else ""

    @property
    def cautions(self) -> int:
        return len(self.notices) + len(self.warnings)


def _grids(questions: list[Question]) -> list[Grid]:
    """Returns a grid for each judged question. Follow-ups, such as a severity, come last."""
    judged = [question for question in questions if len(question.table("decisions"))]
    judged.sort(key=lambda question: question.is_follow_up)
    grids, left = [], MAX_PANELS
    for index, question in enumerate(judged):
        grids.append(Grid(question, f"grid-{index + 1}", left // (len(judged) - index)))
        left -= sum(cell.evidence is not None for cell in grids[-1].cells)
    return grids


def questions_of(
    report: Report,
    pools: dict[str, PoolOrJudge],
    judges: dict[str, PoolOrJudge],
    *,
    is_wide: bool = False,
) -> list[Question]:
    """Returns the questions in the form's order, with a pairwise one just before its criteria."""
    inputs, analysis = report.inputs, report.analysis
    if analysis is None:
        return []
    names = [n for n in {**inputs.question_texts, **analysis.scales} if n in analysis.scales]
    measured = set(analysis.results["question"].unique())
    for name, criteria in criteria_by_question(analysis.scales).items():
        if name in measured and name not in names:
            names.insert(min(map(names.index, criteria)), name)
    return [
        Question(name, inputs, analysis, tables, pools, judges, is_wide=is_wide)
        for name, tables in zip(names, tables_by_question(analysis, names), strict=True)
    ]


def coding_of(scale: Scale, names: Mapping[Any, str]) -> str:
    """Returns a sentence that says what a mean is, where the answers are labels."""
    values = scale.values or ()
    labels = [bidi_safe(names.get(value, value)) for value in values if isinstance(value, str)]
    if len(labels) == 2:
        return f"A mean is the share of the answer “{labels[1]}”."
    if labels and scale.level != "nominal":
        return f"Answers count from 1 for “{labels[0]}” to {len(labels)} for “{labels[-1]}”."
    return ""


def _totals(
    report: Report, pools: list[PoolOrJudge], judges: list[PoolOrJudge]
) -> list[tuple[str, str]]:
    if report.analysis is None:
        return []
    counts = {
        "item": report.analysis.item_means["item"].nunique(),
        "pool": sum(bool(pool.count or pool.has_norms) for pool in pools),
        "rating": sum(pool.count for pool in pools),
        "judge": len(judges),
        "judgment": sum(judge.count for judge in judges),
    }
    return [(f"{n:,}", noun if n == 1 else f"{noun}s") for noun, n in counts.items() if n]


def simulation_notice(pools: list[PoolOrJudge], judges: list[PoolOrJudge]) -> str:
    clauses = [
        f"{party.simulated:,} of {party.count:,} ratings in the {party} pool"
        if party.simulated < party.count
        else f"the {party} pool"
        for party in pools
        if party.simulated
    ]
    if len(pools) > 1 and all(pool.simulation == "simulated" for pool in pools):
        clauses = ["every pool"]
    if models := [str(judge) for judge in judges if judge.simulated]:
        every = len(models) == len(judges) > 1
        noun = "judges" if len(models) > 1 else "judge"
        clauses.append("every judge" if every else f"the {noun} {and_list(models)}")
    if not clauses:
        return ""
    caution = "Figures that rest on them are not evidence about real people or models."
    return f"Simulated: {and_list(clauses, len(clauses))}. {caution}"
