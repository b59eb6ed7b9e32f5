"""Checks each part of an installation, and says what to do about those that fail."""

import secrets
import shutil
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from http.client import HTTPException
from json import load
from typing import Literal
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks, signing
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from kombu.exceptions import KombuError

from venire.annotation.models import Item, Payment
from venire.home import public_url
from venire.platform.celery import app
from venire.platform.health import PROBE_HEADER, PROBE_SALT
from venire.platform.operations.heartbeats import count_live_workers
from venire.platform.operations.logs import first_line
from venire.platform.operations.metrics import last_backup_time
from venire.prolific.client import Prolific, ProlificError
from venire.prolific.records import PAYMENT_DELAY
from venire.webhooks.models import Event

LOW_DISK_BYTES = 1_000_000_000
OLD_BACKUP_HOURS = 48
OVERDUE_EVENT, RECENT_EVENT = timedelta(minutes=5), timedelta(days=7)
# Set aside for documentation, so no client has it.
MADE_UP_ADDRESS = "203.0.113.77"

Verdict = Literal["ok", "warning", "failed"]
Outcome = tuple[Verdict, str]


@dataclass(frozen=True)
class Finding:
    part: str
    verdict: Verdict
    detail: str


def run_checks(parts: tuple[str, ...] = ()) -> Iterator[Finding]:
    for part in parts or CHECKS:
        try:
            yield Finding(part, *CHECKS[part]())
        except Error as error:
            cause = f"cannot be used: {first_line(error)}" if part == "database" else "is needed"
            yield Finding(part, "failed", f"The database {cause}")


def _database() -> Outcome:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        advice = "Its tables are missing or out of date. `venire serve` backs up and mends that."
        return "failed", advice
    version = ".".join(map(str, connection.get_database_version()))
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for setting in ("fsync", "synchronous_commit"):
                cursor.execute(f"SHOW {setting}")
                if cursor.fetchone()[0] == "off":
                    return "warning", f"{setting} is off, so a power cut can lose ratings."
    return "ok", f"{connection.display_name} {version}"


def _broker() -> Outcome:
    if not settings.CELERY_BROKER_URL.startswith("redis"):
        return "ok", "a folder in VENIRE_HOME"
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except (KombuError, OSError, ValueError) as error:
        return "failed", f"Check REDIS_URL. People can rate, but judges wait: {first_line(error)}"
    return "ok", "Redis"


def _storage() -> Outcome:
    content = secrets.token_bytes(32)
    try:
        name = default_storage.save(f"doctor-{content.hex()[:12]}", ContentFile(content))
        try:
            with default_storage.open(name) as stream:
                if stream.read() != content:
                    return "failed", "A file came back changed."
        finally:
            default_storage.delete(name)
        with suppress(FileNotFoundError):
            default_storage.listdir("imports/")  # backups need the right to list
        with suppress(Error):
            item = Item.objects.exclude(images_json=[]).last()
            if item and not default_storage.exists(item.images[0].display_name):
                return "failed", "The images are not here. Every process needs the same store."
    except OSError as error:
        return "failed", first_line(error)
    return "ok", "S3" if hasattr(default_storage, "bucket_name") else "a folder in VENIRE_HOME"


def _disk() -> Outcome:
    free = shutil.disk_usage(settings.HOME).free
    return "ok" if free > LOW_DISK_BYTES else "warning", f"{free / 1e9:,.1f} GB free in VENIRE_HOME"


def _workers() -> Outcome:
    if count := count_live_workers():
        return "ok", f"{count} running"
    return "failed", "None is running, so judges and jobs wait. Run `venire serve` or `worker`."


def _backups() -> Outcome:
    if (taken := last_backup_time()) is None:
        return "warning", "None yet. Run `venire backup`, or `venire scheduler --backups`."
    hours = (time.time() - taken) / 3600
    return "ok" if hours < OLD_BACKUP_HOURS else "warning", f"the last is {hours:.0f} h old"


