"""An audit in each of its formats."""

from collections.abc import Iterator

import pandas as pd
from django.utils.safestring import SafeString

from venire.analytics.report.blocks import Section
from venire.analytics.report.embedded_files import EmbeddedFile, csv_text, json_text
from venire.analytics.report.render import STYLESHEETS
from venire.analytics.report.template_engine import PACKAGE, render_template
from venire.analytics.report.terminal import table_lines, wrapped
from venire.analytics.report.text import display_width, printable
from venire.analytics.tables.base import ComputedTable
from venire.perception.report.edits import edits_table
from venire.perception.report.page import compose
from venire.perception.report.results import Audit
from venire.tables.messages import plural

INTERVALS = "Brackets hold 95% intervals, which resample whole images."


def render_audit(audit: Audit, file_format: str) -> str:
    """Returns the audit as text, csv, json or html. The HTML is one file that needs no other."""
    if file_format == "csv":
        return _csv(audit.results)
    if file_format == "json":
        table = ComputedTable(audit.results)
        return json_text(table.columns, table.rows())
    return _html(audit) if file_format == "html" else "\n".join(_lines(audit)) + "\n"


def _csv(frame: pd.DataFrame) -> str:
    return csv_text(list(frame.columns), ComputedTable(frame).rows())


def _totals(audit: Audit) -> list[str]:
    images = len({case.image.digest for case in audit.cases})
    counts = {"judge": len(audit.judges), "case": len(audit.cases), "image": images}
    return [plural(count, noun) for noun, count in counts.items()]


def _method(audit: Audit) -> str:
    if audit.is_pairwise:
        return "Each judge chose between two responses, in both orders."
    return "Each judge scored every response alone, from 1 to 5. The higher score wins."


def _lines(audit: Audit) -> Iterator[str]:
    yield f"Perception audit: {printable(audit.title)}"
    for text in (f"{', '.join(_totals(audit))}. {_method(audit)}", *audit.notices):
        yield from wrapped(printable(text))
    for chapter in compose(audit):
        yield from ("", chapter.judge, "-" * display_width(chapter.judge))
        for finding in chapter.findings:
            yield from (*wrapped(finding.headline, "* "), *wrapped(finding.evidence, "  "))
        for table in chapter.section.tables:
            yield from table_lines(table)
    yield from ("", f"{INTERVALS} --format html shows the worst failures.")


def _html(audit: Audit) -> str:
    folder = PACKAGE / "static" / "venire"
    styles = [(folder / name).read_text(encoding="utf-8") for name in (*STYLESHEETS, "audit.css")]
    values = {
        "title": printable(audit.title),
        "totals": [total.split() for total in _totals(audit)],
        "how": f"{_method(audit)} {INTERVALS}",
        "notices": audit.notices,
        "chapters": compose(audit),
        "edits": Section("The cases", tables=[edits_table(audit.cases)]),
        "results": [EmbeddedFile("audit.csv", _csv(audit.results))],
        "verdicts": [EmbeddedFile("verdicts.csv", _csv(audit.verdicts))],
        "styles": SafeString("\n".join(styles)),
    }
    return render_template("perception/audit.html", values)
