"""The one small interface that every provider has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Request:
    text: str
    images: Sequence[bytes]
    """JPEG files."""
    codes: Sequence[str]
    """The valid answers as the model would write them."""
    max_tokens: int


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


class CallError(Exception):
    """This call failed, and would fail again. Others may work."""


class TransientError(CallError):
    """The same call may work later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class SetupError(Exception):
    """No call can work until a person acts, so the run pauses with this message."""


class Provider(ABC):
    """One model, for the length of a run. It never retries: the run does."""

    @abstractmethod
    def ask(self, request: Request) -> Reply: ...
