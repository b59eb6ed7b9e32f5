"""The files of a bundle that people read."""

from venire.analytics.report.markdown import document, escape, table
from venire.analytics.report.page import Page
from venire.analytics.report.render import render_report
from venire.releases.documents.examples import examples
from venire.releases.figures import ReleaseFigures


def documents_with_figures(figures: ReleaseFigures) -> dict[str, str]:
    """Returns, by file name, the documents that follow from the tables and can be verified."""
    return {
        "report.html": render_report(figures.report, "html", full=True),
        "method.md": _method(figures),
        "examples.md": examples(figures.report),
    }


def _method(figures: ReleaseFigures) -> str:
    page = Page(figures.report)
    blocks = ["# Method", *map(escape, [page.simulation, page.methods, *page.notices])]
    if (benchmark := figures.tables.get("benchmark")) is not None:
        signed = benchmark.loc[benchmark["signature"] != "", ["metric", "signature"]]
        if rows := signed.dropna().drop_duplicates().to_numpy().tolist():
            blocks += ["## Scores against references", table(["Metric", "Signature"], rows)]
    return document(blocks)
