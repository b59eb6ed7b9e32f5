"""Label Studio's JSON export: tasks, each with its annotations, each with a result per control."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from venire.spec.tables.cells import cell_text
from venire.spec.tables.grid import name_key
from venire.spec.tables.messages import Findings, count, quote
from venire.spec.tables.table import Table

ANSWER_KEYS = {"rating": "rating", "number": "number", "choices": "choices", "pairwise": "selected"}
OWN_COLUMNS = ("rater", "question", "value")


def is_label_studio_export(table: Table) -> bool:
    return {"id", "data", "annotations"} <= set(table.frame.columns)


def unfold_tasks(table: Table, findings: Findings) -> Table:
    """A row per answer, numbered by its task. The task's data become further columns."""
    records, rows = [], []
    left_out: dict[str, list[int]] = defaultdict(list)
    for row, task, data, annotations in table.frame[["id", "data", "annotations"]].itertuples():
        try:
            fields = {name_key(key): cell_text(cell) for key, cell in json.loads(data).items()}
            for rater, question, value, kind in _answers(json.loads(annotations or "[]")):
                if value is None:
                    left_out[kind].append(row)
                    continue
                answer = {"rater": rater, "question": question, "value": value}
                records.append({"item": task, **fields, **answer})
                rows.append(row)
        except (ValueError, TypeError, KeyError, AttributeError):
            findings.problem("is not a task as Label Studio exports it. Export it again.", [row])
    findings.raise_problems()
    frame = pd.DataFrame(records or {column: [] for column in ("item", *OWN_COLUMNS)}, dtype="str")
    frame = frame.fillna("").set_axis(pd.Index(rows, dtype="int64", name="row"))
    findings.notice(
        "was read as a Label Studio export, with each control as a question. The item is the "
        "task's id, unless its data has a field named item or --columns names one."
    )
    for kind, at in left_out.items():
        findings.notice(f"{count(at, 'result')} left out as {kind}.", at)
    return Table(frame, table.file)


def _answers(annotations: list[dict[str, Any]]) -> Iterator[tuple[str, str, str | None, str]]:
    """Rater, question, value (None if it is no rating) and the kind of result."""
    for annotation in annotations:
        who = annotation["completed_by"]
        rater = cell_text(who["id"] if isinstance(who, dict) else who)
        if annotation.get("was_cancelled"):
            yield rater, "", None, "skipped by the annotator"
            continue
        for result in annotation["result"]:
            kind, content = result["type"], result.get("value", {})
            question = cell_text(result.get("from_name"))
            if kind not in ANSWER_KEYS or content.keys() & {"x", "start", "points"}:
                yield rater, question, None, f"no rating of a whole item (type {quote(kind)})"
            elif isinstance(value := content.get(ANSWER_KEYS[kind]), list):
                yield rater, question, "; ".join(sorted(map(cell_text, value))), kind
            else:
                yield rater, question, cell_text(value), kind
