"""From rows of text, as a sheet or a CSV file has them, to named columns."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa

from venire.spec.tables import limits
from venire.spec.tables.messages import Findings, count, quote

HEADER_SEARCH_ROWS = 100
CHUNK_ROWS = 2_000

# Spaces of every width, and the invisible marks that come along when text is pasted.
BLANKS = " \t\r\n\v\f\xa0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"

Row = Sequence[str]


def name_key(name: str) -> str:
    """What stays of a name when letter case, spacing and Unicode form are set aside."""
    return " ".join(unicodedata.normalize("NFKC", name.strip(BLANKS)).casefold().split())


def find_header(rows: Sequence[Row], expect: Collection[str]) -> tuple[int, int]:
    """The position of the header among a file's first rows, and how many expected names it has."""
    wanted = {name_key(name) for name in expect}
    filled = [sum(1 for cell in row if cell.strip(BLANKS)) for row in rows]
    matches = [
        [(at, cell) for at, cell in enumerate(row) if len(cell) < 200 and name_key(cell) in wanted]
        for row in rows
    ]
    # A word that fills a column, such as a question called "score", is data.
    times = Counter(chain.from_iterable(matches))
    hits = [len(row) if len(row) > 2 else sum(times[m] < 3 for m in row) for row in matches]
    if any(hits):
        best = max(range(len(rows)), key=lambda at: (hits[at], filled[at] > 1, -at))
        return best, hits[best]
    widest = max(filled, default=0)
    return next((at for at, cells in enumerate(filled) if cells * 2 > widest), 0), 0


def frame_from_rows(
    rows: Iterator[Row], expect: Collection[str], findings: Findings, *, ragged: bool
) -> pd.DataFrame:
    """The table under the header. Unless `ragged`, a row may not reach beyond the header."""
    head = list(islice(rows, HEADER_SEARCH_ROWS))
    if not head:
        return pd.DataFrame()
    at, _ = find_header(head, expect)
    header = head[at]
    if above := [n for n, row in enumerate(head[:at], 1) if "".join(row).strip(BLANKS)]:
        findings.notice(
            f"{count(above, 'row')} above the header in row {at + 1} left out as a title.", above
        )
    columns = gather_columns(chain(head[at + 1 :], rows), findings.file)
    height = len(columns[0]) if columns else 0
    index = np.arange(at + 2, at + 2 + height)
    if not ragged:
        _check_overflow(columns[len(header) :], index, len(header), findings)
        columns = columns[: len(header)]
    columns += [pa.chunked_array([_blank(height)])] * (len(header) - len(columns))
    return make_frame([*header, *[""] * (len(columns) - len(header))], columns, index)


def gather_columns(rows: Iterable[Row], file: str) -> list[pa.ChunkedArray]:
    """Packs rows a chunk at a time, since Python's strings take ten times the memory."""
    rows = iter(rows)
    columns: list[list[pa.Array]] = []
    height = size = 0
    while chunk := list(islice(rows, CHUNK_ROWS)):
        width = max(1, len(columns), *map(len, chunk))
        limits.check_shape(file, height + len(chunk), width)
        columns += [[_blank(height)] for _ in range(width - len(columns))]
        for column, cells in zip_longest(columns, zip_longest(*chunk, fillvalue="")):
            column.append(pa.array(cells, pa.large_string()) if cells else _blank(len(chunk)))
            size += column[-1].nbytes - 8 * len(chunk)
        limits.check_unpacked(file, size)
        height += len(chunk)
    return [pa.chunked_array(column) for column in columns]


def make_frame(
    names: Sequence[str], columns: Sequence[pa.ChunkedArray], rows: Sequence[int] | np.ndarray
) -> pd.DataFrame:
    index = pd.Index(np.asarray(rows, dtype="int64"), name="row")
    series = {at: pd.Series(pd.array(c, dtype="str"), index=index) for at, c in enumerate(columns)}
    frame = pd.DataFrame(series, index=index, copy=False)
    frame.columns = pd.Index(list(names), dtype="str")
    return frame


def _blank(length: int) -> pa.Array:
    return pa.repeat(pa.scalar("", pa.large_string()), length)


def _check_overflow(
    beyond: Sequence[pa.ChunkedArray], index: np.ndarray, width: int, findings: Findings
) -> None:
    for column in beyond:
        cells = pd.Series(pd.array(column, dtype="str"), index=index)
        if len(cells := cells[cells.str.strip(BLANKS) != ""]):
            findings.problem(
                f"has more cells than the header's {width}, such as {quote(cells.iloc[0])}. "
                "Name the column, or put quotes around a cell that holds the separator.",
                cells.index,
            )
            return
