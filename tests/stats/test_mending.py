import numpy as np
import pytest
from scipy.stats import binomtest

from venire.stats.dependence import Dependence
from venire.stats.judges.mending import mending_p_value


@pytest.mark.parametrize(("mended", "broke"), [(6, 0), (2, 11), (4, 4), (1, 0)])
def test_independent_items_get_the_exact_sign_test(mended, broke):
    changes = np.array([1.0] * mended + [-1] * broke + [0, np.nan])
    p = mending_p_value(changes, Dependence(np.arange(len(changes))))
    assert p == pytest.approx(binomtest(mended, mended + broke).pvalue)


@pytest.mark.parametrize("shared", ["group", "system"])
def test_items_that_change_together_make_no_false_claims(shared):
    """Each group or system has a luck of its own, and neither judge is better over all of them."""
    generator, levels = np.random.default_rng(0), np.arange(60) % 6
    dependence = Dependence(levels)
    if shared == "system":
        dependence = Dependence(np.arange(60), crossed=(("system", levels),))
    studies = [
        np.where(generator.random(60) < generator.beta(1, 1, 6)[levels], 1.0, -1.0)
        for _ in range(200)
    ]
    claims, naive = (
        np.mean([mending_p_value(changes, each) <= 0.05 for changes in studies])
        for each in (dependence, Dependence(np.arange(60)))
    )
    assert claims <= 0.075 < 0.2 < naive
