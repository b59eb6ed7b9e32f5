"""One request to one model, with the only retries that there are."""

import hashlib
import random
import threading
from dataclasses import dataclass
from functools import cached_property

from venire.judges.pace import wait_for_turn
from venire.judges.providers import address_of
from venire.judges.providers.base import (
    CallError,
    Provider,
    RateLimitError,
    Reply,
    Request,
    SetupError,
    TimedOutError,
    TransientError,
)

ATTEMPTS = 5
# Each of these may be billed in full, and the next is likely to take as long.
MAX_TIME_OUTS = 2
MAX_ERRORS_IN_A_ROW = 5
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300.0
# Makes the waits add up to more than the minute for which a rate limit can last.
RATE_LIMIT_FACTOR = 5

Outcome = Reply | CallError


@dataclass(frozen=True)
class Ask:
    model: str
    """`provider/model`."""
    request: Request

    @cached_property
    def key(self) -> str:
        """The same for every identical request, whichever judge or study makes it."""
        address = address_of(self.model.partition("/")[0])
        whole = f"{self.model} {address} {self.request.digest()}"
        return hashlib.sha256(whole.encode()).hexdigest()


class AbandonedError(Exception):
    """The run ended while this call waited for its turn, or to be tried again."""


def ask_with_retries(provider: Provider, request: Request, ending: threading.Event) -> Reply:
    """Every attempt keeps to the provider's rate limit."""
    if unsent := sorted(request.settings.keys() - set(provider.settings)):
        raise SetupError(f"The provider {provider.name!r} does not take `{unsent[0]}`.")
    attempt = time_outs = 0
    while wait_for_turn(provider.name, ending):
        try:
            return provider.ask(request)
        except TransientError as error:
            backoff = FIRST_WAIT_SECONDS * 2**attempt * random.uniform(1, 1.5)
            backoff *= RATE_LIMIT_FACTOR if isinstance(error, RateLimitError) else 1
            time_outs += isinstance(error, TimedOutError)
            if (attempt := attempt + 1) == ATTEMPTS or time_outs == MAX_TIME_OUTS:
                raise
            ending.wait(min(error.retry_after or backoff, LONGEST_WAIT_SECONDS))
    raise AbandonedError
