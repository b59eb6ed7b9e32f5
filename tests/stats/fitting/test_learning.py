import numpy as np
import pytest
from sklearn.metrics import r2_score

from venire.stats import DataError
from venire.stats.fitting.learning import Examples, Settings, fit_pools
from venire.stats.fitting.similarity import fit_region, near_duplicates


def fit(features, answers, groups=None, kind="scale", **keys):
    """`answers` are by pool. A scale runs from -9 to 9."""
    pools = {
        pool: Examples(features, each.reshape(len(each), -1)) for pool, each in answers.items()
    }
    groups = np.arange(len(features["x"])) if groups is None else groups
    span, keys = (-9, 9) if kind == "scale" else (0, 1), {"with_learning_curve": False} | keys
    return fit_pools(pools, groups, Settings(kind, span, embeddings=("x",), **keys))


def test_no_pools_rating_of_a_group_reaches_that_groups_predictions():
    rng, groups = np.random.default_rng(0), np.arange(90) // 3
    x = rng.normal(size=(90, 30))
    features = {"x": x, "scores": x[:, :2] + rng.normal(0, 2, (90, 2))}
    answers = {"us": x[:, 0] + rng.normal(0, 0.7, 90), "cn": x[:, 0] + rng.normal(0, 0.1, 90)}
    before = fit(features, answers, groups)["us"]
    after = fit(features, {pool: y + 3 * (groups == 7) for pool, y in answers.items()}, groups)[
        "us"
    ]
    assert before.lenders == ["cn"]
    assert (after.values == before.values)[groups == 7].all()
    assert (after.values != before.values)[groups != 7].mean() > 0.8


def test_the_held_out_figure_is_what_new_items_get_and_noise_is_left_out():
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=(2, 3300, 30))
    y = x[:, :4].sum(axis=1) / 2 + rng.normal(size=3300)  # no fit can pass r = 0.71
    found = fit({"x": x[:300], "scores": noise[:300]}, {"us": y[:300]})["us"]
    new = found.predictor.predict({"x": x[300:]}).values[:, 0]
    assert found.figures.r_low < np.corrcoef(new, y[300:])[0, 1] < found.figures.r_high
    assert found.figures.r == pytest.approx(np.corrcoef(found.values[:, 0], y[:300])[0, 1])
    assert r2_score(y[300:], new) > 0.4


def test_noise_seldom_beats_the_control_and_never_seems_to_run_against_the_pool():
    rng, figures = np.random.default_rng(2), []
    for _ in range(20):
        y = rng.exponential(size=60)
        found = fit({"x": rng.normal(size=(60, 20))}, {"us": y})["us"]
        assert np.ptp(found.values) == 0 or np.corrcoef(found.values[:, 0], y)[0, 1] > 0
        figures.append(found.figures)
    assert sum(each.beats_control for each in figures) <= 1
    assert all(each.passed == 0 for each in figures if not each.beats_control)


def test_a_small_pool_borrows_only_from_a_pool_of_its_own_taste():
    rng = np.random.default_rng(3)
    x, (taste, other) = rng.normal(size=(300, 40)), rng.normal(0, 40**-0.5, (2, 40))
    answers = {"small": x @ taste, "like": x @ taste + 1, "unlike": x @ other}
    answers = {pool: y + rng.normal(0, 0.3, 300) for pool, y in answers.items()}
    answers["small"][30:] = np.nan
    helped, alone = (fit({"x": x}, answers, borrow=borrow)["small"] for borrow in (True, False))
    assert (helped.lenders, alone.lenders) == (["like"], [])
    assert r2_score(x @ taste, helped.values) > 0.85 > 0.6 > r2_score(x @ taste, alone.values)


def test_a_rare_label_gets_true_chances_and_is_still_flagged():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(2000, 5))
    chance = 1 / (1 + np.exp(4.6 - 1.6 * x[:, 0]))  # about 3%, and seldom over a half
    found = fit({"x": x}, {"us": 1.0 * (rng.random(2000) < chance)}, kind="two labels")["us"]
    assert np.abs(found.values[:, 0] - chance).mean() < 0.015
    assert found.figures.recall > 0.2 > (chance[chance > 0.5].sum() / chance.sum())


def test_the_learning_curve_foretells_what_another_100_items_buy():
    foretold, reached = [], []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(200, 30))
        y = x.sum(axis=1) / 30**0.5 + rng.normal(0, 0.8, 200)
        now = fit({"x": x[:100]}, {"us": y[:100]}, with_learning_curve=True)["us"].figures
        foretold.append(now.r_with_100_more - now.r)
        reached.append(fit({"x": x}, {"us": y})["us"].figures.r - now.r)
    assert np.mean(foretold) == pytest.approx(np.mean(reached), rel=0.5)


def test_a_pool_with_too_little_is_named_and_the_others_are_fitted():
    x, few = np.random.default_rng(5).normal(size=(60, 3)), np.arange(60) < 19
    answers = {"us": x[:, 0], "cn": np.where(few, 1.0, np.nan), "flat": np.ones(60)}
    found = fit({"x": x}, answers)
    assert isinstance(found["cn"], DataError)
    assert (found["us"].figures.r > 0.99, found["flat"].figures.r) == (True, None)
    assert "only 6 of the 10" in str(fit({"x": x}, answers, np.arange(60) // 10)["us"])


@pytest.mark.parametrize("originals", [3, 100])
def test_near_copies_are_found_however_many_there_are(originals):
    rng, source = np.random.default_rng(6), np.arange(300) % originals
    rows = rng.normal(size=(originals, 50))[source] + rng.normal(0, 0.2, (300, 50))
    assert near_duplicates(rows).tolist() == source.tolist()


def test_a_chain_of_small_steps_is_not_one_item():
    assert np.bincount(near_duplicates(np.random.default_rng(7).random((200, 2)))).max() < 100


def test_few_ordinary_items_are_called_unlike_and_most_of_another_kind_are():
    rng = np.random.default_rng(8)
    usual, other = (rng.normal(size=(2200, 6)) @ rng.normal(size=(6, 60)) for _ in range(2))
    usual += rng.normal(0, 0.3, usual.shape)
    region = fit_region(usual[:200], np.arange(200))
    assert region.excludes(usual[200:]).mean() < 0.05
    assert region.excludes(other).mean() > 0.95
