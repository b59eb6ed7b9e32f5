"""Which column of a file plays which part."""

import re
from collections.abc import Collection, Iterable
from functools import reduce

from pandas import DataFrame, Series

from venire.tables.bookkeeping import question_name
from venire.tables.cells import FALSE, TRUE
from venire.tables.grid import BLANKS, letters, name_key
from venire.tables.messages import quote, quote_all
from venire.tables.options import Reading

# The parts that --columns can give to a column, and the letters of other tools' names for them.
ROLES = dict.fromkeys(["item", "rater", "pool", "question", "value", "judge", "n"], "") | {
    "item": "itemid",
    "rater": "(rater|(assignment)?worker)id|(annotator|participant)(id)?",
    "value": "rating|score|answer|response|label",
    "mean": "m",
    "sd": "std|standarddeviation",
}
# Names that count only if there is none of those, and some only beside a column of their tool.
TOOL_NAMES = {
    "item": ("key", "_unit_id", "instance_id", "id lead_time"),
    "rater": ("prolific_pid", "user instance_id", "user_id instance_id", "subject_id trial_type"),
}


def find(frame: DataFrame, name: str) -> str | None:
    """Finds the column of this name, whatever its letter case."""
    key = name_key(name)
    return next((column for column in frame.columns.tolist() if name_key(column) == key), None)


def named_columns(frame: DataFrame, name: str) -> list[str]:
    """Finds the columns that `a`, `a+b` or `a..d` stands for. If one is absent, finds none."""
    if whole := find(frame, name):
        return [whole]
    names, found = frame.columns.tolist(), []
    if inside := [column for column in names if question_name(column) == name]:
        return inside[:1]
    for part in name.split("+"):
        first, last = (find(frame, part.split("..")[end]) for end in (0, -1))
        if not (first and last):
            return []
        found += names[names.index(first) : names.index(last) + 1]
    return found


def usual_columns(frame: DataFrame, role: str) -> list[str]:
    usual = [c for c in frame.columns.tolist() if re.fullmatch(ROLES[role], letters(c) or c)]
    signs = ([find(frame, name) or "" for name in n.split()] for n in TOOL_NAMES.get(role, ()))
    return usual or [names[0] for names in signs if all(names)]


def assign_roles(frame: DataFrame, roles: Collection[str], reading: Reading) -> DataFrame:
    """Gives the columns that play `roles` those names. The parts of a compound id stay."""
    found: dict[str, str] = {}
    joined = {}
    for role in roles:
        columns = named_columns(frame, name) if (name := reading.columns.get(role)) else []
        if name and not columns and (reading.kind == "ratings" or role in reading.own_columns):
            cause = f"has no column {quote(name)}, which --columns names as the {role}."
            reading.stop(f"{cause} Its columns are {quote_all(frame, 40)}.")
        if len(columns) > 1:
            parts = (frame[column].str.strip(BLANKS) for column in columns)
            whole = reduce(lambda start, part: start + "+" + part, parts)
            joined[role] = whole.replace("+" * (len(columns) - 1), "")
            found |= {c: f"source_{c}" for c in columns if name_key(c) in roles}
        elif column := columns[0] if columns else find(frame, role):
            found.setdefault(column, role)
    taken = {*found.values(), *joined}
    # Without a question column, "score" is one question among others in a wide table.
    for role in [r for r in ROLES if r in roles and (r != "value" or "question" in taken)]:
        usual = [column for column in usual_columns(frame, role) if column not in found]
        if role not in taken and len(usual) == 1:
            found[usual[0]], reading.columns[role] = role, usual[0]
            reading.notice(f"the column {quote(usual[0])} was read as the {role}.")
    displaced = [c for c in frame.columns.tolist() if c not in found and name_key(c) in taken]
    return frame.drop(columns=displaced).rename(columns=found).assign(**joined)


def require_columns(frame: DataFrame, roles: Iterable[str], reading: Reading) -> None:
    free = quote_all((column for column in frame.columns if column not in ROLES), 40)
    for role in (absent := [role for role in roles if role not in frame]):
        advice = f'Name a column "{role}", or say which it is with --columns {role}=NAME.'
        who = role.replace("rater", "annotator")
        if role in ("item", "rater", "judge") and "value" not in frame and free:
            advice += f" If each {who} has a column, give --columns {role}=header."
        if role in ("rater", "judge"):
            advice += f" If each has a file, give --columns {role}=file."
        if role == "rater" and "judge" in frame:
            advice += " If these are a model's answers, import them with --table judgments, or"
            advice += " analyse them with --judges."
        reading.problem(f"has no {role} column{free and f' among {free}'}. {advice}")
    if absent:
        reading.raise_problems()


def read_flag(cells: Series, reading: Reading) -> Series:
    if len(odd := cells[~lowered(cells).isin([*TRUE, *FALSE, ""])]):
        reading.problem(f"{cells.name} is {quote(odd.iloc[0])}. Write true or false.", odd.index)
    return lowered(cells).isin(TRUE)


def lowered(cells: Series) -> Series:
    return cells.str.strip(BLANKS).str.lower()
