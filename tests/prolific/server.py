"""A loopback server that follows Prolific's OpenAPI file (docs.prolific.com/api-reference).

Money is in cents, but for the lines of `csv_bonuses`. Approvals and bonuses are made later, and a
batch of bonuses is paid again each time that it is asked for. The fee is a third.
"""

import json
import re
import secrets
import threading
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler
from math import ceil
from urllib.parse import parse_qsl, urlsplit

from tests.support.model_server import Server

TOKEN = "a-token-that-is-never-shown"
LARGEST_PAGE = 3
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
}
COUNTRIES = {"0": "United Kingdom", "1": "United States", "2": "Ireland"}


class RefusedError(Exception):
    def reply(self):
        status, detail = self.args
        error = {"status": status, "error_code": 140007, "title": "Refused", "detail": detail}
        return status, {"error": error}


def with_fee(cents):
    return cents + ceil(cents / 3)


class Account:
    def __init__(self):
        self.studies, self.submissions, self.batches = {}, {}, {}
        self.calls, self.pending, self.is_slow = [], [], False
        self.faults = {}
        """By the end of a path, what happens once in place of the call. It is given the call."""

    def arrive(self, study_id, person, status="AWAITING REVIEW"):
        submission = {"id": secrets.token_hex(12), "participant_id": person, "status": status}
        self.submissions[submission["id"]] = submission | {"study": study_id, "bonus_payments": []}

    def of(self, person):
        return next(s for s in self.submissions.values() if s["participant_id"] == person)

    def count(self, ending):
        return sum(path.endswith(ending) for path in self.calls)

    def catch_up(self):
        while self.pending:
            self.pending.pop(0)()

    def answer(self, method, path, query, body):
        for pattern, call in ROUTES.items():
            if match := re.fullmatch(pattern, f"{method} {path}"):
                reply = call(self, query | (body or {}), *match.groups())
                if not self.is_slow:
                    self.catch_up()
                return reply
        raise RefusedError(404, "Not found.")

    def _study(self, study_id):
        if study_id not in self.studies:
            raise RefusedError(404, "Not found.")
        return self.studies[study_id]

    def _page(self, rows, query):
        size = min(int(query.get("page_size", 20)), LARGEST_PAGE)
        start = (int(query.get("page", 1)) - 1) * size
        if start and start >= len(rows):
            raise RefusedError(404, "Invalid page.")
        return 200, {"results": rows[start : start + size], "meta": {"count": len(rows)}}

    def list_filters(self, _):
        countries = {"filter_id": "current-country-of-residence", "choices": COUNTRIES}
        return 200, {"results": [{"filter_id": "age", "type": "range"}, countries]}

    def list_studies(self, _):
        keys = ("id", "name", "internal_name", "status")
        return 200, {"results": [{k: s.get(k) for k in keys} for s in self.studies.values()]}

    def create_study(self, fields):
        codes = [each["code"] for each in fields["completion_codes"]]
        if len(set(codes)) < len(codes):
            raise RefusedError(400, {"completion_codes": ["Each code must be unique."]})
        if fields["reward"] * 60 / fields["estimated_completion_time"] < 800:
            raise RefusedError(400, {"reward": ["The reward is below the hourly minimum."]})
        study = fields | {"id": secrets.token_hex(12), "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return 201, study

    def get_study(self, _, study_id):
        return 200, self._study(study_id)

    def update_study(self, fields, study_id):
        study = self._study(study_id)
        if study["status"] != "UNPUBLISHED":
            for given in fields.pop("completion_codes", ()):
                [code] = (c for c in study["completion_codes"] if c["code"] == given["code"])
                code["actions"][0]["slots"] = given["actions"][0]["slots"]
            places = fields.get("total_available_places", study["total_available_places"])
            if set(fields) - {"total_available_places"} or places < study["total_available_places"]:
                raise RefusedError(400, "A published study can only get more places.")
            if fields and study["status"] in ("COMPLETED", "AWAITING REVIEW"):
                study["status"] = "ACTIVE"
        study |= fields
        return 200, study

    def transition(self, body, study_id):
        study = self._study(study_id)
        if (step := (study["status"], body["action"])) not in TRANSITIONS:
            raise RefusedError(400, "This transition is not possible.")
        study["status"] = TRANSITIONS[step]
        return 200, study

    def study_cost(self, _, study_id):
        return 200, {"rewards": {"rewards": {"amount": 0, "currency": "USD"}}}

    def calculate(self, body):
        return 200, {"total_cost": float(with_fee(body["reward"] * body["total_available_places"]))}

    def list_submissions(self, query):
        own = (s for s in self.submissions.values() if s["study"] == query["study"])
        return self._page(
            [{k: s[k] for k in ("id", "participant_id", "status")} for s in own], query
        )

    def get_submission(self, _, submission_id):
        return 200, self.submissions[submission_id]

    def approve(self, body):
        for submission in map(self.submissions.get, body["submission_ids"]):
            if submission["status"] == "AWAITING REVIEW":
                self.pending.append(lambda s=submission: s.update(status="APPROVED"))
        return 200, "Bulk approve in progress"

    def set_up_bonuses(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        if any(self.submissions.get(key, {}).get("study") != body["study_id"] for key, _ in lines):
            raise RefusedError(400, ["Some have not taken part in this study."])
        cents = [(key, int(Decimal(amount) * 100)) for key, amount in lines]
        self.batches[batch := secrets.token_hex(12)] = cents
        amount = sum(each for _, each in cents)
        return 201, {"id": batch, "amount": amount, "total_amount": with_fee(amount)}

    def pay_bonuses(self, _, batch):
        for key, cents in self.batches[batch]:
            bonuses = self.submissions[key]["bonus_payments"]
            self.pending.append(lambda bonuses=bonuses, cents=cents: bonuses.append(float(cents)))
        return 202, "Bonuses will be paid asynchronously"


ROUTES = {
    "GET users/me/": lambda *_: (200, {"id": "1", "email": "researcher@example.org"}),
    "GET filters/": Account.list_filters,
    "GET studies/": Account.list_studies,
    "POST studies/": Account.create_study,
    r"GET studies/(\w+)/": Account.get_study,
    r"PATCH studies/(\w+)/": Account.update_study,
    r"POST studies/(\w+)/transition/": Account.transition,
    r"GET studies/(\w+)/cost/": Account.study_cost,
    "POST study-cost-calculator/": Account.calculate,
    "GET submissions/": Account.list_submissions,
    r"GET submissions/(\w+)/": Account.get_submission,
    "POST submissions/bulk-approve/": Account.approve,
    "POST submissions/bonus-payments/": Account.set_up_bonuses,
    r"POST bulk-bonus-payments/(\w+)/pay/": Account.pay_bonuses,
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        account, address = self.server.account, urlsplit(self.path)
        path, query = address.path.removeprefix("/api/v1/"), dict(parse_qsl(address.query))
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        account.calls.append(name := f"{self.command} {path}")
        ending = next((end for end in account.faults if name.endswith(end)), None)
        fault = account.faults.pop(ending, lambda call: call())
        try:
            if self.headers["Authorization"] != f"Token {TOKEN}":
                raise RefusedError(401, f"Invalid {self.headers['Authorization']}")
            reply = fault(lambda: account.answer(self.command, path, query, body))
        except RefusedError as error:
            reply = error.reply()
        if reply is None:  # no answer ever comes, so the client times out
            self.rfile.read(1)
            self.close_connection = True
            return
        content = json.dumps(reply[1]).encode()
        self.send_response(reply[0])
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = respond  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def running_prolific():
    with Server(("127.0.0.1", 0), Handler) as server:
        server.account = Account()
        server.account.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.account
        server.shutdown()
