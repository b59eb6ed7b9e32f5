"""One visual language: values come from the tokens of base.css, and no rule is dead."""

import re
from pathlib import Path

import venire
from venire.analytics.report.charts.canvas import TONES

PACKAGE = Path(venire.__file__).parent
SHEETS = [
    re.sub(r"/\*.*?\*/", "", p.read_text("utf-8"), flags=re.S) for p in PACKAGE.rglob("*.css")
]
CSS = "\n".join(SHEETS)
TOKEN = r"(--[\w-]+): ([^;]+);"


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
    from_python = {"chart", "complete", "report-figure", *TONES}
    used = from_python | set(re.findall(r"[\w-]+", " ".join(named)))
    selectors = " ".join(re.findall(r"[^{};]+(?=\{)", CSS))
    assert set(re.findall(r"\.([a-z][\w-]*)", selectors)) - used == set()


def test_a_saved_chart_has_the_colours_of_the_light_page():
    light = dict(
        reversed(re.findall(TOKEN, (PACKAGE / "static/venire/base.css").read_text("utf-8")))
    )
    assert {tone: light[f"--{tone}"] for tone in TONES} == TONES
