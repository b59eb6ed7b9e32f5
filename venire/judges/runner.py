"""Working through what a judge has not answered yet.

One runner at a time holds a judge, by a lease that it keeps renewing. If it dies the lease lapses
and another takes over, repeating only the calls that were in flight. Calls are made in threads,
and everything else in the runner's own, so a run needs one database connection however wide it is.
"""

import logging
import secrets
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import timedelta

from django.db import Error as DatabaseError
from django.utils import timezone

from venire.annotation.locks import writing_to
from venire.annotation.models import Item, Study
from venire.annotation.quota import in_batches
from venire.judges.agenda import Agenda
from venire.judges.calls import MAX_ERRORS_IN_A_ROW, AbandonedError, Ask, ask_with_retries
from venire.judges.conditions.demonstrations import freeze_examples
from venire.judges.ledger import Admission, Ledger
from venire.judges.models import Judge, Judgment
from venire.judges.providers import open_provider
from venire.judges.providers.base import CallError, Provider, Reply, SetupError
from venire.judges.reply_monitor import (
    IDENTICAL_DRAWS,
    TRUNCATION_ADVICE,
    ReplyMonitor,
    draws_never_differ,
)
from venire.judges.work import unfinished_sheets

LEASE = timedelta(seconds=20)
RENEW_SECONDS = 2.0
STORE_SECONDS = 0.5
POLL_SECONDS = 0.2

logger = logging.getLogger(__name__)

Ended = list[tuple[Ask, Reply | BaseException]]


def run_judge(judge_id: int, shutting_down: threading.Event) -> None:
    """Does nothing unless the judge is wanted and nobody else is running it."""
    name, now = secrets.token_hex(16), timezone.now()
    unattended = Judge.objects.filter(pk=judge_id, is_wanted=True, runner_until__lte=now)
    if not unattended.update(runner=name, runner_until=now + LEASE):
        return
    held = Judge.objects.filter(pk=judge_id, runner=name)
    try:
        if judge := held.filter(is_current=True).select_related("study").first():
            Runner(judge, name, shutting_down).run()
    except DatabaseError:
        raise  # the judge stays wanted, and is picked up when the database is back
    except ConnectionError as error:
        logger.warning("Judge %s waits for the file store: %s", judge_id, error)
    except Exception as error:
        held.update(is_wanted=False, stop_reason=_reason(error))
    held.update(runner="", runner_until=timezone.now())


def _reason(error: BaseException) -> str:
    if isinstance(error, SetupError):
        return _printable(error)
    logger.error("A judge's run failed", exc_info=error)
    return f"Unexpected {type(error).__name__}; the worker's log has the details."


def _printable(error: BaseException) -> str:
    return "".join(char if char.isprintable() else " " for char in str(error))


