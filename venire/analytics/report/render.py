"""A report in each of its formats."""

import math
import re
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Any

import pandas as pd
from django.utils.safestring import SafeString

from venire.analytics.report import latex
from venire.analytics.report.blocks import Section
from venire.analytics.report.build import Report
from venire.analytics.report.decisions.evidence import attach_images
from venire.analytics.report.decisions.grid import Grid
from venire.analytics.report.embedded_files import (
    EmbeddedFile,
    csv_text,
    file_stem,
    json_text,
    zipped,
)
from venire.analytics.report.folds import SERVED_TABLES, ServedTable
from venire.analytics.report.page import WHOLE_REPORT, Chapter, Page
from venire.analytics.report.template_engine import PACKAGE, render_template
from venire.analytics.report.terminal import as_text

STYLESHEETS = ("base.css", "report.css")
# With more figures a report is wide: its downloads are zipped, and its file is short by default.
MAX_FIGURES = 20_000
ITEM_LINK = re.compile(r'<a href="\.\./items/\d+/">([^<]*)</a>')


def render_report(
    report: Report,
    format: str,  # noqa: A002
    table: str = WHOLE_REPORT,
    *,
    full: bool = False,
) -> str:
    """Returns the report, or another of `REPORT_TABLES` alone, as text, csv, json or html.

    The HTML is one file that needs no other. `full` keeps all of a wide report in it.
    """
    if format == "text":
        return as_text(Page(report, table))
    if format in ("csv", "json"):
        frame = report.table(table)
        return (csv_text if format == "csv" else json_text)(list(frame.columns), _rows(frame))
    if format == "html":
        return HtmlReport(report, table).file(full=full)
    raise ValueError(f"{format!r} is no report format. Choose from text, csv, json, html.")


class HtmlReport:
    """A report that is drawn once, to be served as a `body` and saved as a `file`."""

    def __init__(self, report: Report, table: str = WHOLE_REPORT) -> None:
        self._report = report
        self._is_wide = table == WHOLE_REPORT and len(report.results) > MAX_FIGURES
        self._page = page = Page(report, table, is_wide=self._is_wide)
        panels = [cell.evidence for grid in page.grids for cell in grid.cells if cell.evidence]
        self._values = {
            "page": page,
            "is_wide": self._is_wide,
            "images": attach_images(report.inputs, panels),
            "first_grids": list(map(_draw_grid, page.first_grids)),
            "further_grids": list(map(_draw_grid, page.further_grids)),
            "methods": [EmbeddedFile("methods.tex", latex.escape(page.methods) + "\n")],
        }

    def body(self) -> SafeString:
        """Returns the HTML without its frame and title, for a page that links both stylesheets.

        A wide report's results and decisions are links, which that page must answer.
        """
        details = self._served() if self._is_wide else self._full
        return render_template("report/body.html", self._values | details)

    def file(self, *notices: str, full: bool = False) -> str:
        """Returns one file that needs no other, so its items' names lead nowhere.

        Unless it is `full`, that of a wide report is short, and says where the rest is.
        """
        folder = PACKAGE / "static" / "venire"
        styles = "\n".join((folder / name).read_text(encoding="utf-8") for name in STYLESHEETS)
        page = copy(self._page)
        page.notices = [*notices, *page.notices]
        details = self._short() if self._is_wide and not full else self._full
        values = self._values | details | {"page": page, "styles": SafeString(styles)}
        return ITEM_LINK.sub(r"\1", render_template("report/offline.html", values))

    @cached_property
    def _full(self) -> dict[str, Any]:
        page = self._page
        return {
            "chapters": [self._draw(c, c.sections, archive=self._zip(c)) for c in page.chapters],
            "decisions": self._embedded("decisions") if page.grids else [],
            "results": self._embedded("results") if page.methods else [],
        }

    def _served(self) -> dict[str, Any]:
        chapters = [
            self._draw(each, each.sections, archive=self._zip(each, full=False), is_served=True)
            for each in self._page.chapters
        ]
        return {"chapters": chapters, **{name: [ServedTable(name)] for name in SERVED_TABLES}}

    def _short(self) -> dict[str, Any]:
        chapters, figures = [], f"{len(self._report.results):,}"
        for chapter in self._page.chapters:
            sections = [section.shortened() for section in chapter.sections]
            kept = [section for section in sections if section.charts or section.tables]
            chapters.append(self._draw(chapter, kept, all_figures=figures))
        decisions = self._embedded("decisions")
        return {"chapters": chapters, "decisions": decisions, "all_figures": figures}

    def _draw(self, chapter: Chapter, sections: list[Section], **more: Any) -> tuple[Chapter, str]:
        values = {"chapter": chapter, "sections": sections, "is_wide": self._is_wide}
        return chapter, render_template("report/chapter.html", values | more)

    def _embedded(self, table: str) -> list[EmbeddedFile]:
        file = EmbeddedFile(f"{table}.csv", render_report(self._report, "csv", table))
        return [zipped(table, [file]) if self._is_wide else file]

    def _zip(self, chapter: Chapter, *, full: bool = True) -> list[EmbeddedFile]:
        """Returns a wide chapter's archive. Unless it is `full`, it skimps on the long tables."""
        if not (self._is_wide and chapter.sections):
            return []
        files = []
        for section in chapter.sections:
            files += [file for chart in section.charts for file in chart.downloads]
            for table in section.tables:
                if full or not table.overflow:
                    files += table.downloads
                elif not table.in_results:
                    files.append(table.csv_file)
        return [zipped(file_stem(chapter.name), files)]


def _draw_grid(grid: Grid) -> SafeString:
    return render_template("report/grid.html", {"grid": grid})


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    for row in zip(*(table[column].tolist() for column in table), strict=True):
        yield [None if isinstance(c, float) and not math.isfinite(c) else c for c in row]
