"""Asking models outside a study's run. Every reply is kept, so that none is paid for twice."""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from django.conf import settings

from venire.judges.calls import MAX_ERRORS_IN_A_ROW, Ask, Outcome, ask_with_retries
from venire.judges.providers import open_provider
from venire.judges.providers.base import CallError, Provider, Reply, SetupError
from venire.judges.reply_monitor import TRUNCATION_ADVICE, ReplyMonitor
from venire.spec.problems import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")


class Caller:
    def __init__(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._folder = settings.HOME / "replies"
        self._providers: dict[str, Provider] = {}
        self._ending = threading.Event()
        self._errors_in_a_row = 0
        self._monitor = ReplyMonitor()

    def each(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        """In order. The first task runs alone, so that a wrong key or name costs one call."""
        alone = len(tasks) if self._concurrency == 1 else 1
        yield from map(work, tasks[:alone])
        with ThreadPoolExecutor(self._concurrency) as threads:
            try:
                yield from threads.map(work, tasks[alone:])
            finally:
                self._ending.set()

    def answer(self, ask: Ask) -> Outcome:
        if isinstance(outcome := self._kept_or_asked(ask), Reply):
            self._monitor.note(ask.model, outcome)
            self._monitor.count_ending(is_truncated=outcome.ending == "truncated")
            if self._monitor.sees_only_truncations:
                raise InputError(f"{ask.model}: {TRUNCATION_ADVICE}")
        return outcome

    def _kept_or_asked(self, ask: Ask) -> Outcome:
        path = self._folder / ask.key
        with suppress(OSError, ValueError, KeyError, TypeError):
            return Reply.from_json(path.read_text(encoding="ascii"))
        try:
            reply = ask_with_retries(self._provider(ask.model), ask.request, self._ending)
        except (CallError, SetupError) as error:
            self._errors_in_a_row += 1
            if isinstance(error, SetupError) or self._errors_in_a_row >= MAX_ERRORS_IN_A_ROW:
                raise InputError(f"{ask.model}: {error} The replies so far are kept.") from error
            return error
        self._errors_in_a_row = 0
        with suppress(OSError):  # a full disk must not also lose the reply for this run
            self._folder.mkdir(exist_ok=True)
            draft = path.with_suffix(f".{secrets.token_hex(4)}")
            draft.write_text(reply.to_json(), encoding="ascii")
            draft.replace(path)
        return reply

    def _provider(self, model: str) -> Provider:
        if model not in self._providers:
            provider, _, name = model.partition("/")
            self._providers[model] = open_provider(provider, name)
        return self._providers[model]
