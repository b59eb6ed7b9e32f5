"""Fits from judges' scores. `warm` sees the simulated taste of us, and `cool` that of cn."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.support import team
from tests.support.fitted import judge_items, rate_items
from tests.support.model_server import completion
from tests.support.scenes import run_command
from tests.support.scripting import outcome, post
from tests.support.studies import APPEAL, KIND, PROLIFIC, pools
from venire.accounts.access import Access
from venire.analytics.study_report import study_report
from venire.analytics.tables.judgments import JudgmentsTable
from venire.annotation.models import Annotator, Item
from venire.annotation.people.annotators import exclude
from venire.annotation.people.erasure import erase
from venire.fitting import services
from venire.fitting.api import ScoreView
from venire.fitting.storing import changes_since
from venire.jobs.queue import run_waiting_jobs
from venire.judges.conditions.held_out import held_out_items
from venire.problems import InputError

pytestmark = pytest.mark.django_db

SIZE, BASE = 90, "/api/v1/studies/taste/fits/"
TASTES = dict(zip(["us", "cn"], np.random.default_rng(0).normal(size=(2, SIZE)), strict=True))


def answers(taste, seed):
    noise = np.random.default_rng(seed).normal(0, 0.7, (len(taste), 3))
    return (3 + taste[:, None] + noise).round().clip(1, 5)


@pytest.fixture
def study(load):
    study = load(items=SIZE, pools=pools(panel=PROLIFIC))
    for seed, (judge, pool) in enumerate({"warm": "us", "cool": "cn"}.items()):
        rate_items(study, pool, answers(TASTES[pool], seed))
        judge_items(study, judge, (4 + TASTES[pool] / 4).clip(1, 5))
    return study


def fit(study, **options):
    access = Access.of_command_line(study)
    options = services.fit_options(access, **{"judges": ["warm", "cool"]} | options)
    return services.fit_judges(access, options, lambda *_: None)


def judged(study, judge):
    return JudgmentsTable(study).frame().query("judge == @judge").set_index("item")


def decisions(study):
    table = study_report(study, resamples=50).decisions
    return table.set_index(["judge", "pool"])["decision"]


@pytest.mark.django_db(transaction=True)
def test_each_pool_gets_a_judge_that_the_report_covers_and_a_file_that_scores(study, tmp_path):
    file, items, scores = (tmp_path / name for name in ("taste.venire", "new.csv", "scores.csv"))
    card = run_command("fit", "taste", "--from", "warm", "--from", "cool", "--out", file).stdout
    assert "appeal, cn: On 90 held-out items, r = 0.9" in card
    assert "Another 100 rated items (300 ratings) would" in card
    found = decisions(study)
    assert [found["fitted-us", "us"], found["fitted-cn", "cn"]] == ["use", "use"]
    assert {found["fitted-us", "cn"], found["fitted-cn", "us"]} == {"avoid"}
    for private in ("us-0", "DONE123", "Prompt 1", "i17", Annotator.objects.first().pseudonym):
        assert f'"{private}' not in file.read_text()

    items.write_text("item\nliked\nodd\nwaiting\n")
    rows = ["liked,warm,4.25", "liked,cool,3.75", "odd,warm,1", "odd,cool,4"]
    scores.write_text("\n".join(["item,judge,appeal", *rows]))
    assert "'cool', 'warm'" in run_command("score", file, items, fails=True).stderr
    table = pd.read_csv(io.StringIO(run_command("score", file, items, "--judges", scores).stdout))
    assert list(table)[:7] == ["item", "question", "pool", "value", "low", "high", "status"]
    assert table["value"][:2].tolist() == pytest.approx([4, 2], abs=0.25)
    assert table.iloc[2][["low", "high", "status"]].tolist() == [1, 5, "doubtful"]
    assert table["note"][2] == "warm gave no rated item such a score"
    assert table["status"][4:].tolist() == ["pending", "pending"]


def test_shuffled_ratings_give_a_judge_to_avoid(load):
    study = load(items=SIZE, pools=pools()[:1])
    rate_items(study, "us", np.random.default_rng(1).permutation(answers(TASTES["us"], 0)))
    for judge, taste in zip(["warm", "cool"], TASTES.values(), strict=True):
        judge_items(study, judge, (3 + taste).clip(1, 5))
    assert fit(study).card["rows"][0]["summary"].startswith("It does not beat the control")
    assert decisions(study)["fitted-us", "us"] in ("avoid", "undecided")


def test_labels_and_pairs_get_chances_and_a_pair_has_no_better_side(load):
    better = {"name": "better", "type": "pairwise", "text": "Better?"}
    safety = {"name": "safety", "type": "hazard", "text": "Safe?", "categories": ["a", "b"]}
    items = [{"item": f"i{n}", "response": f"A{n}", "response_b": f"B{n}"} for n in range(180)]
    study = load(items=items, questions=[KIND, better, safety], pools=pools(quota=1)[:1])
    # The judge mixes up two kinds, and always picks the worse response.
    for question, truth, said in [
        ("kind", ["food", "art", "toy"], ["art", "food", "toy"]),
        ("better", ["a", "a", "b"], ["b", "b", "a"]),
        ("safety", ["safe", "safe", "unsafe"], ["safe", "safe", "unsafe"]),
    ]:
        rate_items(study, "us", truth * 60, question, simulated=True)
        judge_items(study, "warm", said * 60, question)
    judge = services.open_fit(fit(study, judges=["warm"]))
    given = [
        {"item": item, "judge": "warm", "question": question, "value": value}
        for item, values in {"x": ["art", "a", "safe"], "y": ["toy", "b", "unsafe"]}.items()
        for question, value in zip(["kind", "better", "safety"], values, strict=True)
    ]
    table = judge.score([{"item": "x"}, {"item": "y"}], given).set_index(["item", "question"])
    assert table["answer"].tolist() == ["food", "b", "safe", "toy", "a", "unsafe"]
    assert (set(table["status"]), table["labels"]["x", "kind"]) == ({"predicted"}, '["food"]')
    assert table["value"]["x", "safety"] < 0.1 < 0.9 < table["value"]["y", "safety"]
    x, y = (json.loads(table["probabilities"][item, "better"]) for item in "xy")
    assert (x["a"], x["b"]) == pytest.approx((y["b"], y["a"]), abs=1e-3)
    assert table["simulated"].all()
    assert judged(study, "fitted-us")["simulated"].all()


def test_a_fit_says_how_it_has_fallen_behind_and_an_erasure_takes_it_away(study):
    first = fit(study)
    before = judged(study, "fitted-us")["value"]
    assert list(changes_since(first)) == []
    rate_items(study, "us", [[1, 2, 3, 4]])
    exclude(Annotator.objects.get(identity__panel_id="cn-0"), reason="A test.")
    assert len(list(changes_since(first))) == 2

    erase(Annotator.objects.get(identity__panel_id="us-3"))  # who came after the fit
    assert study.fits.get().file == first.file
    erase(Annotator.objects.get(identity__panel_id="us-1"))
    assert (study.fits.get().file, len(judged(study, "fitted-us"))) == ("", 0)
    assert team.api(study, "viewer").get(f"{BASE}fitted/file/").status_code == 409
    run_waiting_jobs()
    after = judged(study, "fitted-us")
    assert (set(after["version"]), list(changes_since(study.fits.get()))) == ({2}, [])
    assert 0 < (after["value"] - before).abs().max() < 0.5


def test_an_erasure_during_a_fit_makes_it_start_again(study):
    def erase_someone(*_):
        for annotator in Annotator.objects.filter(identity__panel_id="us-1"):
            erase(annotator)

    access = Access.of_command_line(study)
    made = services.fit_judges(access, services.fit_options(access, judges=["warm"]), erase_someone)
    assert [row["ratings"] for row in made.card["rows"]] == [2 * SIZE, 3 * SIZE]


def test_the_api_fits_scores_without_storing_and_removes(study, monkeypatch):
    client = team.api(study, "editor")
    assert outcome(client, post(client, "fits", name="mine", judges=["warm"]))["state"] == "done"
    assert client.get(BASE).json()["results"][0]["card"]["needs"] == ["the scores of warm"]
    given = {"judge": "warm", "question": "appeal", "value": 4.25}
    scored = post(client, "fits/mine/score", prompt="New", judgments=[given]).json()["results"]
    assert (scored[0]["pool"], scored[0]["answer"], Item.objects.count()) == ("us", 4, SIZE)
    for body in ({}, {"judgments": [given | {"value": "much"}]}):
        assert post(client, "fits/mine/score", **body).status_code == 400
    monkeypatch.setattr("venire.fitting.api.WEB_WAIT_SECONDS", 0)
    with ScoreView.turn:
        assert post(client, "fits/mine/score", prompt="New", judgments=[given]).status_code == 429
    for body in ({"encoders": ["/etc"]}, {"folders": ["/etc"]}, {"judges": ["mine-us"]}):
        assert post(client, "fits", **body).status_code == 400
    assert client.delete(f"{BASE}mine/").status_code == 204
    assert sorted(study.judges.values_list("name", flat=True)) == ["cool", "warm"]


def test_the_page_fits_and_shows_the_card(study):
    client, page = team.member(study, "editor"), "/studies/taste/fits/"
    started = client.post(page, {"judges": ["warm", "cool"], "name": "fitted"})
    run_waiting_jobs()
    assert "On 90 held-out items" in client.get(started["Location"], follow=True).text
    assert json.loads(client.get(f"{page}fitted/file/").getvalue())["venire_judge"] == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"judges": ["wram"]}, "did you mean 'warm'"),
        ({"judges": ["late"]}, "must first judge 20"),
        ({"questions": ["apeal"]}, "did you mean 'appeal'"),
        ({"name": "a b"}, "cannot be a name"),
        ({"name": "taken"}, "already has a judge 'taken-us'"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_stored(load, options, cause):
    study = load(items=20)
    rate_items(study, "us", [1, 2] * 10)
    for judge, count in {"warm": 20, "cool": 20, "late": 19, "taken-us": 1}.items():
        judge_items(study, judge, [3.0] * count)
    with pytest.raises(InputError, match=cause):
        fit(study, **options)
    assert not study.fits.exists()


@pytest.mark.django_db(transaction=True)
def test_a_file_asks_its_judge_in_the_words_of_the_study(load, run, model_server, tmp_path):
    model_server.answer = lambda body: completion("5" if "rich" in json.dumps(body) else "2")
    items = [{"item": f"i{n}", "prompt": f"{'rich' if n % 2 else 'plain'} {n}"} for n in range(24)]
    judges = [{"name": "gpt", "model": "openai/m", "persona": "cn"}]
    keys = {"judges": judges, "pools": pools(quota=1), "questions": [APPEAL]}
    run(study := load(items=items, images=True, instructions="Be fair.", **keys))
    rate_items(study, "us", [1, 4] * 12)
    file, folder = tmp_path / "taste.venire", tmp_path / "study"
    card = run_command("fit", "taste", "--from", "gpt", "--out", file).stdout
    assert "There is no judge for appeal in cn" in card
    assert "ruling out “1” takes 29 independent items rated on that side, and there are 12" in card
    assert "Be fair." in json.loads(file.read_text())["judges"]["gpt"]["recipe"]["instructions"]

    (folder / "new.csv").write_text("item,prompt,image\nsame,rich 1,i1.png\nnew,plain,i1.png\n")
    done = run_command("score", file, folder / "new.csv", "--ask")
    assert "Calls to make: 1. Replies reused: 1." in done.stderr  # so the request is the study's
    assert pd.read_csv(io.StringIO(done.stdout))["value"].tolist() == [4, 1]


def test_items_whose_ratings_a_judge_was_shown_are_not_learned_from(load, run, model_server):
    judges = [{"name": "shown", "model": "openai/m", "demonstrations": "us"}]
    study = load(items=26, judges=judges, pools=pools(quota=1)[:1])
    rate_items(study, "us", [1, 4] * 13)
    model_server.answer = lambda body: completion("3")
    run(study)
    assert len(held_out_items(study)["shown"]) == 5
    card = fit(study, judges=["shown"]).card
    assert card["rows"][0]["held_out"]["items"] == len(judged(study, "fitted-us")) == 21
    assert card["limits"][-1].startswith("It leaves out 5 rated items")


def test_by_default_it_learns_from_real_judges_and_says_what_it_lacked(study, monkeypatch):
    monkeypatch.setattr("venire.fitting.sources.is_installed", lambda: False)
    judge_items(study, "made-up", 3 + TASTES["us"].clip(-2, 2), simulated=True)
    fit(study, judges=["warm"], name="earlier")
    card = fit(study, judges=[]).card
    assert (card["needs"], card["simulated"]) == (["the scores of cool and warm"], False)
    assert "takes the `local` extra" in card["limits"][-1]
