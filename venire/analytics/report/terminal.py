"""The report as plain text."""

import textwrap
from collections.abc import Iterator

from venire.analytics.report.decisions.grid import Grid
from venire.analytics.report.page import Chapter, Page
from venire.analytics.report.tables import Cell, ReportTable
from venire.analytics.report.text import display_width, shortened
from venire.tables.messages import plural

WIDTH = 100
NAME_WIDTH = 30
CLOSING = (
    "Brackets hold 95% intervals: where the true figure plausibly lies. --format html adds "
    "charts, and --format csv every figure."
)


def as_text(page: Page) -> str:
    lines = list(_heading(page))
    for grid in page.grids:
        lines += _decisions(grid)
    if page.grids:
        lines += ["", *wrapped(page.legend)]
    for chapter in page.chapters if page.is_whole else ():
        lines += _findings(chapter)
    lines += _cautions(page)
    for chapter in page.chapters:
        lines += _tables(chapter)
    if page.chapters and page.is_whole:
        lines += ["", *wrapped(CLOSING)]
    return "\n".join(lines).replace("\u00a0", " ") + "\n"


def _heading(page: Page) -> Iterator[str]:
    yield from (page.title, "=" * min(display_width(page.title), WIDTH))
    if page.totals:
        yield ", ".join(" ".join(total) for total in page.totals)
    for pool in page.pools:
        yield f"  {pool}: {', '.join(filter(None, [pool.size, pool.simulation]))}"
    for notice in filter(None, [page.simulation, page.first_step or page.nothing]):
        yield from ("", *wrapped(notice))


def _cautions(page: Page) -> Iterator[str]:
    for notice in page.notices:
        yield from ("", *wrapped(notice))
    if page.warnings:
        yield ""
    for warning in page.warnings:
        yield from wrapped(warning, "Warning: ")


def _decisions(grid: Grid) -> Iterator[str]:
    title = f"Which judge to use: {grid.text}"
    yield from ("", title, "-" * min(display_width(title), WIDTH))
    for advice in grid.advice:
        yield from wrapped(f"{', '.join(map(str, advice.pools))}: {advice.headline}", "* ")
        yield from wrapped(advice.detail, "  ")
    yield from wrapped(grid.note)
    rows = [[Cell(""), *(Cell(column.label) for column in grid.columns)]]
    for heading, cells in grid.rows:
        texts = (f"{cell.row.decision} {cell.worth}{' ★' * cell.is_starred}" for cell in cells)
        rows.append([Cell(heading.label), *map(Cell, texts)])
    yield from ("", *_aligned(rows))
    if grid.judges_left_out:
        yield f"  --table decisions --format csv has {plural(grid.judges_left_out, 'more judge')}."


def _findings(chapter: Chapter) -> Iterator[str]:
    has_name = f"{chapter.text} (".startswith(f"{chapter.name} (")
    title = chapter.text if has_name else f"{chapter.name}: {chapter.text}"
    yield from ("", title, "-" * min(display_width(title), WIDTH))
    yield from wrapped(chapter.coding)
    for finding in [*chapter.opening, *chapter.further]:
        tags = ", ".join(["simulated"] * finding.simulated + list(finding.warnings))
        headline = f"{finding.asks} {finding.headline}".lstrip()
        yield from wrapped(headline + f" ({tags})" * bool(tags), "* ")
        yield from wrapped(finding.evidence, "  ")


def _tables(chapter: Chapter) -> Iterator[str]:
    if not chapter.sections:
        return
    title = f"{chapter.name}, in figures"
    yield from ("", title, "-" * min(display_width(title), WIDTH))
    for section in chapter.sections:
        for table in section.tables:
            if not table.folded:
                yield from table_lines(table)
                yield from wrapped(table.caption, "  ")


def table_lines(table: ReportTable) -> Iterator[str]:
    kept = [index for index, column in enumerate(table.columns) if column.essential]
    grid = [[row[index] for index in kept] for row in [table.header, *table.shown]]
    yield from ("", table.title, *_aligned(grid))
    for note in filter(None, [table.overflow, *table.notes_on(grid)]):
        yield from wrapped(note, "  ")


def _aligned(grid: list[list[Cell]]) -> Iterator[str]:
    texts = [[_cell(cell) for cell in row] for row in grid]
    widths = [max(map(display_width, column)) for column in zip(*texts, strict=True)]
    for row, line in zip(grid, texts, strict=True):
        padded = []
        for cell, text, width in zip(row, line, widths, strict=True):
            gap = " " * (width - display_width(text))
            padded.append(gap + text if cell.numeric else text + gap)
        yield "  " + "  ".join(padded).rstrip()


def _cell(cell: Cell) -> str:
    parts = [shortened(cell.text, NAME_WIDTH), cell.interval, f"({cell.mark})" * bool(cell.mark)]
    return " ".join(filter(None, parts))


def wrapped(text: str, start: str = "") -> list[str]:
    indent = " " * len(start)
    return textwrap.wrap(
        text, WIDTH, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False
    )
