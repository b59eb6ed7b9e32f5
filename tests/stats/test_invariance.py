"""What must not change a figure, and what must change it in a known way."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from venire.stats import Design, JudgeDesign, PoolDesign, Scale, analyze, simulate

KEYS = ["metric", "pool", "versus", "judge"]
NUMBERS = ["value", "low", "high"]
quick = settings(
    max_examples=5, deadline=None, derandomize=True, database=None, phases=[Phase.generate]
)


@st.composite
def studies(draw):
    pools = tuple(
        PoolDesign(
            name=name, annotators=draw(st.integers(4, 9)), ratings_per_item=draw(st.integers(2, 4))
        )
        for name in "ab"
    )
    design = Design(items=draw(st.integers(12, 60)), pools=pools, judges=(JudgeDesign(name="j"),))
    study = simulate(design, draw(st.integers(0, 1000)))
    ratings = study.ratings.sample(frac=draw(st.sampled_from([1, 0.8])), random_state=0)
    return ratings, study.judgments[["item", "judge", "question", "value"]]


def run(ratings, judgments, level="ordinal"):
    scales = {"quality": Scale(level, (1, 2, 3, 4, 5))}
    return analyze(ratings, judgments, scales=scales, resamples=100).set_index(KEYS).sort_index()


def assert_close(found, expected):
    pd.testing.assert_frame_equal(found[NUMBERS], expected[NUMBERS], atol=1e-5)


def negated(results, metrics):
    flips = results.index.get_level_values("metric").isin(metrics)
    results = results.copy()
    results.loc[flips, NUMBERS] = -results.loc[flips, ["value", "high", "low"]].to_numpy()
    return results


@quick
@given(studies(), st.integers(0, 1000))
def test_row_order_and_rater_names_change_nothing(study, seed):
    ratings, judgments = study
    names = ratings["rater"].unique()
    renamed = dict(zip(names, np.random.default_rng(seed).permutation(names), strict=True))
    shuffled = ratings.assign(rater=ratings["rater"].map(renamed)).sample(frac=1, random_state=seed)
    found = run(shuffled, judgments.sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(found, run(ratings, judgments), check_exact=True)


@quick
@given(studies())
def test_swapping_pools_turns_the_directed_figures_round(study):
    ratings, judgments = study
    other = {"a": "b", "b": "a"}
    swapped = run(ratings.assign(pool=ratings["pool"].map(other)), judgments).reset_index()
    single = swapped["versus"] == ""
    swapped.loc[single, "pool"] = swapped.loc[single, "pool"].replace(other)
    swapped = swapped.set_index(KEYS).sort_index()
    directed = ["mean_difference", "orientation", "tilt", "tilt_stretched"]
    expected = negated(run(ratings, judgments), [*directed, "tilt_calibration", "tilt_orientation"])
    ratio = ("spread_ratio", "a", "b", "")
    assert swapped["value"][ratio] == pytest.approx(1 / expected["value"][ratio], nan_ok=True)
    apart = ["spread_ratio", "permutation_p", "pools_differ"]  # the last two deal raters anew
    assert_close(swapped.drop(apart), expected.drop(apart))


@quick
@given(studies())
def test_a_reversed_scale_only_turns_the_signed_figures_round(study):
    reversed_ = run(*(table.assign(value=6 - table["value"]) for table in study))
    expected = negated(run(*study), ["bias", "mean_difference"])
    assert reversed_.loc["mean", "value"].tolist() == pytest.approx(
        6 - expected.loc["mean", "value"]
    )
    apart = ["mean", "ppi_mean", "top_two_share", "modal_share", "permutation_p", "pools_differ"]
    apart += ["risk_ratio", *(f"threshold_{point}" for point in range(2, 6))]
    assert_close(reversed_.drop(apart, errors="ignore"), expected.drop(apart, errors="ignore"))


@pytest.mark.parametrize(("factor", "offset"), [(1e-3, 0), (1e6, 0), (1, 1e6)])
def test_the_unit_and_origin_of_a_scale_leave_correlations_alone(study, factor, offset):
    tables = study["ratings"], study["judgments"][["item", "judge", "question", "value"]]
    moved = (table.assign(value=table["value"] * factor + offset) for table in tables)
    unitless = ["krippendorff_alpha", "cronbach_alpha", "pearson", "orientation", "xrr"]
    found, expected = (
        analyze(*each, level="interval", resamples=100).set_index(KEYS).loc[unitless]
        for each in (moved, tables)
    )
    assert_close(found, expected)
