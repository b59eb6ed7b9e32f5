import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, pearsonr

from tests.analytics.report.studies import ITEMS, judge, page, pool, prose, report, taste
from venire.analytics.report.page import Page
from venire.stats import Scale

EAST, WEST = taste(1), taste(2)
NOISE = np.random.default_rng(3).normal(0, 0.2, ITEMS)


def test_pools_with_unrelated_tastes_rank_differently_and_the_figures_are_the_libraries():
    east, west = pool("east", EAST), pool("west", WEST)
    text = prose(report([east, west]))
    r = pearsonr(*(p.groupby("item")["value"].mean() for p in (east, west))).statistic
    matrix = east.pivot(index="rater", columns="item", values="value").to_numpy()
    alpha = krippendorff.alpha(matrix, level_of_measurement="ordinal")
    assert "The east and west pools rank the items differently." in text
    assert f"Their scores match at {r:.2f} [".replace("-", "−") in text
    assert f"Agreement is {alpha:.2f} [" in text


def test_pools_with_one_taste_agree():
    assert "The a and b pools agree." in prose(report([pool("a", EAST), pool("b", EAST)]))


def test_a_lenient_pool_differs_in_its_use_of_the_scale():
    text = prose(report([pool("a", EAST), pool("b", EAST + 0.6)]))
    assert "The a and b pools differ mainly in use of the scale." in text
    assert "On average b scores 0.5" in text


@pytest.mark.parametrize(("followed", "truth"), [("east", EAST), ("west", WEST)])
def test_a_judge_tracks_the_pool_whose_taste_it_was_given(followed, truth):
    built = report([pool("east", EAST), pool("west", WEST)], [judge("model", truth + NOISE)])
    assert f"model tracks the {followed} pool more closely than the" in prose(built)
    assert "Or it may see only what the pools have in common" in prose(built)


def test_a_lenient_neutral_judge_is_closer_to_the_lenient_pool_but_does_not_lean():
    scores = 4.2 + 0.2 * (EAST + WEST - 6) + NOISE
    pools = [pool("east", EAST - 0.4), pool("west", WEST + 0.4)]
    text = prose(report(pools, [judge("model", scores)]))
    assert "No judge is shown to lean towards the east or the west pool." in text
    assert "model scores closer to the west pool, which by itself does not show taste." in text
    assert "model scores higher than both pools." in text
    assert "model uses less of the scale than both pools." in text


def test_a_judge_that_knows_the_truth_beats_a_rater_and_a_random_one_does_not():
    pools = [pool("people", EAST, noise=0.6)]
    wise = prose(report(pools, [judge("wise", np.clip(EAST, 1, 5))]))
    assert "wise comes closer to the people pool than one more annotator would." in wise
    assert "stand in for an annotator: wise in the people pool." in wise
    assert "wise follows the people pool beyond chance." in wise
    lost = prose(report(pools, [judge("lost", WEST)]))
    assert "lost stays further from the people pool than one more annotator would." in lost
    assert "No judge passes the test" in lost
    assert "No judge is shown to follow the people pool" in lost


def test_personas_and_origins_are_reported():
    models = [judge("e", EAST + NOISE), judge("w", WEST + NOISE), judge("w-as-e", EAST - NOISE)]
    about = pd.DataFrame(
        {
            "judge": ["e", "w", "w-as-e"],
            "origin": ["east", "west", "west"],
            "baseline": ["", "", "w"],
        }
    )
    text = prose(report([pool("east", EAST), pool("west", WEST)], models, judges=about))
    assert "the leaning goes with the model's origin." in text
    assert "w-as-e differs from its baseline." in text


def test_the_slice_in_which_pools_part_is_named():
    food = np.arange(ITEMS) < ITEMS / 2
    items = pd.DataFrame({"item": [f"i{i}" for i in range(ITEMS)]})
    items["domain"] = np.where(food, "food", "houses")
    pools = [pool("a", EAST), pool("b", np.where(food, WEST, EAST))]
    text = prose(report(pools, items=items, by=["domain"]))
    assert "They rank the items differently in domain=food (taste r = " in text
    assert "They agree in domain=houses (taste r = " in text


