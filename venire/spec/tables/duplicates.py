"""Rows that answer the same thing twice. One of them counts; they are never averaged."""

from collections.abc import Collection
from typing import Literal

import pandas as pd

from venire.spec.tables.messages import Findings, count, quote
from venire.spec.tables.options import ReadOptions

SHOWN = 10


def settle_duplicates(
    frame: pd.DataFrame,
    keys: list[str],
    options: ReadOptions,
    findings: Findings,
    assumed: Collection[str] = (),
) -> pd.DataFrame:
    """`assumed` are the keys that the file has no column for."""
    repeated = frame[frame.duplicated(keys, keep=False)]
    if repeated.empty:
        return frame
    if assumed and not options.duplicates and len(repeated) * 2 > len(frame):
        _check_for_unnamed_key(repeated, keys, assumed, findings)
    refuse = options.duplicates == "refuse"
    report = findings.problem if refuse else findings.notice
    keep: Literal["first", "last"] = "first" if options.duplicates == "first" else "last"
    kept = frame.drop_duplicates(keys, keep=keep)
    rule = (
        "Remove them, or choose with --duplicates first or --duplicates last."
        if refuse
        else f"The {keep} row of each counts; --duplicates sets another rule."
    )
    report(f"{count(len(frame) - len(kept), 'duplicate')} found. {rule}")
    group = repeated.groupby(keys, sort=False).ngroup().to_numpy()
    for number in range(min(group.max() + 1, SHOWN)):
        rows = repeated[group == number]
        what = ", ".join(f"{key} {quote(rows[key].iloc[0])}" for key in keys if key not in assumed)
        report(f"{what} appears {len(rows):,} times.", rows.index)
    if len(rest := repeated.index[group >= SHOWN]):
        report("these rows are duplicates too.", rest)
    return kept


def _check_for_unnamed_key(
    repeated: pd.DataFrame, keys: list[str], assumed: Collection[str], findings: Findings
) -> None:
    """When most rows repeat, the question or the pool is usually there under another name."""
    for column in repeated.columns.difference([*keys, "value", "mean", "sd", "n"], sort=False):
        few = repeated[column].nunique() * 2 <= len(repeated)
        if few and repeated.duplicated([*keys, column]).sum() * 10 < len(repeated):
            fixes = " or ".join(f"--columns {quote(f'{key}={column}')}" for key in assumed)
            findings.problem(
                f"most rows are duplicates but for the column {quote(column)}. "
                f"Say what it holds with {fixes}, or choose a rule with --duplicates.",
                repeated.index,
            )
            findings.raise_problems()
