import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import accuracy_score, cohen_kappa_score

from benchmarks.validity.worlds import CEILING_75, EVEN, Pool, World, blur, flags, on_scale
from venire.stats import Design, JudgeDesign, PoolDesign, analyze, analyze_in_full, simulate


def majority(answers):
    modes = answers.mode()
    return modes.iloc[0] if len(modes) == 1 else np.nan


def test_a_judge_against_a_pool_matches_scipy(results, by_item, figure):
    both = by_item[["a", "variant"]].dropna()
    pool, judge = both["a"], both["variant"]
    expected = {
        "mae": (judge - pool).abs().mean(),
        "bias": (judge - pool).mean(),
        "pearson": stats.pearsonr(judge, pool).statistic,
        "spearman": stats.spearmanr(judge, pool).statistic,
        "compression": judge.std() / pool.std(),
    }
    found = {metric: figure(results, metric, "a", judge="variant")["value"] for metric in expected}
    assert found == pytest.approx(expected)


def test_kappa_matches_scikit_learn_and_counts_ties(study, results, figure):
    labels = study["ratings"].query("pool == 'a'").groupby("item")["value"].agg(majority)
    answers = study["judgments"].query("judge == 'plain'").set_index("item")["answer"]
    pair = labels.dropna(), answers[labels.dropna().index]
    kappa = figure(results, "cohen_kappa", "a", judge="plain")
    assert kappa["value"] == pytest.approx(cohen_kappa_score(*pair))
    assert f"{labels.isna().sum()} ties left out" in kappa["note"]
    assert kappa["n"] == labels.count()
    accuracy = figure(results, "accuracy", "a", judge="plain")["value"]
    assert accuracy == pytest.approx(accuracy_score(*pair))
    top_two = figure(results, "top_two_share", judge="plain")["value"]
    assert top_two == pytest.approx((answers >= 4).mean())


def test_the_human_baseline_is_each_rater_held_out_in_turn(study, results, by_item, figure):
    rows = []
    for item, values in study["ratings"].query("pool == 'a'").groupby("item")["value"]:
        for held in values.index if len(values) > 1 else ():
            rest = values.drop(held)
            rows.append(
                (values[held], rest.mean(), majority(rest), by_item["plain"][item], len(values))
            )
    own, rest, label, judge, count = np.array(rows).T
    weight, clear = 1 / count, ~np.isnan(label)
    labels = {"y1": own[clear], "y2": label[clear], "sample_weight": weight[clear]}
    covariance = np.cov(own, rest, aweights=weight)
    expected = {
        "human_mae": np.average(abs(own - rest), weights=weight),
        "mae_over_human": np.average(abs(judge - rest) - abs(own - rest), weights=weight),
        "human_pearson": covariance[0, 1] / np.sqrt(covariance.diagonal().prod()),
        "human_kappa": cohen_kappa_score(**labels),
        "human_accuracy": np.average((own == label)[clear], weights=weight[clear]),
    }
    found = {metric: figure(results, metric, "a", judge="plain")["value"] for metric in expected}
    assert found == pytest.approx(expected)


def tilt_by_hand(table, judge):
    errors = table[["a", "b"]].sub(table[judge], axis=0).abs().mean()
    return errors["b"] - errors["a"]


def test_tilt_follows_its_definition(results, by_item, figure):
    def found(metric, judge=""):
        return figure(results, metric, "a", "b", judge)["value"]

    table = by_item.drop(columns="variant").dropna()
    table["wide"] = np.interp(table["plain"], [table["plain"].min(), table["plain"].max()], [1, 5])
    plain, other, wide = (tilt_by_hand(table, judge) for judge in ("plain", "other", "wide"))
    change = tilt_by_hand(by_item.dropna(), "variant") - tilt_by_hand(by_item.dropna(), "plain")
    assert [
        found("tilt", "plain"),
        found("tilt_calibration", "plain") + found("tilt_orientation", "plain"),
        found("origin_tilt", "origin=a"),
        found("origin_tilt_gap"),
        found("tilt_stretched", "plain"),
        found("tilt_change", "variant"),
    ] == pytest.approx([plain, plain, plain, plain - other, wide, change])


