"""Naming a version, asking a judge afresh, and trying it on a few items."""

import csv
import io
import signal

import pytest

from tests.support.importing import import_path
from tests.support.model_server import completion, failure, prompt_of
from tests.support.scenes import run_command
from tests.support.scripting import post
from tests.support.studies import APPEAL
from tests.support.team import api
from venire.accounts.access import Access
from venire.analytics.tables.base import Filters
from venire.analytics.tables.judgments import JudgmentsTable
from venire.judges import calls
from venire.judges.current import current_judges
from venire.judges.progress import judge_progress
from venire.judges.runner import JUDGE_RUNS, run_judge
from venire.judges.services import control_judges
from venire.judges.versions import earlier_version, find_version
from venire.problems import InputError

pytestmark = pytest.mark.django_db

GPT = {"name": "gpt", "model": "openai/m", "concurrency": 1}


@pytest.fixture
def control(monkeypatch):
    """Carries out an action on every judge, and does the worker's part."""
    monkeypatch.setattr(calls, "FIRST_WAIT_SECONDS", 0.001)

    def carry_out(study, action="run", limit=0):
        judges = list(current_judges(study))
        for judge in control_judges(Access.of_command_line(study), judges, action, limit):
            run_judge(judge.pk)
        return judge_progress(study)[0]

    return carry_out


@pytest.fixture
def rate(write):
    def import_rows(study, pool, items):
        rows = [f"i{n},r-{pool},{pool},appeal,3" for n in items]
        import_path(study, write("rated.csv", "\n".join(["item,rater,pool,question,value", *rows])))

    return import_rows


def judged(study, name):
    return set(JudgmentsTable(study, Filters(judge=[name])).frame()["item"])


def test_an_earlier_version_is_exported_by_its_name(load, run, model_server):
    model_server.answer = lambda body: completion("5" if len(body["messages"]) > 1 else "2")
    run(load(items=2, judges=[GPT]))
    study = run(load(items=2, judges=[GPT | {"system_prompt": "Be kind."}])).study

    def exported(*options):
        said = run_command("export", "taste", "--table", "judgments", *options).stdout
        return {(r["judge"], r["version"], r["value"]) for r in csv.DictReader(io.StringIO(said))}

    assert exported() == {("gpt", "2", "5")}
    assert exported("--judge", "gpt@1", "--judge", "gpt") == {
        ("gpt@1", "1", "2"),
        ("gpt", "2", "5"),
    }
    assert earlier_version(find_version(study, "gpt")).label == "gpt@1"
    with pytest.raises(InputError, match="Its versions are gpt@1, gpt@2"):
        find_version(study, "gpt@3")
    rows = api(load(items=2), "viewer").get("/api/v1/studies/taste/judgments/?judge=gpt@2").json()
    assert [row["value"] for row in rows["results"]] == [5, 5]  # though the judge was removed


def test_an_earlier_version_is_not_scored_on_its_demonstrations(load, run, rate, model_server):
    study = load(judges=[GPT | {"demonstrations": {"pool": "us", "count": 1}}])
    rate(study, "us", range(4))
    run(study)
    then = JudgmentsTable(study).held_out["gpt"]
    assert JudgmentsTable(load(judges=[GPT]), Filters(judge=["gpt@1"])).held_out == {"gpt@1": then}


def test_asking_afresh_reuses_no_reply_and_keeps_the_old_answers(load, control, model_server):
    study = load(items=2, judges=[GPT])
    assert control(study, "afresh").judge.version == 1  # there was nothing to keep
    model_server.answer = lambda body: completion("1")
    assert control(study, "afresh").judge.version == 2
    table = JudgmentsTable(study, Filters(judge=["gpt@1", "gpt@2"])).frame()
    assert table["value"].tolist() == [3, 3, 1, 1]
    assert find_version(load(items=2, judges=[GPT]), "gpt").version == 2
    # A later version builds on the fresh replies.
    edited = control(load(items=2, judges=[GPT | {"both_orders": False}])).judge
    assert [judgment.value for judgment in edited.judgments.all()] == [1, 1]
    assert len(model_server.requests) == 4


