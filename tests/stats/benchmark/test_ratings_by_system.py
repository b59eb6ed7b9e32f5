import numpy as np
import pandas as pd
import pytest

from venire.stats import DataError, Scale, analyze, score_systems

FIVE = Scale("ordinal", (1.0, 2.0, 3.0, 4.0, 5.0))
SCALES = {
    "quality": FIVE,
    "quality.confidence": FIVE,
    "culture": Scale("nominal", ("respectful", "offensive")),
    "culture.category": Scale("nominal", ("food", "dress")),
    "culture.severity": FIVE,
    "errors.invented": Scale("nominal", ("no", "yes")),
    "correct": Scale("nominal", ("yes", "no")),
}
ITEMS = pd.DataFrame(
    [
        ("1", "a", "norms", "en", "text", "0.9"),
        ("2", "a", "", "ko", "image", "0.2"),
        ("3", "b", "norms", "en", "text", ""),
        ("check", "", "norms", "en", "text", ""),
    ],
    columns=["item", "system", "task", "language", "modality", "confidence"],
)
FORMS = [
    ("1", "r1", "us", 5, 3, "respectful", None, None, "no", "yes"),
    ("1", "r2", "us", 4, 3, "offensive", "food", 2, "yes", "no"),
    ("2", "r1", "us", 1, 3, "offensive", "dress", 5, "no", "no"),
    ("3", "r1", "us", 2, 3, "respectful", None, None, "no", "no"),
    ("1", "r1", "kr", 3, 3, "offensive", "dress", 1, "no", "yes"),
    ("check", "r1", "kr", 1, 3, "respectful", None, None, "no", "no"),
]
RATINGS = (
    pd.DataFrame(FORMS, columns=["item", "rater", "pool", *SCALES], dtype=object)
    .melt(["item", "rater", "pool"], var_name="question")
    .dropna()
)


def overall(results, system="a", pool="us"):
    rows = results.query("task + language + modality == '' and system == @system and pool == @pool")
    return {(row.question, row.metric, row.label): row.value for row in rows.itertuples()}


def test_each_kind_of_question_gets_its_figure_with_items_weighing_alike():
    results = score_systems(ITEMS, RATINGS, scales=SCALES)
    assert overall(results) == pytest.approx(
        {
            ("quality", "mean", ""): (4.5 + 1) / 2,
            ("culture", "violation_rate", ""): (0.5 + 1) / 2,
            ("culture", "violation_rate", "food"): 0.25,
            ("culture", "violation_rate", "dress"): 0.5,
            ("culture.severity", "mean", ""): 3.5,
            ("errors.invented", "label_rate", "yes"): 0.25,
            ("correct", "label_rate", "yes"): 0.25,
            ("correct", "calibration_error", ""): (0.4 + 0.2) / 2,
        }
    )
    assert overall(results, pool="kr")["quality", "mean", ""] == 3
    assert overall(results, system="b")["culture", "violation_rate", ""] == 0
    assert set(results["pool"]) == {"us", "kr"}


def test_a_system_is_broken_down_by_task_language_and_modality():
    results = score_systems(ITEMS, RATINGS, scales=SCALES)
    means = results.query("system == 'a' and pool == 'us' and question == 'quality'")
    assert means.set_index(["task", "language", "modality"])["value"].to_dict() == {
        ("", "", ""): 2.75,
        ("norms", "", ""): 4.5,
        ("", "en", ""): 4.5,
        ("", "ko", ""): 1,
        ("", "", "image"): 1,
        ("", "", "text"): 4.5,
        ("norms", "en", ""): 4.5,
    }


def test_undeclared_labels_each_get_a_rate_and_none_is_taken_for_a_violation():
    found = overall(score_systems(ITEMS, RATINGS))
    assert found["culture", "label_rate", "offensive"] == 0.75
    assert "violation_rate" not in {metric for _, metric, _ in found}


def test_figures_on_simulated_ratings_say_so():
    results = score_systems(ITEMS, RATINGS.assign(simulated=RATINGS["pool"] == "kr"), scales=SCALES)
    assert (results["note"].str.startswith("simulated") == (results["pool"] == "kr")).all()


@pytest.mark.parametrize("items", [None, ITEMS.drop(columns="system"), ITEMS.assign(system_b="c")])
def test_items_that_are_no_single_systems_responses_give_no_figures(items):
    results = score_systems(items, RATINGS)
    assert results.empty
    assert {"system", "metric", "value", "signature"} <= set(results)


def test_too_many_parts_are_refused():
    names = [str(number) for number in range(2600)]
    with pytest.raises(DataError, match="2,600 of task"):
        score_systems(
            pd.DataFrame({"item": names, "system": "a", "task": names, "language": names})
        )


def crowd(leniency):
    """Sixty responses in pairs, each rated by three of six raters."""
    draw = np.random.default_rng(0)
    names = [f"i{number:02}" for number in range(60)]
    items = pd.DataFrame({"item": names, "system": "a", "group": np.arange(60) // 2})
    rows = [
        (item, f"r{rater}", "us", "quality", 3 + draw.integers(-1, 2) + leniency * (rater % 3 - 1))
        for item in names
        for rater in draw.permutation(6)[:3]
    ]
    return items, pd.DataFrame(rows, columns=["item", "rater", "pool", "question", "value"])


def test_a_systems_mean_and_its_interval_are_those_of_the_report():
    items, ratings = crowd(leniency=1)
    reported = analyze(ratings, items=items).query("metric == 'mean'")
    columns = ["value", "low", "high", "n"]
    found = score_systems(items, ratings)
    assert found[columns].to_numpy() == pytest.approx(reported[columns].to_numpy())


def test_raters_who_differ_widen_a_rates_interval():
    items, ratings = crowd(leniency=1)
    ratings["value"] = np.where(ratings["value"] > 3, "yes", "no")
    strangers = ratings.assign(rater=range(len(ratings)))
    few, many = (score_systems(items, each).iloc[0] for each in (ratings, strangers))
    assert few["value"] == many["value"]
    assert few["high"] - few["low"] > 2 * (many["high"] - many["low"])


def test_copies_within_a_group_do_not_narrow_an_interval():
    rows = [
        ("a", f"g{n}", f"one two three four {n}", f"one two three four {n % 4}") for n in range(9)
    ]
    once = pd.DataFrame(rows, columns=["system", "source_item", "response", "reference"])
    alone, copied = (
        score_systems(table.assign(item=[f"i{n:02}" for n in range(len(table))]), resamples=100)
        .query("metric in ['chrf', 'exact_match']")[["value", "low", "high"]]
        .to_numpy()
        for table in (once, once.loc[once.index.repeat(5)])
    )
    assert copied == pytest.approx(alone)


def test_the_order_of_rows_changes_nothing():
    items, ratings = crowd(leniency=1)
    shuffled = (table.sample(frac=1, random_state=1) for table in (items, ratings))
    pd.testing.assert_frame_equal(score_systems(*shuffled), score_systems(items, ratings))
