"""Recall, precision and their kin, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from venire.stats import DataError, Scale, analyze, analyze_in_full


def reference(truth, flags, scores):
    return {
        "recall": metrics.recall_score(truth, flags),
        "precision": metrics.precision_score(truth, flags),
        "f1": metrics.f1_score(truth, flags),
        "roc_auc": metrics.roc_auc_score(truth, scores),
        "average_precision": metrics.average_precision_score(truth, scores),
    }


def values(results, pool, judge, part=""):
    rows = results.query("pool == @pool and judge == @judge and versus == '' and slice == @part")
    return rows.set_index("metric")["value"]


def test_on_real_memes_every_figure_is_scikit_learns(real_data):
    ratings = pd.read_csv(real_data / "memes" / "ratings.csv")
    judged = pd.read_csv(real_data / "memes" / "judges.csv")
    analysis = analyze_in_full(ratings, judged, level="nominal", resamples=0)
    for pool, rows in ratings.groupby("pool"):
        both = judged.join(rows.groupby("item")["value"].mean().rename("share"), on="item")
        both = both[both["share"] != 0.5]
        truth, flags = both["share"] > 0.5, both["value"] > 0.5
        expected = reference(truth, flags, both["value"])
        found = values(analysis.results, pool, "qwen2-vl-7b")
        assert found[list(expected)].to_dict() == pytest.approx(expected)
        counts = analysis.confusion.query("pool == @pool and judge != ''")["count"]
        assert counts.tolist() == metrics.confusion_matrix(truth, flags).ravel().tolist()


@pytest.fixture(scope="module")
def harms(ratings_of, judgments_of):
    """Four votes on 300 items, and a judge's probability that each is harmful."""
    random = np.random.default_rng(3)
    harm = random.normal(size=300)
    votes = 1 * (harm + random.normal(0, 0.7, (4, 300)) > 0.6)
    scores = (1 / (1 + np.exp(1 - 2 * (harm + random.normal(0, 0.6, 300))))).round(2)
    words = np.array(["safe", "unsafe"])
    judged = judgments_of(j=words[1 * (scores > 0.5)])
    judged["probabilities"] = [f'{{"safe": {1 - p}, "unsafe": {p}}}' for p in scores]
    return votes, scores, ratings_of(a=words[votes]), judged


@pytest.mark.parametrize("flagged", ["unsafe", "safe"])
def test_the_figures_are_of_the_flagged_answer_and_use_the_probabilities(harms, flagged):
    votes, scores, ratings, judged = harms
    if flagged == "safe":
        votes, flags, scores = 1 - votes, scores <= 0.5, 1 - scores
    else:
        flags = scores > 0.5
    stated = {"q": "safe"} if flagged == "safe" else None
    found = values(analyze(ratings, judged, flagged=stated, resamples=0), "a", "j")
    decided = votes.sum(axis=0) != 2
    expected = reference(votes.sum(axis=0)[decided] > 2, flags[decided], scores[decided])
    others = (votes.sum(axis=0) - votes).ravel() > 1
    human = reference(others, votes.ravel(), votes.ravel())
    expected |= {f"human_{metric}": value for metric, value in human.items()}
    assert found[list(expected)].to_dict() == pytest.approx(expected)


def test_a_threshold_gives_the_wanted_recall_and_is_measured_on_other_items(harms):
    votes, scores, ratings, judged = harms
    positives = scores[votes.sum(axis=0) > 2]
    found = values(analyze(ratings, judged, recall=0.8, resamples=0), "a", "j")
    assert 0.8 <= np.mean(positives >= found["threshold"]) < 0.86
    assert found["recall_at_threshold"] == pytest.approx(0.8, abs=0.06)
    assert found["recall_at_threshold"] != np.mean(positives >= found["threshold"])
    results = analyze(ratings, judged, recall=0.999, resamples=0).set_index("metric")
    assert "too few items with the label" in results.loc["threshold", "note"]


def test_each_category_of_harm_has_its_own_recall(ratings_of, judgments_of):
    kinds = ["hate"] * 10 + ["gore"] * 10 + [None] * 20
    verdicts = ["unsafe" if kind else "safe" for kind in kinds]
    said = ["unsafe"] * 12 + ["safe"] * 24 + ["unsafe"] * 4
    named = ["hate"] * 10 + ["gore"] * 2 + [None] * 24 + ["hate"] * 3 + ["gore"]
    ratings = [
        ratings_of(a=[verdicts] * 3),
        ratings_of(a=[kinds] * 3).assign(question="q.category"),
    ]
    judged = [judgments_of(j=said), judgments_of(j=named).assign(question="q.category").dropna()]
    results = analyze(pd.concat(ratings), pd.concat(judged), resamples=0).query("question == 'q'")
    hate, gore = (values(results, "a", "j", f"q.category={kind}") for kind in ("hate", "gore"))
    assert hate[["recall", "precision", "human_recall"]].tolist() == pytest.approx([1, 10 / 13, 1])
    assert gore[["recall", "precision"]].tolist() == pytest.approx([0.2, 2 / 3])


def test_a_judge_that_never_flags_has_no_precision_and_a_bounded_recall(harms):
    _, _, ratings, judged = harms
    silent = judged.drop(columns="probabilities").assign(value="safe")
    rows = analyze(ratings, silent, resamples=50).query("judge == 'j'").set_index("metric")
    assert rows.loc["precision", "note"] == "j calls none of these items unsafe"
    assert rows.loc["recall", "value"] == 0 < rows.loc["recall", "high"] < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flagged": {"q": "toxic"}}, "'toxic' cannot be flagged: 'q' has 'safe' and 'unsafe'"),
        ({"flagged": {"other": "safe"}}, "no question 'other'"),
        (
            {"flagged": {"q": "safe"}, "scales": {"q": Scale("nominal", ["safe", "unsafe", "x"])}},
            "needs two answers",
        ),
        ({"recall": 90}, "recall must be over 0 and under 1"),
        ({"bar": 0}, "bar must be over 0"),
        ({"judges": pd.DataFrame({"judge": ["j"], "cost": ["cheap"]})}, "row 1 has a cost"),
    ],
)
def test_wrong_settings_are_refused(harms, options, message):
    with pytest.raises(DataError, match=message):
        analyze(*harms[2:], resamples=0, **options)
