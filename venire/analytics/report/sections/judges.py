"""Each judge against each pool."""

import math

from venire.analytics.report.blocks import Chart, Section
from venire.analytics.report.charts.intervals import Row
from venire.analytics.report.figures import Figure
from venire.analytics.report.palette import JUDGE_COLOUR
from venire.analytics.report.parties import Party
from venire.analytics.report.question import Question
from venire.analytics.report.sections.answers import answers_chart
from venire.analytics.report.sections.gaps import MAX_ROWS, interval_chart
from venire.analytics.report.tables import Column, figure_table
from venire.stats.points import MAX_POINTS

CHARTED_POOLS = 6
KEYS = ["pool", "judge"]

COLUMNS = [
    Column("mae", "MAE", essential=True),
    Column("bias", "Bias", essential=True),
    Column("pearson", "Pearson r", essential=True),
    Column("spearman", "Spearman ρ"),
    Column("compression", "Compression"),
    Column("accuracy", "Accuracy"),
    Column("cohen_kappa", "Cohen's κ", essential=True),
]

TERMS = {
    "mae": "MAE (mean absolute error) is the judge's usual distance from the pool's item means. "
    "A positive bias is lenient. Compression is the judge's SD over the pool's.",
    "accuracy": "Accuracy and κ are against the pool's majority.",
}

# Title, caption and columns of the tables that start closed.
DETAILS = [
    (
        "May a judge stand in for an annotator?",
        "What one more annotator from the pool would score on the same items, and the alternative "
        "annotator test, which a winning rate of 50% or more passes.",
        [
            Column("human_mae", "An annotator's MAE"),
            Column("mae_over_human", "Judge's MAE over an annotator's"),
            Column("human_pearson", "An annotator's r"),
            Column("human_accuracy", "An annotator's accuracy"),
            Column("human_kappa", "An annotator's κ"),
            Column("alt_test_winning_rate", "Winning rate"),
            Column("alt_test_advantage", "Advantage"),
        ],
    ),
    (
        "After calibration",
        "MAE once the judge's scores are mapped onto the pool's, on items that the map was not "
        "fitted on. The prediction-powered mean adds the items that only the judge saw.",
        [
            Column("mae_linear", "MAE, linear"),
            Column("mae_isotonic", "MAE, isotonic"),
            Column("mae_temperature", "MAE, temperature"),
            Column("ppi_mean", "Prediction-powered mean"),
        ],
    ),
    (
        "What a variant changed",
        "The judge minus its baseline, on the same items.",
        [
            Column("mae_change", "Change in MAE"),
            Column("bias_change", "In bias"),
            Column("pearson_change", "In r"),
            Column("compression_change", "In compression"),
            Column("accuracy_change", "In accuracy"),
        ],
    ),
]


def judges_against_pools(question: Question) -> Section:
    if not question.judges:
        return Section("")
    pools = question.pools[:CHARTED_POOLS]
    together = len(pools) * (len(question.judges) + 1) <= MAX_ROWS
    charts = answers_chart(question, "Answers of judges and pools", pools, question.judges)
    for group in [pools] if together else [[pool] for pool in pools]:
        charts += _distances(question, group)
    # On a slider nobody gives the majority's very answer.
    is_fine = question.has("mae") and len(question.scale.values or ()) > MAX_POINTS
    hidden = ("accuracy", "cohen_kappa") if is_fine else ()
    tables = figure_table(
        question,
        "Judges against each pool",
        " ".join(text for m, text in TERMS.items() if question.has(m) and m not in hidden),
        KEYS,
        [column for column in COLUMNS if column.name not in hidden],
    )
    for title, caption, columns in DETAILS:
        tables += figure_table(question, title, caption, KEYS, columns, folded=True)
    tables += figure_table(
        question,
        "Each judge's answers and failures",
        "A refusal or an unreadable reply is counted as a failure, and never scored.",
        ["judge"],
        [
            Column("mean", "Mean"),
            Column("top_two_share", "Top two points"),
            Column("top_two_share_change", "Change from baseline"),
            Column("failure_rate", "Failed", noted=True),
        ],
        folded=True,
    )
    remark = ""
    if len(question.pools) > CHARTED_POOLS:
        remark = f"Charts show the first {CHARTED_POOLS} of {len(question.pools)} pools."
    return Section("How close are the judges?", charts, tables, remark=remark)


def _distance(figure: Figure) -> float:
    if figure.value is None:
        return math.inf
    return figure.value if figure.metric == "mae" else -figure.value


def _distances(question: Question, pools: list[Party]) -> list[Chart]:
    rows = []
    for pool in pools:
        figures = [(j, question.either("mae", "accuracy", pool, judge=j)) for j in question.judges]
        figures.sort(key=lambda pair: _distance(pair[1]))
        rows += [Row(j.label, f, pool.colour, f"Against {pool.label}") for j, f in figures]
        closest, figure = figures[0]
        human = question.figure(f"human_{figure.metric}", pool, judge=closest)
        rows += [Row("One more annotator", human, JUDGE_COLOUR, rows[-1].heading)] * human.defined
    if any(row.figure.metric == "mae" for row in rows):
        title, explanation = "Distance from", "Mean absolute error from the pool's item means."
    else:
        title, explanation = "Accuracy against", "How often a judge gives the majority's answer."
    title += f" {pools[0]}" if len(pools) == 1 else " each pool"
    about = [*pools, *question.judges]
    if any(row.colour == JUDGE_COLOUR for row in rows):
        explanation += " An annotator is scored against the rest, on the closest judge's items."
    return interval_chart(question, title, explanation, rows, about)
