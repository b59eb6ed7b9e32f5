"""A bundle's tables: CSV, with the columns and types that the manifest gives.

The reader is strict, and apart from the one for users' files: that one guesses and keeps
improving, and a frozen table must read the same for ever.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from venire.problems import InputError, Problem
from venire.releases.manifest import ColumnType, TableEntry
from venire.tables.writing import write_batches
from venire.tables.writing.batches import BATCH_ROWS, Batch

ARROW_TYPES = {
    "text": pa.string(),
    "answer": pa.string(),
    "number": pa.float64(),
    "integer": pa.int64(),
    "boolean": pa.bool_(),
}
ANSWER_COLUMNS = ("value", "answer")
# A table without rows has no values to tell its types from.
_WHEN_EMPTY: dict[str, ColumnType] = {
    "simulated": "boolean",
    **dict.fromkeys(("mean", "sd", "selected_gap", "valid_mass"), "number"),
    **dict.fromkeys(("n", "annotators", "since_version", "version", "form_version"), "integer"),
}
# The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARDED = r"^'('*[=+\-@\t\r])"
_LONGEST_ROW = 1 << 24
_ROWS_AT_ONCE = 20_000


def write_csv(folder: Path, file: str, frame: pd.DataFrame, *, answers: bool = False) -> TableEntry:
    """Writes a table and returns its entry. With `answers`, these may mix numbers and labels."""
    (folder / file).parent.mkdir(exist_ok=True)
    with (folder / file).open("wb") as stream:
        stream.writelines(write_batches(list(frame.columns), _batches(frame), "csv"))
    columns: dict[str, ColumnType] = {
        name: "answer" if answers and name in ANSWER_COLUMNS else _type_of(frame[name])
        for name in frame.columns
    }
    return TableEntry(rows=len(frame), columns=columns)


def _batches(frame: pd.DataFrame) -> Iterator[Batch]:
    """Yields a few rows at a time, because Python's objects for all cells would fill the memory."""
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        columns = [cells.tolist() for _, cells in frame.iloc[start : start + _ROWS_AT_ONCE].items()]
        for first in range(0, len(columns[0]), BATCH_ROWS):
            yield [cells[first : first + BATCH_ROWS] for cells in columns]


def _type_of(column: pd.Series) -> ColumnType:
    kinds: dict[str, ColumnType] = {
        "boolean": "boolean",
        "integer": "integer",
        "floating": "number",
        "mixed-integer-float": "number",
    }
    if column.empty:
        return _WHEN_EMPTY.get(str(column.name), "text")
    return kinds.get(pd.api.types.infer_dtype(column), "text")


def read_csv(folder: Path, file: str, entry: TableEntry) -> pa.Table:
    """Reads a table. An empty cell is empty text in a column of text, and missing in any other."""
    names = list(entry.columns)
    try:
        cells = pyarrow.csv.read_csv(
            folder / file,
            pyarrow.csv.ReadOptions(column_names=names, block_size=_LONGEST_ROW, use_threads=False),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        texts = [pc.replace_substring_regex(column, _GUARDED, r"\1") for column in cells.columns]
        if [column[0].as_py() for column in texts if len(column)] != names:
            raise InputError(Problem(f"the columns should be {', '.join(names)}", file, "row 1"))
        typed = map(_typed, (column[1:] for column in texts), entry.columns.values())
        return pa.table(list(typed), names=names)
    except FileNotFoundError as error:
        raise InputError(Problem("is missing", file)) from error
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(Problem(f"cannot be read: {str(error)[:200]}", file)) from error


def _typed(texts: pa.ChunkedArray, kind: ColumnType) -> pa.ChunkedArray:
    if ARROW_TYPES[kind] == pa.string():
        return texts
    return pc.if_else(pc.equal(texts, ""), None, texts).cast(ARROW_TYPES[kind])


def write_parquet_copy(folder: Path, file: str, table: pa.Table) -> None:
    """Writes a copy for programs, whose CSV readers would take `007` for 7 and `NA` for a gap."""
    import pyarrow.parquet as pq  # 14 MB that a web process seldom needs

    pq.write_table(table, folder / file)


def copy_problems(folder: Path, file: str, table: pa.Table) -> Iterator[Problem]:
    """Yields the places where a Parquet copy differs from its CSV file."""
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(folder / file) as parquet:
            if parquet.metadata.num_rows != len(table) or parquet.schema_arrow.names != (
                table.column_names
            ):
                yield Problem("does not have the rows and columns of its CSV file", file)
                return
            copy = parquet.read(use_threads=False).cast(table.schema)
    except (pa.ArrowException, OSError, ValueError) as error:
        yield Problem(f"cannot be read: {str(error)[:200]}", file)
        return
    for name, ours, theirs in zip(table.column_names, table.columns, copy.columns, strict=True):
        both_missing = pc.and_(ours.is_null(), theirs.is_null())
        same = pc.or_(pc.equal(ours, theirs).fill_null(False), both_missing)
        for row in np.flatnonzero(~same.to_numpy())[:5].tolist():
            message = f"{name} is {theirs[row].as_py()!r} here and {ours[row].as_py()!r}"
            yield Problem(f"{message} on row {row + 2} of the CSV file", file)
