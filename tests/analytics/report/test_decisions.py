"""The decisions, and the sentences that the first screen makes of them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.analytics.report.studies import Document, judge, page, pool, prose, report, rows, taste
from venire.analytics.report.render import render_report

ITEMS = 200
EAST, WEST = taste(1, ITEMS), taste(2, ITEMS)


def blurred(truth, noise, seed=5):
    return truth + np.random.default_rng(seed).normal(0, noise, len(truth))


def said(built):
    return " ".join(render_report(built, "text", "decisions").split())


def decided(built, column="decision"):
    return built.decisions.set_index(["pool", "judge"])[column].to_dict()


@pytest.fixture(scope="module")
def markets():
    """Two judges have the east's taste, and one half knows the west's."""
    judges = {
        "dear": blurred(EAST, 0.3, 6),
        "cheap": blurred(EAST, 0.3, 7),
        "rough": blurred(WEST, 1.5),
        "flat": np.full(ITEMS, 3.0),
    }
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(picture, "PNG")
    return report(
        [pool("east", EAST, noise=0.65), pool("west", WEST, noise=0.65)],
        [judge(*each) for each in judges.items()],
        judges=pd.DataFrame({"judge": ["dear", "cheap"], "cost": [9, 0.4]}),
        image=lambda item: picture.getvalue(),
    )


def test_each_pool_gets_the_cheapest_judge_that_is_tied_for_best_or_keeps_people(markets):
    assert {key for key, word in decided(markets).items() if word != "avoid"} == {
        ("east", "dear"),
        ("east", "cheap"),
        ("west", "rough"),
    }
    best = {key for key, is_best in decided(markets, "best").items() if is_best}
    assert best == {("east", "dear"), ("east", "cheap"), ("west", "rough")}
    text = said(markets)
    assert "* east: Use cheap. It is worth about " in text
    assert "It costs US$0.40 a thousand items. It is the cheapest of 2 usable judges tied" in text
    assert "* west: No judge is good enough. Keep people. rough can help with averages" in text
    assert prose(markets).index("Use cheap.") < prose(markets).index("Do the pools differ?")


def test_the_table_is_the_same_in_every_format(markets):
    lines = rows(render_report(markets, "csv", "decisions"))
    first = ["question", "pool", "judge", "decision", "best", "worth", "low", "high", "reason"]
    assert list(lines[0])[:9] == first
    assert {line["best"] for line in lines} == {"true", "false"}
    records = json.loads(render_report(markets, "json", "decisions"))
    assert [record["reason"] for record in records] == [line["reason"] for line in lines]
    worths = markets.results.query("metric == 'annotators_worth'").set_index(["pool", "judge"])
    assert decided(markets, "low") == worths["low"].to_dict()
    alone = Document(render_report(markets, "html", "decisions")).text
    assert "east: Use cheap." in alone
    assert "Krippendorff" not in alone


def test_any_two_judges_are_compared_on_the_items_that_both_answered():
    first, second = blurred(EAST, 0.3), blurred(EAST, 0.9, 6)
    second[:50] = np.nan
    people = pool("east", EAST)
    built = report([people], [judge("a", first), judge("b", second)])
    means = people.groupby("item", sort=False)["value"].mean().to_numpy()[50:]
    found = built.table("comparisons").set_index("metric")
    errors = [np.abs(scores[50:] - means).mean() for scores in (first, second)]
    links = [np.corrcoef(scores[50:], means)[0, 1] for scores in (first, second)]
    assert found["value"].to_dict() == pytest.approx(
        {"correlation": links[0] - links[1], "mae": errors[0] - errors[1]}
    )
    assert found.loc["mae", "high"] < 0 < found.loc["correlation", "low"]
    assert "Judge against judge" in render_report(built, "text", "comparisons")


def test_without_prices_no_tied_judge_is_picked_for_its_lucky_figure():
    judges = [judge(name, blurred(EAST, 0.3, seed)) for seed, name in enumerate("abc", 5)]
    text = said(report([pool("east", EAST, noise=0.65)], judges))
    assert "east: Use a, b or c. They are tied for best. Each is very likely worth" in text


def test_a_higher_bar_leaves_a_judge_undecided_and_says_what_would_settle_it():
    tables = [pool("east", EAST, noise=0.65)], [judge("m", blurred(EAST, 0.45))]
    bar = report(*tables).decisions["worth"].item() * 0.95
    built = report(*tables, bar=bar)
    row = built.decisions.iloc[0]
    assert row["decision"] == "undecided"
    assert row["low"] < bar < row["high"]
    assert "east: Undecided. Keep people for now. m seems worth" in said(built)
    assert f"About {row['more_items']:,.0f} more items" in said(built)


def test_a_judge_that_fails_often_or_skips_the_hard_items_is_not_used():
    scores, is_low = blurred(EAST, 0.2), EAST < 2.3
    failing = judge("failing", np.where(np.arange(ITEMS) % 5, scores, np.nan))
    built = report([pool("east", EAST, noise=0.65)], [failing, judge("picky", scores)[~is_low]])
    assert (built.decisions["low"] > 1).all()
    assert decided(built) == {("east", "failing"): "assist", ("east", "picky"): "undecided"}
    assert "It leaves 20% of its items unanswered." in decided(built, "reason")["east", "failing"]


def test_a_judge_that_ranks_well_but_seldom_flags_is_not_used_for_a_rare_harm():
    random = np.random.default_rng(0)
    harm = random.normal(size=500)
    people = pool("east", harm, raters=5)
    people["value"] = 1 * (np.repeat(harm, 5) + random.normal(0, 0.6, 2500) > 1.4)
    chance = 1 / (1 + np.exp(-2.8 * (harm - 1.4)))
    judges = [judge("timid", 0.52 * chance), judge("bold", chance**0.7)]
    built = report([people], judges)
    assert (built.decisions["low"] > 1).all()
    assert decided(built) == {("east", "timid"): "assist", ("east", "bold"): "use"}
    assert "misses more “1” items than an annotator" in decided(built, "reason")["east", "timid"]
    assert "Finding “1” Pool Judge Recall An annotator's" in prose(built)

    labelled = report([people], judges[:1], answer_labels={"appeal": {0: "1", 1: r"Harm \1"}})
    for text in (labelled.decisions["reason"].item(), said(labelled), page(labelled).text):
        assert r"misses more “Harm \1” items than an annotator" in text


def test_a_name_that_looks_like_a_quoted_answer_is_not_given_that_answers_label():
    alone = pool("room “1”", EAST[:30], raters=1)
    built = report([alone], [judge("j", EAST[:30])], answer_labels={"appeal": {1: "Awful"}})
    assert built.decisions["reason"].item().endswith(": room “1” has only one annotator.")


def test_a_missed_conversation_is_shown_by_the_users_first_words():
    turns = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Is it hot?"}]
    items = pd.DataFrame({"item": [f"i{n}" for n in range(30)], "messages": json.dumps(turns)})
    built = report([pool("east", EAST[:30])], [judge("m", WEST[:30])], items=items, resamples=0)
    misses = Document(render_report(built, "html", "decisions")).text.partition("worst misses")[2]
    assert misses.count("Is it hot?") == 4


def test_a_usable_judge_on_another_scale_is_said_to_need_rescaling():
    built = report([pool("east", EAST, noise=0.65)], [judge("m", 4 + blurred(EAST, 0.2) / 6)])
    assert "Its scores must first be put on the pool's scale." in said(built)


def test_one_answer_on_a_handful_of_items_condemns_no_judge():
    built = report([pool("east", EAST)], [judge("m", np.full(8, 3.0))])
    assert built.decisions["decision"].item() == "undecided"
    assert "m gave all 8 items the same answer, but they are too few to tell." in said(built)


def test_a_trial_on_a_few_items_is_not_enough_to_use_a_judge():
    built = report([pool("east", EAST, noise=0.65)], [judge("m", EAST[:30])])
    assert built.decisions["low"].item() > 1
    assert "east: Undecided. Keep people for now." in said(built)
    assert "judged only 15% of the rated items, so run it on the rest if you can." in said(built)


def test_a_test_of_robustness_is_no_rival_but_its_flips_are_noted():
    judges = [judge("m", blurred(EAST, 0.3)), judge("m.reversed", blurred(EAST, 0.3, 6))]
    about = pd.DataFrame({"judge": ["m.reversed"], "baseline": ["m"]})
    text = said(report([pool("east", EAST, noise=0.65)], judges, judges=about))
    assert "east: Use m. " in text
    assert "m.reversed" not in text
    assert "of items when the options are reversed." in text


def test_a_plainly_worse_judge_is_neither_tied_nor_picked_for_being_cheaper():
    great, fair = judge("great", blurred(EAST, 0.1)), judge("fair", blurred(EAST, 0.4, 6))
    about = pd.DataFrame({"judge": ["great", "fair"], "cost": [5, 4]})
    people = [pool("east", EAST, noise=0.9)]
    on_fewer = report(people, [great[:90], fair], judges=about)
    assert set(on_fewer.decisions["decision"]) == {"use"}
    assert decided(on_fewer, "best") == {("east", "great"): True, ("east", "fair"): False}
    assert "east: Use great." in said(on_fewer)
    on_others = said(report(people, [great[:100], judge("twin", blurred(EAST, 0.1, 6))[100:]]))
    assert "Use great or twin. They have too few items in common to be compared." in on_others


@pytest.mark.parametrize(
    ("model", "advice"),
    [("big", "Use m. "), ("small", "Use m.other. ")],
    ids=["another prompt", "another model"],
)
def test_only_the_cheapest_judge_is_called_so(model, advice):
    about = {"judge": ["m", "m.other"], "baseline": ["", "m"], "model": ["big", model]}
    judges = [judge(name, blurred(EAST, 0.3)) for name in about["judge"]]
    people = [pool("east", EAST, noise=0.65)]
    text = said(report(people, judges, judges=pd.DataFrame(about | {"cost": [5, 1]})))
    assert advice in text
    assert ("cheapest" in text) == (model == "small")


def test_a_judge_that_ranks_well_but_flags_nothing_or_everything_is_not_used_for_a_common_harm():
    people = pool("east", EAST, noise=0.65)
    people["value"] = 1 * (people["value"] > 3)
    chance = 1 / (1 + np.exp(-2.6 * (EAST - 3.5)))
    scores = {"timid": 0.49 * chance, "eager": 0.51 + 0.49 * chance, "fair": chance}
    built = report([people], [judge(*each) for each in scores.items()])
    assert (built.decisions["low"] > 1).all()
    assert list(decided(built).values()) == ["assist", "use", "assist"]
    assert "But it finds 0% of the “1” items" in decided(built, "reason")["east", "timid"]


def test_a_follow_up_is_folded_away_and_not_called_unfinished():
    people = [pool("east", EAST), pool("east", WEST, question="why")]
    judges = [judge("m", EAST), judge("m", WEST, question="why")[:100]]
    built = report(people, judges, follow_ups=["why"])
    assert "1 more question" in Document(render_report(built, "html", "decisions")).text
    assert "This is a follow-up" in said(built)
    assert "Only some of the rated items" not in said(built)


def test_one_label_an_item_gives_no_decision_and_says_why():
    built = report([pool("gold", EAST, raters=1)], [judge("m", EAST)])
    assert "The worth of m cannot be measured: gold has only one annotator." in said(built)
    assert "A decision takes a judge" in said(report([pool("east", EAST)]))


def test_a_cell_opens_its_evidence_and_the_first_screen_prints_on_a_page(
    markets, browser, tmp_path
):
    path = tmp_path / "report.html"
    path.write_text(render_report(markets, "html"), encoding="utf-8")
    tab = browser.new_page(java_script_enabled=False, viewport={"width": 360, "height": 740})
    tab.goto(path.as_uri())
    assert tab.get_by_text("Use cheap.").bounding_box()["y"] < 740
    assert not tab.get_by_text("Do the pools differ?").is_visible()
    assert tab.pdf(format="A4").count(b"/Type /Page\n") == 1
    tab.get_by_role("button", name="Assist").click()
    panel = tab.get_by_role("dialog", name="rough for west")
    worst = markets.analysis.misses.query("pool == 'west' and judge == 'rough'")["item"].iloc[0]
    errors = np.abs(blurred(WEST, 1.5) - WEST)
    assert errors[int(worst[1:])] > np.quantile(errors, 0.9)
    assert panel.get_by_role("img", name=f"The image of item {worst}", exact=True).is_visible()
    panel.get_by_role("button", name="Close").click()
    assert not panel.is_visible()
