"""Asks the systems for the responses that the journal lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from venire.judges.batches import Batch, StoppedError
from venire.judges.calls import ModelCall, Task
from venire.judges.estimates import TOKENS_OF_PROSE, Estimate
from venire.judges.ledger import stored_replies
from venire.judges.providers.base import Reply
from venire.judges.reply_monitor import ReplyMonitor
from venire.progress import Progress
from venire.spec.study.judges import calls_at_once
from venire.systems.journal import Journal
from venire.systems.prompts import GenerationSettings, Prompt


class Generation:
    """The responses of one system: which are missing, and the calls that fetch them."""

    def __init__(
        self, model: str, prompts: Sequence[Prompt], settings: GenerationSettings, journal: Journal
    ) -> None:
        self.model, self._prompts, self._settings, self._journal = model, prompts, settings, journal
        self.total = len(prompts) * settings.samples
        self.done = self.total - sum(len(self._missing(prompt)) for prompt in prompts)
        self.error = ""
        """Why responses are missing after `run`."""

    def run(self, batch: Batch, concurrency: int, on_progress: Progress) -> None:
        if self.done == self.total:
            return
        tasks = (self._respond(key, call, on_progress) for key, call in self.calls())
        width, monitor = calls_at_once(self.model, concurrency), ReplyMonitor(keeps_cut_text=True)
        try:
            self.error = batch.run(self.model, tasks, width, monitor=monitor)
        except StoppedError as error:
            self.error = error.reason

    def _respond(self, key: str, call: ModelCall, on_progress: Progress) -> Task:
        [reply] = yield [call]
        if isinstance(reply, Reply):
            self._journal.record(key, self.model, reply)
            self.done += 1
            on_progress(self.model, self.done, self.total)
        return None

    def _missing(self, prompt: Prompt) -> dict[int, str]:
        """Returns the journal's key for each sample that it lacks."""
        keys = (prompt.key(self.model, n, self._settings) for n in range(self._settings.samples))
        return {n: key for n, key in enumerate(keys) if key not in self._journal.replies}

    def calls(self) -> Iterator[tuple[str, ModelCall]]:
        """Yields each missing response's key and call. No two items or folders share a draw."""
        settings = self._settings
        for prompt in filter(self._missing, self._prompts):
            asked = replace(
                prompt.request(settings.image_side),
                max_tokens=settings.max_tokens,
                temperature=settings.temperature,
            )
            for sample, key in self._missing(prompt).items():
                request = replace(asked, sample=sample)
                yield key, ModelCall(self.model, request, scope=self._journal.secret_hash(key))


def estimate_generations(runs: Sequence[Generation]) -> Estimate:
    estimate = Estimate()
    for run in runs:
        calls = ((call, call.key in stored_replies([call.key])) for _, call in run.calls())
        estimate.add(calls, TOKENS_OF_PROSE)
    return estimate
