"""How large a table may be. Input past a limit is refused before it fills the memory."""

from venire.tables.messages import ProblemLog

MEGABYTE = 1_000_000

FILE_BYTES = 500 * MEGABYTE
UPLOAD_BYTES = 1_000 * MEGABYTE  # a study's items with their images, in one request
JSON_BYTES = 100 * MEGABYTE  # one JSON document is parsed whole, unlike JSON Lines
UNPACKED_BYTES = 500 * MEGABYTE  # xlsx and Parquet are compressed
XLSX_PART_BYTES = 50 * MEGABYTE  # what is parsed whole: styles and the list of texts
LINE_BYTES = 10 * MEGABYTE
CELL_CHARACTERS = 1_000_000
ROWS = 5_000_000
COLUMNS = 16_384  # as many as a spreadsheet has
CELLS = 60_000_000
JSON_VALUES = 8_000_000
JSON_NESTING = 32
ADVICE = "Split it into smaller files."


def check_bytes(file: str, size: int, limit: int, what: str = "is larger than") -> None:
    if size > limit:
        ProblemLog(file).stop(f"{what} the limit of {limit / MEGABYTE:,.0f} MB. {ADVICE}")


def check_count(file: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        ProblemLog(file).stop(f"has more than the limit of {limit:,} {unit}. {ADVICE}")


def check_unpacked(file: str, size: int) -> None:
    check_bytes(file, size, UNPACKED_BYTES, "unpacks to more than")


def check_shape(file: str, rows: int, columns: int) -> None:
    check_count(file, rows, ROWS, "rows")
    check_count(file, columns, COLUMNS, "columns")
    check_count(file, rows * columns, CELLS, "cells")


def check_lines(file: str, data: bytes) -> None:
    """Refuses an overlong line. It skips ahead, so short lines cost nothing."""
    start = 0
    while (end := start + LINE_BYTES + 1) <= len(data):
        start = max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end)) + 1
        if not start:
            check_bytes(file, LINE_BYTES + 1, LINE_BYTES, "has a line longer than")
