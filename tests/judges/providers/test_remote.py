"""Each provider through its own SDK, against a loopback server."""

import base64
import time

import pytest

from tests.support.dialects import (
    Anthropic,
    Gemini,
    OpenAI,
    anthropic_error,
    candidate,
    google_error,
    message,
)
from venire.judges import calls, providers
from venire.judges.providers import open_provider, remote
from venire.judges.providers.base import Example, Request

pytestmark = pytest.mark.django_db

KEY = "key-0123456789"


@pytest.fixture(params=[OpenAI, Anthropic, Gemini], ids=lambda dialect: dialect.__name__)
def dialect(request, model_server, monkeypatch):
    address = model_server.url.removesuffix("/v1") + request.param.root
    monkeypatch.setenv(request.param.url_variable, address)
    monkeypatch.setenv(request.param.key_variable, KEY)
    return request.param


def only(dialect):
    return pytest.mark.parametrize("dialect", [dialect], indirect=True)


@pytest.fixture
def judge_hearing(load, run, model_server, dialect):
    """A judge after its run, in which the server gave these answers in turn."""

    def hear(*answers, items=1, **keys):
        queue = iter(answers)
        model_server.answer = lambda body: each() if callable(each := next(queue)) else each
        judges = [{"name": "j", "model": dialect.model, "concurrency": 1}]
        return run(load(items=items, images=True, judges=judges, **keys))

    return hear


def read(judge, *columns):
    return list(judge.judgments.order_by("item").values_list(*columns))


def test_replies_with_no_probabilities_are_read_from_their_text(
    judge_hearing, dialect, model_server
):
    replies = ["4/5", "**4**", "On a scale of 1 to 5: 4", "４", "四", "3 or 4"]
    prices = {dialect.model: {"input": 1000, "output": 5000}}
    judge = judge_hearing(*map(dialect.says, replies), items=6, prices=prices)
    expected = [("answered", 4, "text")] * 5 + [("unreadable", None, "")]
    assert read(judge, "status", "value", "method") == expected
    assert judge.spent == pytest.approx(6 * (0.1 + 0.05))
    assert all(path.endswith(dialect.path) for path in model_server.paths)
    assert model_server.keys[0].endswith(KEY)


def test_refusals_and_cut_off_replies_are_counted_apart(judge_hearing, dialect):
    judge = judge_hearing(*dialect.refusals, *dialect.cut_offs, items=4)
    assert read(judge, "status", "value") == [("refused", None)] * 2 + [("truncated", None)] * 2


def test_a_rate_limit_is_waited_out(judge_hearing, dialect):
    times = []

    def timed(answer):
        return lambda: times.append(time.monotonic()) or answer

    judge = judge_hearing(timed(dialect.slow_down(0.3)), timed(dialect.says("2")))
    assert read(judge, "value") == [(2,)]
    assert times[1] - times[0] >= 0.3


def test_a_time_out_and_passing_faults_are_tried_again(judge_hearing, dialect, monkeypatch):
    monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 1)

    def too_late():
        time.sleep(3)
        return dialect.says("1")

    gateway = [(502, b"<html>Bad gateway</html>", {}), (200, b"<html>Sign in</html>", {})]
    judge = judge_hearing(too_late, dialect.overloaded, *gateway, dialect.says("2"))
    assert read(judge, "value") == [(2,)]


def test_the_sdk_adds_no_attempts_of_its_own(judge_hearing, dialect, model_server):
    judge = judge_hearing(*[dialect.overloaded] * 20)
    assert (read(judge, "status"), len(model_server.requests)) == ([("error",)], calls.ATTEMPTS)


def test_faults_of_the_set_up_stop_at_the_first_call(judge_hearing, dialect, model_server):
    for answer, reason in [
        (dialect.out_of_credit, "out of credit"),
        (dialect.wrong_key(KEY), "key was not accepted"),
        (dialect.no_model, "has no model"),
    ]:
        judge = judge_hearing(answer, items=3)
        assert reason in judge.stop_reason
        assert KEY not in judge.stop_reason
    assert (len(model_server.requests), judge.judgments.count()) == (3, 0)


@only(Anthropic)
def test_anthropic_gets_images_and_examples_and_no_temperature_once_it_objects(
    dialect, model_server
):
    objection = anthropic_error(400, "invalid_request_error", "`temperature` is deprecated")
    model_server.answer = lambda body: objection if "temperature" in body else message("Hi")
    provider = open_provider("anthropic", "claude")
    request = Request("Now?", [b"jpeg"], max_tokens=9, examples=[Example("Then?", [], "2")])
    assert [provider.ask(request).text for _ in range(2)] == ["Hi", "Hi"]
    source = {"type": "base64", "media_type": "image/jpeg", "data": "anBlZw=="}
    assert len(model_server.requests) == 3
    assert model_server.requests[-1] == {
        "model": "claude",
        "max_tokens": 9,
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Then?"}]},
            {"role": "assistant", "content": [{"type": "text", "text": "2"}]},
            {
                "role": "user",
                "content": [{"type": "image", "source": source}, {"type": "text", "text": "Now?"}],
            },
        ],
    }


@only(Gemini)
def test_gemini_is_read_from_probabilities_until_it_refuses_them(judge_hearing, model_server):
    objection = google_error(400, "INVALID_ARGUMENT", "Logprobs is not enabled for this model")
    with_top = candidate("4", top={"4": 0.75, "2": 0.25})
    judge = judge_hearing(with_top, objection, objection, candidate("5"), candidate("1"), items=3)
    assert read(judge, "value", "method") == [
        (pytest.approx(3.5), "logits"),
        (5, "text"),
        (1, "text"),
    ]
    first, *_, last = model_server.requests
    [image] = first["contents"][0]["parts"][0].values()
    assert base64.urlsafe_b64decode(image["data"]).startswith(b"\xff\xd8")
    assert first["generationConfig"]["responseLogprobs"]
    assert last["generationConfig"] == {"temperature": 0, "maxOutputTokens": 1024}


def test_a_plug_in_that_does_not_load_stops_the_run_and_is_named(
    load, run, tmp_path, monkeypatch, request
):
    (record := tmp_path / "parrot-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: parrot\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[venire.providers]\nparrot = json:Parrot\n")
    monkeypatch.syspath_prepend(tmp_path)
    providers._plug_ins.cache_clear()
    request.addfinalizer(providers._plug_ins.cache_clear)
    judge = run(load(items=1, judges=[{"name": "j", "model": "parrot/5"}]))
    assert "'parrot' cannot be loaded from json:Parrot" in judge.stop_reason


def test_a_named_server_with_an_empty_address_is_no_provider(monkeypatch):
    monkeypatch.setenv("VENIRE_PROVIDER_BOX_URL", "")
    monkeypatch.setenv("VENIRE_PROVIDER_BOX_KEY", KEY)
    assert "box" not in providers.provider_names()
