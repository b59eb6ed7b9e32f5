"""Runs hand-written SQL. The statements themselves are in `statements.py`.

The ORM takes several times longer to write a query than the database takes to answer it, and
PostgreSQL plans it anew each time. A `Statement` is written once, and planned once a connection.
"""

import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, cached_property
from itertools import count, islice
from typing import TYPE_CHECKING, Any, TypeVar

from django.db import connections
from django.db.models import DateTimeField, ForeignKey, IntegerField, Model
from django.db.models.base import ModelState

if TYPE_CHECKING:
    import psycopg

M = TypeVar("M", bound=Model)

# A connection that answered this recently is spared the round trip of a health check.
TRUSTED_SECONDS = 1

_VALUE = re.compile(r":(\w+)")
_POSTGRESQL_LINE = re.compile(r".*-- PostgreSQL$", re.MULTILINE)


Step = tuple["Statement", dict[str, Any]]
"""A statement with its values, not yet run."""


class Statement:
    """SQL with `:name` for a value. SQLite skips the lines that end in `-- PostgreSQL`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.names: list[str] = list(dict.fromkeys(_VALUE.findall(text)))
        self.sqlite_text = _POSTGRESQL_LINE.sub("", text)

    def rows(self, *along_with: Step, **values: object) -> list[Any]:
        rows: list[Any] = run_combined(*along_with, (self, values)).fetchall()
        return rows

    def execute(self, **values: Any) -> Any:
        """Runs the statement and returns the driver's cursor, to be read before the next run."""
        return run_combined((self, values))


def run_combined(*steps: Step) -> Any:
    """Runs statements in one round trip, and returns the cursor of the last.

    On PostgreSQL none sees what the others change, so they must not depend on each other.
    """
    database = connections["default"]
    if time.monotonic() < getattr(database.connection, "venire_trusted_until", 0):
        database.health_check_done = True
    database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        if database.vendor == "postgresql":
            return _run_on_postgresql(database.connection, steps)
        adapt = database.ops.adapt_datetimefield_value
        for statement, values in steps:
            adapted = {n: adapt(v) if isinstance(v, datetime) else v for n, v in values.items()}
            cursor = database.connection.execute(statement.sqlite_text, adapted)
        return cursor


def _run_on_postgresql(connection: Any, steps: Sequence[Step]) -> "psycopg.RawCursor[Any]":
    text = _postgresql_text(*[statement for statement, _ in steps])
    # Each text has a cursor of its own, which remembers how to convert its values.
    cursors: dict[bytes, psycopg.RawCursor[Any]]
    cursors = vars(connection).setdefault("venire_cursors", {})
    if text not in cursors:
        from psycopg import RawCursor  # slow to import, and SQLite does without
        from psycopg.types.datetime import TimestamptzLoader
        from psycopg.types.numeric import Int8Dumper

        # Django switches preparing off. Its own cursors still prepare nothing after this.
        connection.prepare_threshold = 5
        cursor = cursors[text] = RawCursor(connection)
        # Or each mix of small and large numbers would be prepared apart.
        cursor.adapters.register_dumper(int, Int8Dumper)
        cursor.adapters.register_loader("timestamptz", TimestamptzLoader)  # Django's is slower
    in_order = [values[name] for statement, values in steps for name in statement.names]
    cursor = cursors[text].execute(text, in_order, prepare=True)
    connection.venire_trusted_until = time.monotonic() + TRUSTED_SECONDS
    return cursor


@cache
def _postgresql_text(*statements: Statement) -> bytes:
    """Makes one statement of several, and numbers their values."""
    numbers = count(1)

    def numbered(statement: Statement) -> str:
        number_of = {name: next(numbers) for name in statement.names}
        return _VALUE.sub(lambda value: f"${number_of[value[1]]}", statement.text)

    *texts, last = map(numbered, statements)
    before = ", ".join(f"step_{n} AS ({text}\n)" for n, text in enumerate(texts))
    return (f"WITH {before} {last}" if before else last).encode()


def stored_record(model: type[M], names: Sequence[str], values: Sequence[Any]) -> M:
    """Makes an instance as unpickling does, which takes a fraction of `from_db`'s time."""
    record, state = object.__new__(model), ModelState()
    state.adding, state.db = False, "default"
    vars(record).update(zip(names, values, strict=True), _state=state)
    return record


class Columns:
    """A model's columns in a SELECT, where its table goes by the model's name."""

    def __init__(self, model: type[Model], only: Sequence[str] = ()) -> None:
        self.model = model
        self.fields = [f for f in model._meta.fields if not only or f.name in only]
        self.names = [field.attname for field in self.fields]

    def __str__(self) -> str:
        return ", ".join(f'{self.model._meta.model_name}."{f.column}"' for f in self.fields)

    def values(self, cells: Iterator[Any]) -> list[Any]:
        """Takes its own cells from a row, and converts them as the ORM would."""
        values = list(islice(cells, len(self.fields)))
        for index, convert, column, database in self._converters:
            values[index] = convert(values[index], column, database)
        return values

    def record(self, cells: Iterator[Any]) -> Model:
        return stored_record(self.model, self.names, self.values(cells))

    @cached_property
    def _converters(self) -> list[tuple[int, Any, Any, Any]]:
        database = connections["default"]  # converters read only its settings
        columns = [field.get_col(self.model._meta.db_table) for field in self.fields]
        return [
            (index, convert, column, database)
            for index, column in enumerate(columns)
            for convert in database.ops.get_db_converters(column)
            + column.get_db_converters(database)
        ]


class Select(Statement):
    """A query whose rows give one model instance for each of the parts. `rest` begins with FROM."""

    def __init__(self, parts: Sequence[Columns], rest: str) -> None:
        super().__init__(f"SELECT {', '.join(map(str, parts))} {rest}")
        self._parts = parts

    def records(self, *along_with: Step, **values: object) -> list[list[Any]]:
        rows = map(iter, self.rows(*along_with, **values))
        return [[part.record(cells) for part in self._parts] for cells in rows]


def insert(record: Model, *along_with: Step) -> None:
    """Saves a new record, as its `save` would, in one round trip with the other steps."""
    cursor = run_combined(*along_with, insert_step(record))
    # SQLite has RETURNING only from 3.35 on.
    record.pk = cursor.lastrowid if isinstance(cursor, sqlite3.Cursor) else cursor.fetchone()[0]
    record._state.adding, record._state.db = False, "default"


def insert_step(record: Model) -> Step:
    database = connections["default"]
    statement, to_convert = _insertion(type(record))
    values = vars(record)
    converted = {f.attname: f.get_db_prep_save(values[f.attname], database) for f in to_convert}
    return statement, values | converted


@cache
def _insertion(model: type[Model]) -> tuple[Statement, list[Any]]:
    """Returns a model's INSERT, and the fields whose values the drivers cannot take as they are."""
    fields = [field for field in model._meta.fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = ", ".join(f":{field.attname}" for field in fields)
    text = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({values})"
    to_convert = [f for f in fields if not isinstance(f, ForeignKey | IntegerField | DateTimeField)]
    return Statement(f"{text}\nRETURNING id -- PostgreSQL"), to_convert
