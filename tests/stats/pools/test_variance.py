"""The shares of the variance, against a balanced ANOVA and against planted truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from benchmarks.many_cultures_worlds import Cultures
from venire.stats import analyze

ONE_IS_OLDER = Cultures(
    pools=2, items=300, raters=40, per_item=6, shares=None, ages=((0.7, 0.2, 0.1), (0.1, 0.2, 0.7))
)
SMALL = replace(ONE_IS_OLDER, items=60, raters=20, per_item=4, pool_taste=0.3)


def study(world):
    return world.study(np.random.default_rng(1))


def shares(ratings, raters=None, resamples=0, **options):
    results = analyze(ratings, raters=raters, resamples=resamples, **options)
    rows = results[results["metric"].str.startswith("variance_")]
    return rows.set_index(rows["metric"].str.removeprefix("variance_"))


def test_a_balanced_design_gives_the_components_of_its_anova():
    pools, items, raters = 3, 30, 8
    world = Cultures(pools, items, raters, raters, pool_taste=0.2, pool_leniency=0.3, shares=None)
    ratings = study(world)[0].astype({"item": str, "rater": str})
    model = ols("value ~ item + pool + pool:item + pool:rater", ratings).fit()
    item, pool, taste, rater, noise = anova_lm(model)["mean_sq"]
    expected = pd.Series(
        {
            "item": (item - taste) / (pools * raters),
            "pool_leniency": (pool - taste - rater + noise) / (items * raters),
            "pool_by_item": (taste - noise) / raters,
            "annotator": (rater - noise) / items,
            "noise": noise,
        }
    )
    found = shares(ratings)["value"]
    found["pool_by_item"] = found["pool_taste"] + found["scale_use"]
    assert found[expected.index].tolist() == pytest.approx(expected / expected.sum(), abs=0.004)


@pytest.mark.parametrize("cause", ["age", "pool"])
def test_where_one_pool_is_older_each_share_goes_to_its_true_cause(cause):
    world = replace(ONE_IS_OLDER, **{f"{cause}_taste": 0.25, f"{cause}_leniency": 0.2})
    ratings, raters = study(world)
    found = shares(ratings, raters.sample(frac=0.9, random_state=0), resamples=100)
    assert found["value"].sum() == pytest.approx(1)
    for metric, truth in world.true_shares().items():
        row = found[found["metric"].str.startswith(metric)].iloc[0]
        assert row["value"] == pytest.approx(truth, abs=0.08 if truth else 0.02), metric
        assert (row["low"] > 0) == (truth > 0), metric


def test_an_attribute_that_cannot_be_measured_says_why():
    ratings, raters = study(SMALL)
    raters = raters.assign(
        language=raters["pool"].map({"p00": "en", "p01": "zh"}),
        years=raters["rater"] + 20 + 30 * (raters["pool"] == "p01"),
        generation=raters["age"].str.upper(),
        rare=np.where(raters["rater"] == 0, "yes", "no"),
        asked_late=np.where(raters["rater"] < 5, "yes", None),
        worker_id=range(len(raters)),
    )
    found = shares(ratings, raters)
    notes = found["note"].str.removeprefix("simulated; ")
    assert notes[
        found["value"].isna() & found.index.str.startswith("attribute_taste")
    ].to_dict() == {
        "attribute_taste.language": "it cannot be told from the pool",
        "attribute_taste.years": "it cannot be told from the pool",
        "attribute_taste.generation": "it cannot be told from age",
        "attribute_taste.rare": "it has no two groups of 5 annotators",
        "attribute_taste.asked_late": "it is unknown for most annotators",
    }
    assert notes["pool_taste"].startswith("may include language; may include years")
    assert notes["attribute_taste.age"].startswith("may include generation")


def test_one_persons_rare_answer_about_themselves_moves_no_figure():
    ratings, raters = study(SMALL)
    is_them = (raters["rater"] == 0) & (raters["pool"] == "p00")
    told, untold = (raters.assign(age=raters["age"].mask(is_them, said)) for said in ("child", ""))
    pd.testing.assert_frame_equal(shares(ratings, told), shares(ratings, untold))


def test_annotators_who_rate_once_cannot_be_told_from_noise():
    ratings = study(SMALL)[0]
    found = shares(ratings.assign(rater=range(len(ratings))))
    assert "too few items each" in found["note"]["annotator"]
    assert "may include their leniency" in found["note"]["noise"]


def test_the_order_of_unordered_labels_changes_no_share():
    ratings, raters = study(replace(SMALL, shares=((0.3, 0.3, 0.4),)))
    one, other = (
        shares(ratings.assign(value=np.array([*labels])[ratings["value"] - 1]), raters)["value"]
        for labels in ("abc", "cab")
    )
    assert one.tolist() == pytest.approx(other.tolist())
    assert one["pool_taste"] > 0.05
