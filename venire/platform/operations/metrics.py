"""Prometheus metrics.

A request only adds to numbers in memory. Every few seconds each process adds those to totals in
the database, so one scrape covers every process on every machine, and outlives their restarts.
"""

import atexit
import hmac
import logging
import os
import re
import shutil
import threading
import time
from collections.abc import Iterator

from django.conf import settings
from django.db import Error, connection, transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample

from venire.annotation.models import Assignment
from venire.annotation.transactions import limit_lock_waits
from venire.judges.models import Judge
from venire.platform.operations.heartbeats import count_live_workers
from venire.platform.operations.models import Tally

FLUSH_SECONDS = 5
BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1.0, 2.5, 10.0)
LAST_BACKUP = "venire_last_backup_timestamp_seconds"
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

logger = logging.getLogger(__name__)


class Meter:
    """Counts one process's requests, and adds them to the totals in the database."""

    def __init__(self) -> None:
        self._requests = Counter(
            "venire_requests", "Requests answered.", ["view", "status"], registry=None
        )
        self._seconds = Histogram(
            "venire_request_seconds",
            "Time until the answer began.",
            ["view"],
            registry=None,
            buckets=BUCKETS,
        )
        self._saved: dict[str, float] = {}
        self._flushing = threading.Lock()
        self._pid = 0

    def count(self, view: str, status: int, seconds: float) -> None:
        self._requests.labels(view, status).inc()
        self._seconds.labels(view).observe(seconds)

    def metrics(self) -> list[Metric]:
        return [*self._requests.collect(), *self._seconds.collect()]

    def keep_flushing(self) -> None:
        """Starts this process's flushing thread, if it has none: no thread survives a fork."""
        if self._pid != (pid := os.getpid()):
            self._pid = pid
            threading.Thread(target=self._flush_for_ever, daemon=True).start()
            atexit.register(self._try_to_flush)

    def flush(self) -> None:
        """Adds to the totals what has been counted since the last flush that succeeded."""
        with self._flushing:
            samples = (sample for metric in self.metrics() for sample in metric.samples)
            counted = {_to_series(s): s.value for s in samples if not s.name.endswith("_created")}
            changed = sorted(counted.items() - self._saved.items())  # sorted against deadlocks
            if not changed:
                return
            table = Tally._meta.db_table
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.executemany(
                    f"INSERT INTO {table} (series, value) VALUES (%s, %s)"
                    f" ON CONFLICT (series) DO UPDATE SET value = {table}.value + excluded.value",
                    [(series, value - self._saved.get(series, 0)) for series, value in changed],
                )
            self._saved = counted

    def _flush_for_ever(self) -> None:
        limit_lock_waits()  # a scrape waits for this thread's flush
        while True:
            time.sleep(FLUSH_SECONDS)
            self._try_to_flush()

    def _try_to_flush(self) -> None:
        try:
            self.flush()
        except Error:
            logger.warning("Metrics wait for the database to come back")
            connection.close()


meter = Meter()


def _to_series(sample: Sample) -> str:
    labels = ",".join(f'{label}="{value}"' for label, value in sample.labels.items())
    return f"{sample.name}{{{labels}}}"


def _to_sample(tally: Tally) -> Sample:
    name, _, labels = tally.series.partition("{")
    return Sample(name, dict(re.findall(r'(\w+)="([^"]*)"', labels)), tally.value)


def record_backup_time() -> None:
    Tally.objects.update_or_create(series=LAST_BACKUP, defaults={"value": time.time()})


def last_backup_time() -> float | None:
    return Tally.objects.filter(series=LAST_BACKUP).values_list("value", flat=True).first()


class InstallationCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            metrics, is_up = [*_request_totals(), *_current_state()], True
        except Error:
            metrics, is_up = [], False
        yield from metrics
        yield Gauge("venire_database_up", "Whether the database can be used.", is_up)
        free = shutil.disk_usage(settings.HOME).free
        yield Gauge("venire_disk_free_bytes", "Room left in VENIRE_HOME.", free)


def _request_totals() -> Iterator[Metric]:
    meter.flush()
    totals = sorted(map(_to_sample, Tally.objects.all()), key=_buckets_in_order)
    for metric in meter.metrics():
        metric.samples = [total for total in totals if total.name.startswith(metric.name)]
        yield metric


def _buckets_in_order(sample: Sample) -> tuple[str, str, float]:
    return sample.labels.get("view", ""), sample.name, float(sample.labels.get("le", 0))


def _current_state() -> Iterator[Metric]:
    now = timezone.now()
    yield Gauge(LAST_BACKUP, "When the last backup was finished.", last_backup_time())
    yield Gauge("venire_workers", "Those heard from lately.", count_live_workers())
    leases = Assignment.objects.filter(state=Assignment.State.LEASED, expires_at__gt=now)
    holders = leases.values("annotator").distinct().count()
    yield Gauge("venire_annotators_active", "People who hold an item.", holders)
    judges = Judge.objects.filter(is_current=True)
    runs = Gauge("venire_judge_runs", "Unfinished runs.", labels=["state"])
    runs.add_metric(["running"], judges.filter(is_wanted=True, runner_until__gt=now).count())
    runs.add_metric(["waiting"], judges.filter(is_wanted=True, runner_until__lte=now).count())
    runs.add_metric(["stopped"], judges.filter(is_wanted=False).exclude(stop_reason="").count())
    yield runs


@require_safe
def scrape(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    given = request.headers.get("Authorization", "").encode(errors="replace")
    if not hmac.compare_digest(given, f"Bearer {settings.METRICS_TOKEN}".encode()):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    text = generate_latest(InstallationCollector())
    return HttpResponse(text, CONTENT_TYPE, headers={"Cache-Control": "no-store"})
