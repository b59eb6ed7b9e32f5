"""Recall, precision and confusion matrices, for questions whose answers are labels."""

from dataclasses import replace

from venire.analytics.report.blocks import Section
from venire.analytics.report.figures import Figure
from venire.analytics.report.question import Question
from venire.analytics.report.sections.side_by_side import judges_by_pools
from venire.analytics.report.tables import Column, Entry, ReportTable, figure_table

KEYS = ["pool", "judge"]
RATES = [
    Column("recall", "Recall", essential=True),
    Column("human_recall", "An annotator's", essential=True),
    Column("precision", "Precision", essential=True),
    Column("human_precision", "An annotator's"),
    Column("f1", "F1"),
    Column("human_f1", "An annotator's"),
]
AREAS = [
    Column("roc_auc", "ROC area"),
    Column("human_roc_auc", "An annotator's"),
    Column("average_precision", "Precision-recall area"),
    Column("human_average_precision", "An annotator's"),
]
THRESHOLD = [
    Column("threshold", "Threshold", essential=True),
    Column("recall_at_threshold", "Recall", essential=True),
    Column("precision_at_threshold", "Precision", essential=True),
    Column("flagged_at_threshold", "Items flagged", essential=True),
]


def finding_labels(question: Question) -> Section:
    label, recall = f"“{question.flagged}”", f"{100 * question.inputs.recall:g}%"
    rates = (
        f"Recall is the share of the majority's {label} items that a judge finds, and precision is "
        "the share of its flags that are right. An annotator is held against the other annotators."
    )
    areas = "Each area is 1 if the judge's scores rank every such item above every other."
    threshold = (
        f"Flag an item if the judge's probability of {label} is at or above the threshold. The "
        "other figures are measured on items that the threshold was not chosen on."
    )
    rare = "The judge's recall of the rare answer minus an annotator's, against the same people."
    gap = [Column("rare_recall_over_human", "Recall over an annotator's", noted=True)]
    tables = [
        *figure_table(question, f"Finding {label}", rates, KEYS, RATES),
        *_by_slice(question),
        *figure_table(question, f"For a recall of {recall}", threshold, KEYS, THRESHOLD),
        *figure_table(question, "Areas under the curves", areas, KEYS, AREAS, folded=True),
        *figure_table(question, "Rare answers", rare, KEYS, gap, folded=True),
        *confusion_table(question),
    ]
    if question.is_wide and tables and tables[0].folded:  # since it is too long to read
        tables[:0] = [
            *judges_by_pools(question, "recall", f"Recall of {label}", rates),
            *judges_by_pools(question, "precision", f"Precision of {label}", rates),
        ]
    return Section("Do the judges find each label?", tables=tables)


def _by_slice(question: Question) -> list[ReportTable]:
    """Returns the figures for each category of harm, and for the slices that were asked for."""
    keys, prefix = ["slice", *KEYS], f"{question.name}.category="
    caption = (
        "An item is in the category that its annotators name most often. A false alarm counts "
        "against the category that the judge gave it."
    )
    columns = [*RATES[:3], RATES[4], *AREAS[::2]]
    tables = []
    for table in figure_table(question, "By category", caption, keys, columns):
        categories = [row for row in table.rows if str(row[0]).startswith(prefix)]
        others = [row for row in table.rows if not str(row[0]).startswith(prefix)]
        tables.append(replace(table, rows=categories))
        tables.append(replace(table, title="By slice", caption="", rows=others, folded=True))
    return [table for table in tables if table.rows]


def confusion_table(question: Question) -> list[ReportTable]:
    found, judges = question.table("confusion"), {judge.name: judge for judge in question.judges}
    if found.empty:
        return []
    answers = list(found["answer"].unique())
    keys = {"pool": "Pool", "judge": "Judge", "majority": "The majority says"}
    columns = [Column(*key, essential=True) for key in keys.items()]
    columns += [Column(a, f"Says “{question.answer_label(a)}”", essential=True) for a in answers]
    rows: list[list[Entry]] = [
        [
            question.pool(str(pool)),
            judges.get(str(judge), "(annotators)"),
            question.answer_label(str(majority)),
            *(Figure("n", count) for count in counts),
        ]
        for (pool, judge, majority), counts in found.groupby(list(keys), sort=False)["count"]
    ]
    caption = "Items for a judge. For annotators, ratings against the majority of the others."
    return [ReportTable(question.name, "Confusion matrices", caption, columns, rows, folded=True)]
