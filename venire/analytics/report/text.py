"""Small pieces of English, and users' text made fit to print."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

# Control characters would drive a terminal or break XML; direction marks would reorder our figures.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")
ISOLATES = re.compile("[\u2068\u2069]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(" ", text)


def bidi_safe(name: str) -> str:
    """Makes a user's text printable, and keeps right-to-left script from reordering its context."""
    name = printable(name)
    if not name.isascii() and any(unicodedata.bidirectional(c) in ("R", "AL") for c in name):
        return f"\u2068{name}\u2069"
    return name


def without_bidi_marks(text: str) -> str:
    """Removes the invisible marks of `bidi_safe`, for files that programs read."""
    return ISOLATES.sub("", text)


@lru_cache(maxsize=4096)
def display_width(text: str) -> int:
    """Returns a text's width, where a Latin letter is 1 and a Chinese character 2."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
        if unicodedata.category(letter) not in ("Mn", "Cf")
    )


def shortened(text: str, width: int) -> str:
    """Cuts a text in the middle, since names of related judges tend to differ at their ends."""
    if display_width(text) <= width:
        return text
    text = without_bidi_marks(text)
    keep = min(len(text), width) // 2
    while keep > 1 and display_width(text[:keep] + text[-keep:]) >= width:
        keep -= 1
    return bidi_safe(f"{text[:keep]}…{text[-keep:]}")


def and_list(names: Sequence[str], limit: int = 6, word: str = "and") -> str:
    """Returns `a, b and c`, or past the limit `a, b and 7 more`."""
    if len(names) > limit:
        names = [*names[: limit - 1], f"{len(names) - limit + 1} more"]
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."
