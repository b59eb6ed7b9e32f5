import io
import json
import os
import re
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analytics.report.studies import (
    Document,
    decoded,
    judge,
    page,
    pool,
    prose,
    report,
    rows,
    taste,
)
from venire.analytics.report import render
from venire.analytics.report.figures import Figure
from venire.analytics.report.render import HtmlReport, render_report

COLUMNS = "question,metric,pool,versus,judge,slice,value,low,high,n,note"
EAST, WEST = taste(1, 40), taste(2, 40)
FORMATS = ("text", "csv", "json", "html")


@pytest.fixture(scope="module")
def built():
    pools = [pool("east", EAST), pool("west", WEST), pool("flat", np.full(40, 4.0), noise=0)]
    return report(pools, [judge("model", EAST)])


def test_csv_is_exactly_the_results_table(built):
    text = render_report(built, "csv")
    assert text.splitlines()[0] == COLUMNS
    empty = {column: [""] for column in ("value", "low", "high")}
    read = pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=empty)
    pd.testing.assert_frame_equal(read, built.results, check_dtype=False, rtol=1e-12)
    assert page(built).downloads()["results.csv"] == text


def test_json_has_null_for_what_is_undefined(built):
    records = json.loads(render_report(built, "json"), parse_constant=pytest.fail)
    assert [",".join(record) for record in records] == [COLUMNS] * len(built.results)
    alphas = {r["pool"]: r["value"] for r in records if r["metric"] == "krippendorff_alpha"}
    assert alphas["flat"] is None
    assert alphas["east"] > 0.5


def test_a_page_of_one_table_does_not_read_the_other_figures(built, monkeypatch):
    written, write = [], render.csv_text
    monkeypatch.setattr(
        render, "csv_text", lambda *table: written.append(table[0]) or write(*table)
    )
    render_report(built, "html", "decisions")
    assert written == [list(built.decisions.columns)]


def test_an_unknown_format_is_refused_with_the_choices(built):
    with pytest.raises(ValueError, match="text, csv, json, html"):
        render_report(built, "pdf")


def test_the_file_asks_nothing_of_any_host(built):
    html = render_report(built, "html")
    addresses = [
        value
        for _, attributes in Document(html).elements
        for name, value in attributes.items()
        if name in ("href", "src")
    ]
    assert addresses
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert not re.search(r"url\(|@import|<script", html)


def test_the_body_suits_a_strict_content_security_policy(built):
    body = Document(HtmlReport(built).body())
    assert body.named("svg")
    assert not {tag for tag, _ in body.elements} & {"html", "h1", "script", "style", "link"}
    names = {name for _, attributes in body.elements for name in attributes}
    assert not [name for name in names if name == "style" or name.startswith("on")]


def test_the_full_file_of_a_wide_report_has_the_same_downloads_in_archives(built, monkeypatch):
    separate = page(built).downloads()
    monkeypatch.setattr(render, "MAX_FIGURES", 0)
    anchors = Document(render_report(built, "html", full=True)).named("a")
    links = {a["download"]: decoded(a["href"]) for a in anchors if "download" in a}
    assert set(links) == {"decisions.zip", "appeal.zip", "methods.tex", "results.zip"}
    for name in ("appeal.zip", "results.zip", "decisions.zip"):
        archive = zipfile.ZipFile(io.BytesIO(links.pop(name)))
        links |= {re.sub(r"^\d+-", "", file): archive.read(file) for file in archive.namelist()}
    assert {name: content.decode() for name, content in links.items()} == separate


def test_the_active_language_changes_nothing(built):
    with translation.override("de"):
        german = render_report(built, "html")
    assert german == render_report(built, "html")


def test_bare_files_need_neither_django_settings_nor_the_study_file_reader():
    program = (
        "import sys, venire.cli.analyze; assert 'pydantic' not in sys.modules;"
        "from tests.analytics.report.studies import *; from django.conf import settings;"
        "html = render_report(report([pool('a', taste(1))], [judge('m', taste(2))]), 'html');"
        "assert '<svg' in html and not settings.configured"
    )
    variables = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
    variables["PYTHONPATH"] = os.pathsep.join(sys.path)
    subprocess.run([sys.executable, "-c", program], env=variables, check=True)


