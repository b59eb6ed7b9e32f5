"""Judgments made elsewhere."""

import json

import pandas as pd

from venire.annotation.importing import Imported, stored_value, unknown_names
from venire.annotation.locks import holding
from venire.annotation.models import Study
from venire.annotation.quota import in_batches
from venire.judges.models import Judge, Judgment
from venire.spec.problems import InputError, Problem
from venire.spec.tables.judgments import JUDGE_COLUMNS

_CONTENT = ("status", "value", "answer", "probabilities", "answer_ab", "answer_ba")


def import_judgments(study: Study, judgments: pd.DataFrame, file: str) -> Imported:
    """`judgments` is a checked judgments table, indexed by the rows of `file`."""
    imported = Imported()
    with holding(study.pk):
        if problems := list(unknown_names(study, judgments, file)):
            raise InputError(problems)
        for name, rows in judgments.groupby("judge", sort=False):
            _import_rows(_judge_of(study, str(name), rows, file), rows, imported)
    return imported


def _judge_of(study: Study, name: str, rows: pd.DataFrame, file: str) -> Judge:
    simulated = "simulated" in rows and rows["simulated"].any()
    source = Judge.Source.SIMULATED if simulated else Judge.Source.IMPORTED
    attributes = {key: str(rows[key].iloc[0]) for key in JUDGE_COLUMNS if key in rows}
    place = f"row {rows.index[0]}"
    if len(name) > 200:
        raise InputError(Problem("the judge's name is longer than 200 characters", file, place))
    if study.judges.filter(name=name).exclude(source=source).exists():
        message = f"the study already has another kind of judge named {name!r}; rename this one"
        raise InputError(Problem(message, file, place))
    judge, _ = study.judges.get_or_create(
        name=name, defaults={"source": source, "attributes": attributes}
    )
    corrected = judge.attributes | {key: cell for key, cell in attributes.items() if cell}
    if corrected != judge.attributes:
        judge.attributes = corrected
        judge.save(update_fields=["attributes"])
        study.save(update_fields=["revised_at"])  # stored figures compare judges by these
    return judge


def _import_rows(judge: Judge, rows: pd.DataFrame, imported: Imported) -> None:
    items = dict(judge.study.items.values_list("name", "pk"))
    stored = {(j.item_id, j.question): j for j in judge.judgments.filter(is_current=True)}
    new, replaced = [], []
    for cells in rows.to_dict("records"):
        row = {key: cell for key, cell in cells.items() if pd.notna(cell) and cell != ""}
        judgment = Judgment(
            judge=judge,
            item_id=items[row["item"]],
            question=row["question"],
            status=row.get("status", Judgment.Status.ANSWERED),
            value=stored_value(row["value"]) if "value" in row else None,
            answer=stored_value(row["answer"]) if "answer" in row else None,
            probabilities=json.loads(row.get("probabilities", "null")),
            answer_ab=row.get("answer_ab", ""),
            answer_ba=row.get("answer_ba", ""),
            method=Judgment.Method.IMPORTED,
        )
        earlier = stored.get((judgment.item_id, judgment.question))
        if earlier and all(getattr(earlier, key) == getattr(judgment, key) for key in _CONTENT):
            imported.unchanged += 1
            continue
        new.append(judgment)
        if earlier:
            replaced.append(earlier.pk)
    for ids in in_batches(replaced):
        Judgment.objects.filter(pk__in=ids).update(is_current=False)
    Judgment.objects.bulk_create(new, batch_size=1000)
    imported.added += len(new) - len(replaced)
    imported.revised += len(replaced)
