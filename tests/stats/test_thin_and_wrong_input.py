"""Thin or wrong data gets a stated reason."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from venire.stats import DataError, Scale, analyze, analyze_in_full

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")


@pytest.mark.parametrize(
    ("pools", "keys", "reason", "warning"),
    [
        ({"a": [[1, 2, 3]]}, ("krippendorff_alpha", "a"), "a has only one annotator", "few_raters"),
        ({"a": [[4] * 6] * 3}, ("krippendorff_alpha", "a"), "no variance", "no_variance"),
        ({"a": [[1], [2]]}, ("krippendorff_alpha", "a"), "only one item", "one_pool"),
        ({"a": [[1, None], [None, 2]]}, ("icc", "a"), "no item has two", "single_ratings"),
        ({"a": [[1, 2]], "b": [[None, None, 3]]}, ("pearson", "a", "b"), "no items", "no_overlap"),
        ({"a": [[1, 2]], "b": [[2, 1]]}, ("pearson", "a", "b"), "fewer than 3", "few_items"),
        ({"a": [[1, 2, 3]], "b": [[2, 2, 2]]}, ("spearman", "a", "b"), "b scores", "no_variance"),
        (
            {"a": [[1, 5, 2, 4], [5, 1, 5, 1]], "b": [[1, 2, 3, 4]] * 2},
            ("pearson_disattenuated", "a", "b"),
            "a are almost all noise",
            "low_reliability",
        ),
    ],
)
def test_an_undefined_figure_says_why(ratings_of, figure, pools, keys, reason, warning):
    analysis = analyze_in_full(ratings_of(**pools))
    row = figure(analysis.results, *keys)
    assert np.isnan(row["value"])
    assert reason in row["note"]
    assert warning in set(analysis.warnings["code"])


def test_when_everyone_answers_alike_agreement_is_complete(ratings_of, figure):
    results = analyze(ratings_of(a=[[4] * 6] * 3))
    assert figure(results, "raw_agreement", "a")["value"] == 1


@st.composite
def scraps(draw):
    answers = draw(
        st.sampled_from([[4], [0, 1], [1, 2, 5], [0.1, 0.7], ["x"], list("xy"), list("xyz")])
    )
    items = draw(st.sampled_from([1, 2, 3, 6, 12]))
    row = st.lists(st.sampled_from([*answers, None]), min_size=items, max_size=items)
    pools = draw(st.dictionaries(st.sampled_from("ab"), st.lists(row, min_size=1, max_size=3)))
    judges = draw(st.dictionaries(st.sampled_from("jk"), row, min_size=1))
    levels = [None] if isinstance(answers[0], str) else ["nominal", "ordinal", "interval", "ratio"]
    return pools, judges, draw(st.sampled_from(levels))


@settings(max_examples=40, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(scrap=scraps())
def test_any_scrap_of_a_study_gives_numbers_or_reasons(ratings_of, judgments_of, scrap):
    pools, judges, level = scrap
    traits = pd.DataFrame({"judge": ["j", "k"], "origin": "a", "baseline": ["", "j"]})
    results = analyze(
        ratings_of(**pools), judgments_of(**judges), judges=traits, level=level, resamples=40
    )
    assert not np.isinf(results[["value", "low", "high"]]).any(axis=None)
    assert (results["note"][results["value"].isna()] != "").all()
    assert not results["note"].str.contains(r"\bnan\b").any()
    bounded = results.dropna(subset="low")
    assert bounded["value"].between(bounded["low"], bounded["high"]).all()
    assert not results.duplicated(["metric", "pool", "versus", "judge"]).any()


@pytest.mark.parametrize(
    ("spoil", "arguments", "message"),
    [
        (lambda table: table[:0], {}, "there are no ratings"),
        (lambda table: table.drop(columns="rater"), {}, "missing: rater"),
        (lambda table: pd.concat([table, table[:1]]), {}, "row 5 repeats"),
        (lambda table: table.assign(value=[1, None, 2, 3]), {}, "row 2 has no value"),
        (lambda table: table.assign(pool=["a", "a", None, "a"]), {}, "row 3 has no pool"),
        (lambda table: table.assign(value=[1, np.inf, 2, 3]), {}, "off its scale"),
        (lambda table: table.assign(value=[1, "two", 2, 3]), {}, "mixes numbers and labels"),
        (lambda table: table.assign(value=list("wxyz")), {"level": "ordinal"}, "no known order"),
        (lambda table: table.assign(value=-1), {"level": "ratio"}, "negative"),
        (lambda table: table, {"scales": {"q": Scale("ordinal", (1, 2, 3))}}, "the first is '4'"),
        (lambda table: table, {"level": "likert"}, "not one of"),
        (lambda table: table, {"resamples": 10**9}, "resamples must be"),
        (lambda table: table, {"seed": -1}, "seed"),
        (lambda table: table.to_dict(), {}, "must be a pandas DataFrame"),
    ],
)
def test_unusable_ratings_are_refused(ratings_of, spoil, arguments, message):
    with pytest.raises(DataError, match=message):
        analyze(spoil(ratings_of(a=[[1, 2], [3, 4]])), **arguments)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"value": ["good", 1]}, "off its scale"),
        ({"value": [None, 1], "status": "answered"}, "answered but has no value"),
        ({"probabilities": "[0.5, 0.5]"}, "must be JSON objects"),
        ({"probabilities": '{"1": -1}'}, "must be JSON objects"),
    ],
)
def test_unusable_judgments_are_refused(ratings_of, judgments_of, columns, message):
    with pytest.raises(DataError, match=message):
        analyze(ratings_of(a=[[1, 2]]), judgments_of(j=[1, 2]).assign(**columns))


def test_more_than_a_hundred_pools_are_refused(ratings_of):
    with pytest.raises(DataError, match="101 pools and the limit is 100"):
        analyze(ratings_of(**{f"p{number}": [[1]] for number in range(101)}))


def test_the_tables_that_come_in_are_left_as_they_were(study):
    copies = {name: table.copy(deep=True) for name, table in study.items()}
    analyze(**study, resamples=0)
    for name, copy in copies.items():
        pd.testing.assert_frame_equal(study[name], copy)


def test_just_the_rows_that_draw_on_simulated_data_say_so(study):
    ratings = study["ratings"].assign(simulated=study["ratings"]["pool"] == "b")
    judgments = study["judgments"].assign(simulated=study["judgments"]["judge"] == "plain")
    results = analyze(ratings, judgments, judges=study["judges"], resamples=0)
    tainted = (
        (results[["pool", "versus"]] == "b").any(axis=1)
        | (results["judge"] == "plain")
        | results["metric"].str.endswith(("_change", "verdict_flip_rate"))
        | results["metric"].str.endswith("_best")  # plain is one of the rivals
        | results["metric"].str.startswith("variance_")  # over both pools
    )
    assert results["note"].str.contains("simulated").tolist() == tainted.tolist()


def test_a_judgment_beyond_the_declared_scale_is_refused(ratings_of, judgments_of):
    scales = {"q": Scale("ordinal", (1, 2, 3))}
    with pytest.raises(DataError, match=r"\(1 to 3\); the first is 7"):
        analyze(ratings_of(a=[[1, 2]]), judgments_of(j=[2.5, 7]), scales=scales)


def test_a_resample_without_variance_does_not_blow_up_an_interval(ratings_of, figure):
    ratings = ratings_of(a=[[0.1] * 17 + [0.7] * 3, [0.3] * 17 + [0.7] * 3])
    ratings["rater"] += ratings["item"]
    assert figure(analyze(ratings), "cronbach_alpha", "a")["low"] > -1
