"""What a researcher is told about a run's replies taken together."""

import itertools

import pytest

from tests.support.model_server import completion
from tests.support.team import api, member
from venire.judges.batches import Batch
from venire.judges.calls import ModelCall
from venire.judges.providers.base import Request
from venire.problems import InputError

pytestmark = pytest.mark.django_db

GPT = {"name": "gpt", "model": "openai/alias", "concurrency": 1}
CUT_OFF = completion("", finish_reason="length")


def test_the_model_that_answered_is_recorded_and_a_change_is_told(load, run, model_server):
    names = iter(["may", "may", "june"])
    model_server.answer = lambda body: completion("3", model=next(names))
    assert run(load(items=2, judges=[GPT])).warnings == []
    judge = run(study := load(items=3, judges=[GPT]))
    assert [j.answered_by for j in judge.judgments.order_by("pk")] == ["may", "may", "june"]
    assert "changed from may to june" in member(study, "viewer").get("/studies/taste/judges/").text
    [listed] = api(study, "viewer").get("/api/v1/studies/taste/judge-runs/").json()["results"]
    assert listed["answered_by"] == {"openai/alias": ["may", "june"]}
    assert "changed from may to june" in listed["warnings"][0]


def test_a_cut_prompt_is_told_once(load, run, model_server):
    model_server.answer = lambda body: completion("3", usage=(600, 1))
    items = [{"item": f"i{n}", "prompt": f"{n} " * 900} for n in range(2)]
    [warning] = run(load(items=items, judges=[GPT])).warnings
    assert "cut the prompt" in warning


@pytest.mark.parametrize(("answers", "is_told"), [("3", True), ("3333334", False)])
def test_samples_that_never_differ_are_told(load, run, model_server, answers, is_told):
    drawn = itertools.cycle(answers)
    model_server.answer = lambda body: completion(next(drawn))
    judge = run(load(judges=[GPT | {"reading": "samples"}]))
    assert any("never differed" in warning for warning in judge.warnings) == is_told


@pytest.mark.parametrize(("first", "calls"), [(CUT_OFF, 5), (completion("3"), 12)])
def test_only_a_run_of_nothing_but_truncations_stops_early(load, run, model_server, first, calls):
    answers = iter([first])
    model_server.answer = lambda body: next(answers, CUT_OFF)
    judge = run(load(items=12, judges=[GPT]))
    assert len(model_server.requests) == judge.judgments.count() == calls
    assert ("`max_tokens`" in judge.stop_reason) == (calls < 12)


def test_a_commands_calls_stop_early_on_nothing_but_truncations(model_server):
    def task(number):
        yield [ModelCall("openai/m", Request(f"Case {number}"))]

    model_server.answer = lambda body: CUT_OFF
    with pytest.raises(InputError, match="`max_tokens`"):
        Batch().run("openai/m", map(task, range(12)), 1)
    assert len(model_server.requests) == 5
