"""Tables as CSV, JSON Lines, xlsx or Parquet, in constant memory."""

import json
import math
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from venire.spec.problems import InputError
from venire.spec.tables.cells import FORMULA_START, cell_text, escape_for_xlsx, number_text
from venire.spec.tables.messages import quote

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}

CHUNK_ROWS = 2_000
PARQUET_GROUP_ROWS = 50_000
XLSX_ROWS = 1_048_576
XLSX_CELL_CHARACTERS = 32_767

Rows = Iterable[Sequence[object]]
Column = Sequence[Any]

_PLAIN_TYPES = {str, int, float, bool, type(None), datetime}
_starts_formula = re.compile(FORMULA_START).match
_needs_quotes = re.compile(r'[",;\t\r\n]').search
_SPECIAL_SIGNS = ('"', ",", ";", "\\", "|'", "|=", "|+", "|-", "|@")
_json_string = json.JSONEncoder(ensure_ascii=False).encode


def write_table(columns: Sequence[str], rows: Rows, format: str) -> Iterator[bytes]:  # noqa: A002
    """The file's bytes, in chunks.

    CSV and JSON Lines take rows as their chunks are asked for. xlsx and Parquet are written to a
    temporary file by this call, so a table too large for a sheet raises before any byte is sent.
    """
    if format not in FORMATS:
        raise InputError(f"{quote(format)} is no table format. Choose from {', '.join(FORMATS)}.")
    writers = {"csv": _csv, "jsonl": _json_lines, "xlsx": _xlsx, "parquet": _parquet}
    return writers[format](columns, rows)


def _chunks(rows: Rows, size: int) -> Iterator[list[Column]]:
    """Columns, since a column of one type is spelled much faster than cell by cell."""
    rows = iter(rows)
    while chunk := list(islice(rows, size)):
        yield list(zip(*chunk, strict=True))


