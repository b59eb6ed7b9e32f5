"""Each judge against each other judge."""

import math

from venire.analytics.report.blocks import Section
from venire.analytics.report.figures import Figure
from venire.analytics.report.question import Question
from venire.analytics.report.tables import Column, Entry, ReportTable
from venire.analytics.report.text import printable

HEADINGS = {"correlation": "Correlation", "mae": "MAE", "f1": "F1"}
KEYS = {"pool": "Pool", "judge": "Judge", "other": "Minus"}
CAPTION = (
    "One judge's figure minus the other's, on the items that both answered. Each interval holds "
    "for a pair that you chose beforehand. Among all pairs, some will leave out 0 by chance."
)


def between_judges(question: Question) -> Section:
    return Section("How do two judges compare?", tables=comparison_table(question))


def comparison_table(question: Question) -> list[ReportTable]:
    found, judges = question.table("comparisons"), {judge.name: judge for judge in question.judges}
    figures: dict[tuple[str, str, str], dict[str, Figure]] = {}
    for _, pool, judge, other, metric, *numbers, n, note in found.itertuples(index=False):
        value, low, high = (None if math.isnan(each) else each for each in numbers)
        figure = Figure("difference", value, low, high, n, printable(note))
        figures.setdefault((pool, judge, other), {})[metric] = figure
    metrics, missing = list(found["metric"].unique()), Figure("difference", computed=False)
    rows: list[list[Entry]] = [
        [
            *(question.pool(pool), judges[judge], judges[other]),
            *(own.get(metric, missing) for metric in metrics),
            Figure("n", own["correlation"].n),
        ]
        for (pool, judge, other), own in figures.items()
    ]
    headings = KEYS | {m: HEADINGS.get(m, m.capitalize()) for m in metrics} | {"n": "Items"}
    columns = [Column(*each, essential=True) for each in headings.items()]
    table = ReportTable(question.name, "Judge against judge", CAPTION, columns, rows, folded=True)
    return [table] if rows else []
