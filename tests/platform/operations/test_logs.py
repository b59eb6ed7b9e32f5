import io
import json
import logging

import pytest
from django.db import IntegrityError, OperationalError

from venire.annotation.models import Pool
from venire.platform.operations.logs import JsonLines, PlainLines

PRIVATE = "5f3a9c0ffee"


@pytest.fixture
def log():
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(JsonLines())
    logging.getLogger().addHandler(handler)
    yield lambda: [json.loads(line) for line in handler.stream.getvalue().splitlines()]
    logging.getLogger().removeHandler(handler)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("error", "status", "told"),
    [
        (IntegrityError(f"Key (panel_id)=({PRIVATE}) exists"), 500, "IntegrityError"),
        (OperationalError(f"disk full\nCONTEXT: {PRIVATE}"), 503, "disk full"),
        (ConnectionError("The S3 store cannot be reached"), 503, "S3 store"),
    ],
)
def test_a_failed_request_is_named_by_its_route(
    client, load, log, monkeypatch, error, status, told
):
    def fail(_):
        raise error

    pool = load().pools.first()
    monkeypatch.setattr(Pool, "spec", property(fail))
    client.raise_request_exception = False
    response = client.get(f"{pool.entry_path}?PROLIFIC_PID={PRIVATE}", REMOTE_ADDR="198.51.100.7")
    (line,) = log()
    assert (response.status_code, line["status"]) == (status, status)
    assert ("Retry-After" in response) == (status == 503)
    assert line["route"].startswith("/join/<")
    assert told in json.dumps(line)
    assert not any(word in json.dumps(line) for word in (PRIVATE, pool.entry_key, "198.51"))


@pytest.mark.django_db
def test_at_info_every_request_has_a_line(client, caplog, log):
    caplog.set_level(logging.INFO, "venire")
    client.get(f"/join/{PRIVATE}/")
    client.get(f"/join/{PRIVATE}/mistyped/")
    assert [(line["status"], line["route"][:6]) for line in log()] == [(404, "/join/"), (404, "")]
    assert PRIVATE not in json.dumps(log())


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (f"Exception while serving /sign-in/1/{PRIVATE}/", "Exception while serving <path>"),
        (f"Error handling GET /join/a/?pid={PRIVATE}", "Error handling GET <path>"),
        (f"Cannot reach redis://:{PRIVATE}@redis:6379/0", "Cannot reach redis://redis:6379"),
        (f"From 'https://rate.example.org/join/{PRIVATE}/'", "From 'https://rate.example.org'"),
        ("Invalid request from ip=198.51.100.7: x", "Invalid request from ip=<address>: x"),
        ("Invalid request from ip=2001:db8::7 x", "Invalid request from ip=<address> x"),
        ("No account for someone@example.org", "No account for <email>"),
        ("Judge 3 waits since 12:30:05 (1/5)", "Judge 3 waits since 12:30:05 (1/5)"),
    ],
)
def test_what_libraries_say_is_scrubbed(message, kept):
    record = logging.makeLogRecord({"msg": message, "name": "library"})
    assert json.loads(JsonLines().format(record))["message"] == kept
    assert PlainLines().format(record).endswith(kept)
