import numpy as np
import pandas as pd
import pytest

from venire.stats import analyze, analyze_in_full


def opposite_pools(raters):
    random = np.random.default_rng(0)
    taste = random.normal(size=30)
    rows = [
        (f"i{item}", f"r{rater}", pool, "q", np.clip(round(3 + sign * liking + noise), 1, 5))
        for pool, sign in (("cn", -1), ("us", 1))
        for rater in range(raters)
        for item, (liking, noise) in enumerate(zip(taste, random.normal(0, 0.4, 30), strict=True))
    ]
    return pd.DataFrame(rows, columns=["item", "rater", "pool", "question", "value"])


@pytest.mark.parametrize(
    ("raters", "verdict", "reason"),
    # Six raters can be dealt into two threes in ten ways, so no p-value is below 0.1.
    [(3, "cannot_tell", "takes more annotators"), (5, "rank_differently", "correlate -")],
)
def test_opposite_pools_are_told_apart_once_there_are_raters_enough(raters, verdict, reason):
    [found] = analyze_in_full(opposite_pools(raters)).verdicts.itertuples()
    assert (found.verdict, reason in found.reason) == (verdict, True)


def test_the_interval_of_alpha_stays_within_its_range():
    ratings = opposite_pools(3).query("pool == 'us' or rater == 'r0'")
    mixed = ratings.assign(rater=ratings["pool"] + ratings["rater"], pool="all")
    alpha = analyze(mixed).query("metric == 'krippendorff_alpha'").iloc[0]
    assert -1 <= alpha["low"] < alpha["high"] <= 1
