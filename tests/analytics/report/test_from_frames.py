"""`venire.report`. tests/client compares it with a study's, and the notebook has no settings."""

import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import venire
from venire.stats import DataError, Design, JudgeDesign, analyze, simulate

STUDY = simulate(Design(items=20, judges=(JudgeDesign(name="</iframe><b>"),)))


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, venire; assert not {'pandas', 'django'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_notebook_gets_one_frame_that_holds_the_whole_report(tmp_path):
    report = venire.report(STUDY.ratings, STUDY.judgments, resamples=0, title='"><script>菜')
    pd.testing.assert_frame_equal(
        report.results, analyze(STUDY.ratings, STUDY.judgments, resamples=0)
    )
    assert "The scale was guessed" in report.html
    (outer, _), (inner, frame) = Tags(report._repr_html_()).found
    assert (outer, inner, frame["sandbox"]) == ("div", "iframe", "allow-downloads")
    assert frame["srcdoc"].replace('<base href="about:srcdoc">', "") == report.html
    assert "script" not in dict(Tags(report.html).found)
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == report.html
    with pytest.raises(ValueError, match="saved as HTML"):
        report.save(tmp_path / "report.pdf")


def test_conversations_that_open_alike_are_related_as_a_shared_prompt_is():
    items = STUDY.items[["item"]]
    prompts = [f"Question {n // 2}" for n in range(len(items))]
    turns = [  # as pandas reads them from Parquet
        np.array([{"role": "user", "content": prompt}, {"role": "assistant", "content": str(n)}])
        for n, prompt in enumerate(prompts)
    ]
    report = venire.report(STUDY.ratings, items=items.assign(messages=turns), resamples=50)
    expected = analyze(STUDY.ratings, items=items.assign(prompt=prompts), resamples=50)
    pd.testing.assert_frame_equal(report.results, expected)


def test_mistakes_are_explained():
    ratings = STUDY.ratings.assign(status="counted")
    ratings.loc[0, "status"], ratings.loc[2, "value"] = "excluded", None
    for tables, message in [
        ((ratings,), "ratings: row 2 has no value .rows left out for their status are not"),
        ((STUDY.ratings.drop(columns="pool"),), "missing: pool"),
        ((STUDY.ratings, "judgments.csv"), "must be a pandas DataFrame"),
        ((STUDY.ratings[:0],), "there are no ratings"),
    ]:
        with pytest.raises(DataError, match=message):
            venire.report(*tables)
