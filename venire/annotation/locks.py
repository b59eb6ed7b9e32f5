"""Transactions on a study.

Locks are taken in one order: study, annotator, assignment, slot. SQLite needs none of them,
because its transactions are immediate and so run one at a time.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def writing_to(study_id: int) -> Iterator[None]:
    """For leases, ratings and judgments. Any number of these run side by side."""
    with transaction.atomic():
        _lock("pg_advisory_xact_lock_shared", study_id)
        yield


@contextmanager
def holding(study_id: int) -> Iterator[None]:
    """Waits for the study's writers and keeps new ones out."""
    with transaction.atomic():
        _lock("pg_advisory_xact_lock", study_id)
        yield


def _lock(function: str, study_id: int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [study_id])
