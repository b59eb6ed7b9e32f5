"""Requests to one server's API, and waiting for its long work. The token goes nowhere else."""

import re
import time
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from venire.client.console import Console
from venire.client.errors import VenireError
from venire.problems import InputError, Problem

API = "/api/v1/"
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
# A small study's figures are computed while the request waits.
REQUEST_TIMEOUT = httpx2.Timeout(300, connect=10)
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.05, 2.0
RETRY_SECONDS = (1, 2, 4, 8, 15, 30)
RETRIED_STATUSES = (429, 502, 503, 504)


class Connection:
    def __init__(self, url: str, token: str, timeout: float | None, console: Console) -> None:
        # Neither is quoted in an error, since one may have been given for the other.
        address = re.fullmatch(r"(https?://[^\s@?#/]+[^\s?#]*?)/*(?:/api/v1/?)?", url.strip())
        if not address or "@" in url:
            raise VenireError("The address must be like http://127.0.0.1:8000, with no password.")
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise VenireError(
                "Give a token as `token=` or in VENIRE_TOKEN. `venire token` prints one, and so"
                " does your Account page.",
                "not_authenticated",
            )
        self.url, self.console, self._timeout = address[1], console, timeout
        self._has_answered = False
        self._http = httpx2.Client(
            headers={"Authorization": f"Token {token.strip()}"},
            timeout=REQUEST_TIMEOUT,
            follow_redirects=False,
            mounts={f"all://{host}": None for host in LOOPBACK},  # past any HTTP_PROXY
        )

    def close(self) -> None:
        self._http.close()

    def send(
        self, method: str, path: str, params: Mapping[str, Any] | None = None, **body: Any
    ) -> httpx2.Response:
        """Sends a request to a path under the API. A GET outlasts a restart of the server."""
        waits = list(RETRY_SECONDS if method == "GET" and self._has_answered else ())
        while True:
            try:
                url = httpx2.URL(self.url + API + path)
                url = url.copy_merge_params(_query(params)) if params else url
                response = self._http.request(method, url, **body)
            except (httpx2.RequestError, httpx2.InvalidURL) as error:
                if not waits:
                    cause = str(error) or type(error).__name__
                    message = f"No answer came from {self.url} ({cause}). Is Venire served there?"
                    raise VenireError(message, "no_answer") from None
            else:
                if response.is_success:
                    self._has_answered = True
                    return response
                if not waits or response.status_code not in RETRIED_STATUSES:
                    raise self._error_of(response)
            time.sleep(waits.pop(0))

    def json(self, method: str, path: str, **body: Any) -> Any:
        """Sends a request that is answered with JSON, and returns that."""
        response = self.send(method, path, **body)
        try:
            return response.json()
        except ValueError:
            raise self._error_of(response) from None

    def call(self, method: str, path: str, params: Mapping[str, Any], **body: Any) -> Any:
        """Sees any request through, and returns its JSON, its bytes or its job's result."""
        if method == "GET":
            response = self.current(path, params)
        else:
            polls = self.polls("an answer")
            next(polls)
            while (response := self.send(method, path, params, **body)).status_code == 202:
                if _is_job(response):
                    return self.result_of(response)
                next(polls)  # a 202 without a job asks for the same request again
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        return response.json() if is_json else response.content or None

    def current(self, path: str, params: Mapping[str, Any]) -> httpx2.Response:
        """Gets a table or a page that covers all that was stored before this call.

        While people rate a large study, its figures are stale as soon as they are computed. So
        after a job, stale ones will do, unless that job had begun before the call.
        """
        response = first = self.send("GET", path, params)
        polls = self.polls("the figures")
        while _is_job(response):
            next(polls)
            self.result_of(response)
            response = self.send("GET", path, {**params, "allow_stale": True})
            if _is_stale_since(first, response):
                response = self.send("GET", path, params)
        return response

    def result_of(self, accepted: httpx2.Response) -> dict[str, Any]:
        """Waits for the job of a 202, and returns its result."""
        job = accepted.json()
        path, polls = path_in(job["url"]), self.polls(f"the job {job['title']!r}")
        with self.console.progress() as show:
            while job["state"] not in ("done", "failed"):
                step = job["step"] or "waiting for a worker" * (job["state"] == "waiting")
                show(": ".join(filter(None, (job["title"], step))), job["done"], job["total"])
                next(polls)
                job = self.json("GET", path)
        if job["state"] == "failed":
            problems = _problems(job)
            raise VenireError(str(InputError(problems)), problems=problems)
        return dict(job["result"])

    def polls(self, awaited: str) -> Iterator[None]:
        """Yields at once, and then after ever longer pauses until the client's timeout is up."""
        start, pause = time.monotonic(), FIRST_POLL_SECONDS
        yield
        while self._timeout is None or time.monotonic() - start < self._timeout:
            time.sleep(pause)
            yield
            pause = min(pause * 1.5, LONGEST_POLL_SECONDS)
        raise VenireError(
            f"Gave up waiting for {awaited} after {self._timeout:g} seconds. The work goes on, if"
            " the server has a worker: `venire doctor` tells.",
            "timeout",
        )

    def _error_of(self, response: httpx2.Response) -> VenireError:
        if response.is_redirect:
            target = response.headers.get("Location", "").partition(API)[0].partition("?")[0]
            advice = "If you trust that address, give it to the client." if target else ""
            message = f"{self.url} redirects to {target or 'another path'}, and the token was not"
            return VenireError(f"{message} sent on. {advice}".strip(), "redirect")
        try:
            error = response.json()["error"]
            return VenireError(error["message"], error["code"], _problems(error))
        except (ValueError, LookupError, TypeError):
            status = f"{response.status_code} {response.reason_phrase}"
            message = f"{self.url} answered {status}, and not as Venire's API does."
            return VenireError(message, "no_answer")


def path_in(link: str) -> str:
    """Returns a link's path under the API. Its host is the server's public one, and is not used."""
    return link.partition(API)[2]


def _is_job(response: httpx2.Response) -> bool:
    return response.status_code == 202 and "Location" in response.headers


def _is_stale_since(asked: httpx2.Response, response: httpx2.Response) -> bool:
    """Tells whether the figures may lack what was stored before `asked` was answered."""
    if response.headers.get("Venire-Current") != "false":
        return False
    latest = parsedate_to_datetime(asked.headers["Date"]) + timedelta(seconds=1)  # it is rounded
    return datetime.fromisoformat(response.headers["Venire-As-Of"]) < latest


def _problems(body: Mapping[str, Any]) -> list[Problem]:
    return [Problem(each["message"], each["file"], each["place"]) for each in body["problems"]]


def _query(params: Mapping[str, Any]) -> dict[str, list[str]]:
    """Spells parameters. An empty list is refused, since the server would send every row for it."""
    query = {}
    for name, given in params.items():
        if given is None:
            continue
        is_one = isinstance(given, str) or not hasattr(given, "__iter__")
        if not (values := [given] if is_one else list(given)):
            raise VenireError(f"`{name}` is an empty list. Name something, or leave it out.")
        query[name] = [v.isoformat() if isinstance(v, date) else str(v) for v in values]
    return query
