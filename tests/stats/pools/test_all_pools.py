"""The matrix, the overall test and the groups of many pools."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.many_cultures_worlds import Cultures
from benchmarks.validity.worlds import CEILING_75, EVEN, EXTREME
from venire.stats import DataError, analyze, analyze_in_full

BLOCS = Cultures(pools=9, items=200, blocs=(0, 1, 2), item=0.1, bloc_taste=0.6)


def ratings_in(world):
    return world.study(np.random.default_rng(0))[0]


@pytest.fixture(scope="module")
def blocs():
    return ratings_in(BLOCS)


@pytest.fixture(scope="module")
def whole(blocs):
    return analyze_in_full(blocs, resamples=100)


def test_many_pools_get_one_figure_a_pair_and_their_true_groups(whole, figure):
    pairs = whole.results[whole.results["versus"] != ""]
    assert pairs["metric"].tolist() == ["taste_correlation"] * 36
    assert whole.verdicts.empty
    assert whole.results.query("metric == 'taste_group'")["value"].tolist() == [1, 2, 3] * 3
    overall = figure(whole.results, "overall_taste_correlation")
    assert overall["low"] < (9 + 27 * 0.1 / 0.7) / 36 < overall["high"] < 1


def test_a_chosen_pair_gets_the_figures_of_those_two_alone_and_matches_the_matrix(
    blocs, whole, figure
):
    chosen = analyze(blocs, compare=["p04", "p00"], resamples=0)
    alone = analyze(blocs[blocs["pool"].isin(["p00", "p04"])], resamples=0)
    pd.testing.assert_frame_equal(chosen, alone)
    keys = "taste_correlation", "p00", "p04"
    assert figure(whole.results, *keys)["value"] == pytest.approx(figure(chosen, *keys)["value"])
    with pytest.raises(DataError, match="the pool 'p9' has no ratings to compare; these have: p00"):
        analyze(blocs, compare=["p00", "p9"])


def test_one_taste_is_not_taken_for_several_whatever_the_scale_and_noise(figure):
    world = Cultures(pools=9, shares=(EVEN, CEILING_75, EXTREME), noise=(0.2, 2))
    results = analyze(ratings_in(world), resamples=100)
    assert figure(results, "overall_taste_correlation")["high"] == 1
    assert figure(results, "variance_pool_taste")["low"] == 0
    assert figure(results, "variance_pool_leniency")["low"] > 0
    assert figure(results, "taste_groups")["value"] == 0
    assert "taste_group" not in set(results["metric"])


def test_single_ratings_give_plain_correlations_on_the_items_in_common(figure):
    ratings = ratings_in(Cultures(pools=9, items=40, per_item=1)).sample(frac=0.8, random_state=0)
    ratings.loc[ratings["pool"] == "p08", "item"] += 100
    results = analyze(ratings, resamples=0)
    expected = ratings.pivot(index="item", columns="pool", values="value").corr()
    for pool, versus, value in results.query("versus != ''")[
        ["pool", "versus", "value"]
    ].to_numpy():
        assert value == pytest.approx(expected[pool][versus], nan_ok=True)
    assert "items in common" in figure(results, "pearson", "p00", "p08")["note"]
    assert "two ratings" in figure(results, "overall_taste_correlation")["note"]


def test_norms_are_grouped_too_but_have_no_annotators_to_divide_the_variance_by(blocs, figure):
    some = blocs[blocs["pool"].isin(["p00", "p01", "p03"])]
    norms = some.groupby(["item", "pool", "question"])["value"].agg(mean="mean", sd="std", n="size")
    results = analyze(None, norms=norms.reset_index(), resamples=100)
    assert results.query("metric == 'taste_group'")["pool"].tolist() == ["p00", "p03"]
    assert "norms have none" in figure(results, "variance_item")["note"]
