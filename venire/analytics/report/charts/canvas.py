"""An SVG drawing that stretches sideways while its text keeps its size.

An x is a share of the width, from 0 to 1; a y and every offset are pixels. So one drawing is
legible on a phone and on a desktop without a script, and can also be saved at a fixed width.
"""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Literal

from venire.analytics.report.text import display_width

NARROWEST = 290  # pixels that a chart gets on a 360 px screen
SAVED_WIDTH = 520
LETTER = 6.6  # pixels, a generous mean at the size of the labels
LINE_CELLS = int(NARROWEST / LETTER)
FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"

# The tokens of base.css, for a saved file. In a page, report.css repaints them for light and dark.
TONES = {
    "ink": "#1b1f27",
    "muted": "#575e6b",
    "control": "#868b95",
    "line": "#e0ddd5",
    "sunken": "#f0eee9",
}

Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Axis:
    """Maps values onto the span from `start` to `end`."""

    low: float
    high: float
    ticks: tuple[float, ...]
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)


def axis(values: list[float], start: float, end: float) -> Axis:
    """Returns an axis that holds all the values, with ticks at round numbers."""
    low, high = min(values), max(values)
    if math.isclose(low, high, abs_tol=1e-9):
        reach = max(abs(low) / 10, 0.5)
        low, high = low - reach, high + reach
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(power * m for m in (1, 2, 5, 10) if (high - low) / (power * m) <= 6.01)
    steps = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return Axis(low, high, tuple(index * step for index in steps), start, end)


def tick_label(value: float) -> str:
    return f"{value + 0:g}".replace("-", "−")


class Canvas:
    def __init__(self) -> None:
        self.height = 0.0
        self._shapes: list[tuple[str, dict[str, float], str, str]] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        anchor: Anchor = "start",
        tone: str = "ink",
        size: float = 12,
        dx: float = 0,
        bold: bool = False,
    ) -> None:
        style = f'y="{y:.1f}" font-size="{size}" {_paint("fill", tone)}'
        style += f' text-anchor="{anchor}"' * (anchor != "start")
        style += f' dx="{dx:.1f}"' * bool(dx) + ' font-weight="600"' * bold
        self._shapes.append(("text", {"x": x}, style, escape(text)))

    def upright_text(self, x: float, y: float, text: str) -> None:
        """Adds the title of a vertical axis at `x`, clear of its ticks' labels."""
        style = f'transform="translate(-38 {y:.1f}) rotate(-90)" {_paint("fill", "ink")}'
        words = f'<text {style} text-anchor="middle" font-size="12">{escape(text)}</text>'
        self._shapes.append(("svg", {"x": x}, 'overflow="visible"', words))

    def line(
        self,
        start: tuple[float, float],
        end: tuple[float, float],
        colour: str,
        *,
        width: float = 1,
        dashed: bool = False,
        opacity: float = 1,
    ) -> None:
        style = f'y1="{start[1]:.1f}" y2="{end[1]:.1f}" {_paint("stroke", colour)}'
        style += f' stroke-width="{width}"' + ' stroke-dasharray="4 3"' * dashed
        style += f' opacity="{opacity}"' * (opacity < 1)
        self._shapes.append(("line", {"x1": start[0], "x2": end[0]}, style, ""))

    def box(
        self, x: float, y: float, width: float, height: float, colour: str, *, opacity: float = 1
    ) -> None:
        style = f'y="{y:.1f}" height="{height:.1f}" rx="2" {_paint("fill", colour)}'
        style += f' opacity="{opacity:.2f}"' * (opacity < 1)
        self._shapes.append(("rect", {"x": x, "width": width}, style, ""))

    def grid(
        self,
        corner: tuple[float, float],
        extent: tuple[float, float],
        size: int,
        paths: Mapping[str, str],
    ) -> None:
        """Adds a path for each colour, drawn on `size` by `size` squares that fill the extent."""
        style = f'y="{corner[1]:.1f}" height="{extent[1]:.1f}" viewBox="0 0 {size} {size}"'
        style += ' preserveAspectRatio="none" shape-rendering="crispEdges"'
        inner = "".join(f'<path {_paint("fill", c)} d="{path}"/>' for c, path in paths.items())
        self._shapes.append(("svg", {"x": corner[0], "width": extent[0]}, style, inner))

    def dot(
        self,
        x: float,
        y: float,
        radius: float,
        colour: str,
        *,
        hollow: bool = False,
        opacity: float = 1,
        tip: str = "",
    ) -> None:
        paint = f'fill="none" {_paint("stroke", colour)}' if hollow else _paint("fill", colour)
        style = f'cy="{y:.1f}" r="{radius - hollow / 2:.1f}" {paint}'
        style += f' opacity="{opacity}"' * (opacity < 1)
        inner = f"<title>{escape(tip)}</title>" if tip else ""
        self._shapes.append(("circle", {"cx": x}, style, inner))

    def key(self, colour: str, text: str, *, hollow: bool = False) -> None:
        """Adds a line to the legend at the bottom."""
        self.height += 18
        self.dot(0.018, self.height - 8, 4, colour, hollow=hollow)
        self.text(0.018, self.height - 4, text, dx=10, tone="muted")

    def inline(self, description: str) -> str:
        """Returns the drawing for a page, as wide as its container."""
        return (
            f'<svg class="chart" width="100%" height="{self.height:.0f}" role="img" '
            f'aria-label="{escape(description)}">{self._draw(None)}</svg>'
        )

    def saved(self, title: str, caption: str) -> str:
        """Returns the drawing as a file of its own, on white, with its title and caption."""
        titles, captions = _wrapped(title, 66), _wrapped(caption, 90)
        top = 24 + 19 * len(titles)
        words = Canvas()
        for index, line in enumerate(titles):
            words.text(0, 26 + 19 * index - top, line, size=14, bold=True)
        for index, line in enumerate(captions):
            words.text(0, self.height + 20 + 15 * index, line, size=11, tone="muted")
        width, height = SAVED_WIDTH + 32, round(top + self.height + 20 + 15 * len(captions))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{FONT}"><title>{escape(title)}</title>'
            f'<rect width="{width}" height="{height}" fill="#fff"/>'
            f'<g transform="translate(16 {top})">'
            f"{words._draw(SAVED_WIDTH)}{self._draw(SAVED_WIDTH)}</g></svg>\n"
        )

    def _draw(self, width: int | None) -> str:
        stretch, form = (1, ".2%") if width is None else (width, ".1f")
        elements = []
        for tag, shares, style, inner in self._shapes:
            # Drawing programs may clip a nested one that has no size.
            if tag == "svg" and width and "width" not in shares:
                elements.append(f'<g transform="translate({shares["x"] * width:.1f})">{inner}</g>')
                continue
            place = ""
            for name, share in shares.items():
                place += f' {name}="{share * stretch:{form}}"'
            elements.append(f"<{tag}{place} {style}" + (f">{inner}</{tag}>" if inner else "/>"))
        return "".join(elements)


def _paint(attribute: str, colour: str) -> str:
    if colour in TONES:
        return f'class="{colour}" {attribute}="{TONES[colour]}"'
    return f'{attribute}="{colour}"'


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width * len(text) // max(display_width(text), 1) or 1)