@pytest.mark.parametrize("shares", [EVEN, CEILING_75, flags(0.15)])
def test_orientation_is_the_gap_between_correlations_with_the_hidden_tastes(figure, shares):
    random = np.random.default_rng(0)
    world = World(20_000, "normal", 0.4, random)
    first = Pool("a", EVEN if len(shares) == 5 else flags(0.5))
    scores = {name: blur(world.blend(lean), 0.7, random) for name, lean in (("j", 0.8), ("k", 0.5))}
    results = analyze(
        world.ratings(first, Pool("b", shares)),
        pd.concat(world.judge(name, on_scale(each, first)) for name, each in scores.items()),
        judges=pd.DataFrame({"judge": ["j", "k"], "baseline": ["k", ""]}),
        resamples=0,
    )
    j, k = (np.subtract(*np.corrcoef([each, *world.tastes])[0, 1:]) for each in scores.values())
    keys = ("orientation", "j"), ("orientation", "k"), ("orientation_change", "j")
    found = [figure(results, metric, "a", "b", judge)["value"] for metric, judge in keys]
    assert found == pytest.approx([j, k, j - k], abs=0.025)
    assert figure(results, "taste_correlation", "a", "b")["value"] == pytest.approx(0.4, abs=0.03)


def test_leniency_shows_as_calibration_and_not_as_orientation(figure):
    design = Design(
        items=2000,
        correlation=0,
        pools=(
            PoolDesign(name="a", annotators=200),
            PoolDesign(name="b", annotators=200, mean=3.5),
        ),
        judges=(JudgeDesign(name="j"),),
    )
    study = simulate(design)
    results = analyze(study.ratings, study.judgments, resamples=200)
    assert figure(results, "tilt_calibration", "a", "b", "j")["high"] < -0.2
    for metric in ("orientation", "tilt_orientation"):
        row = figure(results, metric, "a", "b", "j")
        assert row["low"] < 0 < row["high"]


def test_a_variant_is_paired_with_its_baseline(results, by_item, figure):
    table = by_item[["a", "plain", "variant"]].dropna()
    errors = table[["plain", "variant"]].sub(table["a"], axis=0)
    for metric, each in {
        "mae_change": errors.abs().mean(),
        "bias_change": errors.mean(),
        "pearson_change": table.corr()["a"],
        "compression_change": table.std() / table["a"].std(),
    }.items():
        change = figure(results, metric, "a", judge="variant")["value"]
        assert change == pytest.approx(each["variant"] - each["plain"]), metric


def test_a_refusal_is_counted_and_never_scored(ratings_of, judgments_of, figure):
    judgments = judgments_of(j=[2, 2, None, None, None]).assign(
        status=["answered", "answered", "refused", "refused", "truncated"]
    )
    analysis = analyze_in_full(ratings_of(a=[[1, 2, 5, 5, 5]]), judgments)
    rate = figure(analysis.results, "failure_rate", judge="j")
    assert (rate["value"], rate["note"]) == (0.6, "2 refused, 1 truncated")
    assert figure(analysis.results, "mae", "a", judge="j")[["value", "n"]].tolist() == [0.5, 2]
    assert "judge_failures" in set(analysis.warnings["code"])


def test_a_judge_of_labels_is_scored_against_each_majority(ratings_of, judgments_of, figure):
    a, b, judge = list("xyzxyzxy"), list("xyzzzzzz"), list("xyzxyzxw")
    results = analyze(ratings_of(a=[a, a], b=[b, b]), judgments_of(j=judge))
    kappa = figure(results, "cohen_kappa", "a", judge="j")["value"]
    assert kappa == pytest.approx(cohen_kappa_score(a, judge))
    assert figure(results, "accuracy_tilt", "a", "b", "j")["value"] == pytest.approx(7 / 8 - 4 / 8)


def test_a_judge_that_gives_the_majority_label_may_stand_in(ratings_of, judgments_of, figure):
    generator = np.random.default_rng(0)
    truth = generator.choice(list("xyz"), 80)
    answers = np.where(
        generator.random((5, 80)) < 0.7, truth, generator.choice(list("xyz"), (5, 80))
    )
    results = analyze(ratings_of(a=answers), judgments_of(good=truth, bad=np.roll(truth, 1)))
    assert figure(results, "alt_test_winning_rate", "a", judge="good")["value"] == 1
    assert figure(results, "alt_test_winning_rate", "a", judge="bad")["value"] == 0


