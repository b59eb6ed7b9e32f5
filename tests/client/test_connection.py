"""The client against loopback servers that answer as they are told."""

import json
import threading
import traceback
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.services import free_port
from venire.client import Client, VenireError, connection

TOKEN = "s3cret-token"
STUDY = (200, {}, {"name": "taste"})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(
            f"{self.command} {self.path.removeprefix('/api/v1/studies/taste/')}"
        )
        status, headers, body = self.server.answers.pop(0)
        if status is None:
            return
        self.send_response(status)
        content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        kind = "text/html" if isinstance(body, str) else "application/json"
        for name, value in {
            "Content-Type": kind,
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(connection, "FIRST_POLL_SECONDS", 0.001)

    def start(*answers):
        server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        server.answers, server.seen = list(answers), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


def job(state, host="", status=202, **more):
    url = f"{host}/api/v1/studies/taste/jobs/1/"
    body = {"url": url, "title": "Working", "state": state, "step": "", "done": 0, "total": 0}
    return status, {"Location": url}, body | {"result": {}, "problems": []} | more


def test_the_token_follows_no_redirect_link_or_proxy_to_another_server(serve, monkeypatch):
    other = serve()
    for variable in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("http_proxy", other.url)
    ours = serve(
        STUDY,
        (307, {"Location": f"{other.url}/api/v1/studies/taste/"}, ""),
        job("waiting", other.url),
        job("done", other.url, 200, result={"version": 1}),
        (200, {}, {"next": None}),
    )
    study = Client(f"{ours.url}/api/v1/", token=TOKEN).study("taste")
    with pytest.raises(VenireError, match=f"redirects to {other.url}, and the token was not sent"):
        study.summary()
    assert study.request("POST", "releases/") == {"version": 1}
    study.request("GET", f"{other.url}/api/v1/studies/taste/ratings/?cursor=3-0")
    assert ours.seen[2:] == ["POST releases/", "GET jobs/1/", "GET ratings/?cursor=3-0"]
    assert other.seen == []


def test_nothing_shows_the_token(serve, monkeypatch):
    monkeypatch.setenv("VENIRE_TOKEN", f"{TOKEN}\n")
    url = serve(STUDY, (200, {}, "<html>Sign in to the Wi-Fi")).url
    client = Client(url)
    shown = [repr(client), repr(client.study("taste"))]
    for mistake, message in [
        (lambda: client.study("taste"), "not as Venire's API does"),
        (lambda: Client(f"http://127.0.0.1:{free_port()}").study("taste"), "No answer came"),
        (lambda: Client(url, token=f"{TOKEN}\nx"), "Give a token"),
        (lambda: Client(TOKEN), "The address must be like"),
        (lambda: Client(url.replace("//", f"//me:{TOKEN}@")), "with no password"),
    ]:
        with pytest.raises(VenireError, match=message) as error:
            mistake()
        shown += traceback.format_exception(error.value)
    assert TOKEN not in "".join(shown)


def test_waiting_outlasts_a_restart_and_a_write_is_never_sent_again(serve):
    hung_up, bad_gateway = (None, {}, ""), (502, {}, "")
    failed = job("failed", status=200, problems=[{"message": "no", "file": "a", "place": "row 2"}])
    server = serve(STUDY, job("running"), hung_up, bad_gateway, failed, hung_up)
    study = Client(server.url, token=TOKEN).study("taste")
    with pytest.raises(VenireError, match=r"^a, row 2: no$"):
        study.request("POST", "releases/")
    with pytest.raises(VenireError, match="No answer came"):
        study.request("POST", "releases/")
    assert server.seen.count("POST releases/") == 2


def test_a_202_without_a_job_is_asked_again_and_a_timeout_ends_the_wait(serve):
    server = serve(STUDY, (202, {}, {}), (200, {}, {"results": []}), STUDY, *[job("waiting")] * 2)
    study = Client(server.url, token=TOKEN).study("taste")
    assert study.request("POST", "predict/", json={}) == {"results": []}
    with pytest.raises(VenireError, match="Gave up waiting for the job 'Working'") as error:
        Client(server.url, token=TOKEN, timeout=0).study("taste").request("POST", "releases/")
    assert error.value.code == "timeout"


def test_stale_figures_are_taken_only_if_they_cover_all_that_came_before_the_call(serve):
    def stale(year):
        return (
            200,
            {"Venire-Current": "false", "Venire-As-Of": f"{year}-01-01T00:00:00Z"},
            str(year),
        )

    server = serve(STUDY, job("done"), stale(2000), job("done"), stale(2999))
    assert Client(server.url, token=TOKEN).study("taste").report().html == "2999"
    assert ["allow_stale" in each for each in server.seen[1:]] == [False, True, False, True]
