"""Which of two pools each judge is closer to, and whether by taste or by use of the scale."""

from venire.analytics.report.blocks import Chart, Section
from venire.analytics.report.charts.intervals import Row
from venire.analytics.report.charts.plane import Point, Side, draw_judge_map
from venire.analytics.report.figures import Figure
from venire.analytics.report.palette import JUDGE_COLOUR
from venire.analytics.report.parties import Party
from venire.analytics.report.question import Question
from venire.analytics.report.sections.gaps import interval_chart
from venire.analytics.report.tables import Column, figure_table

FEATURED_PAIRS = 3
KEYS = ["pool", "versus", "judge"]

COLUMNS = [
    Column("orientation", "Orientation", essential=True),
    Column("tilt", "Tilt", essential=True),
    Column("tilt_calibration", "Tilt from calibration"),
    Column("tilt_orientation", "Tilt from orientation"),
    Column("tilt_stretched", "Tilt after stretching"),
    Column("accuracy_tilt", "Gap in accuracy", essential=True),
]


def whose_taste(question: Question) -> Section:
    charts = []
    for pair in question.pairs[:FEATURED_PAIRS]:
        charts += [*_map(question, *pair), *_orientations(question, *pair)]
    tilts = figure_table(
        question,
        "Judges between pools",
        "Positive is towards the pool, negative towards the other. Orientation is a difference of "
        "noise-corrected correlations. Tilt is a difference of mean absolute errors, which a "
        "lenient judge shows even with no taste at all.",
        KEYS,
        COLUMNS,
    )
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
    remark = ""
    if len(question.pairs) > FEATURED_PAIRS:
        remark = f"Charts show the {FEATURED_PAIRS} least alike of {len(question.pairs)} pairs."
    tables = [*tilts, *variants, *origins]
    return Section("Whose taste do the judges have?", charts, tables, remark=remark)


def leaning_colour(figure: Figure, pool: Party, versus: Party) -> str:
    return {1: pool.colour, -1: versus.colour, 0: JUDGE_COLOUR}[figure.direction]


def _map(question: Question, pool: Party, versus: Party) -> list[Chart]:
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
    canvas = draw_judge_map(
        points, Side(pool.label, pool.colour), Side(versus.label, versus.colour)
    )
    explanation = (
        "A judge's tilt in scale points, split in two. Across: it uses the scale as one pool "
        "does. Up or down: it likes the same items. Crosses are 95% intervals, and a coloured "
        "judge has a clear orientation."
    )
    title = f"Calibration and orientation: {pool} and {versus}"
    return [Chart(question.name, title, explanation, canvas, about)]


def _orientations(question: Question, pool: Party, versus: Party) -> list[Chart]:
    rows = []
    for judge in question.judges:
        figure = question.either("orientation", "accuracy_tilt", pool, versus, judge)
        rows.append(Row(judge.label, figure, leaning_colour(figure, pool, versus)))
    rows.sort(key=lambda row: -(row.figure.value or 0))
    by_means = any(row.figure.metric == "orientation" for row in rows)
    measure = "Noise-corrected correlation" if by_means else "Accuracy"
    explanation = (
        f"{measure} with {pool} minus that with {versus}. Coloured where it stands with false "
        "discoveries held to 5%."
    )
    reach = max((abs(value) for row in rows for value in row.figure.extent), default=0)
    return interval_chart(
        question,
        f"Leaning: {pool} or {versus}",
        explanation,
        rows,
        [pool, versus, *question.judges],
        span=(-reach, reach),
        ends=(versus.label, pool.label),
    )
