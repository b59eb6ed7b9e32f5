"""A table with a column for each annotator or judge, whose names are therefore in its header."""

import re
from collections.abc import Collection

import pandas as pd

from venire.spec.tables.columns import IN_HEADER, ROLES, WHO
from venire.spec.tables.grid import BLANKS, name_key
from venire.spec.tables.layout import BOOKKEEPING, holds_answers, stack
from venire.spec.tables.messages import Findings, quote, quote_all
from venire.spec.tables.options import ReadOptions

# What a spreadsheet has beside its people's columns.
SUMMARIES = re.compile(
    r"(.*[ _])?(mean|average|avg|median|mode|sd|std|sum|total|count|majority|consensus|gold|truth)"
    r"([ _].*)?"
)
LAST_ROWS = ("total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "count")


def unfold_header(
    frame: pd.DataFrame,
    role: str,
    options: ReadOptions,
    findings: Findings,
    *,
    optional: Collection[str] = (),
) -> pd.DataFrame:
    """A row for each filled cell. Only when asked: such a table looks like one of questions."""
    if role in frame or options.columns.get(role) != IN_HEADER:
        return frame
    others = [column for column in frame.columns if column not in {*ROLES, *optional}]
    names = [
        column
        for column in others
        if not BOOKKEEPING.fullmatch(key := name_key(column))
        and not SUMMARIES.fullmatch(key)
        and holds_answers(frame[column])
    ]
    if not names or "value" in frame:
        findings.problem(
            f"has no column for each {WHO[role]}, as {role}={IN_HEADER} would have it."
        )
        findings.raise_problems()
    if "item" in frame and name_key(last := frame["item"].iloc[-1]) in LAST_ROWS:
        message = f"{quote(last)} looks like a summary. Remove it, or move it up if it is an item."
        findings.problem(message, frame.index[-1:])
    rest = [column for column in others if column not in names]
    findings.notice(
        f"the columns read as {WHO[role]}s are {quote_all(names)}"
        f"{f', but not {quote_all(rest)}' if rest else ''}."
    )
    frame = stack(frame, names, role)
    return frame[(frame["value"].str.strip(BLANKS) != "").to_numpy()]
