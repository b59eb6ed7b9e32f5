"""A table of figures, which reads the same on the page, in a terminal, in CSV and in LaTeX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from venire.analytics.report import latex
from venire.analytics.report.embedded_files import EmbeddedFile, csv_text, file_stem
from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import SIMULATED_NOTE, PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.text import bidi_safe, sentence

SHOWN_ROWS = 60
LATEX_ROWS = 300
KEY_HEADINGS = {"slice": "Slice", "pool": "Pool", "versus": "Versus", "judge": "Judge"}

Entry = Figure | PoolOrJudge | str


class Column(NamedTuple):
    #: In the CSV file; for a figure, its metric.
    name: str
    heading: str
    #: Its notes say which variant of the statistic it is, so they are always printed.
    noted: bool = False
    #: Kept in a terminal, where there is room for few columns.
    essential: bool = False


class Cell(NamedTuple):
    text: str
    interval: str = ""
    #: Points at a note under the table.
    mark: str = ""
    numeric: bool = False
    found: bool = False
    colour: str = ""
    url: str = ""


@dataclass
class ReportTable:
    question: str
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Entry]]
    #: Starts closed on the page, and is left out of the terminal's report.
    folded: bool = False
    #: Where the names in the column `item` lead.
    item_urls: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def simulated(self) -> bool:
        return any(map(_simulated, self.rows))

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [list(map(self._cell, self.columns, row)) for row in self.rows]

    @property
    def shown(self) -> list[list[Cell]]:
        return self.cells[:SHOWN_ROWS]

    @property
    def header(self) -> list[Cell]:
        pairs = zip(self.columns, self.cells[0], strict=True)
        return [Cell(column.heading, numeric=cell.numeric) for column, cell in pairs]

    @property
    def overflow(self) -> str:
        if len(self.rows) <= SHOWN_ROWS:
            return ""
        return f"The first {SHOWN_ROWS} of {len(self.rows):,} rows."

    @property
    def notes(self) -> list[str]:
        return self.notes_on(self.shown)

    def notes_on(self, cells: list[list[Cell]]) -> list[str]:
        used = {cell.mark for row in cells for cell in row}
        notes = [f"({mark}) {sentence(note)}" for note, mark in self._marks.items() if mark in used]
        return notes + [SIMULATED_NOTE] * self.simulated

    @property
    def downloads(self) -> list[EmbeddedFile]:
        stem = file_stem(self.question, self.title)
        return [EmbeddedFile(f"{stem}.csv", self.csv()), EmbeddedFile(f"{stem}.tex", self.latex())]

    def csv(self) -> str:
        """Writes the figures unrounded, with an interval's ends in columns of their own."""
        ranged = [any(row[i].interval for row in self.cells) for i in range(len(self.columns))]
        header = ["question"]
        for column, has_interval in zip(self.columns, ranged, strict=True):
            header += [column.name, *[f"{column.name}_low", f"{column.name}_high"] * has_interval]
        lines = []
        for row in self.rows:
            line: list[object] = [self.question]
            notes = ["simulated"] * _simulated(row)
            for column, entry, has_interval in zip(self.columns, row, ranged, strict=True):
                if isinstance(entry, Figure):
                    line += [entry.value, *[entry.low, entry.high] * has_interval]
                    notes += [f"{column.name}: {entry.remark}"] * bool(entry.remark)
                else:
                    line.append(entry.name if isinstance(entry, PoolOrJudge) else entry)
            lines.append([*line, "; ".join(notes)])
        return csv_text([*header, "note"], lines)

    def latex(self) -> str:
        words = [f"{self.title} ({bidi_safe(self.question)}).", self.caption]
        if any(cell.interval for row in self.cells for cell in row):
            words.append("Brackets hold 95% intervals.")
        printed = self.cells[:LATEX_ROWS]
        if len(printed) < len(self.rows):
            words.append(f"The first {LATEX_ROWS} of {len(self.rows):,} rows.")
        rows = [[latex.cell(c.text, c.mark, c.interval) for c in row] for row in printed]
        alignment = "".join("r" if cell.numeric else "l" for cell in self.header)
        caption = " ".join([*words, *self.notes_on(printed)])
        return latex.table(caption, alignment, [cell.text for cell in self.header], rows)

    @cached_property
    def _marks(self) -> dict[str, str]:
        notes = (_note(*pair) for row in self.rows for pair in zip(self.columns, row, strict=True))
        distinct = dict.fromkeys(filter(None, notes))
        return {note: _letters(index) for index, note in enumerate(distinct)}

    def _cell(self, column: Column, entry: Entry) -> Cell:
        if isinstance(entry, Figure):
            mark = self._marks.get(_note(column, entry), "")
            text = entry.number if entry.computed else ""
            return Cell(text, entry.interval, mark, numeric=True, found=bool(entry.direction))
        if isinstance(entry, PoolOrJudge):
            return Cell(
                entry.label, colour="" if column.name in ("judge", "other") else entry.colour
            )
        return Cell(bidi_safe(entry), url=self.item_urls.get(entry, "") * (column.name == "item"))


def figure_table(
    question: Question,
    title: str,
    caption: str,
    keys: Sequence[str],
    columns: Sequence[Column],
    *,
    folded: bool = False,
) -> list[ReportTable]:
    """Returns a table with a row for each subject that has these keys, or no table if empty.

    Rows and columns without a computed figure are left out.
    """
    figures = {
        subject: {column: question.figure(column.name, *subject) for column in columns}
        for subject in question.subjects(*keys)
    }
    columns = [c for c in columns if any(row[c].computed for row in figures.values())]
    rows: list[list[Entry]] = [
        [
            *(getattr(subject, key) for key in keys),
            *(row[column] for column in columns),
            Figure("n", max(figure.n for figure in row.values())),
        ]
        for subject, row in figures.items()
        if any(figure.computed for figure in row.values())
    ]
    names = [Column(key, KEY_HEADINGS[key], essential=True) for key in keys]
    header = [*names, *columns, Column("n", "Items", essential=True)]
    return [ReportTable(question.name, title, caption, header, rows, folded)] if rows else []


def _note(column: Column, entry: Entry) -> str:
    if isinstance(entry, Figure) and (column.noted or entry.low is None):
        return entry.remark
    return ""


def _simulated(row: Sequence[Entry]) -> bool:
    return any(
        entry.simulated if isinstance(entry, PoolOrJudge) else entry.note.startswith("simulated")
        for entry in row
        if not isinstance(entry, str)
    )


def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("a") + index % 26)
