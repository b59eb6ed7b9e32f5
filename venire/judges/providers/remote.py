"""What every model behind an API has in common: its faults, and what it was billed for."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeVar

from venire.judges.providers.base import (
    NOT_BILLED,
    UNKNOWN_USAGE,
    CallError,
    Provider,
    ProviderError,
    RateLimitError,
    Reply,
    Request,
    SetupError,
    TimedOutError,
    TransientError,
    Usage,
)

# Sent where a server needs no key, so that the SDK does not look for another one.
NO_KEY = "none"
# These say that no work was begun. Any other 5xx, and a 408, can come after the model has run.
_OVERLOADED = (503, 529)

Error = TypeVar("Error", bound=ProviderError)


class RejectedError(CallError):
    """The server took the request for invalid, and ran no model."""

    usage = NOT_BILLED


class RemoteProvider(Provider):
    settings = ("system_prompt", "reasoning_effort", "options")

    def __init__(self, model: str, *, url: str, key: str) -> None:
        super().__init__(model, url=url, key=key)
        self._takes_schema = True

    def ask(self, request: Request) -> Reply:
        """Sends the request, and again without its schema if the server rejects it.

        Servers word a lack of structured output in too many ways to list. The schema is given up
        for the rest of the run only if the same request works without it.
        """
        schema = request.schema if self._takes_schema else None
        try:
            return self._send(request, schema)
        except RejectedError:
            if not schema or self._gives_probabilities(request):
                raise
        reply = self._send(request, None)
        self._takes_schema = False
        return reply

    @abstractmethod
    def _send(self, request: Request, schema: Mapping[str, Any] | None) -> Reply: ...

    def _gives_probabilities(self, request: Request) -> bool:
        """If so, no schema is sent: it would hide how likely the model was to answer at all."""
        return False

    def _quote(self, status: int, message: str) -> str:
        if self.key:
            message = message.replace(self.key, "[key]")
        # Some servers answer with the key's two ends.
        message = re.sub(r"[\w-]*\*{3,}[\w-]*", "[key]", message[:500])
        return f"The server said ({status}): {message}"

    def _fault(
        self, status: int, said: str, request: Request, retry_after: float | None
    ) -> ProviderError:
        if status in (401, 403):
            return key_refused(said)
        if status == 402:
            return out_of_credit(said)
        if status == 429:
            return RateLimitError(said, retry_after)
        blind = re.search(r"(?i)image|vision|multi-?modal", said) and re.search(
            r"(?i)(?:not|only|n't) (?:\w+ )?(?:support|enabled)|not a multi", said
        )
        if blind and any(images for _, _, images in request.turns()):
            return SetupError(f"The model {self.model!r} does not take images. {said}")
        if status == 404:
            return SetupError(f"The server has no model {self.model!r} at this address. {said}")
        if status >= 500 and re.search(r"(?i)response_format|json_schema|grammar", said):
            return RejectedError(said)  # self-hosted servers report that as their own fault
        if status in (408, 409) or status >= 500:
            usage = NOT_BILLED if status in (409, *_OVERLOADED) else UNKNOWN_USAGE
            return billed(TransientError(said, retry_after), usage)
        return RejectedError(said)


def usage_of(read: Any, written: Any, cache_read: Any = 0, cache_write: Any = 0) -> Usage:
    """Makes a server's counts a `Usage`. Some servers report zeros for what they do not count."""
    return Usage(count(read) or None, count(written) or None, count(cache_read), count(cache_write))


def count(reported: Any) -> int:
    return int(reported) if isinstance(reported, int | float) and 0 < reported < 1e12 else 0


def receipt(usage: Usage, model: Any) -> dict[str, Any]:
    """Returns what a `Reply` has whatever its ending."""
    return asdict(usage) | {"model": model if isinstance(model, str) else ""}


def billed(error: Error, usage: Usage) -> Error:
    error.usage = usage
    return error


def key_refused(said: str) -> SetupError:
    return SetupError(f"The key was not accepted. {said}")


def out_of_credit(said: str) -> SetupError:
    return SetupError(f"The account has run out of credit or quota. {said}")


def no_answer(error: BaseException, request: Request) -> TransientError:
    """Only the kind of error is named: its text may hold the address or a header."""
    # By name, since the SDKs differ in which HTTP library's errors they wrap.
    kinds = {type(error).__name__, type(error.__cause__).__name__}
    said = f"The server did not answer ({type(error).__name__})."
    if kinds & {"ConnectError", "ConnectTimeout", "PoolTimeout"}:
        return billed(TransientError(said), NOT_BILLED)
    if any("Timeout" in kind for kind in kinds):
        return TimedOutError(
            f"The server did not answer in {request.timeout:g} seconds. Raise the judge's"
            " `timeout`, or lower its `reasoning_effort`."
        )
    return TransientError(said)


def garbled() -> TransientError:
    return TransientError("The server's answer is not in the provider's format.")


def retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return seconds if (seconds := float(headers["retry-after"])) > 0 else None
    return None
