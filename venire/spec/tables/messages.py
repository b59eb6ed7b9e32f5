"""The wording that the readers' problems and notices share."""

from collections.abc import Iterable, Sized
from itertools import islice

from venire.spec.problems import InputError, Problem

SHOWN = 5
SHOWN_CHARACTERS = 60


class Findings:
    """What reading one file turns up: problems stop the reading, notices go with the result."""

    def __init__(self, file: str, notices: Iterable[Problem] = ()) -> None:
        self.file = file
        self.problems: list[Problem] = []
        self.notices = list(notices)

    def problem(self, message: str, rows: Iterable[int] = ()) -> None:
        self.problems.append(Problem(message, self.file, name_rows(rows)))

    def notice(self, message: str, rows: Iterable[int] = ()) -> None:
        self.notices.append(Problem(message, self.file, name_rows(rows)))

    def raise_problems(self) -> None:
        if self.problems:
            raise InputError(self.problems)


def name_rows(rows: Iterable[int]) -> str:
    """For example "row 4", or "row 4, row 9 and row 12"."""
    distinct = sorted(set(rows))
    if not distinct:
        return ""
    return _listing([f"row {row}" for row in distinct[:SHOWN]], len(distinct))


def quote(text: object) -> str:
    """A user's text, short and with nothing in it that a terminal would act on."""
    text = str(text)
    if len(text) > SHOWN_CHARACTERS:
        text = text[:SHOWN_CHARACTERS] + "…"
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) + '"'


def quote_all(texts: Iterable[object], shown: int = 12) -> str:
    texts = list(texts)
    return _listing([quote(text) for text in islice(texts, shown)], len(texts))


def count(things: int | Sized, noun: str) -> str:
    number = len(things) if isinstance(things, Sized) else things
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listing(shown: list[str], total: int) -> str:
    if total > len(shown):
        shown = [*shown, f"{total - len(shown):,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
