"""A study's stored records as tidy tables, for exports, the API and the report alike."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from django.db.models import Max, QuerySet

from venire.annotation.locks import holding
from venire.annotation.models import Annotator, Norm, Rating, Study
from venire.judges.importing import ATTRIBUTES
from venire.judges.models import Judge
from venire.judges.runs import current_judges, current_judgments
from venire.spec.study.items import IMAGE_COLUMNS, TEXT_COLUMNS

Row = Sequence[object]

# The status, in tables, of a counted rating that was ordered for a contested item.
EXTRA = "extra"
_SHOWN_FIRST = {None: "", False: "a", True: "b"}

# A record's id, and the index of one of its rows. Nothing comes before (0, 0).
Position = tuple[int, int]


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    next: Position | None


class Table(ABC):
    columns: Sequence[str]

    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    @abstractmethod
    def page(self, start: Position, size: int) -> Page: ...

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows(), columns=list(self.columns))


class StoredTable(Table):
    """Each database record gives one or more rows."""

    def __init__(self, study: Study) -> None:
        self.study = study

    @abstractmethod
    def records(self) -> QuerySet[Any, Any]:
        """Tuples that start with the record's id."""

    @abstractmethod
    def expand(self, record: Any) -> list[Row]: ...

    def rows(self) -> Iterator[Row]:
        # One query, so that a long export shows one moment even while people rate.
        for record in self.records().order_by("pk").iterator(chunk_size=5000):
            yield from self.expand(record)

    def page(self, start: Position, size: int) -> Page:
        # Ids are not committed in order. Once the writers are through, none below this is missing.
        with holding(self.study.pk):
            settled = self.records().model.objects.aggregate(last=Max("pk"))["last"] or 0
        records = self.records().filter(pk__range=(start[0], settled)).order_by("pk")
        rows: list[Row] = []
        for record in records.iterator(chunk_size=size + 1):
            for index, row in enumerate(self.expand(record)):
                if (record[0], index) < start:
                    continue
                if len(rows) == size:
                    return Page(rows, (record[0], index))
                rows.append(row)
        return Page(rows, None)


class RatingsTable(StoredTable):
    columns = (
        *("item", "rater", "pool", "question", "value"),
        *("status", "simulated", "language", "form_version", "seconds", "created_at"),
        "shown_first",
    )

    def __init__(
        self, study: Study, *, everything: bool = False, with_excluded: bool = False
    ) -> None:
        """With `everything`, also the surplus, excluded, extra and superseded ratings."""
        super().__init__(study)
        self._everything = everything
        self._statuses = [Rating.Status.COUNTED, *[Rating.Status.EXCLUDED] * with_excluded]
        self._questions = list(study.spec.form.fields)

    def records(self) -> QuerySet[Any, Any]:
        ratings = self.study.ratings.all()
        if not self._everything:
            ratings = ratings.filter(status__in=self._statuses, slot__extra_for="")
        return ratings.values_list(
            *("pk", "slot__item__name", "annotator__pseudonym", "slot__pool__name", "answers"),
            *("status", "annotator__source", "language", "form_version__number"),
            *("seconds", "created_at", "swapped", "slot__extra_for"),
        )

    def expand(self, record: Any) -> list[Row]:
        _, item, rater, pool, answers, status, source, *rest, swapped, extra_for = record
        if extra_for and status == Rating.Status.COUNTED:
            status = EXTRA
        details = (status, source == Annotator.Source.SIMULATED, *rest, _SHOWN_FIRST[swapped])
        return [
            (item, rater, pool, question, answers[question], *details)
            for question in self._questions
            if question in answers
        ]


class JudgmentsTable(StoredTable):
    columns = (
        *("item", "judge", "question", "value", "status", "simulated", "answer", "probabilities"),
        *("valid_mass", "method", "version", *ATTRIBUTES, "prompt", "reply", "created_at"),
        *("answer_ab", "answer_ba"),
    )

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._judges = {judge.pk: judge for judge in current_judges(study)}

    def records(self) -> QuerySet[Any, Any]:
        return (
            current_judgments(self.study)
            .filter(judge__in=self._judges)
            .values_list(
                *("pk", "item__name", "judge", "question", "value", "status", "answer"),
                *("probabilities", "valid_mass", "method", "prompt", "reply", "created_at"),
                *("answer_ab", "answer_ba"),
                named=True,
            )
        )

    def expand(self, record: Any) -> list[Row]:
        judge = self._judges[record.judge]
        shares = record.probabilities and json.dumps(record.probabilities, ensure_ascii=False)
        row = (
            *(record.item__name, judge.name, record.question, record.value, record.status),
            *(judge.source == Judge.Source.SIMULATED, record.answer, shares or None),
            *(record.valid_mass, record.method, judge.version),
            *(judge.attributes.get(key, "") for key in ATTRIBUTES),
            *(record.prompt, record.reply, record.created_at),
            *(record.answer_ab or None, record.answer_ba or None),
        )
        return [row]


class ItemsTable(StoredTable):
    """The columns of the item table that was loaded."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        used: dict[str, None] = dict.fromkeys(["item", "image", "prompt", "group"])
        for record in self.records().order_by("pk").iterator(chunk_size=5000):
            used.update(dict.fromkeys(self._cells(record)))
        self.columns = list(used)

    def records(self) -> QuerySet[Any, Any]:
        return self.study.items.values_list(
            "pk", "name", "group", "image_files", "texts", "metadata"
        )

    def expand(self, record: Any) -> list[Row]:
        cells = self._cells(record)
        return [[cells.get(column, "") for column in self.columns]]

    @staticmethod
    def _cells(record: Any) -> dict[str, str]:
        _, name, group, files, texts, metadata = record
        cells = {"item": name, "group": group, **dict(zip(IMAGE_COLUMNS, files, strict=False))}
        for part in TEXT_COLUMNS:
            for language, text in sorted(texts.get(part, {}).items()):
                cells[f"{part}.{language}" if language else part] = text
        return cells | dict(sorted(metadata.items()))


class NormsTable(StoredTable):
    columns = ("item", "pool", "question", "mean", "sd", "n")

    def records(self) -> QuerySet[Any, Any]:
        return Norm.objects.filter(slot__pool__study=self.study).values_list(
            "pk", "slot__item__name", "slot__pool__name", "question", "mean", "sd", "n"
        )

    def expand(self, record: Any) -> list[Row]:
        return [record[1:]]


class ComputedTable(Table):
    def __init__(self, frame: pd.DataFrame) -> None:
        self.columns = list(frame.columns)
        cells = frame.astype(object).where(frame.notna(), None)
        self._rows: list[Row] = list(cells.itertuples(index=False, name=None))

    def rows(self) -> Iterator[Row]:
        return iter(self._rows)

    def page(self, start: Position, size: int) -> Page:
        end = start[0] + size
        return Page(self._rows[start[0] : end], (end, 0) if end < len(self._rows) else None)
