import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from venire.stats import claims
from venire.stats.results import Figure, Subject


def claimed(*tests):
    """Each test is a metric, a judge and a p-value."""
    figures = [
        Figure(Subject("q", "a", "b", judge), metric, 1, 100, [], False, p=p)
        for metric, judge, p in tests
    ]
    claims.adjust_p_values(figures)
    return [figure.is_claimed for figure in figures]


def test_equal_weights_give_holms_procedure():
    p = np.random.default_rng(0).random(12) ** 3
    assert claims.holm(p, np.ones(12)) == pytest.approx(multipletests(p, method="holm")[1])


def test_a_lean_that_one_judge_could_claim_is_chance_among_ten():
    others = [("orientation", f"j{n}", 0.5) for n in range(9)]
    assert claimed(("orientation", "j", 0.02)) == [True]
    assert not any(claimed(("orientation", "j", 0.02), *others))


def test_plainly_true_claims_make_no_room_for_a_doubtful_one():
    true = [("bias", f"j{n}", 1e-9) for n in range(100)]
    assert not claimed(("tilt", "j", 0.03), ("compression", "j", 0.6), *true)[0]


def test_no_judge_leans_between_pools_that_may_have_one_taste():
    assert claimed(("orientation", "j", 0.001), ("taste_correlation", "", 0.4)) == [False, False]
    assert claimed(("orientation", "j", 0.001), ("taste_correlation", "", 0.001)) == [True, True]


def test_an_overall_test_changes_no_claim_about_pairs_and_stands_alone_without_them():
    overall = ("overall_taste_correlation", "", 1e-9)
    assert claimed(("taste_correlation", "", 0.06), overall) == [False, False]
    assert claimed(("taste_correlation", "", 0.04), ("taste_groups", "", 1)) == [True, False]
    assert claimed(overall) == [True]
