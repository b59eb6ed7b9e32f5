"""A report in each of its formats."""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from django.template import Context, Engine
from django.utils.safestring import SafeString

import venire
from venire.analytics.report import latex
from venire.analytics.report.build import Report
from venire.analytics.report.decisions.evidence import attach_images
from venire.analytics.report.embedded_files import EmbeddedFile, csv_text, json_text
from venire.analytics.report.page import WHOLE_REPORT, Page
from venire.analytics.report.terminal import as_text

PACKAGE = Path(venire.__file__).parent
STYLESHEETS = ("base.css", "report.css")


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
        folder = PACKAGE / "static" / "venire"
        styles = "\n".join((folder / name).read_text(encoding="utf-8") for name in STYLESHEETS)
        return _render_template("report/offline.html", report, table, styles=SafeString(styles))
    raise ValueError(f"{format!r} is no report format. Choose from text, csv, json, html.")


def render_report_body(report: Report) -> SafeString:
    """Returns the HTML without its frame and title, for a page that links both stylesheets."""
    return _render_template("report/body.html", report, WHOLE_REPORT)


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    for row in table.itertuples(index=False, name=None):
        yield [None if isinstance(c, float) and not math.isfinite(c) else c for c in row]


def _render_template(template: str, report: Report, table: str, **extra: str) -> SafeString:
    page = Page(report, table)
    panels = [cell.evidence for grid in page.grids for cell in grid.cells if cell.evidence]
    values = {
        "page": page,
        "images": attach_images(report.inputs, panels),
        "decisions": [EmbeddedFile("decisions.csv", render_report(report, "csv", "decisions"))],
        "results": [EmbeddedFile("results.csv", render_report(report, "csv"))],
        "methods": [EmbeddedFile("methods.tex", latex.escape(page.methods) + "\n")],
    }
    context = Context(values | extra, use_l10n=False, use_tz=False)
    return template_engine().get_template(template).render(context)


@cache
def template_engine() -> Engine:
    """Returns a template engine that needs no Django settings."""
    folders = [PACKAGE / "templates", *PACKAGE.glob("*/templates")]
    return Engine(dirs=list(map(str, folders)))
