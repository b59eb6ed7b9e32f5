"""Asking one system for the responses that the journal lacks."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from venire.judges.calls import MAX_ERRORS_IN_A_ROW, AbandonedError, ask_with_retries
from venire.judges.providers import open_provider
from venire.judges.providers.base import CallError, Reply, Request, SetupError
from venire.judges.reply_monitor import ReplyMonitor
from venire.judges.systems.journal import Journal
from venire.judges.systems.prompts import Prompt, Settings
from venire.spec.progress import Progress
from venire.spec.questions.reasoning import without_reasoning
from venire.spec.study.judges import LOCAL


class Generation:
    def __init__(
        self, model: str, prompts: Sequence[Prompt], settings: Settings, journal: Journal
    ) -> None:
        self.model, self._settings, self._journal = model, settings, journal
        self.total = len(prompts) * settings.samples
        self._missing = [
            (prompt, sample, key)
            for prompt in prompts
            for sample in range(settings.samples)
            if (key := prompt.key(model, sample, settings)) not in journal.replies
        ]
        self.done = self.total - len(self._missing)
        self.error = ""
        self._errors_in_a_row = 0
        self.monitor = ReplyMonitor()
        self._ending = threading.Event()
        self._in_flight: dict[Future[Reply], str] = {}

    def run(self, concurrency: int, on_progress: Progress) -> None:
        """What failed is left for the next run, and `error` says why."""
        if not self._missing:
            return
        name, _, model = self.model.partition("/")
        try:
            provider = open_provider(name, model)
        except SetupError as error:
            self.error = str(error)
            return
        requests, width = self._requests(), 1  # a wrong key or name then costs one call
        with ThreadPoolExecutor(concurrency) as threads:
            try:
                while not self._ending.is_set():
                    for key, request in islice(requests, width - len(self._in_flight)):
                        call = threads.submit(ask_with_retries, provider, request, self._ending)
                        self._in_flight[call] = key
                    if not self._in_flight:
                        break
                    self._collect()
                    on_progress(self.model, self.done, self.total)
                    width = 1 if name == LOCAL else concurrency
            finally:
                self._ending.set()
                while self._in_flight:  # these are paid for, even after Ctrl-C
                    self._collect()

    def _requests(self) -> Iterator[tuple[str, Request]]:
        settings, shown, images = self._settings, None, []
        for prompt, sample, key in self._missing:
            if prompt is not shown:
                shown = prompt
                images = [image.for_model(settings.image_side) for image in prompt.images]
            limits = settings.max_tokens, settings.temperature
            yield key, Request(prompt.text, images, (), *limits, sample=sample)

    def _watch(self, reply: Reply) -> None:
        """A response that is cut short is still one. Reasoning that never ends is none."""
        self.monitor.note(self.model, reply)
        is_lost = reply.ending == "truncated" and not without_reasoning(reply.text)
        self.monitor.count_ending(is_truncated=is_lost)
        if self.monitor.sees_only_truncations:
            self.error = "Every reply was cut off before its first word. Raise --max-tokens."
            self._ending.set()

    def _collect(self) -> None:
        for call in wait(self._in_flight, return_when=FIRST_COMPLETED).done:
            key = self._in_flight.pop(call)
            try:
                self._journal.record(key, self.model, reply := call.result())
                self.done, self._errors_in_a_row = self.done + 1, 0
                self._watch(reply)
            except AbandonedError:
                pass
            except (CallError, SetupError) as error:
                self.error, self._errors_in_a_row = str(error), self._errors_in_a_row + 1
                if isinstance(error, SetupError) or self._errors_in_a_row >= MAX_ERRORS_IN_A_ROW:
                    self._ending.set()
