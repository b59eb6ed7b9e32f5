import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.analytics.report.studies import decoded, judge, page, pool, report, taste
from venire.analytics.report.charts.distributions import Distribution, draw_distributions
from venire.analytics.report.charts.scatter import draw_item_means
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.render import render_report
from venire.palette import pool_colour
from venire.stats import Scale

EAST, WEST = taste(1, 60), taste(2, 60)
A, B = PoolOrJudge("a", "#aaa"), PoolOrJudge("b", "#bbb")
# The texts that leave their chart or overlap another.
MISPLACED_TEXTS = """[...document.querySelectorAll("svg.chart")].flatMap(chart => {
  const frame = chart.getBoundingClientRect();
  const texts = [...chart.querySelectorAll("text")];
  const boxes = texts.map(text => text.getBoundingClientRect());
  return texts.filter((_, i) => {
    const a = boxes[i];
    return a.left < frame.left - 8 || a.right > frame.right + 8 || boxes.some((b, j) =>
      j < i && a.left < b.right && b.left < a.right
        && a.top + 4 < b.bottom && b.top + 4 < a.bottom);
  }).map(text => text.textContent);
})"""


def shapes(document, name, tag):
    drawing = ElementTree.fromstring(document.downloads()[f"appeal-{name}.svg"])
    return list(drawing.iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def test_a_pool_keeps_its_place_in_the_palette_while_others_have_no_ratings():
    document = page(report([pool("east", EAST)], pools=["west", "east"]))
    assert {dot.get("fill") for dot in shapes(document, "reliability", "circle")} == {
        pool_colour(1)
    }


def test_answers_are_drawn_in_the_declared_order_with_their_shares():
    ratings = pool("a", np.zeros(1), raters=4).assign(value=["low", "high", "high", "high"])
    document = page(report([ratings], scales={"appeal": Scale("ordinal", ("low", "mid", "high"))}))
    texts = [text.text for text in shapes(document, "answers-of-each-pool", "text")]
    assert texts[-5:] == ["25%", "low", "mid", "75%", "high"]
    low, high = (
        float(bar.get("height")) for bar in shapes(document, "answers-of-each-pool", "rect")[1:]
    )
    assert high / low == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize(("level", "last"), [("nominal", "20 other answers"), ("ordinal", "28–30")])
def test_many_answers_share_columns_and_none_is_lost(level, last):
    ratings = pool("a", np.zeros(30), raters=1).assign(value=np.arange(1.0, 31))
    document = page(
        report([ratings], scales={"appeal": Scale(level, tuple(np.arange(1.0, 31).tolist()))})
    )
    texts = [text.text for text in shapes(document, "answers-of-each-pool", "text")]
    assert last in texts
    assert sum(int(text[:-1]) for text in texts if text.endswith("%")) == pytest.approx(100, abs=4)


def test_an_answer_that_was_given_is_never_printed_as_none():
    canvas = draw_distributions(["a", "b"], [Distribution("us", "", "#aaa", [1 / 200, 199 / 200])])
    assert "<1%" in ElementTree.fromstring(canvas.inline("")).itertext()


def test_the_map_puts_each_judge_on_the_side_of_its_pool():
    pools = [pool("east", EAST), pool("west", WEST)]
    document = page(report(pools, [judge("e", EAST), judge("w", WEST)]))
    name = "calibration-and-orientation-east-and-west"
    e, w = shapes(document, name, "circle")
    heights = {text.text: float(text.get("y", 0)) for text in shapes(document, name, "text")}
    middle = (heights["Follows east"] + heights["Follows west"]) / 2
    assert heights["Follows east"] < float(e.get("cy")) < middle < float(w.get("cy"))
    assert (e.get("fill"), w.get("fill")) == (pool_colour(0), pool_colour(1))


def test_an_item_that_one_pool_prefers_lies_along_that_pools_axis_in_its_colour():
    means = pd.DataFrame({"x": [5, 1], "y": [1, 5], "contested": True})
    canvas = draw_item_means(means, A, B, [1, 5])
    dots = [e for e in ElementTree.fromstring(canvas.saved("", "")).iter() if e.get("opacity")]
    b, a = sorted(dots, key=lambda dot: float(dot.get("cx")))
    assert (a.get("fill"), b.get("fill")) == ("#aaa", "#bbb")
    assert float(a.get("cy")) > float(b.get("cy"))


def test_contested_items_differ_from_the_others_by_more_than_colour():
    means = pd.DataFrame({"x": [1, 5], "y": [2, 1], "contested": [False, True]})
    canvas = draw_item_means(means, A, B, [1, 5])
    drawing = ElementTree.fromstring(canvas.inline(""))
    assert [dot.get("fill") for dot in drawing.iter("circle")][:2] == ["none", "#aaa"]
    assert "Not contested" in drawing.itertext()


def test_a_chart_of_many_items_stays_small():
    x, y = np.random.default_rng(0).uniform(1, 5, (2, 200_000))
    means = pd.DataFrame({"x": x, "y": y, "contested": abs(x - y) > 2})
    canvas = draw_item_means(means, A, B, [1, 5])
    assert len(canvas.inline("")) < 100_000


@pytest.fixture(scope="module")
def with_pictures():
    """Returns the page of a study with one contested item, given a function for the pictures."""
    other = np.linspace(1, 5, 60)
    other[0] = 5
    built = report([pool("a", np.linspace(1, 5, 60)), pool("b", other)])
    return lambda image: page(replace(built, inputs=replace(built.inputs, image=image)))


def test_a_contested_item_is_shown_as_a_small_picture_on_white(with_pictures):
    def picture(item):
        saved = io.BytesIO()
        Image.new("RGBA", (1600, 1200), (0, 0, 0, 0)).save(saved, "PNG")
        return saved.getvalue()

    document = with_pictures(picture)
    first = document.named("img")[0]
    assert first["alt"] == "The image of item i0"
    shown = Image.open(io.BytesIO(decoded(first["src"])))
    assert (shown.size, shown.getpixel((0, 0))) == ((320, 240), (255, 255, 255))
    assert "overstated" in document.text


@pytest.mark.parametrize("content", [None, b"not a picture"])
def test_an_item_without_a_usable_picture_is_still_listed(with_pictures, content):
    document = with_pictures(lambda item: content)
    assert not document.named("img")
    assert "Contested items: a and b i0" in document.text


def test_in_a_browser_nothing_spills_or_collides_and_a_chart_saves(browser, tmp_path):
    tastes = [taste(seed, 60) for seed in range(4)]
    pools = [pool(f"people of country {i}", truth) for i, truth in enumerate(tastes)]
    judges = [judge(f"vendor/model-{i}b-instruct", tastes[i % 4] + i / 9) for i in range(9)]
    path = tmp_path / "report.html"
    path.write_text(render_report(report(pools, judges, resamples=30), "html"), encoding="utf-8")
    tab = browser.new_page()
    tab.goto(path.as_uri())
    tab.evaluate("document.querySelectorAll('.report-question').forEach(d => d.open = true)")
    for width in (360, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        assert tab.evaluate(MISPLACED_TEXTS) == [], width
    with tab.expect_download() as download:
        tab.get_by_label("Save Reliability as SVG").click()
    assert download.value.suggested_filename == "appeal-reliability.svg"
    assert ElementTree.parse(download.value.path()).getroot().tag.endswith("svg")
