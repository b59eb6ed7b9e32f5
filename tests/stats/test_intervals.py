import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from venire.stats import Design, PoolDesign, analyze, analyze_in_full, simulate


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
    pools = (PoolDesign(name="a", raters=60, alpha=0.3, leniency_share=0.6),)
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
    for _, family in tests.groupby(["metric", tests["slice"] == ""]):
        assert family["q"].tolist() == pytest.approx(stats.false_discovery_control(family["p"]))
    tests = tests.query("metric not in ('permutation_p', 'spread_ratio')")
    assert ((tests["p"] < 0.05) == ((tests["low"] > 0) | (tests["high"] < 0))).all()
