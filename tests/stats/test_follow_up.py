import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from venire.stats import Scale
from venire.stats.follow_up import measure_gaps, widest_gaps


def table(**by_pool):
    return pd.DataFrame(
        [("a", p, v) for p, vs in by_pool.items() for v in vs], columns=["item", "pool", "value"]
    )


def test_a_gap_in_means_has_welch_s_interval():
    cn, us, scale = [1, 2, 2, 4], [3, 5, 5, 4, 5], Scale("ordinal")
    [gap] = measure_gaps(
        widest_gaps(table(cn=[1], us=[5]), scale), table(cn=cn, us=us), scale
    ).itertuples()
    expected = stats.ttest_ind(cn, us, equal_var=False).confidence_interval()
    assert (gap.selected_gap, gap.gap, gap.low, gap.high) == pytest.approx((-4, -2.15, *expected))


def test_a_gap_in_shares_has_agresti_and_caffo_s_interval():
    scale = Scale("nominal", ("safe", "unsafe"))
    ratings = table(cn=["unsafe"] * 7 + ["safe"] * 3, us=["unsafe"] + ["safe"] * 7)
    [gap] = measure_gaps(widest_gaps(ratings, scale), ratings, scale).itertuples()
    expected = confint_proportions_2indep(7, 10, 1, 8, method="agresti-caffo")
    assert (gap.label, (gap.low, gap.high)) == ("unsafe", pytest.approx(expected))


def test_between_identical_pools_the_picked_gaps_vanish_in_fresh_ratings():
    random, scale = np.random.default_rng(0), Scale("interval")
    keys = pd.MultiIndex.from_product([map(str, range(400)), ["cn", "us"], range(5)]).to_frame()
    first, fresh = (
        pd.DataFrame(
            {"item": keys[0], "pool": keys[1], "value": random.normal(size=len(keys))}
        ).reset_index(drop=True)
        for _ in range(2)
    )
    gaps = measure_gaps(widest_gaps(first, scale).head(60), fresh, scale)
    assert gaps["selected_gap"].abs().mean() > 1
    assert abs((gaps["gap"] * np.sign(gaps["selected_gap"])).mean()) < 0.25


def test_the_widest_gap_among_many_pools_is_between_the_first_highest_and_the_first_lowest():
    [gap] = widest_gaps(table(e=[1], d=[5], c=[5], b=[1], a=[3]), Scale("ordinal")).itertuples()
    assert (gap.pool, gap.versus, gap.selected_gap) == ("b", "c", -4)
