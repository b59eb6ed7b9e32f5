"""Delivers events at least once, signed as standardwebhooks.com specifies."""

import hmac
import json
import logging
import time
from base64 import b64encode
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.conf import settings
from django.utils import timezone

from venire.jobs.leases import shutting_down
from venire.problems import InputError
from venire.webhooks.models import Event

TIMEOUT_SECONDS = 10
# The waits before the second attempt and the later ones. They add up to about a day and a half.
RETRY_WAITS = [timedelta(minutes=n) for n in (0.25, 1, 5, 30, 120, 300, 600, 1200)]
# Another process takes an event up after this long, in case its sender was killed.
LEASE = timedelta(minutes=1)
KEEP_EVENTS = timedelta(days=30)

logger = logging.getLogger(__name__)


def deliver_due_events() -> str:
    """Sends the events that are due, oldest first. It stops at a failure, and returns its cause."""
    for event in Event.objects.filter(due_at__lte=timezone.now()).order_by("pk"):
        if _claim(event) and (error := _attempt(event)):
            return error
        if shutting_down.is_set():
            break
    return ""


def deliver_events_since(start: datetime) -> str:
    """Sends what is due if an event since `start` is untried, as a command may have no worker."""
    if settings.WEBHOOK_URL and Event.objects.filter(created_at__gte=start, attempts=0).exists():
        return deliver_due_events()
    return ""


def send_test_event() -> Event:
    """Sends an event of the type `test` here and now, once."""
    if not settings.WEBHOOK_URL:
        raise InputError("There is no webhook. Set VENIRE_WEBHOOK_URL and VENIRE_WEBHOOK_SECRET.")
    event = Event.objects.create(type="test", data={}, attempts=1, due_at=None)
    event.error, event.tried_at = _post(event), timezone.now()
    event.save()
    return event


def delete_old_events() -> None:
    Event.objects.filter(created_at__lt=timezone.now() - KEEP_EVENTS).delete()


def _claim(event: Event) -> bool:
    """Counts an attempt before it is made. Returns False if another process is making it."""
    unchanged = Event.objects.filter(pk=event.pk, attempts=event.attempts)
    event.attempts += 1
    due_at = timezone.now() + LEASE if event.attempts <= len(RETRY_WAITS) else None
    return bool(unchanged.update(attempts=event.attempts, due_at=due_at))


def _attempt(event: Event) -> str:
    error, now = _post(event), timezone.now()
    will_retry = error and event.attempts <= len(RETRY_WAITS)
    due_at = now + RETRY_WAITS[event.attempts - 1] if will_retry else None
    Event.objects.filter(pk=event.pk).update(error=error, tried_at=now, due_at=due_at)
    if error:
        logger.warning("Attempt %s at the webhook's %s failed: %s", event.attempts, event, error)
    return error


@cache
def _client() -> Any:
    import httpx2  # it would slow every command's start

    return httpx2.Client(follow_redirects=False)


def _post(event: Event) -> str:
    """Returns why the receiver did not take the event. It never quotes the address, a secret."""
    import httpx2

    payload = {"type": event.type, "timestamp": event.created_at.isoformat(), "data": event.data}
    body = json.dumps(payload, sort_keys=True).encode()
    headers = {"Content-Type": "application/json", **_signature_headers(event.message_id, body)}
    try:
        # As a stream, so that the answer's body is never read.
        with _client().stream(
            "POST", settings.WEBHOOK_URL, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as response:
            status = response.status_code
    except httpx2.TimeoutException:
        return f"The receiver did not answer within {TIMEOUT_SECONDS} seconds."
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        return f"The receiver cannot be reached ({type(error).__name__})."
    if 300 <= status < 400:
        return f"The receiver answered {status}, and Venire follows no redirect."
    return "" if 200 <= status < 300 else f"The receiver answered {status}."


def _signature_headers(message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signed = f"{message_id}.{timestamp}.".encode() + body
    signature = b64encode(hmac.digest(settings.WEBHOOK_KEY, signed, "sha256")).decode()
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{signature}",
    }
