"""How each pool answered, and how far its annotators agree."""

import math

from venire.analytics.report.blocks import Section
from venire.analytics.report.charts.distributions import answers_chart
from venire.analytics.report.charts.intervals import Row, interval_chart
from venire.analytics.report.figures import Figure
from venire.analytics.report.question import Question
from venire.analytics.report.tables import Column, Entry, ReportTable, figure_table
from venire.analytics.report.text import shortened
from venire.stats.scale import answer_text

MAX_RATERS = 1000
CHARTED_POOLS = 12


def within_pools(question: Question) -> Section:
    alpha, pools = question.alpha_name, question.pools
    headings = {"krippendorff_alpha": alpha}
    if len(pools) <= 6:
        headings["cronbach_alpha"] = "Cronbach's α, of an item's mean"
    rows = [
        Row(pool.label, question.figure(metric, pool), pool.colour, heading)
        for metric, heading in headings.items()
        for pool in pools
    ]
    explanation = "How far a pool agrees with itself: 1 is perfect and 0 is chance."
    charts = [
        *answers_chart(question, "Answers of each pool", pools[:CHARTED_POOLS]),
        *interval_chart(question, "Reliability", explanation, rows, pools, span=(0, 1)),
    ]
    agreement = figure_table(
        question,
        "Agreement within each pool",
        "Krippendorff's α is the reliability of one annotator, Cronbach's α that of an item's "
        "mean. Where one answer is rare, read Gwet's AC too.",
        ["pool"],
        [
            Column("krippendorff_alpha", alpha, essential=True),
            Column("cronbach_alpha", "Cronbach's α", noted=True, essential=True),
            Column("icc", "ICC(1,1)"),
            Column("gwet_ac", "Gwet's AC", noted=True),
            Column("raw_agreement", "Same answer"),
            Column("raters", "Annotators", essential=True),
        ],
    )
    spread = figure_table(
        question,
        "Use of the scale by each pool",
        "Where a pool's answers lie, and how they spread.",
        ["pool"],
        [
            Column("mean", "Mean"),
            Column("sd", "SD"),
            Column("within_item_sd", "SD within an item"),
            Column("top_two_share", "Top two points"),
            Column("modal_share", "Commonest answer", noted=True),
        ],
        folded=True,
    )
    tables = [*agreement, *_thresholds(question), *spread, *_raters(question)]
    remark = f"Answers are drawn for the first {CHARTED_POOLS} of {len(pools)} pools."
    return Section("Within each pool", charts, tables, remark=remark * (len(pools) > CHARTED_POOLS))


def _thresholds(question: Question) -> list[ReportTable]:
    answers = [question.answer_label(answer_text(each)) for each in question.scale.values or ()]
    columns = [
        Column(f"threshold_{position}", f"For “{shortened(answer, 20)}”", essential=True)
        for position, answer in enumerate(answers[1:], start=2)
    ]
    caption = (
        "How high an annotator's opinion must be, in standard deviations from the pool's average, "
        "for this answer or a higher one. A pool with a higher threshold gives it more rarely."
    )
    title, folded = "Thresholds of each pool", len(question.pools) < 2
    return figure_table(question, title, caption, ["pool"], columns, folded=folded)


def _raters(question: Question) -> list[ReportTable]:
    profiles = question.table("rater_profiles").sort_values("n", ascending=False, kind="stable")
    if profiles.empty:
        return []
    caption = (
        "Bias is how much higher than the rest of their own pool an annotator scores. Agreement is "
        "the correlation with the rest, or for labels the share of matching answers. Busiest first."
    )
    if len(profiles) > MAX_RATERS:
        caption += f" Limited to {MAX_RATERS:,} of {len(profiles):,} annotators."
    rows: list[list[Entry]] = []
    wanted = profiles[["pool", "rater", "n", "leniency", "agreement", "note"]].head(MAX_RATERS)
    for pool, rater, count, *values, note in wanted.to_numpy():
        figures = [Figure("", note=note) if math.isnan(v) else Figure("", v) for v in values]
        rows.append([question.pool(pool), str(rater), *figures, Figure("n", count)])
    headings = {"pool": "Pool", "rater": "Annotator", "leniency": "Bias", "agreement": "Agreement"}
    columns = [*(Column(*pair) for pair in headings.items()), Column("n", "Items")]
    return [ReportTable(question.name, "Annotators", caption, columns, rows, folded=True)]