def test_without_intervals_nothing_is_claimed():
    pools = [pool("east", EAST), pool("west", WEST)]
    text = prose(report(pools, [judge("model", EAST + 1)], resamples=0))
    assert "The data cannot tell whether the east and west pools differ." in text
    assert "The data cannot tell whose taste a judge has." in text
    assert "(no interval)" in text
    for claim in (
        "more closely",
        ": Use ",
        "scores higher",
        "annotators agree only",
        "annotators agree well",
        "annotators agree closely",
        "less of the scale",
    ):
        assert claim not in text


def test_unanimous_raters_agree_fully_while_alpha_is_undefined():
    text = prose(report([pool("a", np.full(10, 4.0), noise=0)]))
    assert "Agreement is undefined (no variance" in text
    assert "Raw agreement is 100% in the a pool." in text


def test_a_finding_carries_the_warnings_that_bear_on_it():
    apart = pool("b", WEST, raters=2)
    apart["item"] += "-other"
    text = prose(report([pool("a", EAST), apart]))
    assert "whether the a and b pools differ. (too few annotators, no overlap)" in text
    assert "a and b rated no item in common." in text


def test_failed_judgments_are_counted_in_the_warnings_and_the_methods():
    model = judge("model", EAST, status="answered")
    model.loc[:11, ["value", "status"]] = np.nan, "refused"
    text = page(report([pool("a", EAST)], [model])).text
    assert "failed judgments" in text
    assert "12 refused" in text
    assert "Of 120 answers asked of judges, 12 failed" in text


def test_alpha_from_norms_is_named_interval_though_the_question_is_ordinal():
    norms = pool("a", EAST).groupby(["item", "pool", "question"])["value"]
    norms = norms.agg(mean="mean", sd="std", n="size").reset_index()
    scales = {"appeal": Scale("ordinal", (1.0, 2.0, 3.0, 4.0, 5.0))}
    text = page(report([], norms=norms, scales=scales)).text
    assert "Krippendorff's α (interval)" in text
    assert "(ordinal)" not in text
    mixed = page(report([pool("b", EAST)], norms=norms, scales=scales)).text
    assert "Krippendorff's α (ordinal; interval for norms)" in mixed


def test_labels_are_compared_without_means_and_accuracy_is_not_called_taste():
    names = {1: "red", 2: "red", 3: "green", 4: "blue", 5: "blue"}
    tables = [pool("east", EAST), pool("west", WEST), judge("model", np.clip(EAST.round(), 1, 5))]
    east, west, model = (table.assign(value=table["value"].map(names)) for table in tables)
    text = prose(report([east, west], [model]))
    assert "The east and west pools answer differently." in text
    assert "model agrees more with east than west." in text
    assert "Krippendorff's α (nominal)" in text
    assert "Pearson" not in text


def test_the_methods_name_only_what_was_computed():
    alone = page(report([pool("a", EAST)], seed=7)).downloads()["methods.tex"]
    assert "a (12 annotators, 1,440 ratings)" in alone
    assert "200 bootstrap resamples of items (seed 7)" in alone
    assert "classic formula" in alone
    for absent in ("judge", "permuting", "ICC(1,k)"):
        assert absent not in alone
    full = report([pool("a", EAST), pool("b", WEST)], [judge("model", EAST)])
    assert "permuting annotators" in page(full).downloads()["methods.tex"]


def test_the_public_norms_part_on_arousal(real_data):
    norms = pd.read_csv(real_data / "silhouettes" / "norms.csv")
    arousal, valence = prose(report([], norms=norms)).split(" valence ---")
    assert "rank the items differently" in arousal
    assert "match at 0.28 [" in arousal
    assert "match at 0.94 [" in valence


def test_each_of_a_few_questions_opens_with_the_three_main_answers():
    names = "wxyz"
    pools = [pool(p, t, question=q) for q in names for p, t in (("a", EAST), ("b", WEST))]
    opened = Page(report(pools, [judge("m", EAST, question=q) for q in names], resamples=0))
    for chapter in opened.chapters:
        assert [finding.asks for finding in chapter.opening] == [
            "Do the pools differ?",
            "Whose taste do the judges have?",
            "Do annotators agree with each other?",
        ]
    assert {("2,880", "ratings"), ("120", "judgments")} <= set(opened.totals)


def test_a_judge_that_follows_one_pool_is_not_said_to_follow_none():
    text = prose(report([pool("a", EAST), pool("b", 6 - EAST)], [judge("m", EAST)]))
    assert "m follows the a pool beyond chance, but no judge is shown to follow both" in text


