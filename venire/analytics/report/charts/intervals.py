"""Figures with their intervals, one under the other on a common axis."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from venire.analytics.report.blocks import Chart
from venire.analytics.report.charts.canvas import LINE_CELLS, Canvas, axis, tick_label
from venire.analytics.report.figures import PERCENTAGES, Figure
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.text import display_width, shortened

MAX_ROWS = 30


class Row(NamedTuple):
    label: str
    figure: Figure
    colour: str
    #: Shown once, above the first of the rows that share it.
    heading: str = ""


def draw_intervals(
    rows: Sequence[Row], *, span: Sequence[float] = (0,), ends: tuple[str, str] = ("", "")
) -> Canvas:
    """Draws the rows. The axis must reach `span`, and `ends` say what left and right mean."""
    values = [*span, *(value for row in rows for value in row.figure.extent)]
    # Figures go beside their names, or beside their lines where long names need the room.
    names_fit = all(display_width(row.label + row.figure.compact) <= LINE_CELLS + 2 for row in rows)
    width, drop = (1, 13) if names_fit else (0.6, 29)
    x = axis(values, 0.04, width - 0.04)
    canvas, heading = Canvas(), ""
    for row in rows:
        if row.heading != heading:
            heading = row.heading
            canvas.height += 25 if canvas.height else 19
            canvas.text(0, canvas.height - 6, shortened(heading, LINE_CELLS + 4), bold=True)
        top, figure = canvas.height, row.figure
        canvas.text(0, top + 13, shortened(row.label, LINE_CELLS))
        is_claimed = bool(figure.direction)  # as in the tables, and so not by colour alone
        tone = "ink" if is_claimed else "muted"
        canvas.text(
            1, top + drop, figure.compact, anchor="end", tone=tone, size=11, bold=is_claimed
        )
        canvas.box(0, top + 18, width, 14, "sunken")
        for tick in x.ticks:
            tone = "control" if tick == 0 else "line"
            canvas.line((x(tick), top + 18), (x(tick), top + 32), tone)
        if figure.low is not None and figure.high is not None:
            canvas.line((x(figure.low), top + 25), (x(figure.high), top + 25), row.colour, width=3)
        if figure.value is not None:
            canvas.dot(x(figure.value), top + 25, 5, row.colour, tip=f"{row.label}: {figure}")
        canvas.height += 43
    for tick in x.ticks:
        label = f"{tick:.0%}" if rows[0].figure.metric in PERCENTAGES else tick_label(tick)
        canvas.text(x(tick), canvas.height + 4, label, anchor="middle", tone="muted", size=11)
    canvas.height += 12
    if any(ends):
        canvas.height += 16
        left, right = (shortened(end, int(LINE_CELLS * width / 2) - 1) for end in ends)
        canvas.text(0, canvas.height - 4, f"← {left}", tone="muted", size=11)
        canvas.text(width, canvas.height - 4, f"{right} →", anchor="end", tone="muted", size=11)
    return canvas


def interval_chart(
    question: Question,
    title: str,
    explanation: str,
    rows: Sequence[Row],
    about: Sequence[PoolOrJudge],
    *,
    span: Sequence[float] = (0,),
    ends: tuple[str, str] = ("", ""),
) -> list[Chart]:
    """Returns one chart, or none where no figure is defined."""
    rows = [row for row in rows if row.figure.computed]
    if not any(row.figure.defined for row in rows):
        return []
    if any(row.figure.interval for row in rows):
        explanation += " Lines are 95% intervals."
    if len(rows) > MAX_ROWS:
        explanation += f" The first {MAX_ROWS} of {len(rows):,} are drawn; see the table."
    draw = partial(draw_intervals, rows[:MAX_ROWS], span=span, ends=ends)
    return [Chart(question.name, title, explanation, draw, about)]
