"""Working through what a judge has not answered yet.

One runner at a time holds a judge, by a lease that it keeps renewing. If it dies the lease lapses
and another takes over, repeating only the calls that were in flight.
"""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import DatabaseError
from django.utils import timezone

from venire.annotation.locks import writing_to
from venire.annotation.models import Item
from venire.judges.calls import AbandonedError, ask_judge
from venire.judges.models import Judge, Judgment
from venire.judges.providers import LOCAL, open_provider
from venire.judges.providers.base import SetupError
from venire.spec.questions import Field

LEASE = timedelta(seconds=20)
RENEW_SECONDS = 2.0
MAX_ERRORS_IN_A_ROW = 5
ITEMS_PER_QUERY = 200

logger = logging.getLogger(__name__)


def run_judge(judge_id: int, shutting_down: threading.Event) -> None:
    """Does nothing unless the judge is wanted and nobody else is running it."""
    name, now = secrets.token_hex(16), timezone.now()
    unattended = Judge.objects.filter(pk=judge_id, is_wanted=True, runner_until__lte=now)
    if unattended.update(runner=name, runner_until=now + LEASE):
        Runner(Judge.objects.select_related("study").get(pk=judge_id), name, shutting_down).run()


class Runner:
    def __init__(self, judge: Judge, name: str, shutting_down: threading.Event) -> None:
        self._judge, self._spec = judge, judge.spec
        self._held = Judge.objects.filter(pk=judge.pk, runner=name)
        self._shutting_down = shutting_down
        self._ending = threading.Event()
        self._renewed = time.monotonic()
        self._errors_in_a_row = 0
        self._width = 1 if self._spec.provider == LOCAL else self._spec.concurrency

    def run(self) -> None:
        try:
            with ThreadPoolExecutor(self._width) as threads:
                try:
                    self._ask_all(threads)
                finally:
                    self._ending.set()
        except SetupError as error:
            self._pause(str(error))
        except DatabaseError:
            raise  # the judge stays wanted, and is picked up when the database is back
        except Exception as error:
            logger.exception("Judge %s failed", self._judge)
            self._pause(f"Unexpected {type(error).__name__}; the worker's log has the details.")
        self._held.update(runner="", runner_until=timezone.now())

    def _ask_all(self, threads: ThreadPoolExecutor) -> None:
        in_flight: set[Future[Any]] = set()
        ask = None
        width = 1  # the first call goes alone, so that a wrong key or model costs one call
        for item, field in self._missing():
            if ask is None:
                opening = threads.submit(open_provider, self._spec.provider, self._spec.model_name)
                while not wait([opening], RENEW_SECONDS).done:
                    self._renew()
                ask = partial(ask_judge, opening.result(), self._judge)
            if self._ending.is_set() or self._shutting_down.is_set():
                self._ending.set()
                break
            in_flight.add(threads.submit(ask, item, field, self._ending))
            while len(in_flight) >= width:
                in_flight = self._collect(in_flight)
            width = self._width
        while in_flight:
            in_flight = self._collect(in_flight)
        if not self._ending.is_set():
            self._held.update(is_wanted=self._has_more_to_do())

    def _missing(self) -> Iterator[tuple[Item, Field]]:
        fields = self._judge.study.spec.form.judged_fields
        items = self._judge.study.items.order_by("pk")
        after = 0
        while batch := list(items.filter(pk__gt=after)[:ITEMS_PER_QUERY]):
            after = batch[-1].pk
            judged = self._judge.judgments.filter(is_current=True, item__in=batch)
            done = set(judged.values_list("item", "question"))
            for item in batch:
                yield from ((item, f) for name, f in fields.items() if (item.pk, name) not in done)

    def _has_more_to_do(self) -> bool:
        """The study may have been loaded again during the run."""
        self._judge = Judge.objects.select_related("study").get(pk=self._judge.pk)
        return self._judge.is_wanted and next(self._missing(), None) is not None

    def _collect(self, in_flight: set[Future[Any]]) -> set[Future[Any]]:
        finished, waiting = wait(in_flight, RENEW_SECONDS, FIRST_COMPLETED)
        for call in finished:
            try:
                self._store(call.result())
            except SetupError as error:
                self._pause(str(error))  # the other calls are paid for, so they are still stored
            except AbandonedError:
                pass
        self._renew()
        return waiting

    def _store(self, judgment: Judgment) -> None:
        item = judgment.item
        with writing_to(item.study_id):
            stored = Item.objects.filter(pk=item.pk).values_list("texts", "images_json").first()
            if stored == (item.texts, item.images_json):  # not edited while the model answered
                Judgment.objects.bulk_create([judgment], ignore_conflicts=True)
        failed = judgment.status == Judgment.Status.ERROR
        self._errors_in_a_row = self._errors_in_a_row + 1 if failed else 0
        if self._errors_in_a_row >= MAX_ERRORS_IN_A_ROW:
            self._pause(f"{MAX_ERRORS_IN_A_ROW} calls in a row failed. {judgment.reply}")

    def _renew(self) -> None:
        if time.monotonic() - self._renewed < RENEW_SECONDS:
            return
        self._renewed = time.monotonic()
        self._held.update(runner_until=timezone.now() + LEASE)
        if self._shutting_down.is_set() or not self._held.filter(is_wanted=True).exists():
            self._ending.set()

    def _pause(self, reason: str) -> None:
        self._ending.set()
        self._held.update(is_wanted=False, pause_reason=reason)
