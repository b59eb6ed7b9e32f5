"""Ensembles, and other judges that answer only some items."""

from dataclasses import replace

from venire.analytics.report.blocks import Section
from venire.analytics.report.question import Question
from venire.analytics.report.tables import Column, figure_table

COVERAGE = Column("coverage", "Coverage", essential=True)
CAPTION = "Coverage is the share of items answered. An abstention is neither a failure nor a score."
SELECTED = (
    " The other figures are on the answered items, which tend to be the easy ones, so they flatter "
    "an ensemble beside a judge that answers everything."
)


def where_members_agree(question: Question) -> Section:
    gated = [j for j in question.judges if question.figure("coverage", judge=j).computed]
    columns = [COVERAGE, Column("accuracy", "Accuracy")]
    columns.append(Column("cohen_kappa", "Cohen's κ", essential=True))
    if question.scale.level != "nominal":
        columns.append(Column("spearman", "Spearman ρ", essential=True))
    title, keys = "Ensembles against each pool", ["pool", "judge"]
    tables = figure_table(question, title, CAPTION + SELECTED, keys, columns) if gated else []
    tables = [replace(t, rows=[row for row in t.rows if row[1] in gated]) for t in tables]
    tables += figure_table(
        question,
        "Coverage of all judged items",
        CAPTION,
        ["judge"],
        [COVERAGE],
        folded=bool(tables),
    )
    return Section("How much does an ensemble answer, and how well?", tables=tables)
