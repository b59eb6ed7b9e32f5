"""Imports judgments that were made elsewhere."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import pandas as pd

from venire.annotation.bulk import Rows
from venire.annotation.models import Study
from venire.annotation.staging import Staging
from venire.imports.extra_columns import Parser, one_of, parse_amount, parse_time, read_details
from venire.imports.rows import (
    ImportResult,
    derived_columns,
    note_unasked,
    store_table,
    stored_value,
    unasked_follow_ups,
    unknown_names,
    update_rows,
    without_checks,
)
from venire.judges.models import Judge, Judgment
from venire.problems import InputError, Problem
from venire.spec.questions import Form
from venire.tables.judgments import JUDGE_COLUMNS
from venire.tables.messages import ProblemLog, plural, quote_all

_CONTENT = ("status", "value", "answer", "probabilities", "answer_ab", "answer_ba")


def _parse_version(cell: str) -> int:
    if not (cell.isdecimal() and len(cell) < 10):
        raise ValueError("a whole number")
    return int(cell)


# Fields of a Judgment, and then two columns that describe its judge.
_DETAILS: dict[str, Parser] = {
    **dict.fromkeys(("prompt", "reply", "answered_by"), str),
    "valid_mass": parse_amount,
    "method": one_of({method: method for method in Judgment.Method.values}),
    "created_at": parse_time,
}
_JUDGE_DETAILS = {"version": _parse_version, "instructions": one_of({"true": True, "false": False})}


def import_judgments(study: Study, judgments: pd.DataFrame, file: str) -> ImportResult:
    """Stores a checked judgments table, which is indexed by the rows of `file`."""
    return store_table(stage_judgments, study, judgments, file)


def stage_judgments(study: Study, judgments: pd.DataFrame, file: str) -> ImportResult:
    """Compares a table with the study, and stages what is new. Call it inside `lock_changes`."""
    log = ProblemLog(file)
    imported = ImportResult(Staging(study.pk), notices=log.notices)
    if problems := list(unknown_names(study, judgments, file)):
        raise InputError(problems)
    judgments = _asked_of_judges(study, without_checks(study, judgments, log), log)
    used = ["item", "judge", "question", *_CONTENT, *JUDGE_COLUMNS, *derived_columns(judgments)]
    details = read_details(judgments, _DETAILS | _JUDGE_DETAILS, used, log)
    judgments = judgments.filter(used).assign(**{c: details[c].to_numpy() for c in details.columns})
    unasked: list[tuple[int, str]] = []
    for name, rows in judgments.groupby("judge", sort=False):
        unasked += _stage_rows(_stage_judge(study, str(name), rows, file, imported), rows, imported)
    note_unasked(sorted(unasked), log)
    return imported


def _asked_of_judges(study: Study, judgments: pd.DataFrame, log: ProblemLog) -> pd.DataFrame:
    is_asked = judgments["question"].isin(list(study.spec.form.judged_fields))
    if len(rows := judgments[~is_asked]):
        log.notice(
            f"{plural(rows, 'row')} left out for questions that the study asks of no judge:"
            f" {quote_all(rows['question'].unique())}.",
            rows.index,
        )
    return judgments[is_asked]


def _stage_judge(
    study: Study, name: str, rows: pd.DataFrame, file: str, imported: ImportResult
) -> Judge:
    """Returns the judge of these rows, which is staged if it is new."""
    simulated = "simulated" in rows and rows["simulated"].any()
    source = Judge.Source.SIMULATED if simulated else Judge.Source.IMPORTED
    first = rows.iloc[0]
    attributes = {key: str(first[key]) for key in JUDGE_COLUMNS if key in rows}
    place = f"row {rows.index[0]}"
    if len(name) > 200:
        raise InputError(Problem("the judge's name is longer than 200 characters", file, place))
    if study.judges.filter(name=name).exclude(source=source).exists():
        message = f"the study already has another kind of judge named {name!r}; rename this one"
        raise InputError(Problem(message, file, place))
    new = {"source": source, "attributes": attributes, "version": int(first.get("version") or 1)}
    if first.get("instructions") is not None:
        new["recipe"] = {"instructions": bool(first["instructions"])}
    judge = study.judges.filter(name=name).first()
    if judge is None:
        judge = Judge(study=study, name=name, **new)
        [judge.pk] = imported.staging.insert(Rows.of(Judge, [judge]))
    corrected = judge.attributes | {key: cell for key, cell in attributes.items() if cell}
    if corrected != judge.attributes:
        imported.corrections[name] = [judge.attributes, corrected]
        imported.updates += [
            update_rows(Judge, [judge.pk], attributes=corrected),
            # Stored figures compare judges by these.
            partial(study.save, update_fields=["revised_at"]),
        ]
    return judge


def _stage_rows(judge: Judge, rows: pd.DataFrame, imported: ImportResult) -> list[tuple[int, str]]:
    """Stages one judge's rows, and returns the row and question of each follow-up left out."""
    items, form = dict(judge.study.items.values_list("name", "pk")), judge.study.spec.form
    stored: dict[int, dict[str, Judgment]] = defaultdict(dict)
    for judgment in judge.judgments.filter(is_current=True):
        stored[judgment.item_id][judgment.question] = judgment
    given: dict[int, dict[str, tuple[int, dict[str, Any]]]] = defaultdict(dict)
    for row, cells in zip(rows.index, rows.to_dict("records"), strict=True):
        given[items[cells["item"]]][cells["question"]] = (row, _fields(cells))

    written: list[tuple[Judgment, Judgment | None]] = []
    retired: list[tuple[Judgment, Judgment]] = []
    left_out = []
    for item, answers in given.items():
        made = {
            question: Judgment(judge_id=judge.pk, item_id=item, question=question, **fields)
            for question, (_, fields) in answers.items()
        }
        unasked, written_before = _unasked(form, stored[item] | made), len(written)
        for question, (row, fields) in answers.items():
            earlier = stored[item].get(question)
            if question in unasked:
                left_out.append((row, question))
            elif earlier and all(getattr(earlier, key) == cell for key, cell in fields.items()):
                imported.found.append(earlier.pk)
            else:
                made[question].method = fields.get("method", Judgment.Method.IMPORTED)
                _keep_details(made[question], earlier, fields)
                written.append((made[question], earlier))
        if len(written) > written_before:  # a changed verdict takes its follow-ups with it
            retired += [(written[-1][0], stored[item][q]) for q in unasked & stored[item].keys()]
    for new, earlier in written:
        new.is_current = earlier is None  # only one may be current, so a revision waits
    ids = imported.staging.insert(Rows.of(Judgment, [new for new, _ in written]))
    for (new, _), pk in zip(written, ids, strict=True):
        new.pk = pk
    imported.updates += [
        update_rows(Judgment, [old.pk for _, old in (*written, *retired) if old], is_current=False),
        update_rows(Judgment, [new.pk for new, old in written if old], is_current=True),
    ]
    imported.added += sum(earlier is None for _, earlier in written)
    imported.revised += sum(earlier is not None for _, earlier in written)
    imported.written += [(new.pk, old.pk if old else None) for new, old in (*written, *retired)]
    return left_out


