import math

import krippendorff
import pytest

from venire.stats.exclusions import agreement_changes


def test_each_figure_that_can_change_is_given_without_and_with_those_left_out(ratings_of):
    pools = {"a": [[1, 2, 3], [1, 3, 3], [3, 1, 2]], "b": [[1, 2, 3]], "c": [[1, 2, 3], [2, 2, 3]]}
    ratings = ratings_of(**pools)
    last_of_a = ratings["rater"] == ratings["rater"][ratings["pool"] == "a"].iloc[-1]
    is_kept = ~((ratings["pool"] == "a") & last_of_a) & (ratings["pool"] != "c")
    figures = agreement_changes(ratings, is_kept.to_numpy(), {})["q"]

    def alpha(answers):
        return krippendorff.alpha(answers, level_of_measurement="ordinal")

    assert list(figures) == [("a",), ("c",), ("a", "b"), ("a", "c"), ("b", "c")]
    assert figures["a",] == pytest.approx((alpha(pools["a"][:2]), alpha(pools["a"])))
    assert figures["c",] == pytest.approx((math.nan, alpha(pools["c"])), nan_ok=True)
    # By hand: squared distances average 1/6 within an item, and 27/18 between any two.
    assert figures["a", "b"][0] == pytest.approx(1 - (1 / 6) / (27 / 18))
    assert math.isnan(figures["b", "c"][0])
