"""CSV and TSV, with whatever separator the file was saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pandas as pd

from venire.spec.problems import InputError, Problem
from venire.spec.tables import limits
from venire.spec.tables.cells import FORMULA_START
from venire.spec.tables.grid import HEADER_SEARCH_ROWS, Row, find_header, frame_from_rows
from venire.spec.tables.messages import Findings

SEPARATORS = ",\t;|"
SEPARATOR_LINE = re.compile(rb'"?sep=([\t -~])"?[,;\t ]*(?:\r\n|\r|\n)', re.IGNORECASE)
GUARDED_FORMULA = re.compile(f"^'({FORMULA_START})")


def read_delimited(data: bytes, expect: Collection[str], findings: Findings) -> pd.DataFrame:
    """`data` is UTF-8."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    limits.check_lines(findings.file, data)
    if b'"' not in data:  # then each line is a row, and too many can be refused at once
        limits.check_shape(findings.file, data.count(b"\n") - HEADER_SEARCH_ROWS, 1)
    separators = SEPARATORS
    if declared := SEPARATOR_LINE.match(data):
        # Excel does not show this line, so it has no row number.
        separators, data = declared[1].decode(), data[declared.end() :]
    data = data.removesuffix(b"\x1a")  # the end-of-file mark of old Windows programs
    separator = max(separators, key=lambda candidate: _fit(data, candidate, expect))
    rows = _rows(data, findings.file, _dialect(data, separator, expect))
    frame = frame_from_rows(rows, expect, findings, ragged=False)
    return _without_formula_guards(frame) if b"'" in data else frame


def _reader(data: bytes, **dialect: Any) -> Iterator[Row]:
    return csv.reader(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), **dialect)


def _head(data: bytes, separator: str) -> list[Row]:
    sample = data[: 2 * limits.CELL_CHARACTERS].decode(errors="ignore").encode()
    rows: list[Row] = []
    with suppress(csv.Error):  # the full reading reports it
        for row in islice(_reader(sample, delimiter=separator), HEADER_SEARCH_ROWS):
            rows.append(row[: limits.COLUMNS + 1])
    return rows


def _fit(data: bytes, separator: str, expect: Collection[str]) -> tuple[int, int, int]:
    """A separator fits when it uncovers expected names and rows as wide as their header."""
    if not (rows := _head(data, separator)):
        return 0, 0, 0
    at, hits = find_header([[cell.strip(' "') for cell in row] for row in rows], expect)
    width = len(rows[at])
    widths = Counter(len(row) for row in rows if row)
    if width < 2 or (not hits and widths[1] > widths.total() / 2):
        return hits, 0, 0
    return hits, widths[width], width


def _dialect(data: bytes, separator: str, expect: Collection[str]) -> dict[str, Any]:
    dialect: dict[str, Any] = {"delimiter": separator, "strict": True}
    if rows := _head(data, separator):
        names = [name for name in rows[find_header(rows, expect)[0]][1:] if name]
        dialect["skipinitialspace"] = bool(names) and all(name[0] == " " for name in names)
    if separator == "\t" and b'"' in data and _quotes_are_text(data):
        dialect["quoting"] = csv.QUOTE_NONE
    return dialect


def _quotes_are_text(data: bytes) -> bool:
    """Many programs write TSV without quoting: then quotes do not pair up, but the rows do."""
    with suppress(csv.Error):
        for _ in _reader(data, delimiter="\t", strict=True):
            pass
        return False
    return len({line.count(b"\t") for line in io.BytesIO(data) if b"\t" in line}) == 1


def _rows(data: bytes, file: str, dialect: dict[str, Any]) -> Iterator[Row]:
    done = 0
    try:
        for row in _reader(data, **dialect):
            if len(row) > limits.COLUMNS:
                limits.check_shape(file, done, len(row))
            yield row
            done += 1
    except csv.Error as error:
        if "field limit" in str(error):
            message = (
                f"a cell is longer than the limit of {limits.CELL_CHARACTERS:,} characters, "
                "or its opening quote is never closed."
            )
        else:
            message = (
                'a cell opens with a quote (") but does not end with one. Put quotes around '
                'the whole cell and double those inside it ("").'
            )
        raise InputError(Problem(message, file, f"row {done + 1}")) from None


def _without_formula_guards(frame: pd.DataFrame) -> pd.DataFrame:
    frame.columns = pd.Index([GUARDED_FORMULA.sub(r"\1", name) for name in frame.columns])
    for at in range(frame.shape[1]):
        if (cells := frame.iloc[:, at]).str.startswith("'").any():
            frame.isetitem(at, cells.str.replace(GUARDED_FORMULA.pattern, r"\1", regex=True).array)
    return frame
