"""Each judge against each pool."""

from dataclasses import replace

from venire.analytics.report.blocks import Chart, Section
from venire.analytics.report.charts.distributions import answers_chart
from venire.analytics.report.charts.intervals import MAX_ROWS, Row, interval_chart
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.sections.side_by_side import YARDSTICKS, judges_by_pools
from venire.analytics.report.tables import Column, ReportTable, figure_table
from venire.palette import JUDGE_COLOUR
from venire.stats.scale import MAX_POINTS

CHARTED_POOLS = 6
KEYS = ["pool", "judge"]

COLUMNS = [
    Column("annotators_worth", "Worth", essential=True),
    Column("mae", "MAE", essential=True),
    Column("bias", "Bias", essential=True),
    Column("pearson", "Pearson r", essential=True),
    Column("spearman", "Spearman ρ"),
    Column("compression", "Compression"),
    Column("accuracy", "Accuracy"),
    Column("cohen_kappa", "Cohen's κ", essential=True),
]
OWN_ITEMS = " Each judge is on the items that it answered, so rank them by the gap to the best."
GAP = "A judge's correlation with the pool minus the leader's, on their common items."

TERMS = {
    "annotators_worth": "Worth is how many annotators one would average to do as well.",
    "mae": "MAE (mean absolute error) is the judge's usual distance from the pool's item means. "
    "A positive bias means higher answers. Compression is the judge's SD over the pool's.",
    "accuracy": "Accuracy and κ are against the pool's majority.",
}

COVERAGE = Column("coverage", "Coverage", essential=True)
COVERAGE_CAPTION = (
    "Coverage is the share of items answered. An abstention is neither a failure nor a score."
)
EASY_ITEMS = (
    " The other figures are on the answered items, which tend to be the easy ones, so they flatter "
    "an ensemble beside a judge that answers everything."
)

