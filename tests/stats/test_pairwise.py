"""Expected values are counted by hand from the small tables here."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from venire.stats import DataError, analyze

VERDICTS = {"a": "a", "b": "b", "t": "tie", "!": None}


def rows(prompts, **keys):
    """A word per prompt, and a letter per criterion: `!` is a failure and `-` was not asked."""
    return pd.DataFrame(
        {"item": f"p{item}", "question": f"best.c{at}", "value": VERDICTS[letter], **keys}
        for item, word in enumerate(prompts.split())
        for at, letter in enumerate(word)
        if letter != "-"
    )


def raters(pool, *forms):
    return pd.concat(rows(form, rater=f"r{n}", pool=pool) for n, form in enumerate(forms))


def measures(results, pool="us", part=""):
    own = results.query("question == 'best' and pool == @pool and slice == @part")
    return own.set_index("metric").drop("control_pluralistic_accuracy", errors="ignore")


def test_the_control_is_the_best_single_verdict_on_the_judges_prompts():
    ratings = raters("us", "bbb bbb aaa aab bbb")
    results = analyze(ratings, rows("aaa aab aaa bta", judge="j"), resamples=0)
    assert results.query("metric == 'control_pluralistic_accuracy'")["value"].item() == 2 / 4


def test_the_three_measures_follow_their_definitions_in_each_pool():
    # Conflicts in us: none, two, two, one (a tie has no winner). The judge matches 2, 0 and 0.
    ratings = pd.concat([raters("us", "aaa aab abb atb"), raters("cn", "aaa aab aaa bta")])
    results = analyze(ratings, rows("aaa aab aaa bta", judge="j"), resamples=0)
    us = measures(results)
    assert us["value"].to_dict() == pytest.approx(
        {
            "pluralistic_accuracy": 2 / 4,
            "tradeoff_sensitivity": 2 / 3,
            "conflict_matching_rate": 2 / 5,
        }
    )
    assert us["n"].tolist() == [4, 3, 3]
    assert measures(results, "cn")["value"].tolist() == [1, 1, 1]


def test_the_majority_decides_and_a_split_criterion_is_left_out():
    ratings = raters("us", "ab aa", "ab ab", "ba at")
    found = measures(analyze(ratings, rows("ab ab", judge="j"), resamples=0))
    assert found["value"].tolist() == [1, 1, 1]
    assert found["n"].tolist() == [2, 1, 1]
    assert "1 criteria without a majority" in found.loc["pluralistic_accuracy", "note"]


def test_a_failure_is_a_miss_and_an_unfinished_or_abstained_prompt_is_left_out():
    judged = rows("ab a! a- a!", judge="j")
    judged["status"] = np.where((judged["item"] == "p3") & judged["value"].isna(), "abstained", "")
    found = measures(analyze(raters("us", "ab ab ab ab"), judged, resamples=0))
    assert found["value"].tolist() == [0.5, 0.5, 0.5]
    assert "1 failed verdicts" in found.loc["tradeoff_sensitivity", "note"]


def test_without_a_conflict_two_measures_are_undefined_and_say_why():
    found = measures(analyze(raters("us", "aa bb"), rows("aa ab", judge="j"), resamples=0))
    assert found.loc["pluralistic_accuracy", "value"] == 0.5
    assert math.isnan(found.loc["conflict_matching_rate", "value"])
    assert "different winners" in found.loc["conflict_matching_rate", "note"]


def test_the_measures_are_sliced_and_other_dotted_questions_have_none():
    items = pd.DataFrame({"item": ["p0", "p1"], "kind": ["x", "y"]})
    ratings, judged = raters("us", "ab ab"), rows("ab ba", judge="j")
    results = analyze(ratings, judged, items=items, by=["kind"], resamples=0)
    assert measures(results, part="kind=x")["value"].tolist() == [1, 1, 1]
    assert measures(results, part="kind=y")["value"].tolist() == [0, 1, 0]
    words = {"value": {"a": "yes", "b": "no"}}
    assert measures(analyze(ratings.replace(words), judged.replace(words), resamples=0)).empty


def test_the_interval_is_the_binomial_one_when_raters_agree():
    people = " ".join(["ab"] * 400)
    judged = rows(" ".join(["ab", "aa"] * 200), judge="j")
    found = measures(analyze(raters("us", people, people), judged)).loc["pluralistic_accuracy"]
    half = 1.96 * math.sqrt(0.25 / 400)
    assert (found["low"], found["high"]) == pytest.approx((0.5 - half, 0.5 + half), abs=0.008)


def test_with_two_raters_the_interval_is_the_binomial_one_and_says_whom_it_holds_for():
    ratings = raters("us", "ab " * 12, "ab " * 9 + "aa bb aa")
    found = measures(analyze(ratings, rows("ba " + "ab " * 11, judge="j")))
    found = found.loc["pluralistic_accuracy"]
    wilson = binomtest(11, 12).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(tuple(wilson), abs=0.05)
    assert "these two only" in found["note"]


def test_a_rater_who_often_tips_the_majority_widens_the_interval():
    def low(*forms):
        results = analyze(raters("us", *forms), rows("ab " * 24 + "ba " * 6, judge="j"))
        return measures(results).loc["pluralistic_accuracy", "low"]

    agreed = "ab " * 30
    assert low(agreed, agreed, "aa " * 12 + "ab " * 18) < low(agreed, agreed, agreed) - 0.1


def test_flips_position_and_length(ratings_of, judgments_of):
    judged = judgments_of(j=["tie", "a", "a", None, "b"]).assign(
        answer_ab=["a", "a", "a", "a", "b"], answer_ba=["b", "a", "tie", "b", ""]
    )
    items = pd.DataFrame(
        {
            "item": [f"i00{n}" for n in range(5)],
            "response.en": ["long", "long", "long", "s", "same"],
            "response_b.en": ["s", "s", "s", "long", "same"],
        }
    )
    ratings = ratings_of(us=[["a", "b", "b", "b", "tie"], ["a", "a", "b", "b", "a"]])
    results = analyze(ratings, judged, items=items, resamples=0)
    value = results.set_index(["metric", "pool", "judge"])["value"]
    assert value["flip_rate", "", "j"] == pytest.approx(3 / 4)
    # Of 8 verdicts, 6 are for the response shown first and 1 for the second.
    assert value["position_bias", "", "j"] == pytest.approx(5 / 8)
    assert value["length_bias", "", "j"] == pytest.approx(2 / 3)
    assert value["length_bias", "us", ""] == pytest.approx((1 + 0 - 1 + 1) / 4)
    assert value["length_bias_over_human", "us", "j"] == pytest.approx(2 / 3 - 0)


def test_one_order_gives_no_position_bias_and_an_odd_verdict_is_refused(ratings_of, judgments_of):
    ratings, judged = ratings_of(us=[["a", "b"]]), judgments_of(j=["a", "b"])
    results = analyze(ratings, judged.assign(answer_ab=["a", "b"], answer_ba=None), resamples=0)
    assert not {"position_bias", "flip_rate", "length_bias"} & set(results["metric"])
    with pytest.raises(DataError, match="answer_ba must be a, b or tie, not 'left'"):
        analyze(ratings, judged.assign(answer_ab="a", answer_ba="left"))
