"""A language or vision-language model, run in this process by transformers."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

import torch

from venire.encoders.devices import Batcher
from venire.judges.providers.adapters import base_of_adapter, model_folder, model_source
from venire.judges.providers.base import CallError, Provider, Reply, Request, SetupError
from venire.judges.providers.local.model import LEAD_IN, Model, Writing, explaining_load_errors
from venire.judges.providers.local.readers import Prompt

# Enough to show what a model wrote where it gave no valid answer.
PREVIEW_TOKENS = 8
_FAILURES = (MemoryError, RuntimeError, ValueError)


class LocalProvider(Provider):
    settings = ("system_prompt",)
    requests_at_once = 64  # the reader divides them into passes that suit the machine

    def __init__(self, model: str, *, url: str, key: str) -> None:
        super().__init__(model, url=url, key=key)
        self._model = _load(model)

    def ask(self, request: Request) -> Reply:
        outcome = next(self.ask_many([request]))[0]
        if isinstance(outcome, CallError):
            raise outcome
        return outcome

    def ask_many(self, requests: Sequence[Request]) -> Iterator[dict[int, Reply | CallError]]:
        numbers: dict[Prompt, int] = {}
        for number, request in enumerate(requests):
            if not self._model.sees_images and any(images for _, _, images in request.turns()):
                raise SetupError(
                    f"The model {self.model!r} does not take images. Turn the judge's `images` off."
                )
            try:
                numbers[self._model.prompt(request)] = number
            except _FAILURES as error:
                yield {number: _call_error(error)}
        for batch in self._model.reader.batches([*numbers]):
            yield dict(zip(map(numbers.__getitem__, batch), self._outcomes(batch), strict=True))

    def _outcomes(self, batch: Sequence[Prompt]) -> list[Reply | CallError]:
        """Answers a batch. If that fails, each prompt is tried alone, so only a bad one fails."""
        try:
            parts = Batcher(len(batch)).map(self._answer, batch)
        except _FAILURES as error:
            if len(batch) == 1:
                return [_call_error(error)]
        else:
            self._model.reader.tokens_at_once //= len(parts)  # later batches are as small as these
            return [*chain.from_iterable(parts)]
        return [self._outcomes([prompt])[0] for prompt in batch]

    @torch.inference_mode()
    def _answer(self, batch: Sequence[Prompt]) -> list[Reply]:
        requests, starts = [prompt.request for prompt in batch], self._model.reader.read(batch)
        all_scores, writings = [], []
        for request, start in zip(requests, starts, strict=True):
            all_scores.append(scores := {c: self._model.score(start, c) for c in request.codes})
            if scores:
                writings.append(Writing(start, 0 if _is_answer(scores) else PREVIEW_TOKENS))
            else:
                seed = int(request.digest()[:15], 16)
                writings.append(Writing(start, request.max_tokens, request.temperature, seed))
        self._model.write(writings)
        return [
            self._reply(scores, writing, start.length)
            for scores, writing, start in zip(all_scores, writings, starts, strict=True)
        ]

    def _reply(self, scores: dict[str, float], writing: Writing, input_tokens: int) -> Reply:
        text, written = self._model.decode(writing.tokens), len(writing.tokens)
        if not scores:
            return Reply(
                text.strip(),
                "truncated" if written == writing.limit else "finished",
                input_tokens=input_tokens,
                output_tokens=written,
            )
        if _is_answer(scores):
            text = f" {max(scores, key=scores.__getitem__)}"
        return Reply(
            LEAD_IN + text, code_probabilities=scores, input_tokens=input_tokens, output_tokens=1
        )


def _is_answer(scores: dict[str, float]) -> bool:
    return sum(scores.values()) >= 0.5


def _call_error(error: Exception) -> CallError:
    return CallError(f"The model failed on this item: {error}")


@lru_cache(maxsize=1)
def _load(name: str) -> Model:
    base = base_of_adapter(name)
    with explaining_load_errors(name):
        return Model(model_source(base), model_folder(name)) if base else Model(model_source(name))
