"""Transactions on a study.

Locks are taken in one order: the study's changes, study, annotator, assignment, slot. SQLite needs
none of them, because its transactions are immediate and so run one at a time.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import OperationalError, connection, connections, transaction
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from venire.annotation.models import Annotator
from venire.annotation.statements import ANNOTATOR_STATE, LOCK_STUDY_AND_ANNOTATOR

# Less than the rating page's script waits for a reply, so that its retries do not pile up.
WEB_WAIT_SECONDS = 15
PREPARING_ATTEMPTS = 3

T = TypeVar("T")

# SQLite waits for its turn by sleeping for up to 100 ms at a time. Threads queue here instead.
_sqlite_queue = threading.RLock()


@contextmanager
def lock_study_shared(study_id: int) -> Iterator[None]:
    """Opens a transaction for leases, ratings or judgments. Any number run side by side."""
    with _queue_for_sqlite(), transaction.atomic():
        _lock("pg_advisory_xact_lock_shared(%s)", study_id)
        yield


@contextmanager
def lock_annotator(annotator: Annotator) -> Iterator[None]:
    """Opens a shared transaction on the study, locks the annotator, and refreshes their state."""
    if "is_locked" in vars(annotator):  # this joins the transaction that is under way
        yield
        return
    with _queue_for_sqlite(), transaction.atomic():
        rows = LOCK_STUDY_AND_ANNOTATOR.rows(study=annotator.pool.study_id, annotator=annotator.pk)
        if not rows:
            raise Annotator.DoesNotExist
        vars(annotator).update(
            zip(ANNOTATOR_STATE.names, ANNOTATOR_STATE.values(iter(rows[0])), strict=True)
        )
        vars(annotator)["is_locked"] = True
        try:
            yield
        finally:
            del vars(annotator)["is_locked"]


@contextmanager
def lock_study(study_id: int) -> Iterator[None]:
    """Opens a transaction that waits for the study's writers and keeps new ones out."""
    with _queue_for_sqlite(), transaction.atomic():
        _lock_changes(study_id)
        _lock("pg_advisory_xact_lock(%s)", study_id)
        yield


@contextmanager
def prepared_change(study_id: int, prepare: Callable[[], T]) -> Iterator[T]:
    """Calls `prepare` while annotators go on, and opens the transaction that stores its result.

    Nothing done under `lock_study` comes between the two. `prepare` only reads, and may be called
    again. On PostgreSQL annotators still go on in the transaction, until it calls `lock_study`.
    """
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        for _ in range(PREPARING_ATTEMPTS):
            with consistent_read():
                changes, prepared = _sqlite_changes(), prepare()
            with _queue_for_sqlite(), transaction.atomic():
                if _sqlite_changes() == changes:
                    _lock_changes(study_id)
                    yield prepared
                    return
    with _queue_for_sqlite(), transaction.atomic():
        _lock_changes(study_id)
        yield prepare()


def _lock_changes(study_id: int) -> None:
    """Keeps out other changes to the study, but not its annotators. SQLite only counts them.

    Whoever waits for this lock holds up no annotator, as they would by waiting for the study's.
    """
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA user_version = {(_sqlite_changes() + 1) % 2**31}")
    # Compiling a statement about many rows takes longer than running it.
    _lock("set_config('jit', 'off', TRUE), pg_advisory_xact_lock(0, %s)", study_id)


def _sqlite_changes() -> int:
    """Returns the count of changes to any study. It is in the file's header, and rolls back."""
    with connection.cursor() as cursor:
        count: int = cursor.execute("PRAGMA user_version").fetchone()[0]
    return count


@contextmanager
def _queue_for_sqlite() -> Iterator[None]:
    database = connections["default"]
    if database.vendor != "sqlite" or database.in_atomic_block:
        yield
        return
    if not _sqlite_queue.acquire(timeout=getattr(database, "lock_wait_seconds", -1)):
        raise OperationalError("database is locked")
    try:
        yield
    finally:
        _sqlite_queue.release()


def _lock(call: str, study_id: int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {call}", [study_id])


def limit_lock_waits(**_: Any) -> None:
    """Makes this thread give up on any lock after a while, with an `OperationalError`."""
    database = connections["default"]
    if "lock_wait_seconds" not in vars(database):
        vars(database)["lock_wait_seconds"] = WEB_WAIT_SECONDS
        if database.connection is not None:
            _set_lock_timeout(database)


@receiver(connection_created)
def _set_lock_timeout(connection: Any, **_: Any) -> None:
    if seconds := vars(connection).get("lock_wait_seconds"):
        setting = "PRAGMA busy_timeout" if connection.vendor == "sqlite" else "SET lock_timeout"
        with connection.cursor() as cursor:
            cursor.execute(f"{setting} = {round(1000 * seconds)}")


@contextmanager
def consistent_read() -> Iterator[None]:
    """Lets every query inside see the database as the first one did. No writer waits for it."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        # Django's own transactions are immediate here, and would lock the annotators out.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
