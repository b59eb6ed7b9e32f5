"""Reading many records while people rate, without making anyone wait."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import OperationalError, connection, transaction
from django.db.models import Model, QuerySet

from venire.annotation.locks import without_hidden_rows
from venire.tables.writing.batches import BATCH_ROWS

WAIT_SECONDS = 60

_WRITERS = """
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = %s::regclass AND mode = 'RowExclusiveLock' AND pid <> pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def last_settled_id(records: QuerySet[Any, Any], study_id: int) -> int:
    """Returns the highest id, once no record of the study can appear below it any more."""
    with without_hidden_rows(study_id):
        last = records.order_by("-pk").values_list("pk", flat=True).first() or 0
    outlast_writers(records.model)
    return last


def outlast_writers(model: type[Model]) -> None:
    """Waits until no row can be committed below the ids that have been read so far.

    PostgreSQL does not commit ids in order. But whoever has drawn a lower one holds a lock on the
    table by then, so it is enough to outlast those who hold one now. Later writers go ahead.
    """
    if connection.vendor == "postgresql":
        table = model._meta.db_table
        writers, deadline, pause = _writers(table), time.monotonic() + WAIT_SECONDS, 0.002
        while writers:
            if time.monotonic() > deadline:
                raise OperationalError("A long import is still running. Try again later.")
            time.sleep(pause := min(2 * pause, 0.2))
            writers &= _writers(table)


def _writers(table: str) -> set[str]:
    with connection.cursor() as cursor:
        cursor.execute(_WRITERS, [table])
        return {name for (name,) in cursor.fetchall()}


def raw_batches(records: QuerySet[Any, Any]) -> Iterator[list[tuple[Any, ...]]]:
    """Yields a query's rows as the driver gives them, since Django's conversions are slow.

    Outside a transaction, PostgreSQL would compute the last row before it sent the first.
    """
    try:
        query = records.query.sql_with_params()
    except EmptyResultSet:  # as for a filter on an empty list
        return
    starts_one = connection.vendor == "postgresql" and not connection.in_atomic_block
    with transaction.atomic() if starts_one else nullcontext(), connection.chunked_cursor() as rows:
        if starts_one:  # compiling the query would hold up the first row, and gain nothing
            connection.cursor().execute("SET LOCAL jit = off")
        rows.execute(*query)
        while batch := rows.fetchmany(BATCH_ROWS):
            yield batch


def parse_json_column(texts: Sequence[str | None]) -> list[Any]:
    """Parses a column of JSON in one call. Equal texts share one result, so change none."""
    distinct = dict.fromkeys(texts)
    parsed = json.loads(f"[{','.join(text or 'null' for text in distinct)}]")
    return list(map(dict(zip(distinct, parsed, strict=True)).__getitem__, texts))