class Runner:
    def __init__(self, judge: Judge, name: str, shutting_down: threading.Event) -> None:
        self._judge, spec = judge, judge.spec
        self._held = Judge.objects.filter(pk=judge.pk, runner=name)
        if spec.demonstrations:
            judge.examples = freeze_examples(judge.study, spec.demonstrations, judge.examples)
            self._held.update(examples=judge.examples)
        self._agenda, self._ledger = Agenda(judge), Ledger(judge, name)
        self._budget = judge.study.spec.budget
        self._width = 1 if spec.is_local else spec.concurrency
        self._shutting_down, self._ending = shutting_down, threading.Event()
        self._in_flight: dict[Future[Reply], Ask] = {}
        self._providers: dict[str, Provider] = {}
        self._proven: set[str] = set()
        self._renewed = self._stored = time.monotonic()
        self._errors_in_a_row = 0
        self._monitor = ReplyMonitor(judge.answered_by, judge.warnings)

    def run(self) -> None:
        with ThreadPoolExecutor(self._width) as threads:
            try:
                self._work(threads)
                is_complete = not self._ending.is_set()
            except DatabaseError:
                raise
            except Exception as error:
                if isinstance(error, ConnectionError):  # it stays wanted, and is called again
                    logger.warning("Judge %s waits for the file store: %s", self._judge.pk, error)
                else:
                    self._stop(_reason(error))
                self._finish_calls(threads)
                is_complete = False
            finally:
                self._ending.set()
        self._store()
        if is_complete:
            if draws_never_differ(self._judge):
                self._monitor.warn(IDENTICAL_DRAWS)
                self._monitor.save_to(self._judge)
            # The study may have been loaded again during the run.
            again = self._held.filter(is_wanted=True).select_related("study").first()
            if again and next(unfinished_sheets(again), None) is None:
                self._held.update(is_wanted=False)

    def _finish_calls(self, threads: ThreadPoolExecutor) -> None:
        """Those in flight are paid for, so their replies go on record."""
        self._ending.set()
        while self._in_flight:
            with suppress(ConnectionError):  # a reply led to a question that needs an image
                self._work(threads)

    def _work(self, threads: ThreadPoolExecutor) -> None:
        patience = 0.0
        while True:
            if self._shutting_down.is_set():
                self._ending.set()
            if not self._ending.is_set():
                self._agenda.fill(self._width)
            if not self._in_flight and (self._ending.is_set() or not self._agenda.asks):
                return
            ended = self._collect(patience)
            admission = self._account(ended)
            for ask in admission.to_send:
                self._in_flight[threads.submit(self._call, ask)] = ask
            outcomes = {a.key: end for a, end in ended if isinstance(end, Reply | CallError)}
            for key, outcome in (outcomes | admission.known).items():
                self._agenda.deliver(key, outcome)
            has_room = len(self._in_flight) < self._width
            patience = 0 if has_room and (ended or admission.known) else POLL_SECONDS
            if time.monotonic() - self._stored > STORE_SECONDS:
                self._store()
            self._renew()

    def _call(self, ask: Ask) -> Reply:
        if ask.model not in self._providers:
            name, _, model = ask.model.partition("/")
            self._providers[ask.model] = open_provider(name, model)
        return ask_with_retries(self._providers[ask.model], ask.request, self._ending)

    def _collect(self, patience: float) -> Ended:
        if not self._in_flight:
            time.sleep(patience)
            return []
        finished, _ = wait(self._in_flight, patience, FIRST_COMPLETED)
        ended = [(self._in_flight.pop(f), f.exception() or f.result()) for f in finished]
        for ask, end in ended:
            if isinstance(end, Reply):
                self._proven.add(ask.model)
                self._errors_in_a_row = 0
                self._monitor.count_ending(is_truncated=end.ending == "truncated")
                if self._monitor.sees_only_truncations:
                    self._stop(TRUNCATION_ADVICE)
            elif isinstance(end, CallError):
                self._errors_in_a_row += 1
                if self._errors_in_a_row >= MAX_ERRORS_IN_A_ROW:
                    self._stop(f"{MAX_ERRORS_IN_A_ROW} calls in a row failed. {_printable(end)}")
            elif isinstance(end, DatabaseError):
                self._ending.set()
            elif not isinstance(end, AbandonedError):
                self._stop(_reason(end))
        return ended

    def _account(self, ended: Ended) -> Admission:
        """Replies are on record before more calls go out, so a crash loses only those in flight."""
        asks = self._next_asks()
        if not (ended or asks):
            return Admission()
        admission = self._ledger.account(ended, asks, self._budget)
        for ask, reply in (*ended, *((ask, admission.known.get(ask.key)) for ask in asks)):
            if isinstance(reply, Reply):
                self._monitor.note(ask.model, reply)
        self._agenda.asks.extend(admission.later)
        if admission.refusal:
            self._stop(admission.refusal)
        return admission

    def _next_asks(self) -> list[Ask]:
        """A model's first call goes alone, so that a wrong key or name costs one call."""
        asks: list[Ask] = []
        trying = {ask.model for ask in self._in_flight.values()} - self._proven
        room = 0 if self._ending.is_set() else self._width - len(self._in_flight)
        queue = self._agenda.asks
        while queue and len(asks) < room and queue[0].model not in trying:
            asks.append(queue.popleft())
            trying |= {asks[-1].model} - self._proven
        return asks

    def _store(self) -> None:
        self._stored = time.monotonic()
        self._monitor.save_to(self._judge)
        judgments, self._agenda.judgments = self._agenda.judgments, []
        if not judgments:
            return
        with writing_to(self._judge.study_id):
            if Judge.objects.filter(pk=self._judge.pk, is_cancelled=True).exists():
                return
            for batch in in_batches(judgments):
                now = Item.objects.in_bulk({judgment.item_id for judgment in batch})
                unedited = [j for j in batch if _content(now.get(j.item_id)) == _content(j.item)]
                Judgment.objects.bulk_create(unedited, ignore_conflicts=True)

    def _renew(self) -> None:
        if time.monotonic() - self._renewed < RENEW_SECONDS:
            return
        self._renewed = time.monotonic()
        self._held.update(runner_until=timezone.now() + LEASE)
        if not self._held.filter(is_wanted=True).exists():
            self._ending.set()
        self._budget = Study.objects.get(pk=self._judge.study_id).spec.budget

    def _stop(self, reason: str) -> None:
        self._ending.set()
        self._held.filter(is_wanted=True).update(is_wanted=False, stop_reason=reason)


def _content(item: Item | None) -> object:
    return item and (item.texts, item.images_json, item.group, item.metadata)
