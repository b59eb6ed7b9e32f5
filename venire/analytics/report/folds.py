"""Keeps the folded parts of a large report back from its page until someone opens one.

A template marks such a part with `<!--fold NAME-->` and `<!--/fold-->`, and each `<details>` that
hides it with `data-fold="NAME"`. Users' text is escaped, so it can hold neither.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

MAX_WHOLE = 1_000_000  # characters; a page of this size is about 200 KB once it is compressed
FOLD = re.compile(r"<!--(?:fold ([\w-]+)|/fold)-->")
GAP = re.compile(r"<!--gap ([\w-]+)-->")
LINK = '<p id="{0}-fold" class="report-gap"><a href="{1}#{0}-fold">Show this part</a></p>'
SERVED_TABLES = ("results", "decisions")


class ServedTable(NamedTuple):
    """A download that the server writes from the stored figures when someone asks for it."""

    table: str
    label: str = "CSV"

    @property
    def name(self) -> str:
        return f"{self.table}.csv"

    @property
    def url(self) -> str:
        return f"?download={self.table}"


def split_folds(body: str) -> tuple[str, dict[str, str]]:
    """Returns the body with a gap for each fold, and the folds by name. A small one stays whole."""
    if len(body) <= MAX_WHOLE:
        return body, {}
    parts = FOLD.split(body)  # text, a fold's name, the fold, None, text, and so on
    folds = dict(zip(parts[1::4], parts[2::4], strict=True))
    gaps = [f"<!--gap {name}-->" for name in folds]
    return "".join(text + gap for text, gap in zip(parts[::4], [*gaps, ""], strict=True)), folds


def fill_gaps(body: str, opened: str, read: Callable[[str], str], query: str) -> SafeString:
    """Puts the `opened` fold back, open, and a link in place of each other one.

    `query` has the report's options, which those links and the served tables' must keep.
    """
    start = f"?{query}&" if query else "?"

    def fill(gap: re.Match[str]) -> str:
        if (name := gap[1]) == opened:
            return f'<div id="{name}-fold">{read(name)}</div>'
        return format_html(LINK, name, f"{start}open={name}")

    body = GAP.sub(fill, body.replace(f' data-fold="{opened}"', " open"))
    return SafeString(body.replace('href="?download=', f'href="{escape(start)}download='))
