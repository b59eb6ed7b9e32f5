"""Locks on a study.

Locks are taken in one order: the study's changes, study, annotator, assignment, slot. SQLite needs
only the first, because its transactions are immediate and so run one at a time.
"""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.files import locks as file_locks
from django.db import OperationalError, connection, connections, transaction

from venire.annotation.models import Annotator, HiddenRange
from venire.annotation.staging import delete_hidden_rows, studies_with_hidden_rows
from venire.annotation.statements import ANNOTATOR_STATE, LOCK_STUDY_AND_ANNOTATOR
from venire.annotation.transactions import consistent_read, wait_deadline, write_transaction

_IS_TAKEN = "the study is locked by another change"


@contextmanager
def lock_study_shared(study_id: int) -> Iterator[None]:
    """Opens a transaction for leases, ratings or judgments. Any number run side by side."""
    with write_transaction():
        _lock("pg_advisory_xact_lock_shared(%s)", study_id)
        yield


@contextmanager
def lock_annotator(annotator: Annotator) -> Iterator[None]:
    """Opens a shared transaction on the study, locks the annotator, and refreshes their state."""
    if "is_locked" in vars(annotator):  # this joins the transaction that is under way
        yield
        return
    with write_transaction():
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
    Without `wait`, a lock that is taken gives an `OperationalError`.
    """
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            take = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
            # Compiling a statement about many rows takes longer than running it.
            cursor.execute(f"SELECT {take}(0, %s), set_config('jit', 'off', TRUE)", [study_id])
            if cursor.fetchone()[0] is False:
                raise OperationalError(_IS_TAKEN)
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
def without_hidden_rows(study_id: int) -> Iterator[None]:
    """Reads at a moment when the study has no hidden rows, so that no cursor can pass any."""
    if connection.vendor != "sqlite":
        yield
        return
    with consistent_read():
        if not HiddenRange.objects.filter(study_id=study_id).exists():
            yield
            return
    with lock_changes(study_id):
        yield


def delete_abandoned_rows() -> None:
    """Deletes what killed processes left hidden. It waits for no change that is under way."""
    for study_id in studies_with_hidden_rows() if connection.vendor == "sqlite" else ():
        with suppress(OperationalError), lock_changes(study_id, wait=False):
            pass


@contextmanager
def _lock_file(study_id: int, *, wait: bool) -> Iterator[None]:
    """Locks the study's file beside the database. A killed process lets go of it at once."""
    database = Path(connection.settings_dict["NAME"]).resolve()
    (folder := database.parent / "locks").mkdir(exist_ok=True)
    deadline = wait_deadline() if wait else -math.inf
    file = os.open(folder / f"{database.name}-{study_id}", os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        while not file_locks.lock(file, file_locks.LOCK_EX | file_locks.LOCK_NB):
            if time.monotonic() >= deadline:
                raise OperationalError(_IS_TAKEN)
            time.sleep(0.01)
        yield
    finally:
        os.close(file)


def _lock(call: str, study_id: int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {call}", [study_id])