def _security() -> Outcome:
    if urlsplit(public_url()).scheme != "https":
        return "warning", "VENIRE_URL is not an https address. That will do only for a trial."
    found = checks.run_checks(include_deployment_checks=True, tags=[checks.Tags.security])
    if problems := [p for p in found if p.is_serious(checks.WARNING) and not p.is_silenced()]:
        return "failed", " ".join(str(problem.msg) for problem in problems)
    return "ok", "Django's deployment checks pass"


def _proxy() -> Outcome:
    """Asks the public address how the request looked when it arrived."""
    url = public_url()
    probe = signing.dumps("doctor", salt=PROBE_SALT)
    headers = {PROBE_HEADER: probe, "X-Forwarded-For": MADE_UP_ADDRESS}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(f"{url}/healthz", headers=headers)
    try:
        with opener.open(request, timeout=10) as reply:
            seen = dict(load(reply))
    except (OSError, HTTPException, ValueError, TypeError) as error:
        return "failed", f"{url} does not answer from here: {first_line(error)}"
    if "client" not in seen:
        return "failed", f"{url} is another installation, or has another VENIRE_SECRET_KEY."
    if seen["host"].lower() != urlsplit(url).netloc.lower().removesuffix(":443"):
        return "failed", f"The proxy must pass the Host header on. It sends {seen['host']}."
    if seen["scheme"] != urlsplit(url).scheme:
        return "failed", f"The server takes requests for {seen['scheme']}. Give it VENIRE_URL."
    if seen["client"] == MADE_UP_ADDRESS:
        return "failed", (
            "Clients can choose their own address. The proxy must add to X-Forwarded-For,"
            " and VENIRE_PROXIES must be the number of proxies."
        )
    if seen["forwarded"] != MADE_UP_ADDRESS and not seen["proxies"]:
        return "warning", "Everyone seems to have the proxy's address. Set VENIRE_PROXIES=1."
    if seen["proxies"] and not seen["forwarded"]:
        advice = "Everyone seems to have the proxy's address. It must send X-Forwarded-For."
        return "warning", advice
    return "ok", f"{url} answers"


def _webhook() -> Outcome:
    if not settings.WEBHOOK_URL:
        return "ok", "not set"
    waiting = Event.objects.exclude(due_at=None)
    last = Event.objects.exclude(tried_at=None).order_by("tried_at").last()
    if last and last.error:
        advice = f"Events that wait: {waiting.count():,}. Try `venire webhook test`."
        return "failed", f"The last delivery failed. {last.error} {advice}"
    if waiting.filter(due_at__lt=timezone.now() - OVERDUE_EVENT).exists():
        return "failed", "Events wait, and no worker sends them. Give it VENIRE_WEBHOOK_URL too."
    failing = Event.objects.exclude(error="").exclude(type="test")
    if count := failing.filter(tried_at__gt=timezone.now() - RECENT_EVENT).count():
        return "warning", f"It works now, but events of the past week are undelivered: {count:,}."
    return "ok", "the last event was delivered" if last else "no event yet"


def _prolific() -> Outcome:
    if not settings.PROLIFIC_TOKEN:
        return "ok", "not set"
    try:
        with Prolific() as prolific:
            prolific.check_token()
    except ProlificError as error:
        return "failed", str(error)
    sent_before = timezone.now() - PAYMENT_DELAY
    held = Payment.objects.filter(state__in=Payment.UNSETTLED, created_at__lt=sent_before)
    if names := sorted(set(held.values_list("pool__study__name", flat=True))):
        return "warning", f"Payments wait for you to settle them, in: {', '.join(names)}."
    return "ok", "the token is accepted"


CHECKS: dict[str, Callable[[], Outcome]] = {
    "database": _database,
    "broker": _broker,
    "storage": _storage,
    "disk": _disk,
    "workers": _workers,
    "backups": _backups,
    "security": _security,
    "proxy": _proxy,
    "webhook": _webhook,
    "prolific": _prolific,
}
