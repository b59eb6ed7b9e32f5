"""Keeps the folded parts of a large report back from its page until someone opens one.

A template marks such a part with `<!--fold NAME-->` and `<!--/fold-->`, and each `<details>` that
hides it with `data-fold="NAME"`. Users' text is escaped, so it can hold neither.
"""

import re
from collections.abc import Callable

from django.utils.html import format_html
from django.utils.safestring import SafeString

MAX_WHOLE = 1_000_000  # characters; a page of this size is about 200 KB once it is compressed
FOLD = re.compile(r"<!--fold ([\w-]+)-->(.*?)<!--/fold-->", re.DOTALL)
GAP = re.compile(r"<!--gap ([\w-]+)-->")
LINK = '<p id="{0}-fold" class="report-gap"><a href="{1}#{0}-fold">Show this part</a></p>'


def split_folds(body: str) -> tuple[str, dict[str, str]]:
    """Returns the body with a gap for each fold, and the folds by name. A small one stays whole."""
    if len(body) <= MAX_WHOLE:
        return body, {}
    return FOLD.sub(r"<!--gap \1-->", body), dict(FOLD.findall(body))


def fill_gaps(
    body: str, opened: str, read: Callable[[str], str], address: Callable[[str], str]
) -> SafeString:
    """Puts the `opened` fold back, open, and a link to its `address` in place of each other one."""

    def fill(gap: re.Match[str]) -> str:
        if (name := gap[1]) == opened:
            return f'<div id="{name}-fold">{read(name)}</div>'
        return format_html(LINK, name, address(name))

    return SafeString(GAP.sub(fill, body.replace(f' data-fold="{opened}"', " open")))
