"""Averages from a rated sample and judges, and differences between systems."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sacrebleu import corpus_chrf
from scipy import stats

from benchmarks.few_ratings import SCALES, Case, simulate
from venire.stats import DataError, score_systems
from venire.stats.judges.prediction_powered import cross_fitted_predictions

ITEMS, RATINGS, JUDGMENTS = simulate(Case(prompts=400, share=0.2), seed=1)
EVERYTHING = simulate(Case(prompts=400, share=1), seed=1)[1]


def figures(items=ITEMS, ratings=RATINGS, judgments=JUDGMENTS):
    results = score_systems(items, ratings, judgments, scales=SCALES, resamples=500)
    own = results.query("system == 'a' and label == ''").set_index("metric")
    return own.assign(width=own["high"] - own["low"])


def quality(table):
    means = table.query("question == 'quality'").groupby("item")["value"].mean().astype(float)
    return means[means.index % 2 == 0]


def test_the_mean_is_near_the_regression_estimate_and_surer_than_the_ratings_alone():
    scores = JUDGMENTS.query("question == 'quality' and item % 2 == 0")
    scores = sm.add_constant(scores.pivot(index="item", columns="judge", values="value") * 1.0)
    means = quality(RATINGS)
    expected = sm.OLS(means, scores.loc[means.index].astype(float)).fit().predict(scores).mean()
    powered, alone = figures(), figures(judgments=None)
    assert powered["value"]["mean"] == pytest.approx(expected, abs=0.03)
    assert alone["value"]["mean"] == pytest.approx(means.mean())
    assert (powered["width"] < 0.9 * alone["width"]).all()
    assert powered["note"].str.startswith("prediction-powered, with 3 judges").all()


def test_no_group_is_predicted_from_its_own_ratings():
    draw = np.random.default_rng(0)
    scores, groups = draw.normal(size=(60, 30)), np.arange(60) // 2
    means = scores.sum(axis=1)
    changed = means + 5 * (groups == 7)
    before, after = (cross_fitted_predictions(scores, each, groups) for each in (means, changed))
    assert before[groups == 7] == pytest.approx(after[groups == 7])
    assert before[groups == 8] != pytest.approx(after[groups == 8])


def test_judges_that_fail_on_bad_items_and_favour_a_system_do_not_move_the_figures():
    case = Case(prompts=600, share=0.3, fails_on_bad_items=True)
    found = figures(*simulate(case, seed=0))
    assert ((found["value"] - pd.Series(case.truth())).abs() < 0.75 * found["width"]).all()


def test_ratings_of_chosen_items_move_no_figure():
    worst = EVERYTHING[EVERYTHING["item"].isin(quality(EVERYTHING).nsmallest(150).index)]
    others = worst[~worst["item"].isin(RATINGS["item"])]
    found = figures(ratings=pd.concat([RATINGS, others]))
    pd.testing.assert_frame_equal(found[["value", "low"]], figures()[["value", "low"]])
    assert "outside the random sample are left out" in found["note"]["mean"]

    for ratings in (worst, worst[worst["item"].isin(RATINGS["item"])]):
        mean = figures(ratings=ratings).loc["mean"]
        assert np.isnan(mean["low"])
        assert "the rated part may not be random" in mean["note"]
    unmarked = figures(ITEMS.drop(columns="in_sample"), worst)["note"]["mean"]
    assert unmarked.startswith("about the rated responses only")


def test_a_sample_that_is_half_rated_has_intervals():
    assert figures(ratings=RATINGS[RATINGS["item"] % 3 > 0])["width"].notna().all()


def test_a_judge_whose_gaps_follow_the_sample_is_left_out():
    is_rated = JUDGMENTS["item"].isin(RATINGS["item"])
    only_rated = (JUDGMENTS["judge"] == 0) & is_rated
    held_out = (JUDGMENTS["judge"] == 1) & ~(is_rated & (JUDGMENTS["item"] < 400))
    found = figures(judgments=JUDGMENTS[only_rated | held_out | (JUDGMENTS["judge"] == 2)])
    assert found["note"]["mean"] == "prediction-powered, with 1 judge"


def test_a_follow_up_and_another_pools_items_are_not_predicted():
    ratings = RATINGS[(RATINGS["question"] == "safety") | (RATINGS["item"] % 3 > 0)]
    assert figures(ratings=ratings)["note"]["mean"] == ""
    items = ITEMS.assign(pools=np.where(ITEMS["item"] < 400, "p q", "q"))
    ratings = RATINGS[RATINGS["item"] < 400]
    assert figures(items, ratings)["value"].tolist() == pytest.approx(
        figures(items[:400], ratings)["value"].tolist()
    )


def test_a_difference_is_paired_by_prompt():
    items, ratings = ITEMS.drop(columns="in_sample"), RATINGS.assign(rater=range(len(RATINGS)))
    ratings = ratings[ratings["item"] != ratings["item"].max()]  # its partner has no pair
    means = ratings.query("question == 'quality'").groupby("item")["value"].mean().astype(float)
    test = stats.ttest_rel(means.to_numpy()[:-1:2], means.to_numpy()[1::2])
    found = figures(items, ratings).loc["mean_difference"]
    assert found["versus"] == "b"
    assert found["value"] == pytest.approx(np.mean(test.confidence_interval()))
    assert found["width"] == pytest.approx(np.ptp(test.confidence_interval()), rel=0.12)


def test_systems_without_a_violation_are_not_surely_equal():
    ratings = RATINGS.query("question == 'safety'").assign(value="safe")
    found = figures(ratings=ratings)
    assert found["high"]["violation_rate"] > 2 / found["n"]["violation_rate"]
    assert found["low"]["violation_rate_difference"] < -0.01


def test_scores_against_references_differ_on_common_prompts_only():
    references = [
        f"the {word} is on the table" for word in ["cup", "pen", "hat", "key", "map", "box", "jar"]
    ]
    first = pd.DataFrame({"group": range(7), "reference": references, "response": references})
    second = first[:6].assign(response=first["response"].str[:-9], system="b")
    items = pd.concat([first.assign(system="a"), second]).assign(item=range(13))
    found = figures(items, None, None).loc["chrf_difference"]
    assert found["value"] == pytest.approx(
        100 - corpus_chrf(second["response"].tolist(), [references[:6]]).score
    )
    assert (found["n"], found["q"] < 0.05) == (12, True)


def test_a_mark_that_is_neither_true_nor_false_is_refused():
    with pytest.raises(DataError, match="'0' has 'maybe' for in_sample"):
        figures(ITEMS.assign(in_sample="maybe"))
