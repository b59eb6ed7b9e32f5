import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.isotonic import IsotonicRegression

from venire.stats import Design, PoolDesign, analyze, analyze_in_full, simulate
from venire.stats.metrics import NULLS


def width(row):
    return row["high"] - row["low"]


def without_raters(ratings):
    """Each rating by a rater of its own, which leaves only the items to resample."""
    return ratings.assign(rater=ratings["rater"] + ratings["item"])


def test_item_intervals_match_scipys_bootstrap(figure):
    design = Design(items=200, correlation=0.9)
    ratings = without_raters(simulate(design).ratings)
    results = analyze(ratings, resamples=4000)
    a, b = (rows["value"].to_numpy().reshape(200, -1) for _, rows in ratings.groupby("pool"))
    counts = (a[..., None] == np.arange(1, 6)).sum(axis=1)
    means = a.mean(axis=1), b.mean(axis=1)
    statistics = {
        ("krippendorff_alpha", "a", ""): lambda rows: krippendorff.alpha(
            value_counts=counts[rows], level_of_measurement="ordinal"
        ),
        ("pearson", "a", "b"): lambda rows: np.corrcoef([m[rows] for m in means])[0, 1],
        ("spearman", "a", "b"): lambda rows: np.corrcoef(
            stats.rankdata([m[rows] for m in means], axis=1)
        )[0, 1],
    }
    for keys, statistic in statistics.items():
        low, high = stats.bootstrap(
            (np.arange(200),), statistic, n_resamples=2000, method="percentile", random_state=0
        ).confidence_interval
        assert width(figure(results, *keys)) == pytest.approx(high - low, rel=0.07), keys


def test_a_mean_has_the_two_way_clustered_error_of_statsmodels(figure):
    pools = (PoolDesign(name="a", annotators=60, alpha=0.3, leniency_share=0.6),)
    ratings = simulate(Design(pools=pools)).ratings
    clusters = np.column_stack([pd.factorize(ratings[key])[0] for key in ("item", "rater")])
    fit = sm.OLS(ratings["value"], np.ones(len(ratings))).fit(
        cov_type="cluster", cov_kwds={"groups": clusters}
    )
    ours = width(figure(analyze(ratings), "mean", "a"))
    assert ours == pytest.approx(2 * stats.t.ppf(0.975, 59) * fit.bse.iloc[0], rel=0.07)
    assert ours > 2 * width(figure(analyze(without_raters(ratings)), "mean", "a"))


@pytest.mark.parametrize("groups", [100, 3000])
def test_copies_of_an_item_in_one_group_add_no_precision(figure, groups):
    values = np.random.default_rng(0).normal(size=groups)
    ratings = pd.DataFrame(
        {"item": np.arange(4 * groups).astype(str), "value": np.repeat(values, 4)}
    )
    items = ratings[["item"]].assign(group=np.arange(4 * groups) // 4)
    results = analyze(ratings.assign(rater="r", pool="a", question="q"), items=items)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert width(figure(results, "mean", "a")) == pytest.approx(high - low, rel=0.1)


def test_a_share_of_nothing_has_the_exact_binomial_bound(ratings_of, judgments_of, figure):
    results = analyze(ratings_of(a=[[1, 2] * 10]), judgments_of(j=[1] * 20))
    rate = figure(results, "failure_rate", judge="j")
    assert (rate["low"], rate["high"]) == pytest.approx(stats.binomtest(0, 20).proportion_ci())


def test_tests_agree_with_intervals_and_hold_a_false_discovery_rate(study):
    analysis = analyze_in_full(**study, by=["domain"], resamples=200)
    tests = analysis.tests.merge(analysis.results)
    is_whole = tests["slice"] == ""
    for _, family in tests.groupby(["metric", is_whole, is_whole & (tests["judge"] == "")]):
        assert (family["q"] >= stats.false_discovery_control(family["p"]) - 1e-12).all()
    # The gap to the best allows for how the leader was chosen, which its interval does not.
    tests = tests.dropna(subset="low").query("metric != 'gap_to_best'")
    tests = tests[tests["metric"].isin(list(NULLS))]  # a share of variance has a test of its own
    null = tests["metric"].map(NULLS)
    assert ((tests["p"] < 0.05) == ((tests["low"] > null) | (tests["high"] < null))).all()


def test_a_rare_failure_has_wilsons_interval(ratings_of, judgments_of, figure):
    judgments = judgments_of(j=[None] * 3 + [1] * 297)
    rate = figure(analyze(ratings_of(a=[[1, 2]]), judgments), "failure_rate", judge="j")
    expected = stats.binomtest(3, 300).proportion_ci(method="wilson")
    assert (rate["low"], rate["high"]) == pytest.approx(expected, rel=0.05)


def test_ties_that_are_left_out_add_no_precision(ratings_of, judgments_of, figure):
    ratings = ratings_of(a=[[1] * 100, [1] * 6 + [2] * 94])
    accuracy = figure(analyze(ratings, judgments_of(j=[1] * 100)), "accuracy", "a", judge="j")
    assert accuracy["low"] == pytest.approx(stats.binomtest(6, 6).proportion_ci().low)


def test_items_rated_once_do_not_earn_alpha_an_interval(ratings_of, figure):
    ratings = ratings_of(a=[[1, 2, 3, 4] * 25, [1, 3, 3, 5]])
    assert "fewer than 5 independent" in figure(analyze(ratings), "within_item_sd", "a")["note"]
    assert np.isnan(figure(analyze(ratings), "krippendorff_alpha", "a")["low"])


def test_spread_between_a_few_raters_reaches_the_chi_squared_limit(ratings_of, figure):
    leniency = np.array([-1.0, -0.6, 0.1, 0.5, 1.0])
    answers = leniency[:, None] + np.random.default_rng(0).normal(size=50)
    row = figure(analyze(ratings_of(a=answers)), "within_item_sd", "a")
    assert row["high"] == pytest.approx(
        leniency.std(ddof=1) * (4 / stats.chi2.ppf(0.025, 4)) ** 0.5, rel=0.01
    )


def test_two_raters_give_possible_limits_and_say_what_is_left_out(ratings_of, figure):
    results = analyze(ratings_of(a=[[1, 2, 3, 4] * 5, [2, 3, 3, 5] * 5]))
    assert figure(results, "within_item_sd", "a")["high"] == pytest.approx((5 - 1) / 2, rel=0.01)
    assert "these two only" in figure(results, "krippendorff_alpha", "a")["note"]


def test_a_calibration_interval_allows_for_overfitting(ratings_of, judgments_of, figure):
    scores, noise = np.random.default_rng(0).normal(size=(2, 60))
    means = scores + noise / 4
    results = analyze(ratings_of(a=[means]), judgments_of(j=scores))
    row = figure(results, "mae_isotonic", "a", judge="j")
    on_own_items = np.abs(IsotonicRegression().fit_transform(scores, means) - means).mean()
    lopsided = (row["value"] - row["low"]) - (row["high"] - row["value"])
    assert lopsided == pytest.approx((row["value"] - on_own_items) / 2, rel=0.25)
