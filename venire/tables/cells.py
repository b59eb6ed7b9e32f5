"""How a cell is spelled as text. Readers and writers share it, so that exports read back."""

import re
from datetime import date, time

# The value of an answer that says so. It is counted, and is in no statistic.
CANNOT_JUDGE = "cannot_judge"
# The item column that says whether an item is in the random sample that people rate.
IN_SAMPLE = "in_sample"
# A spreadsheet runs CSV text that starts like this as a formula. An apostrophe in front keeps
# it text. Text that already has apostrophes there gets one more, so the guard can be undone.
FORMULA_START = r"'*[=+\-@\t\r]"
# How a cell says yes or no, in lower case. A column of 1s with gaps in it arrives as 1.0.
TRUE, FALSE = ("true", "1", "1.0", "yes", "t", "y"), ("false", "0", "0.0", "no", "f", "n")


def names_in(cell: str) -> set[str]:
    """Returns the names that a cell lists, with spaces, commas or semicolons between them."""
    return set(re.findall(r"[^\s,;，、]+", cell))


def number_text(number: float) -> str:
    """Writes a number with its shortest exact digits, 4.0 as 4, and NaN as nothing."""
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
