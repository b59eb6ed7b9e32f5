"""A table of figures, which reads the same on the page, in a terminal, in CSV and in LaTeX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString

from venire.analytics.report import latex
from venire.analytics.report.embedded_files import EmbeddedFile, csv_text, file_stem
from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import SIMULATED_NOTE, PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.template_engine import render_template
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
    #: Whether all its figures are rows of the results table too.
    in_results: bool = False
    #: The letter of each note, in the order in which the cells met them.
    _marks: dict[str, str] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def simulated(self) -> bool:
        return any(map(_simulated, self.rows))

    @cached_property
    def shown(self) -> list[list[Cell]]:
        return self._cells(self.rows[:SHOWN_ROWS])

    @cached_property
    def rows_html(self) -> SafeString:
        """The shown rows. A template would take ten times as long over them."""
        return SafeString("".join(f"<tr>{''.join(map(_html, row))}</tr>\n" for row in self.shown))

    @property
    def header(self) -> list[Cell]:
        pairs = zip(self.columns, self.shown[0], strict=True)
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
        return [self.csv_file, EmbeddedFile(f"{self._stem}.tex", self.latex())]

    @property
    def csv_file(self) -> EmbeddedFile:
        return EmbeddedFile(f"{self._stem}.csv", self.csv())

    def csv(self) -> str:
        """Writes the figures unrounded, with an interval's ends in columns of their own."""
        header, ranged = ["question"], self._has_intervals
        for column, has_interval in zip(self.columns, ranged, strict=True):
            header += [column.name, *[f"{column.name}_low", f"{column.name}_high"] * has_interval]
        lines = []
        for row in self.rows:
            line: list[object] = [self.question]
            notes = ["simulated"] * _simulated(row)
            for column, entry, has_interval in zip(self.columns, row, ranged, strict=True):
                if isinstance(entry, Figure):
                    line += (entry.value, entry.low, entry.high) if has_interval else (entry.value,)
                    if remark := entry.remark:
                        notes.append(f"{column.name}: {remark}")
                else:
                    line.append(entry.name if isinstance(entry, PoolOrJudge) else entry)
            lines.append([*line, "; ".join(notes)])
        return csv_text([*header, "note"], lines)

    def latex(self) -> str:
        words = [f"{self.title} ({bidi_safe(self.question)}).", self.caption]
        if any(self._has_intervals):
            words.append("Brackets hold 95% intervals.")
        printed = self.shown + self._cells(self.rows[SHOWN_ROWS:LATEX_ROWS])
        if len(printed) < len(self.rows):
            words.append(f"The first {LATEX_ROWS} of {len(self.rows):,} rows.")
        rows = [[latex.cell(c.text, c.mark, c.interval) for c in row] for row in printed]
        alignment = "".join("r" if cell.numeric else "l" for cell in self.header)
        caption = " ".join([*words, *self.notes_on(printed)])
        return latex.table(caption, alignment, [cell.text for cell in self.header], rows)

    @property
    def _stem(self) -> str:
        return file_stem(self.question, self.title)

    @property
    def _has_intervals(self) -> list[bool]:
        """Whether each column has any."""
        return [
            any(isinstance(e, Figure) and e.has_interval for e in entries)
            for entries in zip(*self.rows, strict=True)
        ]

    def _mark(self, note: str) -> str:
        return self._marks.setdefault(note, _letters(len(self._marks))) if note else ""

    def _cells(self, rows: Sequence[Sequence[Entry]]) -> list[list[Cell]]:
        return [list(map(self._cell, self.columns, row)) for row in rows]

    def _cell(self, column: Column, entry: Entry) -> Cell:
        if isinstance(entry, Figure):
            mark = self._mark(_note(column, entry))
            text = entry.number if entry.computed else ""
            return Cell(text, entry.interval, mark, True, bool(entry.direction))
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
    columns = [column for column in columns if question.has(column.name)]
    subjects = question.subjects(*keys) if columns else []
    figures = list(map(question.figures, subjects))
    columns = [c for c in columns if any(c.name in found for found in figures)]
    blanks = [Figure(column.name, computed=False) for column in columns]
    rows: list[list[Entry]] = []
    metrics = [column.name for column in columns]
    for subject, found in zip(subjects, figures, strict=True):
        row = list(map(found.get, metrics, blanks))
        if items := [figure.n for figure in row if figure.computed]:
            rows.append([*[getattr(subject, key) for key in keys], *row, Figure("n", max(items))])
    folded |= question.is_wide and "judge" in keys and len(rows) > SHOWN_ROWS
    names = [Column(key, KEY_HEADINGS[key], essential=True) for key in keys]
    header = [*names, *columns, Column("n", "Items", essential=True)]
    table = ReportTable(question.name, title, caption, header, rows, folded, in_results=True)
    return [table] if rows else []


def _html(cell: Cell) -> str:
    if cell.numeric:
        text = f"<b>{cell.text}</b>" if cell.found else cell.text
        mark = cell.mark and f"<sup>{cell.mark}</sup>"
        interval = cell.interval and f" <small>{cell.interval}</small>"
        # A figure holds no user's text, and only a p-value needs escaping.
        return f'<td class="number">{text}{mark}{interval}</td>'.replace("< ", "&lt; ")
    text = escape(cell.text)
    text = f'<a href="{escape(cell.url)}">{text}</a>' if cell.url else text
    return f'<th scope="row">{cell.colour and _swatch(cell.colour)}{text}</th>'


@cache
def _swatch(colour: str) -> str:
    return render_template("swatch.html", {"colour": colour})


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
