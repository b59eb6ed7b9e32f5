"""What every model behind an API has in common: how its faults are told apart."""

import re
from collections.abc import Mapping
from contextlib import suppress

from venire.judges.providers.base import CallError, Provider, Request, SetupError, TransientError

TIMEOUT_SECONDS = 120.0
# Sent where a server needs no key, so that the SDK does not look for another one.
NO_KEY = "none"


class RemoteProvider(Provider):
    def _quote(self, status: int, message: str) -> str:
        if self.key:
            message = message.replace(self.key, "[key]")
        # Some servers answer with the key's two ends.
        message = re.sub(r"[\w-]*\*{3,}[\w-]*", "[key]", message[:500])
        return f"The server said ({status}): {message}"

    def _fault(
        self, status: int, said: str, request: Request, retry_after: float | None
    ) -> Exception:
        if status in (401, 403):
            return key_refused(said)
        if status == 402:
            return out_of_credit(said)
        if status in (408, 409, 429):
            return TransientError(said, retry_after)
        blind = re.search(r"(?i)image|vision|multi-?modal", said) and re.search(
            r"(?i)(?:not|only|n't) (?:\w+ )?(?:support|enabled)|not a multi", said
        )
        if blind and any(images for _, _, images in request.turns()):
            return SetupError(f"The model {self.model!r} does not take images. {said}")
        if status == 404:
            return SetupError(f"The server has no model {self.model!r} at this address. {said}")
        return TransientError(said, retry_after) if status >= 500 else CallError(said)


def key_refused(said: str) -> SetupError:
    return SetupError(f"The key was not accepted. {said}")


def out_of_credit(said: str) -> SetupError:
    return SetupError(f"The account has run out of credit or quota. {said}")


def no_answer(error: Exception) -> TransientError:
    """Only the kind of error is named: its text may hold the address or a header."""
    return TransientError(f"The server did not answer ({type(error).__name__}).")


def garbled() -> TransientError:
    return TransientError("The server's answer is not in the provider's format.")


def retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return seconds if (seconds := float(headers["retry-after"])) > 0 else None
    return None
