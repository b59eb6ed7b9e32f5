"""Numbers as people type them: 4, 4.0, "4,5", ４, −1, 1e3, "1,234.5"."""

import re
import unicodedata
from collections.abc import Iterable

from venire.tables.grid import BLANKS

LARGEST = 1e50  # squares of squares must still fit in a float

_POINT = re.compile(r"[+-]?(\d+\.?\d*|\.\d+|[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?)([eE][+-]?\d+)?")
_COMMA = re.compile(r"[+-]?(\d+,?\d*|,\d+|[1-9]\d{0,2}([. ']\d{3})+(,\d*)?)([eE][+-]?\d+)?")
_MEASURED = re.compile(r"[0-9]{1,15}\.[0-9]{4,}")  # a judge's scores all differ, and look like this
_KEPT_AS_TEXT = re.compile(r"""^(?:'|="(?=.*"$))(.*?)"?$""")  # '4 and ="4" in a spreadsheet
_SIGNS = str.maketrans("−–٫’", "--.'")
_TO_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}


def read_numbers(texts: Iterable[str], decimal: str | None) -> tuple[dict[str, float], list[str]]:
    """Returns the number of each text that is one, and the texts that are ambiguous.

    1,234 and 1.234 take their meaning from the decimal mark of the other texts. With nothing to
    go by, a point is a decimal point, and a comma is ambiguous.
    """
    numbers: dict[str, float] = {}
    twofold: dict[str, dict[str, float]] = {}
    marks: set[str] = set()
    for text in texts:
        readings = _readings(text)
        if len(set(readings.values())) > 1:
            twofold[text] = readings
        elif readings:
            numbers[text] = next(iter(readings.values()))
            if len(readings) == 1:
                marks.update(readings)
    ambiguous = []
    for text, readings in twofold.items():
        own_mark = "comma" if "," in text else "point"
        if decimal or marks == {own_mark} or (own_mark == "point" and not marks):
            numbers[text] = readings[decimal or own_mark]
        else:
            ambiguous.append(text)
    return numbers, ambiguous


def _readings(text: str) -> dict[str, float]:
    if _MEASURED.fullmatch(text):
        return {"point": float(text)}
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    text = _KEPT_AS_TEXT.sub(r"\1", text.strip(BLANKS))
    readings = {
        mark: float(text.translate(_TO_PYTHON[mark])) + 0.0  # -0 is 0
        for mark, pattern in (("point", _POINT), ("comma", _COMMA))
        if pattern.fullmatch(text)
    }
    return {mark: number for mark, number in readings.items() if abs(number) <= LARGEST}
