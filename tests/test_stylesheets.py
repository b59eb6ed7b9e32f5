"""One visual language: values come from the tokens of base.css, and no rule is dead."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import venire
from venire.analytics.report.charts.canvas import TONES
from venire.stats.decisions import ASSIST, AVOID, UNDECIDED, USE

PACKAGE = Path(venire.__file__).parent
SHEETS = [
    re.sub(r"/\*.*?\*/", "", p.read_text("utf-8"), flags=re.S) for p in PACKAGE.rglob("*.css")
]
CSS = "\n".join(SHEETS)
TOKEN = r"(--[\w-]+): ([^;]+);"
BASE = (PACKAGE / "static/venire/base.css").read_text("utf-8")
LIGHT, DARK = (dict(re.findall(TOKEN, part)) for part in BASE.split("@media")[:2])


def test_colours_type_sizes_spaces_and_corners_are_tokens():
    rules = re.sub(TOKEN + "|@page.*", "", CSS)
    assert re.findall(r"[ (]#[0-9a-f]{3,8}\b|\b(?:rgba?|hsla?|oklch)\(", rules) == []
    sized = r"[{; ](?:font|font-size|(?:row-|column-)?gap|margin|padding|border-radius)"
    spelled = re.findall(sized + r"(?:-block|-inline)?(?:-start|-end)?:[^;(]*\d(?:rem|px)", rules)
    assert [each.strip() for each in spelled] == ["margin-block-end: -1px"]  # a tab on its rule


def test_every_token_is_both_defined_and_used():
    assert set(re.findall(r"var\((--[\w-]+)", CSS)) == set(dict(re.findall(TOKEN, CSS)))


def test_every_class_is_in_some_page():
    pages = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.html"))
    scripts = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.js"))
    named = [*re.findall(r'class="([^"]*)"', pages), *re.findall(r'"([\w-]+)"', scripts)]
    from_python = {"chart", "complete", "markdown", "report-figure", "too_late", *TONES}
    from_python |= {USE, ASSIST, AVOID, UNDECIDED}
    used = from_python | set(re.findall(r"[\w-]+", " ".join(named)))
    selectors = " ".join(re.findall(r"[^{};]+(?=\{)", CSS))
    assert set(re.findall(r"\.([a-z][\w-]*)", selectors)) - used == set()


def test_a_saved_chart_has_the_colours_of_the_light_page():
    assert {tone: LIGHT[f"--{tone}"] for tone in TONES} == TONES


def luminance(colour):
    digits = colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
    rgb = np.frombuffer(bytes.fromhex(digits), np.uint8) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("scheme", [LIGHT, DARK], ids=["light", "dark"])
def test_text_and_controls_have_the_contrast_that_wcag_asks_for(scheme):
    def contrast(*tokens):
        darker, lighter = sorted(luminance(scheme[f"--{token}"]) for token in tokens)
        return (lighter + 0.05) / (darker + 0.05)

    tones = ("accent", "good", "warn", "bad")
    grounds = ("page", "surface", "sunken", *(f"{tone}-soft" for tone in tones))
    pairs = [*product(("ink", "muted", *tones), grounds), *product(["on-accent"], tones)]
    assert [pair for pair in pairs if contrast(*pair) < 4.5] == []
    assert min(contrast("control", "surface"), contrast("control", "page")) >= 3
