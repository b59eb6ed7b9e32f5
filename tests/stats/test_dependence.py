import numpy as np
import pandas as pd
import pytest

from benchmarks.validity.sentences import A, B, related_world
from venire.stats import analyze, analyze_in_full
from venire.stats.dependence import find_dependence

ROW, COLUMN = np.divmod(np.arange(120), 6)


def found(**columns):
    names = pd.Index([f"i{n}" for n in range(120)])
    return find_dependence(names, pd.DataFrame({"item": names, **columns}))


@pytest.mark.parametrize("column", ["image", "image_2", "prompt", "prompt.ur", "source_item"])
def test_items_that_share_something_form_a_group(column):
    assert found(**{column: ROW}).groups.tolist() == (ROW * 6).tolist()


def test_a_prompt_that_all_or_most_items_share_links_nothing():
    for prompt in ("Rate this.", np.where(np.arange(120) < 100, "Rate this.", np.arange(120))):
        dependence = found(prompt=prompt)
        assert (len(set(dependence.groups)), dependence.notice) == (120, "")


def test_blank_cells_link_nothing():
    assert len(set(found(image=np.where(ROW < 10, "", ROW)).groups)) == 60 + 10


def test_one_items_first_image_may_be_anothers_second():
    first = np.arange(120)
    assert len(set(found(image=first, image_2=first ^ 1).groups)) == 60


def test_systems_that_cross_the_prompts_are_a_sample_of_their_own():
    assert found(source_item=ROW, system=COLUMN).notice == (
        "Items with the same source item are resampled together, in 20 groups. Intervals treat "
        "the 6 systems as a sample too."
    )
    assert "hold for these two systems only" in found(source_item=ROW, system=COLUMN % 2).notice


@pytest.fixture(scope="module")
def shared_images():
    world, items = related_world("images", 1, np.random.default_rng(0))
    return world.ratings(A, B), items


def test_found_groups_give_the_figures_of_declared_ones_wherever_the_column_is(shared_images):
    ratings, items = shared_images
    declared = analyze(ratings, items=items.rename(columns={"image": "group"}), resamples=100)
    pd.testing.assert_frame_equal(analyze(ratings, items=items, resamples=100), declared)
    inline = analyze_in_full(ratings.merge(items).rename(columns={"image": "Image"}), resamples=100)
    pd.testing.assert_frame_equal(inline.results, declared)
    assert inline.warnings["code"].tolist().count("dependence") == 1


def test_a_group_column_of_the_ratings_with_few_values_is_no_group_of_items(shared_images):
    ratings, items = shared_images
    arms = ratings.merge(items[["item"]].assign(group=items["image"] % 2))
    pd.testing.assert_frame_equal(analyze(arms, resamples=50), analyze(ratings, resamples=50))


def test_the_interval_of_a_mean_is_the_two_way_cluster_robust_one(figure):
    from statsmodels.api import OLS

    random = np.random.default_rng(1)
    row, column = np.divmod(np.arange(60 * 40), 40)
    values = random.normal(size=60)[row] + random.normal(size=40)[column]
    values += random.normal(size=len(row))
    items = pd.DataFrame({"item": np.arange(len(row)), "source_item": row, "system": column})
    norms = items[["item"]].assign(pool="a", question="q", mean=values, sd=0.1, n=5)
    mean = figure(analyze(None, norms=norms, items=items, resamples=4000), "mean", "a")
    fit = OLS(values, np.ones(len(row))).fit(
        cov_type="cluster", cov_kwds={"groups": np.column_stack([row, column])}, use_t=True
    )
    assert mean["high"] - mean["low"] == pytest.approx(np.ptp(fit.conf_int()), rel=0.05)
