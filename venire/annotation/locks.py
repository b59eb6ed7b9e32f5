"""Transactions on a study.

Locks are taken in one order: the study's changes, study, annotator, assignment, slot. SQLite needs
only the first, because its transactions are immediate and so run one at a time.
"""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.files import locks as file_locks
from django.db import OperationalError, connection, connections, transaction
from django.db.backends.signals import connection_created
from django.db.models import Max
from django.dispatch import receiver

from venire.annotation.bulk import id_list
from venire.annotation.models import Annotator, HiddenRange, StatusChange
from venire.annotation.statements import ANNOTATOR_STATE, LOCK_STUDY_AND_ANNOTATOR

# Less than the rating page's script waits for a reply, so that its retries do not pile up.
WEB_WAIT_SECONDS = 15
# A process that has just begun to wait for SQLite's writer tries again every 25 ms or sooner.
PAUSE_SECONDS = 0.03
DELETED_A_STEP = 1500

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
    with lock_changes(study_id), write_transaction():
        _lock("pg_advisory_xact_lock(%s)", study_id)
        yield


@contextmanager
def lock_changes(study_id: int, *, wait: bool = True) -> Iterator[None]:
    """Keeps out whoever calls `lock_study`, but not the annotators, while a change is prepared.

    On PostgreSQL this is a transaction. On SQLite it is not, so write only through `staging.py`
    and in one `write_transaction`. Whoever waits for this lock holds up no annotator.
    """
    if connection.vendor == "postgresql":
        with transaction.atomic():
            # Compiling a statement about many rows takes longer than running it.
            _lock("set_config('jit', 'off', TRUE), pg_advisory_xact_lock(0, %s)", study_id)
            yield
        return
    held = vars(connections["default"]).setdefault("changed_studies", set())
    if study_id in held:
        yield
        return
    # In a transaction we are the one writer, for whom the lock's holder may be waiting.
    with _lock_file(study_id, wait=wait and not connection.in_atomic_block):
        delete_hidden_rows(study_id)
        held.add(study_id)
        try:
            yield
        finally:
            held.remove(study_id)
            if not connection.needs_rollback:
                with suppress(OperationalError):  # they stay hidden until the next try
                    delete_hidden_rows(study_id)


@contextmanager
def _lock_file(study_id: int, *, wait: bool) -> Iterator[None]:
    """Locks the study's file beside the database. A killed process lets go of it at once."""
    database = Path(connection.settings_dict["NAME"]).resolve()
    (folder := database.parent / "locks").mkdir(exist_ok=True)
    deadline = _deadline() if wait else -math.inf
    file = os.open(folder / f"{database.name}-{study_id}", os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        while not file_locks.lock(file, file_locks.LOCK_EX | file_locks.LOCK_NB):
            if time.monotonic() >= deadline:
                raise OperationalError("the study is locked by another change")
            time.sleep(0.01)
        yield
    finally:
        os.close(file)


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


def delete_hidden_rows(study_id: int) -> None:
    """Deletes a study's hidden rows in short steps. Nobody else may be changing the study.

    A thread that limits its waits gives up here too, and leaves the rest to the next try.
    """
    ranges, deadline = HiddenRange.objects.filter(study_id=study_id), _deadline()
    # Rows go before those that they refer to, which were written earlier or hidden later.
    for hidden in ranges.filter(was_visible=False).order_by("-pk"), ranges.order_by("pk"):
        while hidden.exists():
            with short_step():
                _delete_first_rows(list(hidden[:DELETED_A_STEP]))
            if time.monotonic() >= deadline and ranges.exists():
                raise OperationalError("the study is locked while an import's rows are deleted")


def _delete_first_rows(ranges: list[HiddenRange]) -> None:
    """Deletes one step's worth of rows from these ranges, all of the first one's table."""
    first, ids, emptied = ranges[0], list[int](), []
    model = apps.get_model(first.model)
    # Deleting a person takes queries of its own.
    most = max(1, DELETED_A_STEP // 50) if model is Annotator else DELETED_A_STEP
    for each in takewhile(lambda each: each.model == first.model, ranges):
        ids += (taken := range(each.first_id, each.last_id + 1)[: most - len(ids)])
        each.first_id += len(taken)
        if each.first_id <= each.last_id:
            each.save()
            break
        emptied.append(each.pk)
    logged = StatusChange.objects.aggregate(last=Max("pk", default=0))["last"]
    model._base_manager.filter(pk__in=id_list(ids)).only("pk").delete()
    if not first.was_visible:  # the feed must not withdraw what it never gave
        StatusChange.objects.filter(pk__gt=logged).delete()
    HiddenRange.objects.filter(pk__in=id_list(emptied)).delete()


def _deadline() -> float:
    return time.monotonic() + getattr(connections["default"], "lock_wait_seconds", math.inf)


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
