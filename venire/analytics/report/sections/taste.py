"""Which of two pools each judge is closer to, and whether by taste or by use of the scale."""

from functools import partial

from venire.analytics.report.blocks import Chart, Section
from venire.analytics.report.charts.intervals import MAX_ROWS, Row, interval_chart
from venire.analytics.report.charts.scatter import Point, draw_judge_map
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.taste import pairs_by_leaning
from venire.analytics.report.pools_and_judges import PoolOrJudge, pair_label
from venire.analytics.report.question import Pair, Question
from venire.analytics.report.tables import Column, figure_table
from venire.palette import JUDGE_COLOUR

FEATURED_PAIRS = 2
TERMS = (
    " Orientation is a difference of correlations with the pools' tastes. Tilt is a difference of "
    "mean absolute errors, which a judge that scores high or low shows even with no taste at all."
)
KEYS = ["pool", "versus", "judge"]

COLUMNS = [
    Column("orientation", "Orientation", essential=True),
    Column("tilt", "Tilt", essential=True),
    Column("tilt_calibration", "Tilt from calibration"),
    Column("tilt_orientation", "Tilt from orientation"),
    Column("tilt_stretched", "Tilt after stretching"),
    Column("accuracy_tilt", "Gap in accuracy", essential=True),
]


def judges_between_pools(question: Question) -> Section:
    pairs = pairs_by_leaning(question)
    if len(pairs) > 1 and len(pairs) * len(question.judges) <= MAX_ROWS:
        charts = [*_judge_map(question, *pairs[0]), *_every_leaning(question, pairs)]
    else:
        charts = []
        for pair in pairs[:FEATURED_PAIRS]:
            charts += _judge_map(question, *pair) + _orientations(question, *pair)
    caption = "Positive is towards the pool, negative towards the other."
    caption += TERMS * question.has("tilt")
    tilts = figure_table(question, "Judges between pools", caption, KEYS, COLUMNS)
    variants = figure_table(
        question,
        "What a variant changed between pools",
        "The judge minus its baseline, on the same items. Positive is towards the pool.",
        KEYS,
        [Column("orientation_change", "Change in orientation"), Column("tilt_change", "In tilt")],
        folded=True,
    )
    origins = figure_table(
        question,
        "Judges by origin",
        "Means over the judges of one origin. They describe these judges, not all such models.",
        KEYS,
        [Column("origin_orientation", "Orientation"), Column("origin_tilt", "Tilt")],
        folded=True,
    )
    remark = f"Of {len(pairs)} pairs of pools, those with the clearest leanings come first."
    tables = [*tilts, *variants, *origins]
    return Section(
        "Whose taste do the judges have?", charts, tables, remark=remark * (len(pairs) > 1)
    )


def leaning_colour(figure: Figure, pool: PoolOrJudge, versus: PoolOrJudge) -> str:
    return {1: pool.colour, -1: versus.colour, 0: JUDGE_COLOUR}[figure.direction]


def _judge_map(question: Question, pool: PoolOrJudge, versus: PoolOrJudge) -> list[Chart]:
    points, about = [], [pool, versus]
    for judge in question.judges:
        x, y, orientation = (
            question.figure(metric, pool, versus, judge)
            for metric in ("tilt_calibration", "tilt_orientation", "orientation")
        )
        if x.defined and y.defined:
            points.append(Point(judge.label, x, y, leaning_colour(orientation, pool, versus)))
            about.append(judge)
    if not points:
        return []
    draw = partial(draw_judge_map, points, pool, versus)
    explanation = (
        "A judge's tilt in scale points, split in two. Across: it uses the scale as one pool "
        "does. Up or down: it likes the same items. Crosses are 95% intervals, and a filled "
        "dot is a judge with a clear orientation."
    )
    title = f"Calibration and orientation: {pool} and {versus}"
    return [Chart(question.name, title, explanation, draw, about)]


def _every_leaning(question: Question, pairs: list[Pair]) -> list[Chart]:
    rows = []
    for judge in question.judges:
        for pair in pairs:
            figure = question.figure_or("orientation", "accuracy_tilt", *pair, judge)
            colour = leaning_colour(figure, *pair)
            rows.append(Row(pair_label(*pair, "or"), figure, colour, judge.label))
    explanation = _explanation(rows, "the first pool", "the second")
    about, ends = [*question.pools, *question.judges], ("the second", "the first")
    return interval_chart(question, "Leaning between pools", explanation, rows, about, ends=ends)


def _explanation(rows: list[Row], pool: PoolOrJudge | str, versus: PoolOrJudge | str) -> str:
    by_means = any(row.figure.metric == "orientation" for row in rows)
    measure = "Orientation: the correlation in taste" if by_means else "Accuracy"
    return (
        f"{measure} with {pool} minus that with {versus}. Coloured where it passes a test that "
        "allows for the many comparisons made."
    )


def _orientations(question: Question, pool: PoolOrJudge, versus: PoolOrJudge) -> list[Chart]:
    rows = []
    for judge in question.judges:
        figure = question.figure_or("orientation", "accuracy_tilt", pool, versus, judge)
        rows.append(Row(judge.label, figure, leaning_colour(figure, pool, versus)))
    rows.sort(key=lambda row: -(row.figure.value or 0))
    explanation = _explanation(rows, pool, versus)
    reach = max((abs(value) for row in rows for value in row.figure.extent), default=0)
    title, about = f"Leaning: {pool} or {versus}", [pool, versus, *question.judges]
    span, ends = (-reach, reach), (versus.label, pool.label)
    return interval_chart(question, title, explanation, rows, about, span=span, ends=ends)