def _plain(cell: Any) -> Any:
    """The cell as one of Python's own types, with None for every kind of missing."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    if cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and math.isnan(cell)):
        return None
    return cell


def _text(cell: object) -> str:
    return _stamps([cell])[0] if isinstance(cell, datetime) else cell_text(cell)


def _stamps(times: Column) -> list[str]:
    """ISO 8601 in UTC, all of one width. Arrow does it three times as fast as `isoformat`."""
    text = pc.replace_substring(pa.array(times, pa.timestamp("us")).cast(pa.string()), " ", "T")
    return pc.binary_join_element_wise(text, "+00:00", "").to_pylist()


def _spell(column: Column, spell_cell: Callable[[Any], str]) -> tuple[Column, bool]:
    """The cells as text, and whether that is bare text, which JSON must put in quotes."""
    types = set(map(type, column))
    if types == {datetime}:
        return _stamps(column), True
    if types == {str} and _are_harmless(column):
        return column, True
    if types == {float} and math.isfinite(sum(column)):
        spell_cell = number_text
    elif not types <= _PLAIN_TYPES or (bool in types and types & {int, float}):
        # True and 1 would share a key below.
        return [spell_cell(_plain(cell)) for cell in column], False
    spelled = {cell: spell_cell(cell) for cell in set(column)}
    return list(map(spelled.__getitem__, column)), False


def _are_harmless(texts: Column) -> bool:
    """Whether no text needs quotes, an escape or a guard, in CSV or in JSON."""
    joined = "|" + "|".join(texts)
    return joined.isprintable() and not any(sign in joined for sign in _SPECIAL_SIGNS)


def _csv_cell(cell: object) -> str:
    if not isinstance(cell, str):
        if isinstance(cell, int | float):
            return cell_text(cell)
        cell = _text(cell)
    if _starts_formula(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if _needs_quotes(cell) else cell


def _csv(names: Sequence[str], rows: Rows) -> Iterator[bytes]:
    yield (",".join(map(_csv_cell, names)) + "\n").encode()
    for columns in _chunks(rows, CHUNK_ROWS):
        lines = map(",".join, zip(*(_spell(c, _csv_cell)[0] for c in columns), strict=True))
        yield ("\n".join(lines) + "\n").encode(errors="backslashreplace")


def _json_cell(cell: object) -> str:
    if isinstance(cell, str):
        return _json_string(cell)
    if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
        return "null"
    return cell_text(cell) if isinstance(cell, int | float) else _json_string(_text(cell))


def _json_lines(names: Sequence[str], rows: Rows) -> Iterator[bytes]:
    keys = [_json_string(name).replace("%", "%%") for name in names]
    for columns in _chunks(rows, CHUNK_ROWS):
        spelled, bare = zip(*(_spell(column, _json_cell) for column in columns), strict=True)
        pairs = (
            key + (':"%s"' if is_bare else ":%s") for key, is_bare in zip(keys, bare, strict=True)
        )
        line = "{" + ",".join(pairs) + "}\n"
        text = "".join(map(line.__mod__, zip(*spelled, strict=True)))
        for separator in "\x85\u2028\u2029":  # some readers end a line at these
            text = text.replace(separator, f"\\u{ord(separator):04x}")
        yield text.encode(errors="backslashreplace")


def _xlsx(names: Sequence[str], rows: Rows) -> Iterator[bytes]:
    import openpyxl  # slow to import

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "A2"

    def typed(text: str, data_type: str) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type = data_type
        return cell

    def sheet_cell(value: Any, row: int) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float) and math.isfinite(value):
            # Left to itself, openpyxl drops the 17th digit.
            return value if float(f"{value:.16g}") == value else typed(cell_text(value), "n")
        text = escape_for_xlsx(_text(value))
        if len(text) > XLSX_CELL_CHARACTERS:
            raise _too_large(f"Row {row:,} has a text of over {XLSX_CELL_CHARACTERS:,} characters")
        is_code = text.startswith(("=", "#"))  # would become a formula or an error
        return typed(text, "s") if is_code else text or None

    file = tempfile.TemporaryFile()  # noqa: SIM115 (closed once it has been read)
    try:
        sheet.append([sheet_cell(name, 1) for name in names])
        for number, row in enumerate(rows, 2):
            if number > XLSX_ROWS:
                raise _too_large(f"The table has over {XLSX_ROWS:,} rows")
            sheet.append([sheet_cell(_plain(value), number) for value in row])
    except BaseException:
        with file:
            book.save(file)  # the only call that removes openpyxl's own temporary file
        raise
    book.save(file)
    return _read_and_close(file)


def _too_large(cause: str) -> InputError:
    return InputError(f"{cause}, more than xlsx can hold. Choose csv, jsonl or parquet.")


def _parquet(names: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """A column's type is known only after its last cell, so the rows wait in a file."""
    types: list[set[type]] = [set() for _ in names]
    file = tempfile.TemporaryFile()  # noqa: SIM115 (closed once it has been read)
    with tempfile.TemporaryFile() as waiting:
        groups = 0
        for columns in _chunks(rows, PARQUET_GROUP_ROWS):
            columns = [c if set(map(type, c)) == {str} else list(map(_plain, c)) for c in columns]
            for seen, column in zip(types, columns, strict=True):
                seen.update(map(type, column))
            pickle.dump(columns, waiting)
            groups += 1
        waiting.seek(0)
        schema = pa.schema(zip(names, map(_arrow_type, types), strict=True))
        with pq.ParquetWriter(file, schema) as writer:
            for _ in range(groups):
                arrays = map(_arrow_array, pickle.load(waiting), schema.types)
                writer.write_table(pa.table(list(arrays), schema=schema))
    return _read_and_close(file)


def _arrow_type(types: set[type]) -> pa.DataType:
    types = types - {type(None)}
    if types and all(issubclass(kind, datetime) for kind in types):
        return pa.timestamp("us", "UTC")
    if types in ({float}, {int, float}):
        return pa.float64()
    if types == {int}:
        return pa.int64()
    return pa.bool_() if types == {bool} else pa.string()


def _arrow_array(column: Column, arrow_type: pa.DataType) -> pa.Array:
    if arrow_type == pa.string():
        column = [cell if cell is None else _text(cell) for cell in column]
    return pa.array(column, arrow_type)


def _read_and_close(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(1 << 20):
            yield block
