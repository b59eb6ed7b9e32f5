"""Ratings as arrays of numbers, which is how every analysis reads them from the database.

A large study has few distinct answers, and far fewer items and annotators than ratings. Each of
those is read and kept once, and a rating only points to them.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from venire.analytics.tables.ratings import SHOWN_FIRST, shown_status
from venire.analytics.tables.reading import raw_batches
from venire.annotation.models import Annotator, Rating, Slot, Study
from venire.spec.questions import Answers

PARSED_ANSWERS = 20_000  # the JSON texts that are remembered, so as not to parse them again


class Kind(NamedTuple):
    """What a rating has in common with many others, apart from its answers."""

    status: str
    language: str
    form_version: int
    """Its id, not its number."""
    swapped: bool | None


@dataclass(frozen=True, eq=False)
class RatingArrays:
    """Ratings in the order stored. Each array has an entry for each rating."""

    study: Study
    slot: np.ndarray
    annotator: np.ndarray
    seconds: np.ndarray
    """NaN for a rating that was not timed."""
    kind: np.ndarray
    """Positions in `kinds`."""
    answer: np.ndarray
    """Positions in `answers`."""
    kinds: list[Kind]
    questions: list[str]
    answers: list[tuple[Any, ...]]
    """The distinct ways to fill in the form: a value, or None, for each of `questions`."""

    def answers_at(self, position: int) -> Answers:
        pairs = zip(self.questions, self.answers[position], strict=True)
        return {name: value for name, value in pairs if value is not None}

    def frame(
        self, columns: Sequence[str], questions: Collection[str] | None = None
    ) -> pd.DataFrame:
        """Returns a row for each answer to these questions. Names are sorted categoricals.

        It has the columns of `RatingsTable` that analyses need, and the slot's `extra_for`.
        """
        rating, question, value = self._each_answer(questions)
        if len(rating) == 0:
            return pd.DataFrame(columns=list(columns))
        slots, people = _slots(self.study), _annotators(self.study)
        slot = slots.index.get_indexer(pd.Index(self.slot))[rating]
        person = people.index.get_indexer(pd.Index(self.annotator))[rating]
        kind = self.kind[rating]
        if not (is_there := (slot >= 0) & (person >= 0)).all():  # someone was erased meanwhile
            slot, person, kind, question, value = (
                each[is_there] for each in (slot, person, kind, question, value)
            )
        table = {"question": question, "value": value}
        for source, rows in ((slots, slot), (people, person), (self._kinds_frame(), kind)):
            table |= {name: source[name].array.take(rows) for name in columns if name in source}
        if "status" in columns:
            table["status"] = self._statuses(kind, slots, slot)
        return pd.DataFrame({name: table[name] for name in columns}, copy=False)

    def _each_answer(self, questions: Collection[str] | None) -> tuple[np.ndarray, Any, Any]:
        """Returns the position of each answer's rating, its question and its value."""
        is_wanted = [questions is None or name in questions for name in self.questions]
        cells = np.array(self.answers, object).reshape(len(self.answers), len(self.questions))
        is_given = pd.notna(cells) & np.array(is_wanted, bool)
        rating, question = np.nonzero(is_given[self.answer])
        place = (np.cumsum(is_given) - 1).reshape(is_given.shape)[self.answer[rating], question]
        values = pd.Series(cells[is_given].tolist()).array
        return rating, _names(self.questions).take(question), values.take(place)

    def _statuses(self, kind: np.ndarray, slots: pd.DataFrame, slot: np.ndarray) -> pd.Categorical:
        """Works out the `shown_status` once for each kind of rating and of slot."""
        cases = product(self.kinds, (False, True), (False, True))
        shown = _names([shown_status(each.status, *reasons) for each, *reasons in cases])
        reasons = (2 * (slots["extra_for"] != "") + slots["is_added"]).to_numpy(np.int8)
        return shown.take(4 * kind + reasons[slot])

    def _kinds_frame(self) -> pd.DataFrame:
        numbers = dict(self.study.forms.values_list("pk", "number"))
        return pd.DataFrame(
            {
                "language": _names([kind.language for kind in self.kinds]),
                "form_version": [numbers.get(kind.form_version) for kind in self.kinds],
                "shown_first": _names([SHOWN_FIRST[kind.swapped] for kind in self.kinds]),
            }
        )


def read_ratings(
    study: Study, questions: Sequence[str] | None = None, ratings: QuerySet[Rating] | None = None
) -> RatingArrays:
    """Reads ratings in one query. By default, those of every status, without their free text."""
    fields = study.spec.form.fields
    if questions is None:
        questions = [name for name, field in fields.items() if field.level or field.options]
    kinds: dict[tuple[Any, ...], int] = defaultdict(count().__next__)
    answers: dict[tuple[Any, ...], int] = defaultdict(count().__next__)

    @lru_cache(PARSED_ANSWERS)
    def position_of(text: str) -> int:
        return answers[tuple(map(json.loads(text).get, questions))]

    records = (study.ratings if ratings is None else ratings).values_list(
        "slot", "annotator", "seconds", *Kind._fields, "answers"
    )
    types = np.int64, np.int64, np.float64, np.int32, np.int32
    buffers = [bytearray() for _ in types]
    for batch in raw_batches(records.order_by("pk")):
        slot, annotator, seconds, *kind, texts = zip(*batch, strict=True)
        coded = list(map(kinds.__getitem__, zip(*kind, strict=True))), list(map(position_of, texts))
        columns = slot, annotator, seconds, *coded
        for buffer, column, dtype in zip(buffers, columns, types, strict=True):
            buffer += np.array(column, dtype).data
    parts: list[Any] = list(map(np.frombuffer, buffers, types))
    parts += [[Kind(*kind) for kind in kinds], list(questions), list(answers)]
    return RatingArrays(study, *parts)


def with_plain_names(table: pd.DataFrame) -> pd.DataFrame:
    """Returns the table with text in place of its categoricals."""
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def _names(names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical(pd.array(names, dtype="str"))


def _read_frame(records: QuerySet[Any, Any], *columns: str) -> pd.DataFrame:
    """Returns these columns of the records, indexed by id."""
    cells: list[list[Any]] = [[] for _ in ("pk", *columns)]
    for batch in raw_batches(records.values_list("pk", *columns)):
        for column, more in zip(cells, zip(*batch, strict=True), strict=True):
            column += more
    arrays = (
        _names(each) if not each or isinstance(each[0], str) else np.array(each, np.int64)
        for each in cells[1:]
    )
    return pd.DataFrame(dict(zip(columns, arrays, strict=True)), np.array(cells[0], np.int64))


def _slots(study: Study) -> pd.DataFrame:
    """Returns each slot's item, pool and `extra_for`, and whether a pipeline added its item."""
    items, pools = (_read_frame(each.all(), "name")["name"] for each in (study.items, study.pools))
    slots = _read_frame(Slot.objects.filter(pool__study=study), "item", "pool", "extra_for")
    slots = slots[slots["item"].isin(items.index) & slots["pool"].isin(pools.index)]
    return slots.assign(
        is_added=slots["item"].isin(list(study.pipeline_items().values_list("pk", flat=True))),
        item=items.reindex(slots["item"]).array,
        pool=pools.reindex(slots["pool"]).array,
    )


def _annotators(study: Study) -> pd.DataFrame:
    people = _read_frame(Annotator.objects.filter(pool__study=study), "pseudonym", "source")
    is_simulated = people["source"] == Annotator.Source.SIMULATED.value
    return pd.DataFrame({"rater": people["pseudonym"], "simulated": is_simulated})