def test_the_prediction_powered_mean_is_the_regression_estimate(study, by_item, figure):
    ratings = study["ratings"].query("pool == 'a' and item <= 'i060'")
    table = by_item.loc[ratings["item"].unique()]
    line = sm.OLS(table["a"], sm.add_constant(table["plain"])).fit()
    results = analyze(ratings, study["judgments"].query("judge == 'plain'"))
    powered, alone = figure(results, "ppi_mean", "a", judge="plain"), figure(results, "mean", "a")
    expected = line.predict([1, by_item["plain"].mean()])[0]
    assert powered["value"] == pytest.approx(expected, abs=0.005)  # it is cross-fitted
    assert powered["high"] - powered["low"] < alone["high"] - alone["low"]


def test_calibration_maps_match_other_libraries(study, analysis, by_item):
    maps = analysis.calibration_maps.query("pool == 'a' and judge == 'plain'").set_index("method")
    table = by_item[["a", "plain"]].dropna()
    scores, means = table["plain"], table["a"]
    for method, expected in {
        "linear": np.polyval(np.polyfit(scores, means, 1), scores),
        "isotonic": IsotonicRegression().fit_transform(scores, means),
    }.items():
        curve = maps.loc[method]
        assert np.interp(scores, curve["score"], curve["calibrated"]) == pytest.approx(expected)

    texts = study["judgments"].query("judge == 'plain'").set_index("item")["probabilities"]
    masses = pd.DataFrame(texts[table.index].map(json.loads).tolist()).fillna(0)

    def error(temperature):
        tempered = masses ** (1 / temperature)
        expected = tempered @ masses.columns.astype(float) / tempered.sum(axis=1)
        return ((expected - means.to_numpy()) ** 2).sum()

    best = optimize.minimize_scalar(error, bounds=(1 / 8, 64))
    assert error(maps.loc["temperature", "temperature"]) == pytest.approx(best.fun, rel=1e-3)


def test_a_map_is_never_judged_on_an_items_own_group(ratings_of, judgments_of, figure):
    """Twin items share a score and a mean, so a map that saw one twin would know the other."""
    means = np.repeat(np.arange(10.0) ** 2, 10)
    ratings, judgments = ratings_of(a=[means]), judgments_of(j=np.repeat(np.arange(10.0), 10))
    items = pd.DataFrame({"item": ratings["item"], "group": means})
    assert figure(analyze(ratings, judgments), "mae_isotonic", "a", judge="j")["value"] == 0
    grouped = analyze(ratings, judgments, items=items)
    assert figure(grouped, "mae_isotonic", "a", judge="j")["value"] >= 1


def test_worth_inverts_the_spearman_brown_formula(ratings_of, judgments_of, figure):
    """Raters and judge see one truth, and the judge with a quarter of a rater's noise variance."""
    random = np.random.default_rng(0)
    truth = random.normal(size=4000)
    ratings = ratings_of(a=truth + random.normal(size=(6, 4000)))
    judgments = judgments_of(
        good=10 * (truth + random.normal(0, 0.5, 4000)), backwards=-truth, flat=np.zeros(4000)
    )
    results = analyze(ratings, judgments, level="interval", resamples=0)
    worths = [
        figure(results, "annotators_worth", "a", judge=name)["value"]
        for name in ("good", "backwards", "flat")
    ]
    assert worths == pytest.approx([4, 0, 0], rel=0.1)


def test_a_judge_gains_nothing_by_failing_on_the_hard_items(ratings_of, judgments_of, figure):
    random = np.random.default_rng(0)
    truth, hard = random.normal(size=300), np.arange(300) < 90
    scores = truth + np.where(hard, 2, 0.3) * random.normal(size=300)
    judgments = judgments_of(steady=scores, failing=np.where(hard, None, scores))
    ratings = ratings_of(a=truth + random.normal(0, 0.5, (5, 300)))
    results = analyze(ratings, judgments, resamples=200)
    errors = [figure(results, "mae", "a", judge=name)["value"] for name in ("failing", "steady")]
    assert errors[0] < errors[1] / 2
    assert figure(results, "gap_to_best", "a", judge="failing")["value"] == pytest.approx(0)
    assert figure(results, "failure_error_gap", "a", judge="failing")["low"] > 0
