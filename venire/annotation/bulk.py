"""Writes many rows while others wait. The ORM takes ten times as long as the database does."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import chain
from typing import Any

from django.db import connection, connections, models
from django.db.models.expressions import RawSQL

from venire.annotation.chunks import MAX_VALUES

BATCH_ROWS = 5000
_TEXTS = (models.CharField, models.TextField)
_STORED_AS_GIVEN = (*_TEXTS, models.IntegerField, models.FloatField, models.BooleanField)


def id_list(ids: Iterable[int]) -> RawSQL:
    """Returns any number of ids as one value, for an `__in` lookup."""
    listed = ",".join(map(str, ids))
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [f"{{{listed}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [f"[{listed}]"])


class Rows:
    """Rows that have been converted for the database, so that writing them is all that is left."""

    def __init__(self, model: type[models.Model], columns: Mapping[str, Sequence[Any]]) -> None:
        """`columns` has each field's values, under names such as `study_id`."""
        self._fields: dict[str, Any] = {field.attname: field for field in model._meta.fields}
        self.model, self._table = model, model._meta.db_table
        self._columns = {name: _converted(self._fields[name], columns[name]) for name in columns}

    @classmethod
    def of(cls, model: type[models.Model], records: Sequence[Any], *names: str) -> "Rows":
        """Takes these fields of the records, or else all but the id."""
        names = names or tuple(
            field.attname for field in model._meta.fields if not field.primary_key
        )
        return cls(model, {name: [getattr(record, name) for record in records] for name in names})

    def split(self, size: int, **keys: Sequence[int | None]) -> Iterator["Rows"]:
        """Yields the rows in parts of this size. `keys` are as for `insert`."""
        columns = self._columns | keys
        for batch in _batches(columns, size):
            part = copy(self)
            part._columns = dict(zip(columns, batch, strict=True))
            yield part

    def insert(self, **keys: Sequence[int | None]) -> list[int]:
        """Adds the rows, and returns their ids. `keys` are further columns, of other rows' ids."""
        columns, ids = self._columns | keys, list[int]()
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                for batch in _batches(columns, BATCH_ROWS):
                    statement = f"{self._into(columns)} {self._as_table(columns)} RETURNING id"
                    cursor.execute(statement, [*map(_as_json, batch)])
                    ids += [pk for (pk,) in cursor.fetchall()]
                return ids
            # Binding values takes longer than storing them, so one that all rows share goes once.
            same = {n: v[0] for n, v in columns.items() if len(v) > 1 and v.count(v[0]) == len(v)}
            same = same if len(same) < len(columns) else {}
            own = {name: values for name, values in columns.items() if name not in same}
            select = f"{self._into([*same, *own])} SELECT {'%s, ' * len(same)}* FROM"
            row = f"({', '.join(['%s'] * len(own))})"
            for batch in _batches(own, MAX_VALUES // len(own)):
                count, cells = len(batch[0]), chain.from_iterable(zip(*batch, strict=True))
                statement = f"{select} (VALUES {', '.join([row] * count)})"
                cursor.execute(statement, [*same.values(), *cells])
                ids += range(cursor.lastrowid - count + 1, cursor.lastrowid + 1)  # one writer
        return ids

    def update(self, ids: Sequence[int]) -> None:
        """Writes the rows over those with these ids."""
        columns, names = self._columns | {"id": ids}, list(map(self._quoted, self._columns))
        with connection.cursor() as cursor:
            for batch in _batches(columns, BATCH_ROWS):
                if connection.vendor == "postgresql":
                    changes = ", ".join(f"{name} = given.{name}" for name in names)
                    cursor.execute(
                        f"UPDATE {self._table} stored SET {changes}"
                        f" FROM ({self._as_table(columns)}) given WHERE stored.id = given.id",
                        [*map(_as_json, batch)],
                    )
                else:
                    changes = ", ".join(f"{name} = %s" for name in names)
                    statement = f"UPDATE {self._table} SET {changes} WHERE id = %s"
                    cursor.executemany(statement, list(zip(*batch, strict=True)))

    def _into(self, names: Iterable[str]) -> str:
        return f"INSERT INTO {self._table} ({', '.join(map(self._quoted, names))})"

    def _quoted(self, name: str) -> str:
        return f'"{self._fields[name].column}"'

    def _as_table(self, names: Iterable[str]) -> str:
        """Returns PostgreSQL's query that makes rows of one JSON list for each column."""
        # A cast to a text's own type would cut a long one short, where it should be refused.
        types = {
            self._quoted(name): "text" if isinstance(field, _TEXTS) else field.db_type(connection)
            for name, field in ((name, self._fields[name]) for name in names)
        }
        cells = ", ".join(f"{name}::{kind}" for name, kind in types.items())
        lists = ", ".join(["json_array_elements_text(%s::json)"] * len(types))
        return f"SELECT {cells} FROM ROWS FROM ({lists}) AS cells ({', '.join(types)})"


def _converted(field: Any, values: Sequence[Any]) -> Sequence[Any]:
    if field.is_relation or isinstance(field, _STORED_AS_GIVEN):
        return values
    # A column often repeats one object, which is then converted once.
    distinct, database = {id(value): value for value in values}, connections["default"]
    if isinstance(field, models.JSONField):
        stored = {key: None if v is None else json.dumps(v) for key, v in distinct.items()}
    else:
        stored = {key: field.get_db_prep_save(v, database) for key, v in distinct.items()}
    return [stored[id(value)] for value in values]


def _batches(columns: Mapping[str, Sequence[Any]], size: int) -> Iterator[list[Sequence[Any]]]:
    [count] = {len(values) for values in columns.values()}
    for start in range(0, count, size):
        yield [values[start : start + size] for values in columns.values()]


def _as_json(values: Sequence[Any]) -> str:
    return json.dumps(values, default=str)
