"""Tables that describe items and annotators, with a row for each."""

from collections.abc import Sequence

from venire.spec.tables.columns import assign_roles, expected_names, require
from venire.spec.tables.duplicates import SHOWN
from venire.spec.tables.grid import BLANKS
from venire.spec.tables.messages import Findings, count, quote
from venire.spec.tables.names import tidy_names
from venire.spec.tables.options import ReadOptions
from venire.spec.tables.table import FilePath, Table, read_table

DEFAULTS = ReadOptions()


def read_items(path: FilePath, options: ReadOptions = DEFAULTS) -> Table:
    return _read(path, options, ["item"], ["group", "image", "prompt"])


def read_raters(path: FilePath, options: ReadOptions = DEFAULTS) -> Table:
    return _read(path, options, ["pool", "rater"], [])


def _read(path: FilePath, options: ReadOptions, keys: list[str], optional: Sequence[str]) -> Table:
    expect = expected_names([*keys, *optional], options)
    table = read_table(path, encoding=options.encoding, sheet=options.sheet, expect=expect)
    findings = Findings(table.file, table.notices)
    frame = assign_roles(table, keys, options, findings, optional=optional)
    require(frame, keys, findings)
    frame = tidy_names(frame, keys, options, findings)
    for column in frame.columns.difference([*keys, "prompt"]):
        frame[column] = frame[column].str.strip(BLANKS)
    if len(copies := frame.index[frame.duplicated()]):
        findings.notice(f"{count(copies, 'row')} left out as a copy of an earlier one.", copies)
        frame = frame.drop(index=copies)
    clashes = frame[frame.duplicated(keys, keep=False) & (frame[keys[-1]] != "")]
    for _, (key, rows) in zip(range(SHOWN), clashes.groupby(keys, sort=False), strict=False):
        message = f"the {keys[-1]} {quote(key[-1])} is described in different ways. Keep one row."
        findings.problem(message, rows.index)
    findings.raise_problems()
    return Table(frame, table.file, tuple(findings.notices))
