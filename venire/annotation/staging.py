"""Adds or deletes many rows at once, without holding SQLite's one writer for long.

New rows are written in short steps, hidden, and one short transaction reveals them all. Rows that
are to go are hidden in one short transaction, and deleted in steps. What is hidden when the
study's `lock_changes` ends is deleted, then or after a kill by whoever takes that lock next.

Nobody waits for PostgreSQL's writers, so there the rows are simply written in one transaction.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

from django.db import OperationalError, connection, models
from django.db.models import F, Sum

from venire.annotation.bulk import Rows
from venire.annotation.chunks import in_chunks
from venire.annotation.locks import consistent_read, delete_hidden_rows, lock_changes, short_step
from venire.annotation.models import HiddenRange

STEP_ROWS = 3000


class Staging:
    """The new rows of one change to a study. Use it inside `lock_changes`."""

    def __init__(self, study_id: int) -> None:
        self._study_id, self._hidden = study_id, 0

    def insert(self, rows: Rows, **keys: Sequence[int | None]) -> list[int]:
        """Does what `Rows.insert` does, but nobody sees the rows yet."""
        if connection.vendor != "sqlite":
            return rows.insert(**keys)
        ids = list[int]()
        for part in rows.split(STEP_ROWS, **keys):
            with short_step():
                ids += (new := part.insert())
                _hide(self._study_id, rows.model, new, was_visible=False)
        self._hidden += len(ids)
        return ids

    def reveal(self) -> None:
        """Makes all the rows visible. Call it in the transaction that completes the change."""
        if not self._hidden:
            return
        ranges = HiddenRange.objects.filter(study_id=self._study_id, was_visible=False)
        if ranges.aggregate(rows=Sum(F("last_id") - F("first_id") + 1))["rows"] != self._hidden:
            raise OperationalError("Another process ignored the study's lock. Nothing was stored.")
        ranges.delete()


def delete_rows(study_id: int, model: type[models.Model], ids: Iterable[int]) -> None:
    """Deletes rows, as far as any reader can tell. Call it in a transaction in `lock_changes`.

    They really go in the order of the calls, so begin with those that refer to others.
    """
    if connection.vendor == "sqlite":
        _hide(study_id, model, sorted(ids), was_visible=True)
        return
    for chunk in in_chunks(ids):
        model._base_manager.filter(pk__in=chunk).only("pk").delete()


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
    for study_id in _studies_with_hidden_rows() if connection.vendor == "sqlite" else ():
        with suppress(OperationalError), lock_changes(study_id, wait=False):
            pass


def delete_restored_hidden_rows() -> None:
    """Deletes the rows that were hidden when a backup was taken, from either database."""
    for study_id in _studies_with_hidden_rows():
        delete_hidden_rows(study_id)


def _studies_with_hidden_rows() -> set[int]:
    return set(HiddenRange.objects.values_list("study_id", flat=True))


def _hide(study_id: int, model: type[models.Model], ids: list[int], *, was_visible: bool) -> None:
    same = {"study_id": study_id, "model": model._meta.label_lower, "was_visible": was_visible}
    gaps = [(low, high) for low, high in pairwise(ids) if high - low > 1]
    firsts, lasts = ids[:1] + [high for _, high in gaps], [low for low, _ in gaps] + ids[-1:]
    columns = {name: [value] * len(firsts) for name, value in same.items()}
    Rows(HiddenRange, {**columns, "first_id": firsts, "last_id": lasts}).insert()
