"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from venire.analytics.report.text import bidi_safe

_SPECIAL = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def escape(text: object) -> str:
    """Returns the text on one line, with its Markdown syntax escaped."""
    escaped = _SPECIAL.sub(r"\\\g<0>", bidi_safe(str(text)).strip())
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def block_quote(text: str) -> str:
    return "\n".join(f"> {escape(line)}  ".rstrip() for line in text.strip().splitlines())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Returns a table, or nothing if there are no rows."""
    lines = [" | ".join(map(escape, row)) for row in rows]
    top = [" | ".join(map(escape, header)), " | ".join(["---"] * len(header))]
    return "\n".join(f"| {line} |" for line in (*top, *lines)) if lines else ""


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
