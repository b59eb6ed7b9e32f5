"""One sheet of an xlsx workbook, with each cell as its author sees it."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any

import openpyxl
import pandas as pd

from venire.spec.problems import InputError, Problem
from venire.spec.tables import limits
from venire.spec.tables.cells import cell_text, unescape_from_xlsx
from venire.spec.tables.grid import HEADER_SEARCH_ROWS, Row, find_header, frame_from_rows, name_key
from venire.spec.tables.messages import Findings, quote, quote_all

# A formula that no spreadsheet program has computed: <f>…</f> with no value after it.
UNCOMPUTED_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
# What a sheet shows in another way than its cells say. Each pattern captures a row's number.
UNSEEN = {
    rb'<mergeCell ref="[A-Z]+(\d+):[A-Z]+(?!\1")\d+"': (
        "cells are merged over several rows, and only the first row has the value. "
        "Unmerge them, and fill in each row."
    ),
    rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"': "hidden or filtered rows were read too.",
}


def read_workbook(
    data: bytes, sheet: str | None, expect: Collection[str], findings: Findings
) -> pd.DataFrame:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            _check_archive(archive, findings.file)
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            chosen = _choose_sheet(book.worksheets, sheet, expect, findings)
            _check_formulas(archive, chosen, findings)
            _notice_layout(archive, chosen, findings)
            return frame_from_rows(_rows(chosen, findings.file), expect, findings, ragged=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever damaged zip or XML raises
        message = "is damaged, or is not an xlsx workbook. Save it again as xlsx or CSV UTF-8."
        raise InputError(Problem(message, findings.file)) from error


def _check_archive(archive: zipfile.ZipFile, file: str) -> None:
    limits.check_unpacked(file, sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        if not re.search("/(worksheets|media)/[^/]+$", member.filename):
            what = "has styles or texts that unpack to more than"
            limits.check_bytes(file, member.file_size, limits.XLSX_PART_BYTES, what)
        elif "/worksheets/" in member.filename:
            rows = cells = 0
            for block in _blocks(archive, member.filename):
                rows, cells = rows + block.count(b"<row"), cells + block.count(b"<c")
                limits.check_shape(file, rows, cells // max(rows, 1))
    if not any(name.endswith("workbook.xml") for name in archive.namelist()):
        message = "is a zip archive but no xlsx workbook. Unpack it, or save it as xlsx or CSV."
        raise InputError(Problem(message, file))


def _blocks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A sheet's XML, cut between cells."""
    with archive.open(name) as stream:
        rest = b""
        while block := stream.read(limits.MEGABYTE):
            whole, end, rest = (rest + block).rpartition(b"</c>")
            if not end:
                whole, rest = rest, b""
            yield whole + end
        yield rest


def _choose_sheet(
    sheets: list[Any], wanted: str | None, expect: Collection[str], findings: Findings
) -> Any:
    if wanted is not None:
        for sheet in sheets:
            if name_key(sheet.title) == name_key(wanted):
                return sheet
        titles = quote_all(sheet.title for sheet in sheets)
        raise InputError(Problem(f"has no sheet {quote(wanted)}, only {titles}.", findings.file))
    hits = {}
    for sheet in [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets:
        head = list(islice(_rows(sheet, findings.file), HEADER_SEARCH_ROWS))
        if any(map(any, head)):
            hits[sheet] = find_header(head, expect)[1]
    best = [sheet for sheet in hits if hits[sheet] == max(hits.values())] or sheets[:1]
    if len(best) > 1:
        message = (
            f"the sheets {quote_all(sheet.title for sheet in best)} could each be the table. "
            "Name one with --sheet, or keep the table alone in a file."
        )
        raise InputError(Problem(message, findings.file))
    if others := [sheet.title for sheet in hits if sheet is not best[0]]:
        findings.notice(
            f"the sheet {quote(best[0].title)} was read, and not {quote_all(others)}. "
            "Name another with --sheet."
        )
    return best[0]


def _check_formulas(archive: zipfile.ZipFile, sheet: Any, findings: Findings) -> None:
    """openpyxl gives such a cell as empty, which would lose its content without a word."""
    blocks = (block for block in _blocks(archive, sheet._worksheet_path) if b"<f" in block)
    if cells := [cell for block in blocks for cell in UNCOMPUTED_FORMULA.findall(block)]:
        findings.problem(
            f"column {cells[0][0].decode()} has a formula with no saved result. Open the workbook "
            "in a spreadsheet program and save it, or format the cell as text.",
            [int(row) for _, row in cells],
        )


def _notice_layout(archive: zipfile.ZipFile, sheet: Any, findings: Findings) -> None:
    rows: dict[bytes, list[int]] = {pattern: [] for pattern in UNSEEN}
    for block in _blocks(archive, sheet._worksheet_path):
        if b"mergeCell" in block or b"hidden=" in block:
            for pattern, found in rows.items():
                found += map(int, re.findall(pattern, block))
    for pattern, found in rows.items():
        if found:
            findings.notice(UNSEEN[pattern], found)
    if any("/media/" in name for name in archive.namelist()):
        findings.notice("images inside the workbook are not read. Name their files in a column.")


def _rows(sheet: Any, file: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state the sheet's size wrongly
    size = seen = 0
    for cells in sheet.iter_rows():
        filled = {at: _text(cell) for at, cell in enumerate(cells) if cell.value is not None}
        row = [filled.get(at, "") for at in range(max(filled, default=-1) + 1)]
        limits.check_shape(file, 1, len(row))
        limits.check_cells(file, seen := seen + len(cells))
        # A workbook stores a repeated text once, so its own size says too little.
        limits.check_unpacked(file, size := size + sum(map(len, row)))
        yield row


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return unescape_from_xlsx(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    # The number 7 shown as 007, or 1.1 as 1.10. A format that rounds is not followed.
    if type(value) in (int, float) and re.fullmatch(r"0+(\.0+)?", pattern := cell.number_format):
        shown = f"{value:0{len(pattern)}.{len(pattern.partition('.')[2])}f}"
        if float(shown) == value:
            return shown
    return cell_text(value)
