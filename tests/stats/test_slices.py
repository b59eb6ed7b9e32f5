import pandas as pd
import pytest

from venire.stats import DataError, analyze

COMPARED = ["metric", "pool", "versus", "judge", "value", "low", "high", "n"]


def assert_slice_is(results, name, alone):
    part = results[results["slice"] == name].reset_index(drop=True)
    pd.testing.assert_frame_equal(part[COMPARED], alone[COMPARED])


def test_an_item_slice_is_the_analysis_of_those_items(study):
    results = analyze(**study, by=["domain"], resamples=50)
    assert set(results["slice"]) == {"", "domain=architecture", "domain=fashion", "domain=food"}
    food = study["items"].query("domain == 'food'")["item"]
    part = {name: study[name][study[name]["item"].isin(food)] for name in ("ratings", "judgments")}
    assert_slice_is(results, "domain=food", analyze(**study | part, resamples=50))


@pytest.mark.parametrize("source", ["raters", "ratings"])
def test_a_rater_slice_is_the_analysis_of_those_raters(study, source):
    ratings = study["ratings"]
    ages = ratings["rater"].str[-1].map(lambda digit: "young" if digit in "12345" else None)
    labelled = ratings.assign(age=ages)
    tables = {"ratings": labelled}
    if source == "raters":
        tables = {
            "ratings": ratings,
            "raters": labelled[["rater", "pool", "age"]].drop_duplicates(),
        }
    results = analyze(**tables, by=["age"], resamples=50)
    assert set(results["slice"]) == {"", "age=young"}
    assert_slice_is(results, "age=young", analyze(ratings[ages == "young"], resamples=50))


@pytest.mark.parametrize(
    ("column", "message"),
    [("colour", "domain, group"), ("item", "150 values and the limit is 100")],
)
def test_a_column_that_cannot_slice_is_refused(study, column, message):
    with pytest.raises(DataError, match=message):
        analyze(**study, by=[column])
