"""The one small interface that every provider has."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal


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
        return hashlib.sha256(json.dumps(whole).encode()).hexdigest()


@dataclass(frozen=True)
class Token:
    text: str
    alternatives: Sequence[tuple[str, float]]
    """The likeliest tokens at this place, each with its probability."""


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

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"tokens": [vars(token) for token in self.tokens]})

    @staticmethod
    def from_json(text: str) -> "Reply":
        stored = json.loads(text)
        return Reply(**stored | {"tokens": [Token(**token) for token in stored["tokens"]]})


class CallError(Exception):
    """This call failed, and would fail again. Others may work."""


class TransientError(CallError):
    """The same call may work later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class SetupError(Exception):
    """No call can work until a person acts, so the run stops with this message."""


class Provider(ABC):
    """One model, for the length of a run. It never retries: the run does."""

    name = ""
    """What study files call it. `open_provider` sets this."""

    def __init__(self, model: str, *, url: str, key: str) -> None:
        """`url` and `key` are the installation's, and empty where it gives none."""
        self.model, self.url, self.key = model, url, key

    @abstractmethod
    def ask(self, request: Request) -> Reply: ...
