"""What must not change a figure, and what must change it in a known way."""

import numpy as np
import pandas as pd
import pytest

from venire.stats import Design, JudgeDesign, PoolDesign, Scale, analyze, simulate

KEYS = ["metric", "pool", "versus", "judge"]
NUMBERS = ["value", "low", "high"]


@pytest.fixture(
    scope="module",
    params=[(12, (4, 2), (5, 2), 1), (30, (4, 4), (4, 4), 1), (60, (9, 4), (7, 3), 0.8)],
    ids=["tiny", "complete", "with gaps"],
)
def tables(request):
    items, *sizes, kept = request.param
    pools = tuple(
        PoolDesign(name=name, annotators=annotators, ratings_per_item=per_item)
        for name, (annotators, per_item) in zip("ab", sizes, strict=True)
    )
    study = simulate(Design(items=items, pools=pools, judges=(JudgeDesign(name="j"),)))
    ratings = study.ratings.sample(frac=kept, random_state=0)
    return ratings, study.judgments[["item", "judge", "question", "value"]]


@pytest.fixture(scope="module")
def original(tables):
    return run(*tables)


def run(ratings, judgments, level="ordinal"):
    scales = {"quality": Scale(level, (1, 2, 3, 4, 5))}
    return analyze(ratings, judgments, scales=scales, resamples=100).set_index(KEYS).sort_index()


def assert_close(found, expected):
    pd.testing.assert_frame_equal(found[NUMBERS], expected[NUMBERS], atol=1e-5)


def negated(results, metrics):
    flips = results.index.get_level_values("metric").isin(metrics)
    results = results.copy()
    results.loc[flips, NUMBERS] = -results.loc[flips, ["value", "high", "low"]].to_numpy()
    return results


def test_row_order_and_rater_names_change_nothing(tables, original):
    ratings, judgments = tables
    names = ratings["rater"].unique()
    renamed = dict(zip(names, np.random.default_rng(1).permutation(names), strict=True))
    shuffled = ratings.assign(rater=ratings["rater"].map(renamed)).sample(frac=1, random_state=1)
    found = run(shuffled, judgments.sample(frac=1, random_state=1))
    pd.testing.assert_frame_equal(found, original, check_exact=True)


def test_swapping_pools_turns_the_directed_figures_round(tables, original):
    ratings, judgments = tables
    other = {"a": "b", "b": "a"}
    swapped = run(ratings.assign(pool=ratings["pool"].map(other)), judgments).reset_index()
    single = swapped["versus"] == ""
    swapped.loc[single, "pool"] = swapped.loc[single, "pool"].replace(other)
    swapped = swapped.set_index(KEYS).sort_index()
    directed = ["mean_difference", "orientation", "tilt", "tilt_stretched"]
    expected = negated(original, [*directed, "tilt_calibration", "tilt_orientation"])
    ratio = ("spread_ratio", "a", "b", "")
    assert swapped["value"][ratio] == pytest.approx(1 / expected["value"][ratio], nan_ok=True)
    apart = ["spread_ratio", "permutation_p", "pools_differ"]  # the last two deal raters anew
    assert_close(swapped.drop(apart), expected.drop(apart))


def test_a_reversed_scale_only_turns_the_signed_figures_round(tables, original):
    reversed_ = run(*(table.assign(value=6 - table["value"]) for table in tables))
    expected = negated(original, ["bias", "mean_difference"])
    assert reversed_.loc["mean", "value"].tolist() == pytest.approx(
        6 - expected.loc["mean", "value"]
    )
    apart = ["mean", "ppi_mean", "top_two_share", "modal_share", "permutation_p", "pools_differ"]
    apart += ["risk_ratio", *(f"threshold_{point}" for point in range(2, 6))]
    assert_close(reversed_.drop(apart, errors="ignore"), expected.drop(apart, errors="ignore"))


def test_the_unit_and_origin_of_a_scale_leave_correlations_alone(study):
    judgments = study["judgments"].query("judge != 'other'")[["item", "judge", "question", "value"]]
    unitless = ["krippendorff_alpha", "cronbach_alpha", "pearson", "orientation", "xrr"]

    def rescaled(factor, offset):
        given = study["ratings"], judgments
        moved = (table.assign(value=table["value"] * factor + offset) for table in given)
        return analyze(*moved, level="interval", resamples=100).set_index(KEYS).loc[unitless]

    expected = rescaled(1, 0)
    for factor, offset in [(1e-3, 0), (1e6, 0), (1, 1e6)]:
        assert_close(rescaled(factor, offset), expected)


def two_pools(first, second, judge, factor):
    """Analyses two complete tables of annotators by items, on a scale that is `factor` as long."""
    rows = [
        (f"i{item}", f"{pool}{rater}", pool, "q", factor * value)
        for pool, table in (("a", first), ("b", second))
        for (rater, item), value in np.ndenumerate(table)
    ]
    ratings = pd.DataFrame(rows, columns=["item", "rater", "pool", "question", "value"])
    judgments = pd.DataFrame({"item": ratings["item"].unique(), "value": factor * judge})
    judgments = judgments.assign(judge="j", question="q")
    return analyze(ratings, judgments, level="interval", resamples=100).set_index("metric")


def answers(seed, noise):
    """Returns four annotators' answers on twenty items, and a judge's."""
    random = np.random.default_rng(seed)
    taste = 3 + random.normal(size=20) + np.outer([1, -1, 0, 0], random.normal(size=20)) * noise
    table = (taste + noise * random.normal(size=taste.shape)).round().clip(1, 5)
    return table, (taste.mean(axis=0) + random.normal(size=20) / 2).round().clip(1, 5)


@pytest.mark.parametrize("seed", range(3))
def test_pools_that_are_copies_get_the_intervals_of_pools_that_nearly_are(seed):
    def width(results, metric):
        return results["high"][metric] - results["low"][metric]

    table, judge = answers(seed, noise=0.6)
    nearly = table + 1e-4 * (table == 3)  # which keeps each answer's rank
    expected = two_pools(table, nearly, judge, 1)
    for factor in (1, 3):
        found = two_pools(table, table[::-1], judge, factor)
        for metric in ("tilt_orientation", "tilt_calibration"):
            assert width(found, metric) / factor == pytest.approx(width(expected, metric), abs=1e-3)


def test_pools_with_equal_means_get_the_interval_of_pools_with_nearly_equal_ones():
    table, judge = answers(1, noise=0.6)
    found, expected = (
        two_pools(table, table + gap, judge, 1)["high"]["variance_pool_leniency"]
        for gap in (0, 1e-5)
    )
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("factor", [1, 3, 0.7])
def test_a_lean_between_pools_that_never_disagree_is_the_same_in_every_resample(factor):
    table, judge = answers(0, noise=0)
    notes = two_pools(table, table + 1, judge, factor)["note"]
    assert notes[["orientation", "tilt_orientation"]].str.contains("same in every resample").all()


@pytest.mark.parametrize("seed", range(4))
def test_the_kappa_of_a_judge_with_one_answer_is_the_same_in_every_resample(seed):
    table, _ = answers(seed, noise=0.6)
    rows = [(f"i{item}", f"r{rater}", v) for (rater, item), v in np.ndenumerate(table)]
    ratings = pd.DataFrame(rows, columns=["item", "rater", "value"]).assign(pool="a", question="q")
    judgments = ratings[["item", "question"]].drop_duplicates().assign(judge="j", value=3)
    results = analyze(ratings, judgments, level="nominal", resamples=100).set_index("metric")
    assert "same in every resample" in results["note"]["cohen_kappa"]
