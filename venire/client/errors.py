"""What the client raises."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from venire.problems import InputError, Problem


class VenireError(Exception):
    """A request that was refused or that failed. The message is the server's, if it gave one.

    `code` is the API's, or else `no_answer` or `timeout`. After those two, the work may go on.
    """

    def __init__(
        self, message: str, code: str = "invalid", problems: Iterable[Problem] = ()
    ) -> None:
        super().__init__(message)
        self.code, self.problems = code, list(problems)


class JudgeStoppedError(VenireError):
    """A judge that did not finish, say because its budget ran out. What it has judged is kept."""


@contextmanager
def as_client_errors() -> Iterator[None]:
    """Raises a mistake that is found before anything is sent as the server's would be raised."""
    try:
        yield
    except InputError as error:
        raise VenireError(str(error), problems=error.problems) from None
