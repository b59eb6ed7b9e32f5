"""Pool against pool."""

import pandas as pd

from venire.analytics.report.blocks import Chart, Section
from venire.analytics.report.charts.canvas import Canvas
from venire.analytics.report.charts.intervals import Row, interval_chart
from venire.analytics.report.charts.scatter import draw_item_means
from venire.analytics.report.pools_and_judges import PoolOrJudge, pair_label
from venire.analytics.report.question import Question
from venire.analytics.report.sections.all_pools import heat_map
from venire.analytics.report.sections.contested import contested_gallery, contested_table
from venire.analytics.report.tables import Column, figure_table
from venire.palette import JUDGE_COLOUR
from venire.stats.names import positions_in
from venire.tables.messages import plural

FEATURED_PAIRS = 3

TERMS = (
    "Correlations are over item means. The ceiling is what two identical pools this noisy would "
    "reach, and taste r sets both noise and use of the scale aside. A gap is the pool minus the "
    "other. "
)
XRR = "xRR (cross-replication reliability) is how far single answers from the two pools agree."
COLUMNS = [
    Column("pearson", "Pearson r", essential=True),
    Column("pearson_ceiling", "Ceiling"),
    Column("pearson_disattenuated", "Corrected r"),
    Column("taste_correlation", "Taste r", essential=True),
    Column("spearman", "Spearman ρ"),
    Column("mean_difference", "Mean gap", essential=True),
    Column("xrr", "xRR", essential=True),
]
LIKENESS = {
    "pearson": "Pearson r",
    "pearson_ceiling": "Ceiling, given the noise",
    "pearson_disattenuated": "r corrected for noise",
    "taste_correlation": "r of the tastes",
    "spearman": "Spearman ρ",
    "xrr": "Cross-replication (xRR)",
    "xrr_normalized": "Normalised xRR",
}


def between_pools(question: Question) -> Section:
    if not (pairs := question.pairs):
        return Section("")
    charts = heat_map(question)
    charts += [chart for pair in pairs[:FEATURED_PAIRS] for chart in _item_means(question, *pair)]
    charts += _likeness_chart(question)
    caption = TERMS * question.has("pearson") + XRR
    likeness = figure_table(question, "Pool against pool", caption, ["pool", "versus"], COLUMNS)
    tests = figure_table(
        question,
        "Real difference or noise",
        "The permutation test deals annotators between the two pools at random. The spread ratio "
        "is the pool's noise-free SD over the other's."
        + " The risk ratio is the same for the share of one answer."
        * question.has("risk_ratio"),
        ["pool", "versus"],
        [
            Column("permutation_p", "Permutation p"),
            Column("xrr_normalized", "Normalised xRR"),
            Column("spread_ratio", "Spread ratio"),
            Column("risk_ratio", "Risk ratio", noted=True),
            Column("contested_items", "Contested items"),
        ],
        folded=True,
    )
    galleries = [g for pair in pairs[:FEATURED_PAIRS] for g in contested_gallery(question, *pair)]
    remark = ""
    if len(pairs) > FEATURED_PAIRS:
        # The short file of a wide report has fewer of them.
        some = "" if question.is_wide else f"{FEATURED_PAIRS} "
        remark = f"Items are shown for the {some}least alike of {len(pairs)} pairs."
    tables = [*likeness, *tests, *contested_table(question)]
    return Section("Do the pools agree?", charts, tables, galleries, remark)


def _item_means(question: Question, pool: PoolOrJudge, versus: PoolOrJudge) -> list[Chart]:
    if not {pool.name, versus.name} <= question.item_means.keys():
        return []
    x, y = (question.item_means[p.name] for p in (pool, versus))
    means = pd.concat({"x": x, "y": y}, axis=1, join="inner").dropna()
    if means.empty:
        return []

    def draw() -> Canvas:
        contested = positions_in(question.contested(pool, versus)["item"], means.index) >= 0
        return draw_item_means(means.assign(contested=contested), pool, versus, question.span)

    explanation = (
        f"{plural(len(means), 'item')}; a larger dot holds more of them. On the dashed line "
        "the two pools give the same mean."
    )
    title = f"Items in {pool} and {versus}"
    return [Chart(question.name, title, explanation, draw, [pool, versus])]


def _likeness_chart(question: Question) -> list[Chart]:
    """Charts every measure of likeness for two pools, or one measure for each of many pairs."""
    pairs, pools = question.pairs, question.pools
    if len(pairs) == 1:
        pools, heading = list(pairs[0]), pair_label(*pairs[0])
        rows = [
            Row(label, question.figure(metric, *pairs[0]), JUDGE_COLOUR, heading)
            for metric, label in LIKENESS.items()
        ]
        explanation = "At 1 the pools agree fully, and at 0 one says nothing about the other."
    else:
        figures = {pair: question.figure_or("taste_correlation", "xrr", *pair) for pair in pairs}
        rows = [Row(pair_label(*pair), figure, JUDGE_COLOUR) for pair, figure in figures.items()]
        by_means = any(figure.metric != "xrr" for figure in figures.values())
        measure = "Correlation of tastes" if by_means else "Cross-replication reliability"
        explanation = f"{measure}, least alike first."
    title = "How alike the pools are"
    return interval_chart(question, title, explanation, rows, pools, span=(0, 1))
