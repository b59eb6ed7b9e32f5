"""Every command that spends, against a server that keeps its own bill."""

import os
import signal
import time
from dataclasses import replace

import pytest
from PIL import Image

from tests.support.model_server import completion, failure
from tests.support.scenes import run_command, write_scenes
from venire.judges.costs import cost
from venire.judges.ledger import spending_of
from venire.judges.models import Call
from venire.judges.progress import judge_progress
from venire.judges.providers.base import Usage
from venire.judges.providers.openai import OpenAIProvider
from venire.perception.table import write_cases
from venire.spec.study.judges import Price

pytestmark = pytest.mark.django_db
runs_a_command = pytest.mark.django_db(transaction=True)

MODEL, BUDGET, IN_FLIGHT = "openai/m", 0.5, 4
PRICE = "10,20,1,25"  # for a million tokens: in, out, read from the cache, written to it
READ = 30


def with_usage(**usage):
    status, body, headers = completion("3")
    return status, body | {"usage": usage}, headers


def thinking_aloud():
    answer = with_usage(prompt_tokens=READ, completion_tokens=1)
    answer[1]["choices"][0]["message"]["reasoning_content"] = "so " * 3000
    return answer


def too_slowly():
    time.sleep(0.3)
    return completion("3")


# What the server answers, and what it bills for that in dollars. `max_tokens` is 1,024.
KINDS = {
    "reasoning only in the total": (
        lambda: with_usage(prompt_tokens=READ, completion_tokens=1, total_tokens=READ + 3001),
        (READ * 10 + 3001 * 20) / 1e6,
    ),
    "reasoning only in the details": (
        lambda: with_usage(
            prompt_tokens=READ,
            completion_tokens=1,
            completion_tokens_details={"reasoning_tokens": 3000},
        ),
        (READ * 10 + 3001 * 20) / 1e6,
    ),
    "reasoning under another name": (
        lambda: with_usage(
            prompt_tokens=READ,
            completion_tokens=1,
            output_tokens_details={"reasoning_tokens": 3000},
        ),
        (READ * 10 + 3001 * 20) / 1e6,
    ),
    "reasoning only in the message": (thinking_aloud, (READ * 10 + 3001 * 20) / 1e6),
    "zeros": (
        lambda: with_usage(prompt_tokens=0, completion_tokens=0, total_tokens=0),
        (READ * 10 + 1000 * 20) / 1e6,
    ),
    "no usage": (lambda: completion("3"), (READ * 10 + 1000 * 20) / 1e6),
    "writes to the cache": (
        lambda: with_usage(
            prompt_tokens=2000,
            completion_tokens=1,
            prompt_tokens_details={"cache_write_tokens": 2000},
        ),
        (2000 * 25 + 20) / 1e6,
    ),
    "time-outs": (too_slowly, (READ * 10 + 1000 * 20) / 1e6),
    "failures after the work": (lambda: failure(500, "Lost"), (READ * 10 + 1000 * 20) / 1e6),
}


@pytest.fixture
def spend(tmp_path, load, run, monkeypatch):
    """Runs one of the commands on far more work than the budget allows. Returns what it said."""
    monkeypatch.setenv("VENIRE_PRICES", f"{MODEL}={PRICE}")
    Image.new("RGB", (32, 32)).save(tmp_path / "a.png")

    def table(header, row, rows):
        text = "".join(row.format(n=n) + "\n" for n in range(rows))
        (tmp_path / "items.csv").write_text(f"{header}\n{text}")
        return tmp_path / "items.csv"

    def command(name, *options, fails=True):
        if name == "judge":
            judges = [{"name": "j", "model": MODEL}]
            return run(load(items=40, judges=judges, budget=BUDGET)).stop_reason
        if name == "generate":
            prompts = table("item,prompt", "p{n},Say {n}", 30)
            arguments = ["generate", prompts, "--out", tmp_path / "o"]
        elif name == "perturb":
            items = table("item,image,prompt,response", "p{n},a.png,What?,{n} red cars", 12)
            arguments = ["cases", "perturb", items, "--out", tmp_path / "o"]
        else:
            if not (tmp_path / "s").exists():
                write_cases(write_scenes(tmp_path / "s", count=1), tmp_path / "s")
            arguments = ["audit", tmp_path / "s"]
        model = [] if "--judge" in options else ["--model", MODEL]
        return run_command(*arguments, *model, *options, fails=fails).stderr

    return command


