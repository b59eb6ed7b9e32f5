"""How a cell is spelled as text. Readers and writers share it, so that exports read back."""

import re
from datetime import date, time

# A spreadsheet runs CSV text that starts like this as a formula. An apostrophe in front keeps
# it text. Text that already has apostrophes there gets one more, so the guard can be undone.
FORMULA_START = r"'*[=+\-@\t\r]"

_UNWRITABLE_IN_XLSX = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x\w{4})")
_XLSX_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def number_text(number: float) -> str:
    """4 for 4.0, the shortest exact digits for other numbers, and nothing for NaN."""
    return repr(float(number)).removesuffix(".0") if number == number else ""


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell)


def escape_for_xlsx(text: str) -> str:
    """XML cannot hold control characters; xlsx spells them like _x000D_."""
    return _UNWRITABLE_IN_XLSX.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def unescape_from_xlsx(text: str) -> str:
    return _XLSX_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
