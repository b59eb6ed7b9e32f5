"""The main figures again, for each value of an item column or an annotator attribute."""

from venire.analytics.report.blocks import Chart, Section
from venire.analytics.report.charts.intervals import Row, interval_chart
from venire.analytics.report.question import Question
from venire.analytics.report.sections import between, judges, taste
from venire.analytics.report.tables import Column, figure_table
from venire.analytics.report.text import bidi_safe
from venire.palette import JUDGE_COLOUR

CAPTION = "Each slice is analysed by itself. No figure here tests one slice against another."


def by_slice(question: Question) -> Section:
    if not question.inputs.by:
        return Section("")
    parts = list(dict.fromkeys(subject.slice for subject in question.subjects("pool", "slice")))
    within = [
        Column("krippendorff_alpha", question.alpha_name, essential=True),
        Column("mean", "Mean", essential=True),
        Column("raw_agreement", "Same answer"),
        Column("raters", "Annotators"),
    ]
    tables = []
    for title, keys, columns in (
        ("Each pool by slice", ["pool"], within),
        ("Pool against pool by slice", ["pool", "versus"], between.COLUMNS),
        ("Judges against each pool by slice", judges.KEYS, judges.COLUMNS),
        ("Judges between pools by slice", taste.KEYS, taste.COLUMNS),
    ):
        folded = "judge" in keys
        tables += figure_table(question, title, CAPTION, ["slice", *keys], columns, folded=folded)
    if question.figure("overall_taste_correlation").computed and not question.pairs:
        charts = _all_pools(question, parts)
    else:
        charts = _pairs(question, parts) if question.pairs else _pools(question, parts)
    return Section("By slice", charts, tables, main_charts=2)


def _pairs(question: Question, parts: list[str]) -> list[Chart]:
    pool, versus = pair = question.pairs[0]
    names = f"{pool.label} and {versus.label}"
    likeness, gaps = [], []
    for part in parts:
        figure = question.figure_or("pearson", "xrr", *pair, part=part)
        likeness.append(Row(bidi_safe(part), figure, JUDGE_COLOUR))
        gap = question.figure("mean_difference", *pair, part=part)
        gaps.append(Row(bidi_safe(part), gap, taste.leaning_colour(gap, *pair)))
    by_means = any(row.figure.metric == "pearson" for row in likeness)
    measure = "Pearson r of item means" if by_means else "Cross-replication reliability"
    alike = f"{measure} between {names}."
    apart = f"The mean in {pool.label} minus that in {versus.label}."
    ends = (f"higher in {versus.label}", f"higher in {pool.label}")
    return [
        *interval_chart(question, "Likeness by slice", alike, likeness, pair, span=(0, 1)),
        *interval_chart(question, "Mean gap by slice", apart, gaps, pair, ends=ends),
    ]


def _all_pools(question: Question, parts: list[str]) -> list[Chart]:
    figures = {part: question.figure("overall_taste_correlation", part=part) for part in parts}
    rows = [Row(bidi_safe(part), figure, JUDGE_COLOUR) for part, figure in figures.items()]
    caption = "How well two pools' tastes match, on average."
    return interval_chart(question, "Likeness by slice", caption, rows, question.pools, span=(0, 1))


def _pools(question: Question, parts: list[str]) -> list[Chart]:
    charts = []
    for metric, title, span in (
        ("mean", "Mean", question.span),
        ("krippendorff_alpha", question.alpha_name, [0, 1]),
    ):
        for pool in question.pools:
            rows = [
                Row(bidi_safe(p), question.figure(metric, pool, part=p), pool.colour) for p in parts
            ]
            caption = f"In the {pool.label} pool."
            charts += interval_chart(
                question, f"{title} by slice", caption, rows, [pool], span=span
            )
    return charts