# Title, caption and columns of the tables that start closed.
DETAILS = [
    (
        "Judges against the best",
        "A judge's correlation with the pool minus the leader's, on the items that both answered.",
        [Column("gap_to_best", "Gap to the best", noted=True), Column("tied_for_best", "Tied")],
    ),
    (
        "What a constant answer would score",
        "The control: the best answer that ignores the item, on the same items as the judge.",
        [
            Column("control_mae", "MAE"),
            Column("control_mae_over_human", "MAE over an annotator's"),
            Column("control_accuracy", "Accuracy"),
        ],
    ),
    (
        "Items without a score",
        "The items on which a judge failed or abstained, minus those that it answered.",
        [
            Column("failure_mean_gap", "People's answer"),
            Column("failure_spread_gap", "Their disagreement"),
            Column("failure_error_gap", "Other judges' error"),
        ],
    ),
    (
        "May a judge stand in for an annotator?",
        "What one more annotator from the pool would score on the same items, and the alternative "
        "annotator test. A winning rate of 50% passes it, which means nothing if a constant does.",
        [
            Column("human_mae", "An annotator's MAE"),
            Column("mae_over_human", "Judge's MAE over an annotator's"),
            Column("human_pearson", "An annotator's r"),
            Column("human_accuracy", "An annotator's accuracy"),
            Column("human_kappa", "An annotator's κ"),
            Column("alt_test_winning_rate", "Winning rate"),
            Column("control_winning_rate", "A constant's"),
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
    together = len(pools) * (len(question.judges) + 2) <= MAX_ROWS
    charts = answers_chart(question, "Answers of judges and pools", pools, question.judges)
    tables = _side_by_side(question) if question.is_wide and not together else []
    main_charts = 0 if tables else 3
    if not tables:
        for group in [pools] if together else [[pool] for pool in pools]:
            charts += _gaps_to_best(question, group)
            charts += _distances(question, group)
    # On a slider nobody gives the majority's very answer.
    is_fine = question.has("mae") and len(question.scale.values or ()) > MAX_POINTS
    hidden = ("accuracy", "cohen_kappa") if is_fine else ()
    tables += figure_table(
        question,
        "Judges against each pool",
        " ".join(text for m, text in TERMS.items() if question.has(m) and m not in hidden)
        + OWN_ITEMS * _items_differ(question),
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
            Column("verdict_flip_rate", "Flips from baseline"),
            Column("failure_rate", "Failed", noted=True),
        ],
        folded=True,
    )
    remark = ""
    if len(question.pools) > CHARTED_POOLS:
        remark = f"Charts show the first {CHARTED_POOLS} of {len(question.pools)} pools."
    title = "How close are the judges?"
    return Section(title, charts, tables, remark=remark, main_charts=main_charts)


def _side_by_side(question: Question) -> list[ReportTable]:
    worth, own_items = TERMS["annotators_worth"], OWN_ITEMS * _items_differ(question)
    metric, title, distance = _distance(question)
    gap = f"{GAP} Bold marks a gap that is shown to be real."
    return [
        *judges_by_pools(question, "annotators_worth", "Worth for each pool", worth + own_items),
        *judges_by_pools(question, "gap_to_best", "Gap to the best judge for each pool", gap),
        *judges_by_pools(question, metric, f"{title} each pool", distance),
    ]


def _items_differ(question: Question) -> bool:
    return any(
        len({question.figure("annotators_worth", pool, judge=j).n for j in question.judges}) > 1
        for pool in question.pools
    )


def _gaps_to_best(question: Question, pools: list[PoolOrJudge]) -> list[Chart]:
    rows = []
    for pool in pools:
        gaps = {j: question.figure("gap_to_best", pool, judge=j) for j in question.judges}
        ranked = sorted(
            gaps, key=lambda judge: (not gaps[judge].defined, -(gaps[judge].value or 0))
        )
        rows += [Row(j.label, gaps[j], pool.colour, f"For {pool.label}") for j in ranked]
    title = "Gap to the best judge for " + (str(pools[0]) if len(pools) == 1 else "each pool")
    return interval_chart(question, title, GAP, rows, [*pools, *question.judges])


def _distance(question: Question) -> tuple[str, str, str]:
    """Returns the metric for how far off a judge is, the start of its title, and what it means."""
    metric = "mae" if question.has("mae") else "accuracy"
    if metric == "mae":
        title, explanation = "Distance from", "Mean absolute error from the pool's item means."
    else:
        title, explanation = "Accuracy against", "How often a judge gives the majority's answer."
    explanation += " An annotator is scored against the rest." * question.has(f"human_{metric}")
    return metric, title, explanation + OWN_ITEMS * _items_differ(question)


def _distances(question: Question, pools: list[PoolOrJudge]) -> list[Chart]:
    rows, (metric, title, explanation) = [], _distance(question)
    for pool in pools:
        heading = f"Against {pool.label}"
        figures = {j: question.figure(metric, pool, judge=j) for j in question.judges}
        rows += [Row(j.label, figure, pool.colour, heading) for j, figure in figures.items()]
        busiest = max(figures, key=lambda judge: figures[judge].n)
        for prefix, label in YARDSTICKS.items():
            figure = question.figure(f"{prefix}_{metric}", pool, judge=busiest)
            rows += [Row(label, figure, JUDGE_COLOUR, heading)] * figure.defined
    title += f" {pools[0]}" if len(pools) == 1 else " each pool"
    return interval_chart(question, title, explanation, rows, [*pools, *question.judges])


def ensembles(question: Question) -> Section:
    """Returns the section on ensembles, and on other judges that answer only some items."""
    gated = [j for j in question.judges if question.figure("coverage", judge=j).computed]
    columns = [COVERAGE, Column("accuracy", "Accuracy")]
    columns.append(Column("cohen_kappa", "Cohen's κ", essential=True))
    if question.scale.level != "nominal":
        columns.append(Column("spearman", "Spearman ρ", essential=True))
    title, caption = "Ensembles against each pool", COVERAGE_CAPTION + EASY_ITEMS
    tables = figure_table(question, title, caption, KEYS, columns) if gated else []
    tables = [replace(t, rows=[row for row in t.rows if row[1] in gated]) for t in tables]
    title, caption = "Coverage of all judged items", COVERAGE_CAPTION
    tables += figure_table(question, title, caption, ["judge"], [COVERAGE], folded=bool(tables))
    return Section("How much does an ensemble answer, and how well?", tables=tables)
