"""The one loop that calls models. It owns retries, rate limits, replies, cost and stopping.

Calls are made in threads, and everything else in the caller's own, so the engine needs one
database connection however many calls are in flight.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress

from django.db import Error as DatabaseError

from venire.judges.calls import CallQueue, ModelCall, Task, wait_before_retry
from venire.judges.ledger import Admission, Attempts, Ledger
from venire.judges.providers import open_provider
from venire.judges.providers.base import (
    NOT_BILLED,
    CallError,
    Provider,
    ProviderError,
    Reply,
    SetupError,
    TransientError,
)
from venire.judges.rate_limit import wait_for_turn
from venire.judges.reply_monitor import ReplyMonitor

MAX_ERRORS_IN_A_ROW = 5
POLL_SECONDS = 0.2

logger = logging.getLogger(__name__)


class _NotSentError(ProviderError):
    """The run ended, or lost its database, while this call waited for its turn."""

    usage = NOT_BILLED


class Engine:
    """Runs tasks once. If it stops early, every call that was sent is still finished and kept."""

    def __init__(self, ledger: Ledger, concurrency: int, monitor: ReplyMonitor) -> None:
        self.stop_reason = ""
        """Why the tasks cannot go on until a person acts."""
        self.last_error = ""
        self._ledger, self._concurrency, self._monitor = ledger, concurrency, monitor
        self._ending = threading.Event()
        self._in_flight: dict[Future[Reply], ModelCall] = {}
        self._providers: dict[str, Provider] = {}
        self._working_models: set[str] = set()
        self._failures: dict[str, list[TransientError]] = {}
        self._delays: dict[str, float] = {}
        self._errors_in_a_row = 0

    def run(self, tasks: Iterable[Task], should_stop: Callable[[], bool]) -> bool:
        """Runs the tasks until `should_stop` says so, and returns whether all were finished."""
        queue = CallQueue(tasks)
        with ThreadPoolExecutor(self._concurrency) as threads:
            try:
                self._work(queue, threads, should_stop)
                return not self._ending.is_set()
            except DatabaseError:
                raise
            except BaseException:
                self._ending.set()
                while self._in_flight:
                    self._record_last_replies(self._collect(POLL_SECONDS), queue)
                raise
            finally:
                self._ending.set()

    def _work(
        self, queue: CallQueue, threads: ThreadPoolExecutor, should_stop: Callable[[], bool]
    ) -> None:
        timeout = 0.0
        while True:
            if should_stop():
                self._ending.set()
            if not self._ending.is_set():
                queue.fill(self._width())
            if not self._in_flight and (self._ending.is_set() or not queue.calls):
                return
            ended = self._collect(timeout)
            outcomes = {c.key: result for c, result in ended if self._handle(c, result, queue)}
            # Replies are on record before more calls go out, so a crash loses only those in flight.
            admission = self._settle_and_admit(ended, queue)
            self._send(admission.to_send, threads)
            for key, outcome in (outcomes | admission.stored).items():
                assert isinstance(outcome, Reply | CallError)
                queue.deliver(key, outcome)
            has_room = len(self._in_flight) < self._concurrency
            timeout = 0 if has_room and (ended or admission.stored) else POLL_SECONDS
            self._ledger.renew()

    def _record_last_replies(self, ended: Attempts, queue: CallQueue) -> None:
        """Records the last replies of a run that an error has ended."""
        self._ledger.settle_and_admit(ended, [])
        self._ledger.renew()
        for call, result in ended:
            if isinstance(result, Reply):
                with suppress(Exception):  # its task may meet the same error; the reply is kept
                    queue.deliver(call.key, result)

    def _send(self, calls: list[ModelCall], threads: ThreadPoolExecutor) -> None:
        """Gives each call to a thread, or a model's calls to one thread if it runs in batches."""
        for model in dict.fromkeys(call.model for call in calls):
            own, size = [call for call in calls if call.model == model], self._batch_size(model)
            for start in range(0, len(own), size):
                batch: dict[Future[Reply], ModelCall]
                batch = {Future(): call for call in own[start : start + size]}
                delay = max(self._delays.pop(call.key, 0) for call in batch.values())
                threads.submit(self._attempt, [*batch.values()], [*batch], delay)
                self._in_flight |= batch

    def _attempt(self, calls: list[ModelCall], futures: list[Future[Reply]], delay: float) -> None:
        """Makes one attempt at each call, in a thread, and hands over each result as it comes."""
        failure: BaseException = _NotSentError()
        try:
            provider = self._wait_for_provider(calls, delay)
            for ready in provider.ask_many([call.request for call in calls]):
                for index, outcome in ready.items():
                    if isinstance(outcome, CallError):
                        futures[index].set_exception(outcome)
                    else:
                        futures[index].set_result(outcome)
                if self._ending.is_set():
                    break
        except BaseException as error:
            failure = error
        for future in futures:
            if not future.done():
                future.set_exception(failure)

    def _wait_for_provider(self, calls: list[ModelCall], delay: float) -> Provider:
        """Returns the calls' provider, after the delay and its rate limit."""
        name, _, model = (whole_name := calls[0].model).partition("/")
        if whole_name not in self._providers:
            self._providers[whole_name] = open_provider(name, model)
        provider = self._providers[whole_name]
        for call in calls:
            if unsent := sorted(call.request.settings.keys() - set(provider.settings)):
                raise SetupError(f"The provider {name!r} does not take `{unsent[0]}`.")
        try:
            turns = (wait_for_turn(name, self._ending) for _ in calls)
            if self._ending.wait(delay) or not all(turns):
                raise _NotSentError
        except DatabaseError as error:
            raise _NotSentError from error
        return provider

    def _batch_size(self, model: str) -> int:
        return self._providers[model].requests_at_once if model in self._working_models else 1

    def _width(self) -> int:
        """Returns how many calls may be in flight. It takes batches only if every model does."""
        return max(self._concurrency, min(map(self._batch_size, self._working_models), default=1))

    def _collect(self, timeout: float) -> Attempts:
        """Returns the attempts that end within `timeout` seconds."""
        if not self._in_flight:
            time.sleep(timeout)
            return []
        finished, _ = wait(self._in_flight, timeout, FIRST_COMPLETED)
        return [(self._in_flight.pop(f), f.exception() or f.result()) for f in finished]

    def _handle(self, call: ModelCall, result: Reply | BaseException, queue: CallQueue) -> bool:
        """Retries or stops as an attempt calls for. Returns whether it is its call's outcome."""
        earlier = self._failures.pop(call.key, [])
        if isinstance(result, TransientError) and (delay := wait_before_retry([*earlier, result])):
            # A retry may be billed too, so it goes through the ledger like any call.
            self._failures[call.key], self._delays[call.key] = [*earlier, result], delay
            queue.calls.appendleft(call)
            return False
        if isinstance(result, Reply):
            self._working_models.add(call.model)
            self._errors_in_a_row = 0
            if advice := self._monitor.check_truncations(result):
                self._stop(advice)
        elif isinstance(result, CallError):
            self._errors_in_a_row, self.last_error = self._errors_in_a_row + 1, _printable(result)
            if self._errors_in_a_row >= MAX_ERRORS_IN_A_ROW:
                self._stop(f"{MAX_ERRORS_IN_A_ROW} calls in a row failed. {self.last_error}")
        else:
            self._stop("" if isinstance(result, _NotSentError) else describe_error(result))
        return isinstance(result, Reply | CallError)

    def _settle_and_admit(self, ended: Attempts, queue: CallQueue) -> Admission:
        calls = self._next_calls(queue)
        if not (ended or calls):
            return Admission()
        admission = self._ledger.settle_and_admit(ended, calls)
        for call, reply in (*ended, *((call, admission.stored.get(call.key)) for call in calls)):
            if isinstance(reply, Reply):
                self._monitor.record(call.model, reply)
        queue.calls.extend(admission.later)
        if admission.refusal:
            self._stop(admission.refusal)
        return admission

    def _next_calls(self, queue: CallQueue) -> list[ModelCall]:
        """Takes the calls to send. A model's first goes alone, so a wrong key costs one call."""
        calls: list[ModelCall] = []
        on_trial = {call.model for call in self._in_flight.values()} - self._working_models
        # A batch is sent when the last has ended, so that it is full.
        is_busy = self._ending.is_set() or len(self._in_flight) >= self._concurrency
        room = 0 if is_busy else self._width() - len(self._in_flight)
        while queue.calls and len(calls) < room and queue.calls[0].model not in on_trial:
            calls.append(queue.calls.popleft())
            on_trial |= {calls[-1].model} - self._working_models
        return calls

    def _stop(self, reason: str) -> None:
        self._ending.set()
        self.stop_reason = self.stop_reason or reason


def describe_error(error: BaseException) -> str:
    """Returns what to tell the user of an error that ends a run. Unexpected ones are logged."""
    if isinstance(error, SetupError):
        return _printable(error)
    logger.error("A run of model calls failed", exc_info=error)
    return f"Unexpected {type(error).__name__}; the log has the details."


def _printable(error: BaseException) -> str:
    return "".join(char if char.isprintable() else " " for char in str(error))
