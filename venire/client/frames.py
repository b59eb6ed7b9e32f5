"""DataFrames as the files that the server reads, and its files as DataFrames."""

import io
import json
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from venire.problems import InputError, Problem
from venire.spec.study.items import MESSAGES
from venire.tables.cells import CANNOT_JUDGE, cell_text
from venire.tables.writing.batches import plain

ANSWER_TABLES = ("ratings", "judgments", "ensembles")
# The server takes a column's type from its cells, so one that holds nothing comes as text.
EMPTY_TYPES = {
    **dict.fromkeys(("value", "low", "high", "worth", "more_items", "cost", "valid_mass"), "float"),
    **dict.fromkeys(("best", "recommended", "simulated", "in_report", "instructions"), "boolean"),
    **dict.fromkeys(("n", "version"), "Int64"),
    "created_at": "datetime64[us, UTC]",
}


def plain_frame(frame: object, name: str) -> pd.DataFrame:
    """Returns the DataFrame with text for its columns' names, and a named index as a column."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(Problem(f"must be a pandas DataFrame, not {type(frame).__name__}.", name))
    if levels := [level for level in frame.index.names if level and level not in frame]:
        frame = frame.reset_index(levels)
    frame = frame.rename(columns=str)
    if frame.columns.nlevels > 1:
        raise InputError(Problem("has several levels of column names. Flatten them.", name))
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(Problem(f"two columns are named {twice[0]!r}. Rename one.", name))
    return frame


def as_text(cell: Any) -> str:
    """Spells a cell as a table file would, with lists and dicts as JSON. Missing is empty."""
    cell = _plain(cell)
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=cell_text)
    return cell_text(cell)


def _plain(cell: Any) -> Any:
    if isinstance(cell, Mapping):  # Arrow gives each dict of a column the keys of all the others
        parts = {cell_text(plain(key)): _plain(part) for key, part in cell.items()}
        return {key: part for key, part in parts.items() if part is not None}
    if isinstance(cell, list | tuple | np.ndarray):
        return [_plain(part) for part in cell]
    return plain(cell)


def to_parquet(frame: pd.DataFrame, name: str) -> bytes:
    """Writes a table in which one column may mix numbers, labels and dicts."""
    frame = plain_frame(frame, name)
    try:
        columns = {
            column: cells if _is_plain(cells) else cells.astype(object).map(as_text)
            for column, cells in frame.reset_index(drop=True).items()
        }
        return pd.DataFrame(columns).to_parquet(index=False)
    except UnicodeError as error:
        raise InputError(Problem(f"holds text that is not valid Unicode: {error}.", name)) from None


def _is_plain(cells: pd.Series) -> bool:
    """Tells whether a column has one type, which Parquet holds as it is."""
    return cells.dtype.kind in "biufM" or isinstance(cells.dtype, pd.StringDtype)


def read_parquet(content: bytes, table: str, numeric: Collection[str]) -> pd.DataFrame:
    """Reads a study's table. The answers to `numeric` questions become numbers, and no others."""
    frame = pd.read_parquet(io.BytesIO(content))
    if table == "items":
        turns = [column for column in frame.columns if column.partition(".")[0] == MESSAGES]
        return frame.assign(**{column: frame[column].map(_messages) for column in turns})
    for column in frame.columns.intersection(["value", "answer"]) if table in ANSWER_TABLES else ():
        cells = frame[column]
        is_text = cells.notna() & (~frame["question"].isin(numeric) | (cells == CANNOT_JUDGE))
        numbers = cells.mask(is_text).astype(float)
        if not is_text.any():
            frame[column] = numbers
        elif numbers.notna().any():
            frame[column] = cells.astype(object).where(is_text, numbers)
    empty = (column for column in EMPTY_TYPES if column in frame and frame[column].isna().all())
    return frame.astype({column: EMPTY_TYPES[column] for column in empty})


def _messages(cell: str) -> Any:
    """Reads a conversation. A study may have a column of plain metadata by that name."""
    try:
        turns = json.loads(cell or "null")
    except ValueError:
        return cell
    return turns if isinstance(turns, list | None) else cell
