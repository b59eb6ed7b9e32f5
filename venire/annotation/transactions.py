"""Opens transactions, and limits how long a web request waits for one."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection, connections, transaction
from django.db.backends.signals import connection_created
from django.dispatch import receiver

# Less than the rating page's script waits for a reply, so that its retries do not pile up.
WEB_WAIT_SECONDS = 15
# A process that has just begun to wait for SQLite's writer tries again every 25 ms or sooner.
PAUSE_SECONDS = 0.03

# SQLite waits for its turn by sleeping for up to 100 ms at a time. Threads queue here instead.
_sqlite_queue = threading.RLock()


@contextmanager
def write_transaction() -> Iterator[None]:
    """Opens a transaction. On SQLite everyone else waits for it, so keep it short."""
    with _queue_for_sqlite(), transaction.atomic():
        yield


@contextmanager
def short_step() -> Iterator[None]:
    """Opens one of many transactions, and afterwards gives those who waited their turn."""
    with write_transaction():
        start = time.monotonic()
        yield
    if not connection.in_atomic_block:
        time.sleep(min(3 * (time.monotonic() - start), PAUSE_SECONDS))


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


def wait_deadline() -> float:
    """Returns when this thread is to give up a wait that begins now, by `time.monotonic`."""
    return time.monotonic() + getattr(connections["default"], "lock_wait_seconds", math.inf)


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
