"""What the report says and draws about all pools at once."""

from dataclasses import replace
from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pytest

from benchmarks.many_cultures_worlds import Cultures
from tests.analytics.report.studies import judge, page, prose, report
from tests.support.releases import released, rows_of
from tests.support.team import api, member
from venire.analytics.report.charts.heat_map import SHADES, draw_heat_map
from venire.imports.ratings import import_ratings
from venire.jobs.queue import run_waiting_jobs
from venire.releases import making
from venire.releases.verifying import verify_bundle

OLDER = Cultures(pools=2, items=200, raters=40, per_item=6, ages=((0.7, 0.2, 0.1), (0.1, 0.2, 0.7)))


def report_on(world, *judges, **keys):
    ratings, raters = world.study(np.random.default_rng(0))
    return report([ratings], judges, raters=raters, **keys)


def test_many_pools_get_groups_and_one_map_in_place_of_pairs():
    world = Cultures(pools=9, blocs=(0, 1), item=0.1, bloc_taste=0.6, pool_leniency=0.2)
    scores = judge("j", np.linspace(1, 5, 150), question="q").assign(item=range(150))
    built = report_on(world, scores)
    assert "orientation" not in set(built.results["metric"])
    shown = page(built)
    assert (
        "The 9 pools fall into 2 groups by taste. The pools also differ in how high" in shown.text
    )
    assert "Group 1 is p00, p02, p04, p06 and p08. Group 2 is p01, p03, p05 and p07." in shown.text
    assert "Pool against pool" not in shown.text
    drawing = fromstring(shown.downloads(".svg")["q-which-pools-go-together.svg"])
    names = [text.text for text in drawing.findall(".//{*}text") if text.text.startswith("p0")]
    assert [int(name[2]) % 2 for name in names] in ([0] * 5 + [1] * 4, [1] * 4 + [0] * 5)


@pytest.mark.parametrize(
    ("keys", "sentence"),
    [
        ({}, "Taste goes with age, and is not shown to go with the pool."),
        (
            {"ages": ((1, 0, 0), (0, 0, 1))},
            "Taste goes with the pool or age, which the data cannot tell apart.",
        ),
        (
            {"age_taste": 0, "pool_taste": 0.3, "age_leniency": 0.3},
            "Taste goes with the pool, and is not shown to go with age. How high people score goes "
            "with age, and is not shown to go with the pool.",
        ),
    ],
)
def test_the_report_says_whether_it_is_the_pool_or_age(keys, sentence):
    assert sentence in prose(report_on(replace(OLDER, **{"age_taste": 0.3} | keys)))


def test_the_map_shades_each_pair_by_its_value_and_marks_an_unknown_one():
    values = np.array([[np.nan, 0.95, -0.2], [0.95, np.nan, np.nan], [-0.2, np.nan, np.nan]])
    drawing = fromstring(draw_heat_map(values, ["<a>", "b", "c"], [1, 1, 0]).saved("", ""))
    paths = {path.get("fill"): path.get("d") for path in drawing.findall(".//{*}path")}
    assert paths.pop(SHADES[-1]) == "M1 0h1v1h-1zM0 1h1v1h-1z"
    assert paths.pop(SHADES[0]) == "M2 0h1v1h-1zM0 2h1v1h-1z"
    assert [path.count("M") for path in paths.values()] == [2]


@pytest.fixture
def nine_pools(db, load):
    names = [f"p{number}" for number in range(9)]
    study = load(items=3, pools=[{"name": name} for name in names])
    rows = [(f"i{n}", "r", pool, "appeal", n + 1) for n in range(3) for pool in names]
    columns = ["item", "rater", "pool", "question", "value"]
    import_ratings(study, pd.DataFrame(rows, columns=columns), "")
    return study


def test_two_of_many_pools_can_be_compared_on_the_page_and_through_the_api(nine_pools):
    viewer, address = member(nine_pools, "viewer"), "/studies/taste/report/?compare=p3&compare=p1"
    viewer.get(address)
    run_waiting_jobs()
    shown = viewer.get(address).text
    assert "Only 2 of the 9 pools are analysed here" in shown
    assert "whether the p1 and p3 pools differ" in shown
    assert '<option value="p3" selected>' in shown
    client, results = api(nine_pools, "owner"), "/api/v1/studies/taste/results/?format=csv"
    assert b",xrr,p1,p3," in client.get(f"{results}&compare=p1&compare=p3").getvalue()
    assert "'p9' has no ratings to compare" in client.get(f"{results}&compare=p9").text


def test_a_release_from_before_the_matrix_is_verified_pair_by_pair(
    nine_pools, monkeypatch, tmp_path
):
    entry = making._analysis_entry
    monkeypatch.setattr(
        making, "_analysis_entry", lambda *given: entry(*given).model_copy(update={"compare": None})
    )
    bundle = released(nine_pools, tmp_path)
    assert len(rows_of(bundle, "figures/verdicts.csv")) == 36
    assert verify_bundle(bundle).outcome == "verified"
