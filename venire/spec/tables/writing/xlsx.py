"""A workbook of one sheet. Its XML is written here, many times faster than openpyxl does it."""

import math
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import chain
from typing import IO

from venire.spec.problems import InputError
from venire.spec.tables.cells import FORMULA_START, cell_text, escape_for_xlsx
from venire.spec.tables.writing.batches import Batch, spell, text_of

MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
MAX_SHEET_BYTES = 2_000_000_000  # beyond it the zip needs a form that spreadsheets may refuse

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'


def _relations(**targets: str) -> str:
    listed = "".join(
        f'<Relationship Id="{kind}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels"'
    ' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>',
    "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _relations(
        worksheet="worksheets/sheet1.xml", styles="styles.xml"
    ),
    "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATION}">'
    "<bookViews><workbookView/></bookViews>"
    '<sheets><sheet name="Table" sheetId="1" r:id="worksheet"/></sheets></workbook>',
    # The second style keeps `=1+1` text even when someone edits the cell.
    "xl/styles.xml": f'<styleSheet xmlns="{_MAIN}">'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2">'
    '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/>'
    '</fill></fills><borders count="1"><border/></borders>'
    '<cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="2"><xf xfId="0"/><xf xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>",
}
_SHEET_START = (
    f'{_DECLARATION}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews><sheetData>"
)
_TIME_CELL = '<c t="inlineStr"><is><t>%s</t></is></c>'
_starts_formula = re.compile(FORMULA_START).match
_is_simple = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]{0,200}").fullmatch


class _LongTextError(Exception):
    pass


def write_xlsx(names: Sequence[str], batches: Iterable[Batch]) -> Iterator[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (closed once it has been read)
    try:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
            for name, xml in _PARTS.items():
                with book.open(name, "w") as part:
                    part.write((_DECLARATION + xml).encode())
            with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
                sheet.write(_SHEET_START.encode())
                sheet.writelines(_rows(chain([[[name] for name in names]], batches)))
                sheet.write(b"</sheetData></worksheet>")
    except BaseException:
        file.close()
        raise
    return _read_and_close(file)


def _rows(batches: Iterable[Batch]) -> Iterator[bytes]:
    written = size = 0
    for batch in batches:
        numbers = range(written + 1, written + 1 + len(batch[0]))
        if (written := numbers[-1]) > MAX_ROWS:
            raise _too_large(f"The table has over {MAX_ROWS:,} rows")
        try:
            cells = [spell(column, _cell, _TIME_CELL) for column in batch]
        except _LongTextError as error:
            rows = zip(numbers, *batch, strict=True)
            row = next(row[0] for row in rows if error.args[0] in map(text_of, row))
            limit = f"{MAX_CELL_CHARACTERS:,} characters"
            raise _too_large(f"Row {row:,} has a text of over {limit}") from None
        starts = map('<row r="{}">'.format, numbers)
        xml = ("</row>".join(map("".join, zip(starts, *cells, strict=True))) + "</row>").encode()
        if (size := size + len(xml)) > MAX_SHEET_BYTES:
            raise _too_large("The table has over 2 GB of text")
        yield xml


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    if isinstance(value, int | float) and math.isfinite(value):
        return f"<c><v>{cell_text(value)}</v></c>"
    text = text_of(value)
    if not text:
        return "<c/>"
    if _is_simple(text):
        return f'<c t="inlineStr"><is><t>{text}</t></is></c>'
    spelled = escape_for_xlsx(text)
    if len(spelled.encode("utf-16-le")) > 2 * MAX_CELL_CHARACTERS:  # an emoji counts as two
        raise _LongTextError(text)
    style = ' s="1"' if _starts_formula(text) else ""
    content = escape(spelled, quote=False)
    return f'<c t="inlineStr"{style}><is><t xml:space="preserve">{content}</t></is></c>'


def _too_large(cause: str) -> InputError:
    return InputError(f"{cause}, more than xlsx can hold. Choose csv, jsonl or parquet.")


def _read_and_close(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(1 << 20):
            yield block
