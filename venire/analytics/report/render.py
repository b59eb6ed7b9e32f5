"""A report in each of its formats."""

import math
import re
from collections.abc import Iterator
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from django.template import Context, Engine
from django.utils.safestring import SafeString

import venire
from venire.analytics.report import latex
from venire.analytics.report.blocks import Chart
from venire.analytics.report.build import Report
from venire.analytics.report.decisions.evidence import attach_images
from venire.analytics.report.embedded_files import (
    EmbeddedFile,
    csv_text,
    file_stem,
    json_text,
    zipped,
)
from venire.analytics.report.page import WHOLE_REPORT, Chapter, Page
from venire.analytics.report.tables import ReportTable
from venire.analytics.report.terminal import as_text

PACKAGE = Path(venire.__file__).parent
STYLESHEETS = ("base.css", "report.css")
# With more figures, a question's charts and tables are saved together in one archive.
MAX_FIGURES_UNZIPPED = 20_000
ITEM_LINK = re.compile(r'<a href="\.\./items/\d+/">([^<]*)</a>')


def render_report(report: Report, format: str, table: str = WHOLE_REPORT) -> str:  # noqa: A002
    """Returns the report, or another of `REPORT_TABLES` alone, as text, csv, json or html.

    The HTML is one file that needs no other.
    """
    if format == "text":
        return as_text(Page(report, table))
    if format in ("csv", "json"):
        frame = report.table(table)
        return (csv_text if format == "csv" else json_text)(list(frame.columns), _rows(frame))
    if format == "html":
        return HtmlReport(report, table).file()
    raise ValueError(f"{format!r} is no report format. Choose from text, csv, json, html.")


class HtmlReport:
    """A report that is drawn once, to be served as a `body` and saved as a `file`."""

    def __init__(self, report: Report, table: str = WHOLE_REPORT) -> None:
        self._page = page = Page(report, table)
        panels = [cell.evidence for grid in page.grids for cell in grid.cells if cell.evidence]
        is_large = page.is_whole and len(report.results) > MAX_FIGURES_UNZIPPED
        results = (
            [EmbeddedFile("results.csv", render_report(report, "csv"))] if page.methods else []
        )
        self._values = {
            "page": page,
            "images": attach_images(report.inputs, panels),
            "chapters": [(chapter, _draw_chapter(chapter, is_large)) for chapter in page.chapters],
            "decisions": [EmbeddedFile("decisions.csv", render_report(report, "csv", "decisions"))],
            "results": [zipped("results", results)] if is_large else results,
            "methods": [EmbeddedFile("methods.tex", latex.escape(page.methods) + "\n")],
        }

    def body(self) -> SafeString:
        """Returns the HTML without its frame and title, for a page that links both stylesheets."""
        return _render("report/body.html", self._values)

    def file(self, *notices: str) -> str:
        """Returns one file that needs no other, so its items' names lead nowhere."""
        folder = PACKAGE / "static" / "venire"
        styles = "\n".join((folder / name).read_text(encoding="utf-8") for name in STYLESHEETS)
        page = copy(self._page)
        page.notices = [*notices, *page.notices]
        values = self._values | {"page": page, "styles": SafeString(styles)}
        return ITEM_LINK.sub(r"\1", _render("report/offline.html", values))


def _draw_chapter(chapter: Chapter, is_large: bool) -> SafeString:
    archive = []
    if is_large and chapter.sections:
        parts: list[Chart | ReportTable] = []
        for section in chapter.sections:
            parts += [*section.charts, *section.tables]
        files = [file for part in parts for file in part.downloads]
        archive = [zipped(file_stem(chapter.name), files)]
    return _render("report/chapter.html", {"chapter": chapter, "archive": archive})


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    for row in zip(*(table[column].tolist() for column in table), strict=True):
        yield [None if isinstance(c, float) and not math.isfinite(c) else c for c in row]


def _render(template: str, values: dict[str, Any]) -> SafeString:
    context = Context(values, use_l10n=False, use_tz=False)
    return template_engine().get_template(template).render(context)


@cache
def template_engine() -> Engine:
    """Returns a template engine that needs no Django settings."""
    folders = [PACKAGE / "templates", *PACKAGE.glob("*/templates")]
    return Engine(dirs=list(map(str, folders)))
