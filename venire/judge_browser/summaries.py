"""What the Judges tab keeps in the report's snapshot, so that no page reads the ratings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd
from django.db.models import Exists, OuterRef

from venire.analytics.report.build import Report, ReportInput, build_report, none_if_empty
from venire.analytics.scores import analysed_fields, score_rows
from venire.analytics.study_report import JUDGMENT_COLUMNS
from venire.analytics.tables.base import Filters
from venire.analytics.tables.judgments import JudgmentsTable
from venire.annotation.models import Study
from venire.judges.current import costs_by_version, current_judges
from venire.judges.models import Judge, Judgment
from venire.judges.versions import all_versions
from venire.spec.questions import Field
from venire.stats import DataError
from venire.stats.dependence import find_dependence

OUTLINE = "judges/outline"
# Each adds as much to a report's time as a judge does.
MAX_EARLIER_VERSIONS = 20
DECISION_KEYS = ("question", "pool", "decision", "reason", "simulated")


def judge_parts(study: Study, report: Report, columns: Sequence[str]) -> dict[str, Any]:
    """Returns the tab's snapshot parts. Versions go by their labels, such as `gpt@2`."""
    inputs, analysis = report.inputs, report.analysis
    labels = {judge.name: judge.label for judge in current_judges(study)}
    judges = pd.DataFrame(columns=["judge"]) if inputs.judges is None else inputs.judges
    derived = [name for name in judges["judge"] if name not in labels]
    earlier = _earlier_versions(study)
    decisions = [report.decisions.assign(judge=report.decisions["judge"].replace(labels))]
    costs = {labels.get(j["judge"], j["judge"]): j.get("cost") for j in judges.to_dict("records")}
    if not Study.objects.filter(pk=study.pk, revised_at=study.revised_at).exists():
        decisions, costs, derived = [], {}, []  # the report may be about the versions before these
    if analysis and earlier:
        decisions += _decide_earlier(study, inputs, earlier)
    by_id = costs_by_version(Judgment.objects.filter(judge__in=earlier, is_current=True))
    costs |= {judge.label: by_id.get(judge.pk) for judge in earlier}
    by_judge: dict[str, list[dict[Any, Any]]] = {}
    for row in (row for table in decisions for row in table.to_dict("records")):
        by_judge.setdefault(row["judge"], []).append({key: row[key] for key in DECISION_KEYS})
    outline = {
        "derived": derived,
        "decisions": by_judge,
        "costs": {label: cost for label, cost in costs.items() if pd.notna(cost)},
        "questions": [q for q in analysed_fields(study) if analysis and q in analysis.scales],
        "simulated_pools": list(inputs.ratings["pool"][inputs.ratings["simulated"]].unique()),
    }
    return {OUTLINE: outline, **dict(_answer_parts(report, derived))}


def is_comparable(judge: Judge, field: Field) -> bool:
    """Tells whether a version was offered the answers that the field has today."""
    offered = judge.recipe.get("questions", {}).get(field.name, {}).get("values", field.values)
    return set(offered) == set(field.values)


def _earlier_versions(study: Study) -> list[Judge]:
    judged = Judgment.objects.filter(judge=OuterRef("pk"), is_current=True)
    earlier = all_versions(study).filter(Exists(judged), is_current=False)
    return list(earlier.order_by("-pk")[:MAX_EARLIER_VERSIONS])


def _decide_earlier(
    study: Study, inputs: ReportInput, versions: list[Judge]
) -> Iterator[pd.DataFrame]:
    """Yields the decisions on earlier versions, by today's ratings."""
    fields = analysed_fields(study)
    labels = Filters(judge=[judge.label for judge in versions])
    rows = JudgmentsTable(study, labels, with_relations=False).frame()
    fitting = [
        (j.label, name) for j in versions for name in fields if is_comparable(j, fields[name])
    ]
    is_used = rows["in_report"] & pd.MultiIndex.from_frame(rows[["judge", "question"]]).isin(
        fitting
    )
    judgments = score_rows(rows[is_used], fields)[JUDGMENT_COLUMNS]
    # One pool at a time, since comparing pools takes longest and no decision needs it.
    for pool in inputs.pools if len(judgments) else ():
        norms = inputs.norms
        own = replace(
            inputs,
            ratings=inputs.ratings[inputs.ratings["pool"] == pool],
            norms=None if norms is None else none_if_empty(norms[norms["pool"] == pool]),
            judgments=judgments,
            judges=None,
            raters=None,
        )
        if len(own.ratings) or own.norms is not None:
            with suppress(DataError):  # an old version must not take the report away
                yield build_report(own).decisions


def _answer_parts(report: Report, derived: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yields the pools' and derived judges' answers by question, and which items are related."""
    if report.analysis is None or report.inputs.items is None:
        return
    means = report.analysis.item_means
    kept = means[(means["pool"] != "") | means["judge"].isin(derived)]
    columns = {"item": "str", "pool": "str", "judge": "str", "mean": "float", "majority": "str"}
    for question in report.analysis.scales:
        rows = kept[kept["question"] == question]
        yield f"judges/answers/{question}", rows[list(columns)].astype(columns)
    rated = pd.Index(kept["item"][kept["pool"] != ""].unique(), dtype="str")
    related = find_dependence(rated, report.inputs.items)
    crossed = {f"crossed {n}": levels for n, (_, levels) in enumerate(related.crossed)}
    yield "judges/related", pd.DataFrame({"group": related.groups, **crossed}, rated)