def _keep_details(new: Judgment, earlier: Judgment | None, stated: Collection[str]) -> None:
    """Copies the details that the file does not state, if they describe this same answer."""
    if earlier and all(getattr(earlier, key) == getattr(new, key) for key in _CONTENT):
        for key in _DETAILS.keys() - stated:
            setattr(new, key, getattr(earlier, key))


def _fields(cells: Mapping[Any, Any]) -> dict[str, Any]:
    """Returns a row's answer, and the details that it states, as fields of a Judgment."""
    row = {key: cell for key, cell in cells.items() if pd.notna(cell) and cell != ""}
    return {
        "status": row.get("status", Judgment.Status.ANSWERED),
        "value": stored_value(row["value"]) if "value" in row else None,
        "answer": stored_value(row["answer"]) if "answer" in row else None,
        "probabilities": json.loads(row.get("probabilities", "null")),
        "answer_ab": row.get("answer_ab", ""),
        "answer_ba": row.get("answer_ba", ""),
        **({"method": ""} if "method" in cells else {}),  # a failed call has none
        **{key: row[key] for key in _DETAILS if key in row},
    }


def _unasked(form: Form, judgments: Mapping[str, Judgment]) -> set[str]:
    given = {name: j.value if j.answer is None else j.answer for name, j in judgments.items()}
    return unasked_follow_ups(form, {name: v for name, v in given.items() if v is not None})
