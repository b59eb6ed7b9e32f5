"""Which column of a file plays which part."""

from collections.abc import Collection, Iterable

import pandas as pd

from venire.spec.tables.grid import BLANKS, name_key
from venire.spec.tables.messages import Findings, quote, quote_all
from venire.spec.tables.options import ReadOptions
from venire.spec.tables.table import Table

# The parts that --columns can give to a column, and other tools' usual names for them.
ROLES = {
    "item": ("item id",),
    "rater": (
        "rater id",
        "annotator",
        "annotator id",
        "worker id",
        "participant",
        "participant id",
    ),
    "pool": (),
    "question": (),
    "value": ("rating", "score", "answer", "response", "label"),
    "judge": (),
    "mean": ("m",),
    "sd": ("std", "standard deviation"),
    "n": (),
}
IN_HEADER = "header"  # as in rater=header, for a table with a column for each annotator
WHO = {"rater": "annotator", "judge": "judge"}

TRUE, FALSE = ("true", "1", "yes", "t", "y"), ("false", "0", "no", "f", "n", "")


def expected_names(roles: Iterable[str], options: ReadOptions) -> list[str]:
    return [*roles, *options.columns.values(), *options.questions]


def assign_roles(
    table: Table,
    roles: Collection[str],
    options: ReadOptions,
    findings: Findings,
    *,
    optional: Collection[str] = (),
) -> pd.DataFrame:
    """The table with the columns that play `roles` or `optional` parts under those names."""
    found: dict[str, str] = {}
    for role in [*roles, *optional]:
        named = options.columns.get(role)
        column = (named and table.find(named)) or table.find(role)
        if column is not None and column not in found:
            found[column] = role
    for role in roles:
        # Without a question column, "score" is one question among others in a wide table.
        if role in found.values() or (role == "value" and "question" not in found.values()):
            continue
        aliases = set(map(_letters, ROLES[role]))
        usual = [c for c in table.frame.columns if _letters(c) in aliases and c not in found]
        if len(usual) == 1:
            found[usual[0]] = role
            findings.notice(f"the column {quote(usual[0])} was read as the {role}.")
    displaced = [c for c in table.frame.columns if c not in found and name_key(c) in found.values()]
    return table.frame.drop(columns=displaced).rename(columns=found)


def check_named_columns(table: Table, options: ReadOptions, findings: Findings) -> None:
    for role, name in options.columns.items():
        if role not in ROLES:
            findings.problem(f"--columns knows {quote_all(ROLES)}, but not {quote(role)}.")
        elif role != "judge" and (role, name) != ("rater", IN_HEADER) and not table.find(name):
            findings.problem(
                f"has no column {quote(name)}, which --columns names as the {role}. "
                f"Its columns are {quote_all(table.frame.columns)}."
            )
    findings.raise_problems()


def require(frame: pd.DataFrame, roles: Iterable[str], findings: Findings) -> None:
    absent = [role for role in roles if role not in frame]
    free = [column for column in frame.columns if column not in ROLES]
    for role in absent:
        message = (
            f"has no {role} column{f' among {quote_all(free)}' if free else ''}. Name a column "
            f'"{role}", or say which it is with --columns {role}=NAME.'
        )
        if role in WHO and "value" not in frame and free:
            message += f" If each {WHO[role]} has a column, give --columns {role}={IN_HEADER}."
        findings.problem(message)
    if absent:
        findings.raise_problems()


def read_flag(frame: pd.DataFrame, column: str, findings: Findings) -> pd.Series:
    words = frame[column].str.strip(BLANKS).str.lower()
    if len(odd := frame[column][~words.isin([*TRUE, *FALSE])]):
        findings.problem(f"{column} is {quote(odd.iloc[0])}. Write true or false.", odd.index)
    return words.isin(TRUE)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name_key(name)))
