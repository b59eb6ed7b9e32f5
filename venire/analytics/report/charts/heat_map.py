"""A square of correlations, with a row and a column for each pool."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from venire.analytics.report.charts.canvas import LINE_CELLS, Anchor, Canvas
from venire.analytics.report.text import display_width, shortened

# From 0 or less to 1, in tenths. Each is darker than the last, so they keep their order in grey.
SHADES = (
    *("#fbf8d9", "#eef3bd", "#d3eab4", "#a9dbb6", "#78c8bd"),
    *("#48b0c3", "#2b91bf", "#246cb0", "#25479b", "#14286e"),
)
DARK_FROM = 0.7
OUTLINE = "#d55e00"
MAX_NAMED, MAX_NUMBERED, MAX_PRINTED = 40, 12, 8
NAME_WIDTH = 17
SIDE, ROW, TOP = 320, 13, 18


def draw_heat_map(values: np.ndarray, names: Sequence[str], groups: Sequence[int]) -> Canvas:
    """Draws the pools in the given order. A run of one group, other than 0, gets an outline."""
    canvas, size = Canvas(), len(names)
    labels = [f"{shortened(name, NAME_WIDTH)} {place}" for place, name in enumerate(names, 1)]
    left = (0.88 * max(map(display_width, labels)) + 1.5) / LINE_CELLS if size <= MAX_NAMED else 0.1
    row = min(SIDE / size, 36) if size > MAX_NAMED else float(np.clip(SIDE / size, ROW, 36))
    width, bottom = (0.995 - left) / size, TOP + row * size
    canvas.grid((left, TOP), (width * size, row * size), size, _paths(values))
    step = 1 if size <= MAX_NUMBERED else 5 if size <= MAX_NAMED else 10 if size <= 70 else 20
    for place in range(size):
        x, y = left + width * (place + 0.5), TOP + row * (place + 0.5) + 4
        is_tick = place == 0 or (place + 1) % step == 0
        if is_tick:
            anchor: Anchor = "end" if x > 0.97 else "middle"
            canvas.text(x, TOP - 6, str(place + 1), anchor=anchor, tone="muted", size=11)
        if is_tick or size <= MAX_NAMED:
            label = labels[place] if size <= MAX_NAMED else str(place + 1)
            canvas.text(left, y, label, anchor="end", size=11, dx=-5)
        for column in np.flatnonzero(np.isfinite(values[place])) if size <= MAX_PRINTED else ():
            value = values[place, column]
            text = f"{round(value, 2) + 0:.2f}".replace("0.", ".").replace("-", "−")
            tone = "#ffffff" if value >= DARK_FROM else "#1b1f27"
            canvas.text(left + width * (column + 0.5), y, text, anchor="middle", tone=tone, size=10)
    for group, run in groupby(range(size), groups.__getitem__):
        places = list(run)
        a, b = ((left + width * at, TOP + row * at) for at in (places[0], places[-1] + 1))
        corners = [a, (b[0], a[1]), b, (a[0], b[1]), a]
        for start, end in pairwise(corners) if group else ():
            canvas.line(start, end, OUTLINE, width=2.5)
    _draw_legend(canvas, left, bottom + 12)
    return canvas


def _paths(values: np.ndarray) -> dict[str, str]:
    """Returns one path for each shade, which keeps a map of 100 pools small."""
    shades = np.where(np.isnan(values), -1, np.clip(values * len(SHADES) // 1, 0, len(SHADES) - 1))
    paths: dict[str, str] = defaultdict(str)
    for y, line in enumerate(shades.astype(int).tolist()):
        x = 0
        for shade, run in groupby(line):
            length = len(list(run))
            if shade >= 0:
                paths[SHADES[shade]] += f"M{x} {y}h{length}v1h-{length}z"
            x += length
    # A dash in an empty square, which no shade can be taken for.
    for y, x in np.argwhere(np.isnan(values) & ~np.eye(len(values), dtype=bool)).tolist():
        paths["control"] += f"M{x}.3 {y}.45h.4v.1h-.4z"
    return paths


def _draw_legend(canvas: Canvas, left: float, top: float) -> None:
    width = (0.995 - left) / len(SHADES)
    for place, shade in enumerate(SHADES):
        canvas.box(left + width * place, top, width, 10, shade)
    canvas.text(left, top + 24, "0 or less", tone="muted", size=11)
    canvas.text(left + width * 5, top + 24, "0.5", anchor="middle", tone="muted", size=11)
    canvas.text(0.995, top + 24, "1", anchor="end", tone="muted", size=11)
    canvas.height = top + 30
