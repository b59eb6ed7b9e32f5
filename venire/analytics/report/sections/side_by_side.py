"""One figure for every judge and pool: a table that a wide report has in place of many charts."""

from venire.analytics.report.question import Question
from venire.analytics.report.tables import Column, Entry, ReportTable

SHOWN_POOLS = 12
#: The names of the rows to hold judges against, by the prefix of their metrics.
YARDSTICKS = {"human": "One more annotator", "control": "A constant answer"}


def judges_by_pools(question: Question, metric: str, title: str, caption: str) -> list[ReportTable]:
    """Returns a table with a row for each judge and a column for each pool, or none if empty."""
    pools, judges = question.pools[:SHOWN_POOLS], question.judges
    figures = {j: [question.figure(metric, pool, judge=j) for pool in pools] for j in judges}
    if not any(figure.defined for row in figures.values() for figure in row):
        return []
    if metric == "annotators_worth":  # bold would mark the judges under the bar as well as over it
        figures = {j: [figure._replace(q=None) for figure in row] for j, row in figures.items()}
    busiest = {p: max(judges, key=lambda j: figures[j][at].n) for at, p in enumerate(pools)}
    rows: list[list[Entry]] = []
    for prefix, name in YARDSTICKS.items():
        row = [question.figure(f"{prefix}_{metric}", p, judge=j) for p, j in busiest.items()]
        if any(figure.defined for figure in row):
            rows.append([name, *row])
    worths = {
        j: max(question.figure("annotators_worth", pool, judge=j).value or 0 for pool in pools)
        for j in judges
    }
    rows += [[j, *figures[j]] for j in sorted(judges, key=lambda j: -worths[j])]
    caption += " Judges are in the order of their highest worth."
    if len(pools) < len(question.pools):
        caption += f" These are the first {len(pools)} of {len(question.pools)} pools."
    columns = [Column("judge", "Judge"), *(Column(f"{metric}_{p.name}", p.label) for p in pools)]
    return [ReportTable(question.name, title, caption, columns, rows)]
