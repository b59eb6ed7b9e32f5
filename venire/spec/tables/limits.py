"""How large a table may be. Input past a limit is refused before it fills the memory."""

from venire.spec.problems import InputError, Problem

MEGABYTE = 1_000_000

FILE_BYTES = 500 * MEGABYTE
JSON_BYTES = 100 * MEGABYTE  # one JSON document is parsed whole, unlike JSON Lines
UNPACKED_BYTES = 500 * MEGABYTE  # xlsx and Parquet are compressed
XLSX_PART_BYTES = 50 * MEGABYTE  # what is parsed whole: styles and the list of texts
LINE_BYTES = 10 * MEGABYTE
CELL_CHARACTERS = 1_000_000
ROWS = 5_000_000
COLUMNS = 2_000
CELLS = 60_000_000
JSON_VALUES = 8_000_000
JSON_NESTING = 32


def check_bytes(file: str, size: int, limit: int, what: str = "is larger than") -> None:
    if size > limit:
        message = f"{what} the limit of {limit / MEGABYTE:,.0f} MB. Split it into smaller files."
        raise InputError(Problem(message, file))


def check_unpacked(file: str, size: int) -> None:
    check_bytes(file, size, UNPACKED_BYTES, "unpacks to more than")


def check_shape(file: str, rows: int, columns: int) -> None:
    _check_count(file, rows, ROWS, "rows")
    _check_count(file, columns, COLUMNS, "columns")
    check_cells(file, rows * columns)


def check_cells(file: str, cells: int) -> None:
    _check_count(file, cells, CELLS, "cells")


def check_json_document(file: str, data: bytes) -> None:
    check_bytes(file, len(data), JSON_BYTES, "is JSON larger than")
    _check_count(file, sum(map(data.count, (b",", b"[", b"{"))), JSON_VALUES, "JSON values")


def check_lines(file: str, data: bytes) -> None:
    """Leaps to the last line end within reach, so short lines cost nothing."""
    start = 0
    while (end := start + LINE_BYTES + 1) <= len(data):
        start = max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end)) + 1
        if not start:
            check_bytes(file, LINE_BYTES + 1, LINE_BYTES, "has a line longer than")


def _check_count(file: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        message = f"has more than the limit of {limit:,} {unit}. Split it into smaller files."
        raise InputError(Problem(message, file))
