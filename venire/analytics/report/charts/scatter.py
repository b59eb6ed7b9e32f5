"""Charts with two axes: items between two pools, and judges on a map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from venire.analytics.report.charts.canvas import (
    LETTER,
    LINE_CELLS,
    NARROWEST,
    SAVED_WIDTH,
    Anchor,
    Axis,
    Canvas,
    axis,
    tick_label,
)
from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.text import display_width, shortened
from venire.palette import JUDGE_COLOUR

LEFT, RIGHT, TOP, BOTTOM = 0.17, 0.97, 10, 310
GRID = 32  # items are gathered on a grid this fine, so a chart's size does not grow with the study

Box = tuple[float, float, float, float]


class Point(NamedTuple):
    label: str
    x: Figure
    y: Figure
    colour: str


def draw_item_means(
    means: pd.DataFrame, across: PoolOrJudge, up: PoolOrJudge, span: Sequence[float]
) -> Canvas:
    """Plots items by their means in two pools. `means` has the columns x, y and contested."""
    xs, ys = means["x"].to_numpy(), means["y"].to_numpy()
    values = [*span, float(min(xs.min(), ys.min())), float(max(xs.max(), ys.max()))]
    margin = (max(values) - min(values)) * 0.04
    values = [min(values) - margin, max(values) + margin]
    x, y = axis(values, LEFT, RIGHT), axis(values, BOTTOM, TOP)
    canvas = _draw_axes(x, y, f"Mean in {across.label}", f"Mean in {up.label}")
    canvas.line((LEFT, BOTTOM), (RIGHT, TOP), "control", dashed=True)
    step = (x.high - x.low) / GRID
    side = np.sign(xs - ys) * means["contested"].to_numpy()
    squares = [at // step - at.min() // step for at in (xs, ys)]
    keys = (side * (GRID + 2) + squares[0]) * (GRID + 2) + squares[1]
    _, firsts, spots, counts = np.unique_all(keys)
    centres = [(np.bincount(spots, at) / counts).tolist() for at in (xs, ys)]
    colours = {0: JUDGE_COLOUR, 1: across.colour, -1: up.colour}
    smallest = 4.5 if len(means) <= 100 else 2.5
    growth = (8 - smallest) / max(int(counts.max()) ** 0.5 - 1, 2)
    for sign, at_x, at_y, count in zip(
        side[firsts].tolist(), *centres, counts.tolist(), strict=True
    ):
        radius = smallest + growth * (count**0.5 - 1)
        canvas.dot(
            x(at_x), y(at_y), radius, colours[sign], hollow=not sign, opacity=0.85 if sign else 1
        )
    for sign, pool in ((1, across), (-1, up)):
        if (side == sign).any():
            canvas.key(pool.colour, f"Contested, higher in {shortened(pool.label, 22)}")
    if side.any() and not side.all():
        canvas.key(JUDGE_COLOUR, "Not contested", hollow=True)
    return canvas


def draw_judge_map(points: Sequence[Point], positive: PoolOrJudge, negative: PoolOrJudge) -> Canvas:
    """Plots judges, with calibration across and orientation up."""
    across = [0, *(value for point in points for value in point.x.extent)]
    margin = max((max(across) - min(across)) / 5, 0.02)
    x = axis([min(across) - margin, max(across) + margin], LEFT, RIGHT)
    reach = 1.25 * max(0.05, *(abs(value) for point in points for value in point.y.extent))
    y = axis([-reach, reach], BOTTOM, TOP)
    canvas = _draw_axes(x, y, "Tilt from calibration", "Tilt from orientation")
    for pool, top, words in ((positive, TOP, TOP + 15), (negative, y(0), BOTTOM - 7)):
        canvas.box(LEFT, top, RIGHT - LEFT, (BOTTOM - TOP) / 2, pool.colour, opacity=0.08)
        canvas.text(
            LEFT, words, f"Follows {shortened(pool.label, 24)}", dx=6, tone="muted", size=11
        )
    canvas.line((x(0), TOP), (x(0), BOTTOM), "control")
    canvas.line((LEFT, y(0)), (RIGHT, y(0)), "control")
    left, right = (shortened(pool.label, 11) for pool in (negative, positive))
    canvas.text(0, canvas.height + 11, f"← scale of {left}", tone="muted", size=11)
    canvas.text(1, canvas.height + 11, f"scale of {right} →", anchor="end", tone="muted", size=11)
    canvas.height += 18
    places = [(x(point.x.value or 0), y(point.y.value or 0)) for point in points]
    for point, (at_x, at_y) in zip(points, places, strict=True):
        wide, tall = point.x.extent, point.y.extent
        canvas.line((x(min(wide)), at_y), (x(max(wide)), at_y), point.colour, opacity=0.55)
        canvas.line((at_x, y(min(tall))), (at_x, y(max(tall))), point.colour, opacity=0.55)
    for point, (at_x, at_y) in zip(points, places, strict=True):
        tip = f"{point.label}: calibration {point.x}, orientation {point.y}"
        canvas.dot(at_x, at_y, 5.5, point.colour, hollow=not point.y.direction, tip=tip)
    _label_points(canvas, [point.label for point in points], places)
    return canvas


def _draw_axes(x: Axis, y: Axis, across: str, up: str) -> Canvas:
    canvas = Canvas()
    for tick in x.ticks:
        canvas.line((x(tick), TOP), (x(tick), BOTTOM), "line")
        canvas.text(x(tick), BOTTOM + 15, tick_label(tick), anchor="middle", tone="muted", size=11)
    for tick in y.ticks:
        canvas.line((LEFT, y(tick)), (RIGHT, y(tick)), "line")
        canvas.text(LEFT, y(tick) + 4, tick_label(tick), anchor="end", tone="muted", size=11, dx=-5)
    canvas.text((LEFT + RIGHT) / 2, BOTTOM + 33, shortened(across, 36), anchor="middle")
    canvas.upright_text(LEFT, (TOP + BOTTOM) / 2, shortened(up, 44))
    canvas.height = BOTTOM + 40
    return canvas


def _label_points(canvas: Canvas, names: list[str], places: list[tuple[float, float]]) -> None:
    """Names each point where there is room on a phone, or else numbers it and adds a key."""
    taken: list[Box] = [(x * NARROWEST - 7, y - 6, x * NARROWEST + 7, y + 6) for x, y in places]
    keyed = 0
    for name, (x, y) in zip(names, places, strict=True):
        label, spot = name, _place_label(name, x, y, taken, rises=(-9, 9, -21, 21))
        if spot is None:
            keyed += 1
            label = str(keyed)
            spot = _place_label(label, x, y, taken, rises=(-9, 9, -21, 21, -33, 33, -45, 45))
            canvas.height += 16
            canvas.text(0, canvas.height - 4, label, bold=True)
            canvas.text(0, canvas.height - 4, shortened(name, LINE_CELLS - 4), dx=22)
        if spot is not None:
            anchor, dx, rise = spot
            canvas.text(x, y + rise + 4, label, anchor=anchor, dx=dx * 1.15, size=11, bold=True)
            canvas.line((x, y), (x + dx / SAVED_WIDTH, y + rise), "control", width=0.75)


def _place_label(
    label: str, x: float, y: float, taken: list[Box], rises: Sequence[int]
) -> tuple[Anchor, int, int] | None:
    """Finds a free place for a label beside its point, and adds it to `taken`."""
    width = display_width(label) * LETTER
    sides: tuple[tuple[Anchor, int, float], ...] = (("start", 8, 8), ("end", -8, -8 - width))
    for rise in rises:
        for anchor, dx, offset in sides:
            left, top = x * NARROWEST + offset, y + rise - 6
            right, bottom = left + width, top + 12
            inside = left > LEFT * NARROWEST and right < NARROWEST and TOP < top < BOTTOM - 12
            if inside and not any(
                left < box[2] and box[0] < right and top < box[3] and box[1] < bottom
                for box in taken
            ):
                taken.append((left, top, right, bottom))
                return anchor, dx, rise
    return None