# The commands share one engine, so a judge meets every kind of bill, and the others one each.
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *(("judge", kind) for kind in KINDS),
        pytest.param("generate", "reasoning only in the total", marks=runs_a_command),
        pytest.param("audit", "failures after the work", marks=runs_a_command),
        pytest.param("perturb", "no usage", marks=runs_a_command),
    ],
)
def test_no_command_passes_its_budget_by_more_than_the_calls_in_flight(
    spend, model_server, monkeypatch, name, kind
):
    answer, billed = KINDS[kind]
    # Every third call works, or the run would stop on its errors before its budget.
    is_fault = kind in ("time-outs", "failures after the work")
    model_server.answer = lambda body: (
        completion("3") if is_fault and len(model_server.requests) % 3 == 1 else answer()
    )
    if kind == "time-outs":
        ask = OpenAIProvider.ask
        hurried = lambda self, request: ask(self, replace(request, timeout=0.15))  # noqa: E731
        monkeypatch.setattr(OpenAIProvider, "ask", hurried)
        monkeypatch.setattr("venire.judges.engine.MAX_ERRORS_IN_A_ROW", 100)
    said = spend(name, f"--budget={BUDGET}")
    assert "of its budget of US$0.50" in said
    assert BUDGET / 2 < len(model_server.requests) * billed <= BUDGET + IN_FLIGHT * billed


@runs_a_command
@pytest.mark.parametrize("name", ["generate", "audit", "perturb"])
def test_a_command_shows_its_estimate_and_an_unknown_price_is_never_free(
    spend, model_server, monkeypatch, name
):
    assert "Cost: about US$" in spend(name, "--dry-run", fails=False)
    monkeypatch.delenv("VENIRE_PRICES")
    said = spend(name, "--budget=5")
    assert "Cost: unknown, since there is no price for openai/m." in said
    assert "has a budget, but openai/m has no price" in said
    assert ("US$0" in said, model_server.requests) == (False, [])


@runs_a_command
def test_a_person_at_a_terminal_is_asked_before_a_run_with_no_budget(
    spend, model_server, monkeypatch
):
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: True)
    assert "There is no --budget. Go on?" in spend("generate")
    assert model_server.requests == []
    assert "Spent: US$" in spend("generate", "--yes", fails=False)


@runs_a_command
def test_a_higher_budget_goes_on_and_pays_for_nothing_twice(spend, model_server):
    spend("audit", "--budget=0.2")
    early = len(model_server.requests)
    assert "Replies reused: " in spend("audit", "--budget=50", fails=False)
    bodies = {repr(body) for body in model_server.requests}
    assert 0 < early < len(bodies) == len(model_server.requests)


@runs_a_command
def test_the_audit_of_a_studys_judge_spends_from_the_study(spend, load, model_server):
    study = load(judges=[{"name": "j", "model": MODEL}], budget=BUDGET)
    assert "The study has spent" in spend("audit", "--judge", "taste/j")
    assert BUDGET / 2 < spending_of(study).spent <= BUDGET


@runs_a_command
def test_ctrl_c_keeps_the_replies_in_flight(spend, model_server):
    def answer(body):
        if len(model_server.requests) == 3:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)
        return completion("3")

    model_server.answer = answer
    assert "Stopped." in spend("generate", "--concurrency=1")
    assert Call.objects.exclude(reply_json="").count() == len(model_server.requests) == 3


def test_calls_without_a_price_cost_an_unknown_sum(load, run, model_server, admin_client):
    judge = run(load(items=3, judges=[{"name": "j", "model": MODEL}]))
    assert judge_progress(judge.study)[0].spent == "an unknown sum for 3 calls with no price"
    assert "US$0" not in admin_client.get("/studies/taste/judges/").text


def test_a_failure_that_ran_no_model_costs_nothing(load, run, model_server, monkeypatch):
    monkeypatch.setenv("VENIRE_PRICES", f"{MODEL}={PRICE}")
    answers = [completion("3", usage=(100, 50)), failure(503, "Busy"), failure(429, "Slow down")]
    model_server.answer = lambda body: answers.pop()
    judge = run(load(items=1, judges=[{"name": "j", "model": MODEL}]))
    assert judge.spent == pytest.approx((100 * 10 + 50 * 20) / 1e6)


def test_cached_input_has_its_own_prices_or_else_dear_ones():
    usage = Usage(1_000_000, 0, cache_read_tokens=500_000, cache_write_tokens=200_000)
    assert cost(Price(input=10, output=0, cache_read=1, cache_write=12), usage) == 3 + 0.5 + 2.4
    assert cost(Price(input=10, output=0), usage) == 3 + 5 + 4