def test_every_version_is_tried_on_the_same_rated_items(load, control, rate, model_server):
    study = load(items=12, judges=[GPT], checks=[{"kind": "practice", "item": "i0"}])
    rate(study, "us", range(1, 7))
    rate(study, "cn", [5, 6])
    run = control(study, limit=3)
    first = judged(study, "gpt")
    assert {"i5", "i6"} < first < {f"i{n}" for n in range(1, 7)}
    assert (run.state, run.done, run.total, run.trial.items) == ("tried", 3, 12, 3)

    study = load(items=14, judges=[GPT | {"system_prompt": "Be kind."}], seed=1)
    for pool in ("us", "cn"):
        rate(study, pool, range(7, 14))
    control(study, limit=3)
    assert judged(study, "gpt@2") == first
    control(study, limit=5)
    assert len(judged(study, "gpt") - first) == 2
    run = control(study)
    assert (run.state, run.trial, len(model_server.requests)) == ("finished", None, 3 + 14)
    assert control(study, limit=3).judge.item_limit == 0  # a trial does not make it less finished


def test_a_trial_from_before_the_ratings_gives_way_to_rated_items(
    load, control, rate, model_server
):
    study = load(items=6, judges=[GPT])
    control(study, limit=2)
    rated = [n for n in range(6) if f"i{n}" not in judged(study, "gpt")][-2:]
    rate(study, "us", rated)
    control(study, "afresh", limit=2)
    assert judged(study, "gpt") == {f"i{n}" for n in rated}


def test_a_trial_asks_its_follow_ups_and_retries_only_its_own_failures(load, control, model_server):
    why = APPEAL | {"name": "more", "text": "More?", "show_if": {"appeal": "3"}}
    study = load(judges=[GPT], questions=[APPEAL, why])
    model_server.answer = lambda body: completion("Hm" if "More?" in prompt_of(body) else "3")
    assert control(study, limit=1).trial.total == 2
    assert control(study).failures == {"unreadable": 4}
    model_server.answer = lambda body: completion("3")
    assert control(study, "retry", limit=1).failures == {"unreadable": 3}


def test_a_trial_that_fails_is_stopped_and_not_tried(load, control, model_server):
    model_server.answer = lambda body: failure(401, "Wrong key")
    assert control(load(judges=[GPT]), limit=2).state == "stopped"


def test_the_api_takes_a_limit_but_does_not_narrow_a_whole_run(load):
    editor = api(load(judges=[GPT]), "editor")
    [run] = post(editor, "judge-runs", limit=2).json()["results"]
    assert (run["total"], run["trial"]) == (4, {"items": 2, "done": 0, "total": 2})
    assert post(editor, "judge-runs", limit=0).status_code == 400
    assert post(editor, "judge-runs", action="afresh").status_code == 400
    post(editor, "judge-runs")
    assert "running on every item" in post(editor, "judge-runs", limit=2).text


@pytest.mark.django_db(transaction=True)
def test_the_command_estimates_and_runs_a_trial_and_asks_afresh(load, model_server, monkeypatch):
    monkeypatch.setattr(JUDGE_RUNS, "notify_worker", lambda judge: run_judge(judge.pk))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    study = load(judges=[GPT])
    assert "gpt: 2 calls" in run_command("judge", "taste", "--limit", "2", "--dry-run").stdout
    assert "tried on 2 of 4 items" in run_command("judge", "taste", "--limit", "2").stderr
    assert "gpt: 4 calls;" in run_command("judge", "taste", "--afresh", "--dry-run").stdout
    assert study.judges.count() == 1
    assert "Asking afresh: gpt@2" in run_command("judge", "taste", "--afresh").stderr
    assert len(model_server.requests) == 2 + 4
