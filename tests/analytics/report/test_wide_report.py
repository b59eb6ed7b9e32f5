"""A report with too many figures for one page. The limits are lowered to keep the study small."""

import io
import re
import zipfile

import pytest

from tests.analytics.report.studies import Document, decoded, judge, pool, report, rows, taste
from tests.support.scenes import run_command
from venire.analytics.report import render, tables
from venire.analytics.report.render import HtmlReport, render_report
from venire.analytics.report.sections import judges

EAST, WEST = taste(1, 30), taste(2, 30)
POOLS = [pool("east", EAST, raters=4), pool("west", WEST, raters=4)]
SCORES = {"a-mixed": (EAST + WEST) / 2, "b-flat": 0 * EAST + 3, "c-western": WEST}


@pytest.fixture(scope="module")
def built():
    return report(POOLS, [judge(*each) for each in SCORES.items()], resamples=50)


@pytest.fixture(autouse=True)
def _low_limits(monkeypatch):
    monkeypatch.setattr(render, "MAX_FIGURES", 0)
    monkeypatch.setattr(tables, "SHOWN_ROWS", 5)
    monkeypatch.setattr(judges, "MAX_ROWS", 5)


def archive_of(html):
    [link] = [a for a in Document(html).named("a") if a.get("download") == "appeal.zip"]
    archive = zipfile.ZipFile(io.BytesIO(decoded(link["href"])))
    return {name.partition("-appeal-")[2]: archive.read(name) for name in archive.namelist()}


def test_judges_and_pools_stand_side_by_side_with_the_errors_that_pandas_gives(built):
    table = rows(archive_of(HtmlReport(built).body())["distance-from-each-pool.csv"].decode())
    names = ["One more annotator", "A constant answer", "c-western", "a-mixed", "b-flat"]
    assert [row["judge"] for row in table] == names
    for ratings, name in zip(POOLS, ("east", "west"), strict=True):
        means = ratings.groupby("item", sort=False)["value"].mean()
        for row in table[2:]:
            error = (means - SCORES[row["judge"]]).abs().mean()
            assert float(row[f"mae_{name}"]) == pytest.approx(error)


def test_recall_and_precision_stand_side_by_side_too():
    people = [each.assign(value=1 * (each["value"] > 3)) for each in POOLS]
    flags = [judge(name, 1.0 * (scores > 3.5)) for name, scores in SCORES.items()]
    text = Document(render_report(report(people, flags, resamples=0), "html")).text
    assert re.search(r"Recall of “1” Judgeeastwest One more annotator.* b-flat0%.?0%", text)
    assert "Precision of “1”" in text


def test_the_short_file_has_every_decision_and_finding_and_says_where_the_rest_is(built):
    html = HtmlReport(built)
    short, full = html.file(), html.file(full=True)
    for kept in (
        r'<div class="report-choice.*?</section>',
        r'<ul class="report-findings">.*?</ul>',
    ):
        assert re.findall(kept, short, re.DOTALL) == re.findall(kept, full, re.DOTALL) != []
    text = Document(short).text
    assert f"The report has {len(built.results)} figures, so this file holds only the main" in text
    assert "Worth for each pool" in text
    assert ("After calibration" in short, "After calibration" in full) == (False, True)
    assert "The CSV file holds the rest" not in text
    assert not re.search(r'<script|href="(?!data:|#)', short)


def test_a_table_that_is_cut_short_on_the_tab_is_in_the_archive_or_in_the_results(built):
    body = HtmlReport(built).body()
    assert len(rows(archive_of(body)["annotators.csv"].decode())) == 8
    assert "The first 5 of 8 rows. The CSV file holds the rest. Bias" in Document(body).text
    assert "5 of 6 rows. The CSV file of every figure, under Methods, holds" in body


def test_the_command_that_the_short_file_names_gives_the_rest(tmp_path):
    POOLS[0].to_csv(ratings := tmp_path / "ratings.csv", index=False)
    for options in ([], ["--full"]):
        out = tmp_path / f"{len(options)}.html"
        run_command("analyze", str(ratings), "--resamples", "0", "--out", str(out), *options)
        assert ("Use of the scale by each pool" in out.read_text("utf-8")) == bool(options)
