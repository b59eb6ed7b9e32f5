"""Checks imported rows against the study, alike for ratings, norms and judgments."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from venire.annotation.bulk import id_list
from venire.annotation.locks import lock_changes
from venire.annotation.models import Rating, Study
from venire.annotation.slots import shift_places
from venire.annotation.staging import Staging
from venire.annotation.transactions import write_transaction
from venire.problems import Problem
from venire.spec.questions import CANNOT_JUDGE, Answers, Form, Value
from venire.spec.text import translate
from venire.tables import options as table_options
from venire.tables.exported import stated_scales
from venire.tables.messages import ProblemLog, name_rows, one_line, plural, quote_all
from venire.tables.ratings import ONLY_POOL

Parts = tuple[list[str], list[str]]
"""The questions and the details that a file gave of a rating."""
Figures = tuple[float, float | None, int | None]
"""A norm's mean, standard deviation and number of people."""


@dataclass
class ImportResult:
    """What an import has staged. The ids are those of ratings, judgments or norms."""

    staging: Staging
    added: int = 0
    revised: int = 0
    notices: list[Problem] = field(default_factory=list)
    written: list[tuple[int, int | None]] = field(default_factory=list)
    """Each row that it wrote, with a row that this replaced."""
    found: list[int] = field(default_factory=list)
    """The rows that were there already, just as the file has them."""
    parts: dict[int, Parts] = field(default_factory=dict)
    """Those of each rating."""
    figures: dict[int, Figures] = field(default_factory=dict)
    """Those of each norm."""
    corrections: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    """Judges' attributes before and after, by name."""
    updates: list[Callable[[], object]] = field(default_factory=list)
    """The changes to rows that are there already, which `switch_over` makes."""
    places: Counter[int] = field(default_factory=Counter)
    """How many counted ratings each slot gains."""

    @property
    def unchanged(self) -> int:
        return len(self.found)


Stage = Callable[[Study, pd.DataFrame, str], ImportResult]
"""Stages a checked table, which is indexed by the rows of the named file."""


def store_table(stage: Stage, study: Study, table: pd.DataFrame, file: str) -> ImportResult:
    """Stores a table, all or none, with no record by which to undo that."""
    with lock_changes(study.pk):
        study.refresh_from_db()
        switch_over(study, imported := stage(study, table, file))
    return imported


def switch_over(study: Study, imported: ImportResult) -> None:
    """Makes all of a staged import count at once. Annotators wait only for this."""
    with write_transaction():
        imported.staging.reveal()
        for update in imported.updates:
            update()
        shift_places(study, imported.places)


def update_rows(model: Any, ids: Collection[int], **values: Any) -> Callable[[], object]:
    """Returns the update that sets fields of these rows, for `ImportResult.updates`."""
    return partial(model._base_manager.filter(pk__in=id_list(ids) if ids else []).update, **values)


def declared_answers(
    study: Study, *, of_people: bool = False
) -> dict[str, table_options.Answers | None]:
    """Returns each question's answers, so that a table reader can check values and read labels."""
    languages = dict.fromkeys(["en", *(pool.language for pool in study.spec.pools)])
    return {
        name: None
        if not asked.options
        else table_options.Answers(
            values=asked.values,  # type: ignore[arg-type]
            labels={
                translate(option.label, language): option.value
                for option in asked.options
                if option.label
                for language in languages
            },
            keeps_cannot_judge=of_people and asked.allows_cannot_judge,
        )
        for name, asked in study.spec.form.fields.items()
    }


def stored_value(value: object) -> Value:
    if isinstance(value, str):
        return value
    number = float(value)  # type: ignore[arg-type]
    return int(number) if number.is_integer() else number


def unknown_names(study: Study, frame: pd.DataFrame, file: str) -> Iterator[Problem]:
    known: dict[str, Collection[str]] = {
        "item": set(study.items.values_list("name", flat=True)),
        "pool": [pool.name for pool in study.spec.pools],
        "question": study.spec.form.fields,
    }
    for column, names in known.items():
        if column not in frame:
            continue
        unknown = frame[column][~frame[column].isin([*names, ""])]  # the reader names empty cells
        for name, at in unknown.groupby(unknown.to_numpy(), sort=False).indices.items():
            if column == "pool" and name == ONLY_POOL and len(at) == len(frame):
                yield Problem(_which_pool(frame, names), file)
                continue
            others = "" if column == "item" else f". It has {quote_all(names)}"
            message = f"the study has no {column} {one_line(str(name))!r}{others}."
            yield Problem(message, file, name_rows(unknown.index[at]))


def _which_pool(frame: pd.DataFrame, pools: Collection[str]) -> str:
    likely = next((column for column in frame if frame[column].isin(pools).mean() > 0.5), "NAME")
    return (
        f"does not say which of the pools {quote_all(pools)} each row is from. Name the column"
        f" with --columns pool={likely}, or the one pool with --pool."
    )


def derived_columns(table: pd.DataFrame) -> list[str]:
    """Names an export's columns that the reader has acted on, or that a study works out itself."""
    derived = ["simulated", "related_by", "in_report", *["scale"] * bool(stated_scales(table))]
    is_ours = "status" in table and (table["status"] == Rating.Status.COUNTED).all()
    return derived + ["status"] * bool(is_ours)


def without_checks(study: Study, table: pd.DataFrame, log: ProblemLog) -> pd.DataFrame:
    """Leaves out the rows of practice, attention and gold items, which are in no figure."""
    is_check = table["item"].isin([check.item for check in study.spec.checks])
    if len(rows := table[is_check]):
        log.notice(
            f"{plural(rows, 'row')} left out for items that are the study's checks:"
            f" {quote_all(rows['item'].unique())}.",
            rows.index,
        )
    return table[~is_check]


def unasked_follow_ups(form: Form, answers: Answers) -> set[str]:
    """Names the fields that these answers rule out, such as a category after "safe"."""
    unasked: set[str] = set()
    for name, asked in form.fields.items():
        for condition in asked.conditions:
            # An absent answer, or a mean between two points, rules nothing out.
            choices = (*form.fields[condition.field].values, CANNOT_JUDGE)
            is_other = answers.get(condition.field) in choices and not condition.holds(answers)
            if is_other or condition.field in unasked:
                unasked.add(name)
    return unasked


def note_unasked(rows: list[tuple[int, str]], log: ProblemLog) -> None:
    """Adds a notice of the follow-ups that were left out, given each one's row and question."""
    if rows:
        questions = quote_all(dict.fromkeys(question for _, question in rows))
        log.notice(
            f"{plural(rows, 'answer')} to {questions} left out, because the study does not ask"
            " that after the answer before it.",
            (row for row, _ in rows),
        )