def test_between_two_labels_a_lenient_judge_gives_one_more_often():
    people, model = pool("a", EAST), judge("m", EAST + 1)
    for table in (people, model):
        table["value"] = np.where(table["value"] > 3.5, "unsafe", "safe")
    text = prose(report([people], [model]))
    assert "m answers “unsafe” more often than the a pool." in text
    assert "only one pool" not in text


def test_the_same_taste_with_a_stricter_threshold_is_a_finding_of_its_own():
    truth = taste(5, 600)
    a, b = (pool(name, truth + shift, noise=0.5) for name, shift in (("a", 0), ("b", 1)))
    for table in (a, b):
        table["value"] = np.where(table["value"] == 5, "unsafe", "safe")
    times = (b["value"] == "unsafe").mean() / (a["value"] == "unsafe").mean()
    built = report([a, b])
    assert f"use of the scale: b answers “unsafe” {times:.1f} times as often." in prose(built)
    thresholds = built.results.query("metric == 'threshold_2'")["value"]
    shares = [(table["value"] == "safe").mean() for table in (a, b)]
    assert thresholds.tolist() == pytest.approx(norm.ppf(shares))


def test_a_constant_that_passes_the_alternative_test_voids_it():
    people = pool("people", 3 + 0.2 * (EAST - 3), noise=1)
    built = report([people], [judge("flat", 3 + NOISE / 10)])
    assert built.results.query("metric == 'alt_test_winning_rate'")["value"].item() >= 0.5
    assert "where even a constant answer gets through it." in prose(built)
    assert "passes the test" not in prose(built)


def test_a_variant_that_does_best_is_the_best():
    blurred = [
        EAST + np.random.default_rng(seed).normal(0, sd, ITEMS) for seed, sd in ((8, 1), (9, 3))
    ]
    models = [judge("good", blurred[0]), judge("poor", blurred[1]), judge("poor-persona", EAST)]
    about = pd.DataFrame({"judge": ["poor-persona"], "baseline": ["poor"]})
    text = prose(report([pool("a", EAST)], models, judges=about))
    assert "a: Use poor-persona." in text
    assert "It is the best of the 3 judges." in text


def test_warnings_are_merged_by_kind_and_follow_the_findings():
    pools = [pool(p, EAST, raters=3, question=q) for p in "abcd" for q in "xyz"]
    text = prose(report(pools, resamples=50))
    assert text.count("to speak for others") == 1
    assert text.index("to speak for others are in a, b, c and d") > text.rindex("Agreement runs")


def test_the_annotator_who_widens_the_interval_of_alpha_is_named(real_data):
    ratings = pd.read_csv(real_data / "review-stars" / "ratings.csv", dtype={"rater": str})
    built = report([ratings])
    rest = ratings[ratings["rater"] != "1"].pivot(index="rater", columns="item", values="value")
    without = krippendorff.alpha(rest.to_numpy(), level_of_measurement="ordinal")
    assert "Annotator 1 of " in prose(built)
    assert f"{without:.2f} without" in prose(built)
    assert built.results.query("metric == 'krippendorff_alpha'")["low"].item() > 0


def test_a_judge_that_only_opposes_one_pool_is_not_said_to_track_the_other():
    text = prose(report([pool("a", EAST), pool("b", WEST)], [judge("m", 6 - WEST + NOISE)]))
    assert "m runs against the b pool more than against the a pool." in text
    assert "may share that pool's taste" not in text


def test_the_label_that_one_pool_gives_more_often_is_named():
    truth, tables = taste(5, 600), []
    for name, shift in (("a", -0.6), ("b", 0)):
        table, other = pool(name, truth + shift, noise=0.3), pool(name, taste(6, 600))
        labels = np.select([table["value"] == 5, other["value"] > 3], ["hate", "spam"], "fine")
        tables.append(table.assign(value=labels))
    a, b = ((table["value"] == "hate").mean() for table in tables)
    assert f"b answers “hate” {b / a:.2f} [" in prose(report(tables))


def test_a_risk_ratio_names_an_answer_that_has_a_line_break():
    tables = [pool("a", EAST), pool("b", EAST + 1)]
    for table in tables:
        table["value"] = np.where(table["value"] > 3, "very\nunsafe", "safe")
    assert "b answers “very unsafe”" in prose(report(tables))
