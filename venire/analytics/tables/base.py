"""The base classes of the tables, which can be filtered and read whole, in pages or as a file."""

import json
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.db.models import Q, QuerySet

from venire.analytics.tables.reading import last_settled_id
from venire.annotation.models import Study
from venire.tables.writing import write_batches
from venire.tables.writing.batches import Batch, in_columns

if TYPE_CHECKING:
    import pandas as pd

Row = Sequence[object]
NumberedRows = Generator[tuple[int, Row], None, None]

# A record's id, and the index of one of its rows. Nothing comes before (0, 0).
Position = tuple[int, int]


@dataclass(frozen=True)
class Filters:
    """The rows that are wanted: those with one of the names in each column that has any."""

    pool: Sequence[str] = ()
    question: Sequence[str] = ()
    item: Sequence[str] = ()
    rater: Sequence[str] = ()
    judge: Sequence[str] = ()
    status: Sequence[str] = ()
    since: datetime | None = None
    """Inclusive, where `until` is not, so that adjoining spans share no row."""
    until: datetime | None = None

    def given(self) -> dict[str, Any]:
        return {name: wanted for name, wanted in vars(self).items() if wanted}

    def condition(self, **lookups: str) -> Q:
        """Returns the filters as a database condition, given each column's field lookup."""
        ways = {column: f"{lookup}__in" for column, lookup in lookups.items()}
        ways |= {"since": "created_at__gte", "until": "created_at__lt"}
        return Q(**{ways[name]: wanted for name, wanted in self.given().items() if name in ways})

    def __str__(self) -> str:
        return "; ".join(
            f"{name} {wanted.isoformat() if isinstance(wanted, datetime) else ', '.join(wanted)}"
            for name, wanted in self.given().items()
        )


NO_FILTERS = Filters()


@dataclass(frozen=True)
class TablePage:
    rows: list[Row]
    next: Position | None


class StudyTable(ABC):
    columns: Sequence[str]
    types: Sequence[type] = ()
    """Each column's type, where that is known before the rows are read."""

    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    @abstractmethod
    def page(self, start: Position, size: int) -> TablePage: ...

    def batches(self) -> Iterator[Batch]:
        return in_columns(self.rows())

    def write(self, file_format: str) -> Iterator[bytes]:
        return write_batches(self.columns, self.batches(), file_format, self.types)

    def frame(self) -> "pd.DataFrame":
        import pandas as pd  # an export starts sooner without it

        return pd.DataFrame(self.rows(), columns=list(self.columns))


class StoredTable(StudyTable):
    """A table of database records. Each is a tuple that starts with the record's id."""

    def __init__(self, study: Study, filters: Filters = NO_FILTERS) -> None:
        self.study = study
        self.filters = filters

    @abstractmethod
    def records(self) -> QuerySet[Any, Any]: ...

    def row(self, record: Any) -> Row:
        return record[1:]

    def rows_of(self, records: QuerySet[Any, Any]) -> NumberedRows:
        """Yields each row with the id of its record. By default a record gives one row."""
        return ((record[0], self.row(record)) for record in records.iterator(chunk_size=2000))

    def rows(self) -> Iterator[Row]:
        # One query, so that a long export shows one moment even while people rate.
        return (row for _, row in self.rows_of(self.records().order_by("pk")))

    def page(self, start: Position, size: int) -> TablePage:
        settled = last_settled_id(self.records().model.objects.all(), self.study.pk)
        records = self.records().filter(pk__range=(start[0], settled)).order_by("pk")
        rows: list[Row] = []
        position = (0, 0)
        with closing(self.rows_of(records)) as found:
            for record, row in found:
                position = (record, position[1] + 1 if record == position[0] else 0)
                if position < start:
                    continue
                if len(rows) == size:
                    return TablePage(rows, position)
                rows.append(row)
        return TablePage(rows, None)


class ComputedTable(StudyTable):
    """A table held in a DataFrame."""

    def __init__(self, frame: "pd.DataFrame") -> None:
        self._frame = frame
        self.columns = list(frame.columns)
        cells = frame.astype(object).where(frame.notna(), None)
        self._rows: list[Row] = list(cells.itertuples(index=False, name=None))

    def filtered(self, filters: Filters) -> "ComputedTable":
        frame = self._frame
        for column, names in filters.given().items():
            frame = frame[frame[column].isin(names)]
        return self if frame is self._frame else ComputedTable(frame)

    def rows(self) -> Iterator[Row]:
        return iter(self._rows)

    def page(self, start: Position, size: int) -> TablePage:
        end = start[0] + size
        return TablePage(self._rows[start[0] : end], (end, 0) if end < len(self._rows) else None)


def where(table: "pd.DataFrame", is_kept: Any) -> "pd.DataFrame":
    """Returns the marked rows, without copying a table of which all are kept."""
    return table if is_kept.all() else table[is_kept]


def json_text(cell: object) -> str:
    """Writes JSON with sorted keys, since PostgreSQL and SQLite keep them in different orders."""
    return json.dumps(cell, ensure_ascii=False, sort_keys=True)
