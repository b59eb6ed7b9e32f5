"""The one small interface that every provider has."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from venire.spec.study.judges import TIMEOUT_SECONDS


@dataclass(frozen=True)
class Example:
    """An earlier turn of the conversation, which shows the model how to answer."""

    text: str
    images: Sequence[bytes]
    answer: str


@dataclass(frozen=True)
class Request:
    text: str
    images: Sequence[bytes] = ()
    """JPEG files."""
    codes: Sequence[str] = ()
    """The answers whose probabilities are wanted. With none, the model writes freely."""
    max_tokens: int = 1024
    temperature: float = 0.0
    sample: int = 0
    """Tells apart the draws of one request."""
    examples: Sequence[Example] = ()
    system_prompt: str = ""
    reasoning_effort: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of the request's body."""
    structured_output: bool = True
    """False if the judge turns it off. There is then no `schema`."""

    # These follow from the rest or do not change the reply, so they are not in the digest.
    schema: Mapping[str, Any] | None = None
    """The JSON schema for a provider to hold the reply to, unless it gives probabilities."""
    whole_distribution: bool = False
    """The draws stand for probabilities, so the server must not cut off unlikely tokens."""
    timeout: float = TIMEOUT_SECONDS

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the optional settings that are in use."""
        names = ("system_prompt", "reasoning_effort", "options")
        return {name: value for name in names if (value := getattr(self, name))}

    def turns(self) -> Iterator[tuple[Literal["user", "assistant"], str, Sequence[bytes]]]:
        for example in self.examples:
            yield "user", example.text, example.images
            yield "assistant", example.answer, ()
        yield "user", self.text, self.images

    def digest(self) -> str:
        turns = [
            (text, [hashlib.sha256(image).hexdigest() for image in images])
            for _, text, images in self.turns()
        ]
        whole = [turns, list(self.codes), self.max_tokens, float(self.temperature), self.sample]
        # Only what is in use is added, so that a stored reply keeps its digest.
        if self.settings or not self.structured_output:
            whole += [self.settings, self.structured_output]
        return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()


def turns_with_system(request: Request) -> Iterator[tuple[str, str, Sequence[bytes]]]:
    """Yields the system prompt as a turn, if there is one, and then the other turns."""
    if request.system_prompt:
        yield "system", request.system_prompt, ()
    yield from request.turns()


@dataclass(frozen=True)
class Token:
    text: str
    alternatives: Sequence[tuple[str, float]]
    """The likeliest tokens at this place, each with its probability."""


@dataclass(frozen=True)
class Usage:
    """The tokens that one attempt was billed for. None means unknown, and never free."""

    input_tokens: int | None = None
    """The whole prompt, cached parts included."""
    output_tokens: int | None = None
    """Hidden reasoning included."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    """The parts of `input_tokens` that have prices of their own."""


UNKNOWN_USAGE = Usage()
NOT_BILLED = Usage(0, 0)


@dataclass(frozen=True)
class Reply:
    text: str
    ending: Literal["finished", "truncated", "refused"] = "finished"
    code_probabilities: dict[str, float] | None = None
    """From a provider that can score every answer. They need not sum to one."""
    tokens: Sequence[Token] = ()
    """From a provider that reports the likeliest tokens at each place of its reply."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    """What the provider bills, hidden reasoning included. None where it does not say."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    model: str = ""
    """The model that answered, as the server names it."""
    warning: str = ""
    """A doubt about this reply, for the researcher to read."""

    @property
    def usage(self) -> Usage:
        cached = self.cache_read_tokens, self.cache_write_tokens
        return Usage(self.input_tokens, self.output_tokens, *cached)

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"tokens": [vars(token) for token in self.tokens]})

    @staticmethod
    def from_json(text: str) -> "Reply":
        stored = json.loads(text)
        return Reply(**stored | {"tokens": [Token(**token) for token in stored["tokens"]]})


class ProviderError(Exception):
    """An attempt that gave no reply. It may have been billed unless `usage` is `NOT_BILLED`."""

    usage = UNKNOWN_USAGE


class CallError(ProviderError):
    """This call failed, and would fail again. Others may work."""


class TransientError(CallError):
    """The same call may work later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimitError(TransientError):
    """The provider turns calls away for now, usually until its minute is over."""

    usage = NOT_BILLED


class TimedOutError(TransientError):
    """The reply did not come in time. The model may have gone on writing it, at a price."""


class SetupError(ProviderError):
    """No call can work until a person acts, so the run stops with this message."""

    usage = NOT_BILLED


class Provider(ABC):
    """One model, for the length of a run. It never retries: the run does."""

    name = ""
    """What study files call it. `open_provider` sets this."""
    settings: tuple[str, ...] = ()
    """Which of `Request.settings` it sends. A judge that uses another is stopped."""
    requests_at_once = 1
    """How many requests `ask_many` is given. More than one is for a model that runs in batches."""

    def __init__(self, model: str, *, url: str, key: str) -> None:
        """`url` and `key` are the installation's, and empty where it gives none."""
        self.model, self.url, self.key = model, url, key

    @abstractmethod
    def ask(self, request: Request) -> Reply: ...

    def ask_many(self, requests: Sequence[Request]) -> Iterator[dict[int, Reply | CallError]]:
        """Yields outcomes by index, as they are ready. A run that is ending asks for no more."""
        for index, request in enumerate(requests):
            yield {index: self.ask(request)}