def test_a_study_without_ratings_says_what_to_do_first():
    empty = report([], pools=["us", "cn"], notices=["Two raters were left out."])
    for text in (prose(empty), page(empty).text):
        assert "Send each pool its entry link" in text
        assert "no ratings yet" in text
        assert "Two raters were left out." in text
    assert render_report(empty, "csv") == COLUMNS + "\n"
    assert json.loads(render_report(empty, "json")) == []


def test_a_tables_csv_holds_the_figures_that_pandas_gives():
    east = pool("east", EAST)
    files = page(report([east], [judge("model", WEST)])).downloads()
    (row,) = rows(files["appeal-judges-against-each-pool.csv"])
    errors = pd.Series(WEST, east["item"].unique()) - east.groupby("item")["value"].mean()
    assert float(row["mae"]) == pytest.approx(errors.abs().mean())
    assert float(row["bias_low"]) < errors.mean() < float(row["bias_high"])
    assert f"{errors.abs().mean():.2f}" in files["appeal-judges-against-each-pool.tex"]


def test_what_is_simulated_is_marked_in_every_format_and_download():
    pools = [pool("east", EAST, simulated=True), pool("west", WEST, simulated=True)]
    built = report(pools, [judge("model", EAST, simulated=True)])
    files = page(built).downloads()
    assert {name[-3:] for name in files} == {"svg", "csv", "tex"}
    for name, text in {**files, **{f: render_report(built, f) for f in FORMATS}}.items():
        assert "simulated" in text.lower(), name
        if name.endswith("csv"):
            marks = [
                row.get("simulated") == "true" or "simulated" in row["note"] for row in rows(text)
            ]
            assert all(marks), name


def test_real_ratings_beside_simulated_ones_are_told_apart():
    mixed = pool("mixed", WEST)
    mixed["simulated"] = mixed["rater"] != "0"
    models = [judge("real", EAST, simulated=False), judge("fake", WEST, simulated=True)]
    document = page(report([pool("east", EAST, simulated=False), mixed], models))
    assert "Simulated: 440 of 480 ratings in the mixed pool and the judge fake." in document.text
    assert "fake †" in document.text
    assert "real †" not in document.text
    table = rows(document.downloads()["appeal-judges-against-each-pool.csv"])
    unmarked = [(row["pool"], row["judge"]) for row in table if "simulated" not in row["note"]]
    assert unmarked == [("east", "real")]


def test_real_data_is_never_called_simulated(built):
    assert "simulated" not in (page(built).text + prose(built)).lower()


@pytest.mark.parametrize(
    ("figure", "printed"),
    [
        (Figure("bias", -0.126, -0.3, 0.002), "−0.13 [−0.30, 0.002]"),
        (Figure("bias", -1e-9, -0.1, 0.1), "0.00 [−0.10, 0.10]"),
        (Figure("accuracy", 0.9996, 0.5, 1.0), "99.9% [50%, 100%]"),
        (Figure("failure_rate", 0.0001), "0.1% (no interval)"),
        (Figure("pearson", note="simulated; no items in common"), "undefined (no items in common)"),
    ],
)
def test_rounding_does_not_mislead(figure, printed):
    assert str(figure) == printed


def cells(*choices):
    return st.lists(
        st.tuples(*map(st.sampled_from, choices)), max_size=40, unique_by=lambda r: r[:-1]
    )


@settings(max_examples=15, deadline=None, derandomize=True)
@given(data=st.data(), answers=st.sampled_from([(4.0,), (1.0, 2.0, 5.0), ("no", "yes"), "xyz"]))
def test_any_incomplete_study_makes_a_report_without_nan(data, answers):
    rated = data.draw(cells("abcdefg", "123", "PQR", ["q1", "q2"], answers))
    judged = data.draw(cells("abcdefgh", "JK", ["q1", "q2"], [*answers, None]))
    ratings = pd.DataFrame(rated, columns=["item", "rater", "pool", "question", "value"])
    judgments = pd.DataFrame(judged, columns=["item", "judge", "question", "value"])
    judgments = judgments[judgments["question"].isin(ratings["question"])]
    built = report([ratings], [judgments], resamples=30)
    document = page(built)
    for text in (prose(built), document.text, *document.downloads().values()):
        assert not re.search(r"\b(nan|NaN|inf|None)\b", text)
    for drawing in document.downloads(".svg").values():
        ElementTree.fromstring(drawing)
