"""Any table file as text cells under a header. The content decides the format, not the name."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from venire.spec.problems import InputError, Problem
from venire.spec.tables import limits
from venire.spec.tables.decoding import to_utf8
from venire.spec.tables.delimited import read_delimited
from venire.spec.tables.grid import BLANKS, name_key
from venire.spec.tables.json_records import read_json
from venire.spec.tables.messages import Findings, count, quote

FilePath = str | PathLike[str]

OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (xls) or a workbook with a password",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF": "a PDF document",
    b"$FL2": "an SPSS file",
    b"<stata_dta>": "a Stata file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}


@dataclass(frozen=True)
class Table:
    """Every cell of `frame` is a str, and its index is the row number that the user sees."""

    frame: pd.DataFrame
    file: str
    notices: tuple[Problem, ...] = ()

    def find(self, name: str) -> str | None:
        """The column of this name, whatever its letter case."""
        key = name_key(name)
        return next((column for column in self.frame.columns if name_key(column) == key), None)


def read_table(
    path: FilePath,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    expect: Collection[str] = (),
) -> Table:
    """Reads CSV, TSV, xlsx, JSON Lines, JSON or Parquet. `expect` helps to find the header."""
    findings = Findings(str(path))
    frame = _read_frame(Path(path), encoding, sheet, expect, findings)
    frame = _tidy(frame, findings)
    if frame.columns.empty and not findings.problems:
        findings.problem("is empty. A table needs a header that names its columns, then its rows.")
    findings.raise_problems()
    return Table(frame, findings.file, tuple(findings.notices))


def _read_frame(
    path: Path, encoding: str | None, sheet: str | None, expect: Collection[str], findings: Findings
) -> pd.DataFrame:
    data = _read_bytes(path, findings.file)
    if data.startswith(b"PK\x03\x04"):
        from venire.spec.tables.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(data, sheet, expect, findings)
    if data.startswith(b"PAR1") and b"\0" in data:
        from venire.spec.tables.parquet import read_parquet  # takes 14 MB

        return read_parquet(data, findings.file)
    for start, kind in OTHER_FORMATS.items():
        if data.startswith(start):
            message = f"is {kind}. Save the table as CSV UTF-8 or as a plain xlsx workbook."
            raise InputError(Problem(message, findings.file))
    data = to_utf8(data, encoding, findings)
    suffix = path.suffix.lower()
    named_json = suffix in (".json", ".jsonl", ".ndjson") and re.match(rb"\s*[\[{/#`]", data)
    if named_json or re.match(rb'\s*(\[\s*)?\{\s*"', data):
        return read_json(data, findings, lines=suffix in (".jsonl", ".ndjson"))
    return read_delimited(data, expect, findings)


def _read_bytes(path: Path, file: str) -> bytes:
    try:
        limits.check_bytes(file, path.stat().st_size, limits.FILE_BYTES)
        with path.open("rb") as stream:
            blocks, size = [], 0
            while block := stream.read(16 * limits.MEGABYTE):  # a pipe has no size to ask for
                limits.check_bytes(file, size := size + len(block), limits.FILE_BYTES)
                blocks.append(block)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(Problem(f"cannot be read: {cause}.", file)) from None
    return b"".join(blocks)


def _tidy(frame: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Drops empty rows, empty nameless columns and repeats of the header; checks the rest."""
    columns: dict[str, pd.Series] = {}
    keys: set[str] = set()
    filled = np.zeros(len(frame), dtype=bool)
    repeats_header = np.full(len(frame), frame.shape[1] > 1)
    for at, written in enumerate(frame.columns):
        name, cells = written.strip(BLANKS), frame.iloc[:, at]
        stripped = cells.str.strip(BLANKS)
        has_text = (stripped != "").to_numpy()
        if not name and not has_text.any():
            continue
        filled |= has_text
        repeats_header &= (stripped == name).to_numpy()
        name = name or f"column {at + 1}"
        if name_key(name) in keys:
            findings.problem(f"two columns are named {quote(name)}. Rename or remove one.")
        keys.add(name_key(name))
        has_nul = cells.str.contains("\0", regex=False)
        if "\0" in name or has_nul.any():
            findings.problem(
                f"column {quote(name)} holds a NUL character. Remove it, or name the file's "
                "encoding with --encoding.",
                frame.index[has_nul],
            )
        columns[name] = cells
    if len(repeats := frame.index[repeats_header & filled]):
        findings.notice(f"{count(repeats, 'repeat')} of the header left out.", repeats)
    frame = pd.DataFrame(columns, index=frame.index, copy=False)
    keep = filled & ~repeats_header
    return frame if keep.all() else frame[keep]
