"""A loopback receiver checks every signature with the Standard Webhooks project's own library."""

import runpy
import threading
from http.server import BaseHTTPRequestHandler

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.model_server import Server, completion, failure
from tests.support.rating import join, rate, submit
from tests.support.scenes import run_command
from tests.support.studies import pools
from venire.accounts.access import Access
from venire.annotation.assignment import next_assignment
from venire.annotation.people.annotators import exclude
from venire.hooks import hooks
from venire.judges.current import current_judges
from venire.judges.services import cancel_runs, start_run, stop_runs
from venire.platform.operations.doctor import run_checks
from venire.webhooks import delivery
from venire.webhooks.delivery import deliver_due_events
from venire.webhooks.events import record_budget_exhausted
from venire.webhooks.models import Event

pytestmark = pytest.mark.django_db

GPT = {"name": "gpt", "model": "openai/m"}
PRICES = {"openai/m": {"input": 1000, "output": 1000}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((body, dict(self.headers)))
        self.server.is_awake.wait(30)
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(settings, monkeypatch):
    with Server(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.is_awake = [], 204, threading.Event()
        server.is_awake.set()
        server.secret = run_command("webhook", "secret").stdout.strip()
        monkeypatch.setenv("VENIRE_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/hush")
        monkeypatch.setenv("VENIRE_WEBHOOK_SECRET", server.secret)
        read = runpy.run_path(settings.PACKAGE / "platform" / "settings" / "integrations.py")
        settings.WEBHOOK_URL, settings.WEBHOOK_KEY = read["WEBHOOK_URL"], read["WEBHOOK_KEY"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_awake.set()
        server.shutdown()


def received(receiver):
    """Does a worker's chores, and returns the events that have come since the last call."""
    for _, chore in (each for chores in hooks("chores") for each in chores()):
        chore()
    requests, receiver.requests = receiver.requests, []
    return [Webhook(receiver.secret).verify(*request) for request in requests]


def doctor():
    (finding,) = run_checks(("webhook",))
    return f"{finding.verdict}: {finding.detail}"


def test_a_pool_is_reported_each_time_that_ratings_fill_it(receiver, load, monkeypatch):
    monkeypatch.setenv("VENIRE_URL", "https://rate.example.org")
    study = load(items=2, pools=pools(1))
    rate(ann := join(study), 1)
    last = next_assignment(ann)
    assert received(receiver) == []  # no place is free, but one is only leased
    with CaptureQueriesContext(connection) as queries:
        submit(ann, last)
    assert not [query for query in queries if "webhooks_" in query["sql"]]
    [event] = received(receiver)
    assert event["type"] == "pool.filled"
    assert event["data"] == {
        **{"study": "taste", "url": "https://rate.example.org/studies/taste/", "pool": "us"},
        **{"items": 2, "ratings": 2, "pilot": False},
    }
    assert received(receiver) == []
    exclude(ann, reason="careless")
    assert received(receiver) == []
    rate(join(study))
    assert [event["data"]["pool"] for event in received(receiver)] == ["us"]


def test_nothing_from_before_the_webhook_was_set_is_sent(load, run, model_server, request):
    study = load(items=1, pools=pools(1), judges=[GPT])
    rate(join(study))
    run(study)
    assert doctor() == "ok: not set"
    assert received(request.getfixturevalue("receiver")) == []


def test_each_run_of_a_judge_ends_with_one_event(receiver, load, run, model_server):
    def endings():
        return [(e["data"]["ending"], e["data"]["answers"]) for e in received(receiver)]

    study = load(items=2, judges=[GPT])
    access, judges = Access.of_command_line(study), list(current_judges(study))
    for end in (stop_runs, cancel_runs):
        start_run(judges[0])
        end(access, judges)
        end(access, judges)
        assert endings() == [("stopped", 0)]
    model_server.answer = lambda body: failure(401, "a private detail")
    run(study)
    assert "private" not in str(Event.objects.values_list("data"))
    assert endings() == [("failed", 0)]
    model_server.answer = lambda body: completion("3")
    run(study)
    assert endings() == [("done", 2)]
    assert Event.objects.latest("pk").data["spent"] is None  # the model has no price
    start_run(judges[0])
    load(items=2)  # the running judge is taken out of the study
    assert endings() == [("stopped", 2)]


def test_a_budget_runs_out_once_until_it_is_changed(receiver, load, run, model_server):
    def budgets():
        return [e["data"]["budget"] for e in received(receiver) if e["type"] == "budget.exhausted"]

    keys = {"items": 1, "judges": [GPT, GPT | {"name": "other"}], "prices": PRICES}
    run(study := load(**keys, budget=0.001))
    run(study)
    assert budgets() == [0.001]
    run(load(**keys, budget=0.002))
    assert budgets() == [0.002]


@pytest.mark.django_db(transaction=True)
def test_a_command_sends_its_own_events_with_no_worker(
    receiver, load, model_server, monkeypatch, tmp_path
):
    monkeypatch.setenv("VENIRE_PRICES", "openai/m=1000,1000")
    study = load(judges=[GPT])
    start_run(current_judges(study).get())
    run_command("judge", "taste", "--stop")
    table, out = tmp_path / "study" / "items.csv", tmp_path / "out.csv"
    run_command("generate", table, "--model=openai/m", "--budget=0", "--out", out, fails=True)
    stopped, budget = (Webhook(receiver.secret).verify(*r)["data"] for r in receiver.requests)
    assert stopped["ending"] == "stopped"
    assert budget == {"study": None, "url": None, "budget": 0, "spent": 0}
    receiver.status = 500
    start_run(current_judges(study).get())
    assert "a worker will try it again" in run_command("judge", "taste", "--stop").stderr
    Event.objects.filter(attempts=1, error__gt="").update(due_at=timezone.now())
    run_command("links", "taste")  # other commands do not wait for a dead receiver
    assert len(receiver.requests) == 3


def test_a_failing_delivery_keeps_its_id_and_is_given_up_in_the_end(receiver, caplog):
    receiver.status = 307
    record_budget_exhausted(None, 1, 0.9)
    assert len(received(receiver)) == 1  # the redirect is not followed
    assert received(receiver) == []  # it is too early to try again
    assert doctor().startswith("failed: The last delivery failed. The receiver answered 307")
    for _ in range(12):
        Event.objects.exclude(due_at=None).update(due_at=timezone.now())
        deliver_due_events()
    assert len(receiver.requests) == 8
    assert len({(body, headers["webhook-id"]) for body, headers in receiver.requests}) == 1
    receiver.status = 200
    delivery.send_test_event()
    assert doctor().startswith("warning: It works now")
    assert "hush" not in caplog.text


def test_a_silent_receiver_costs_one_time_out_and_loses_nothing(receiver, monkeypatch):
    receiver.is_awake.clear()
    for budget in (1, 2):
        record_budget_exhausted(None, budget, 0)
    with monkeypatch.context() as patch:
        patch.setattr(delivery, "TIMEOUT_SECONDS", 0.2)
        assert "did not answer" in deliver_due_events()
    assert list(Event.objects.order_by("pk").values_list("attempts", flat=True)) == [1, 0]
    receiver.is_awake.set()
    Event.objects.update(due_at=timezone.now())
    assert [event["data"]["budget"] for event in received(receiver)][-2:] == [1, 2]
    assert doctor() == "ok: the last event was delivered"


def test_a_second_worker_leaves_an_event_that_is_being_sent(receiver, monkeypatch):
    post, others = delivery._post, [deliver_due_events]
    monkeypatch.setattr(delivery, "_post", lambda e: (others and others.pop()()) or post(e))
    for budget in (1, 2):
        record_budget_exhausted(None, budget, 0)
    assert sorted(event["data"]["budget"] for event in received(receiver)) == [1, 2]


@pytest.mark.django_db(transaction=True)
def test_the_test_event_is_signed_and_its_failure_is_told(receiver):
    assert "The receiver took the event msg_" in run_command("webhook", "test").stderr
    [(body, headers)] = receiver.requests
    assert Webhook(receiver.secret).verify(body, headers)["type"] == "test"
    with pytest.raises(WebhookVerificationError):
        Webhook(receiver.secret).verify(body.replace(b"test", b"best"), headers)
    receiver.status = 404
    assert "answered 404" in run_command("webhook", "test", fails=True).stderr
