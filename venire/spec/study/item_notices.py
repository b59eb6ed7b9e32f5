"""Points out what an item table may hold, but probably was not meant to."""

import unicodedata
from collections.abc import Collection, Iterator

from venire.problems import Problem
from venire.spec.study.item_turns import read_turns
from venire.spec.study.items import MESSAGES, ItemTable
from venire.tables.messages import name_rows, one_line, quote, quote_all
from venire.tables.table import FileTable

# What a spreadsheet program does to cells before Venire sees them, and how to undo it.
DAMAGED_CELLS = {
    "[?]{3}|\ufffd": "has lost letters. Save the original as CSV UTF-8 or xlsx",
    "[ÃÂ][\u00a0-\u00bf]|â€|[äåæçèé][\u00a1-\u00bf]{2}|锟斤拷": (
        "was once opened in the wrong encoding. Start again from the original"
    ),
    r"^#(?:NAME\?|VALUE!|REF!|DIV/0!|N/A)$": "is a formula's error. Retype it as text",
    r"^\d\.\d+E\+\d\d$": "is a long number with digits cut off. Retype it as text",
}


def item_notices(table: FileTable, metadata: list[str]) -> Iterator[Problem]:
    if unseen := [name for name in metadata if name.lower() != "pools"]:
        message = f"annotators will not see these columns, which are metadata: {', '.join(unseen)}."
        yield Problem(message, table.file)
    for column in [c for c in table.frame.columns if c.lower() == "group" or c in metadata]:
        if twins := _two_spellings(table.frame[column].str.strip().unique().tolist()):
            first, second = map(one_line, twins)
            message = f"in the column {column!r}, {first!r} and {second!r} count as different."
            yield Problem(message, table.file)
    for column in table.frame.columns:
        cells = table.frame[column]
        for pattern, cause in DAMAGED_CELLS.items():
            if len(found := cells[cells.str.contains(pattern)]):
                message = f"{quote(found.iloc[0])} in the column {column!r} probably {cause}."
                yield Problem(message, table.file, name_rows(found.index))


def conversation_notices(table: ItemTable, left_out: Collection[str]) -> Iterator[Problem]:
    if left_out:
        message = f"these parts of the turns are left out: {quote_all(sorted(left_out))}."
        yield Problem(message, table.file)
    followed, unanswered = list[int](), list[int]()
    for item in table.items:
        for stored in item.texts.get(MESSAGES, {}).values():
            is_answered = [turn.role for turn in read_turns(stored)[-1:]] == ["assistant"]
            if is_answered == ("response" in item.texts):
                (followed if is_answered else unanswered).append(item.row)
    if followed:
        message = (
            "the conversation ends with a turn of the assistant's, and a response follows it."
            " Both are shown, and the response is rated."
        )
        yield Problem(message, table.file, name_rows(followed))
    if unanswered:
        message = "the conversation ends with no response, so it is rated as a whole."
        yield Problem(message, table.file, name_rows(unanswered))


def _two_spellings(cells: list[str]) -> tuple[str, str] | None:
    first_spelling: dict[str, str] = {}
    for cell in cells:
        letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", cell).casefold()))
        twin = first_spelling.setdefault(letters, cell)
        if twin != cell and letters and not letters.isdigit():
            return twin, cell
    return None
