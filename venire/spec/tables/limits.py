"""How large a table may be. Input past a limit is refused before it fills the memory."""

from venire.spec.problems import InputError, Problem

MEGABYTE = 1_000_000

FILE_BYTES = 500 * MEGABYTE
JSON_BYTES = 100 * MEGABYTE  # one JSON document is parsed whole, unlike JSON Lines
UNPACKED_BYTES = 500 * MEGABYTE  # xlsx and Parquet are compressed
CELL_CHARACTERS = 1_000_000
ROWS = 5_000_000
COLUMNS = 2_000
CELLS = 60_000_000
JSON_NESTING = 32


def check_bytes(file: str, size: int, limit: int, what: str = "is larger than") -> None:
    if size > limit:
        message = f"{what} the limit of {limit / MEGABYTE:,.0f} MB. Split it into smaller files."
        raise InputError(Problem(message, file))


def check_unpacked(file: str, size: int) -> None:
    check_bytes(file, size, UNPACKED_BYTES, "unpacks to more than")


def check_shape(file: str, rows: int, columns: int) -> None:
    for count, limit, unit in (
        (rows, ROWS, "rows"),
        (columns, COLUMNS, "columns"),
        (rows * columns, CELLS, "cells"),
    ):
        if count > limit:
            message = f"has more than the limit of {limit:,} {unit}. Split it into smaller files."
            raise InputError(Problem(message, file))
