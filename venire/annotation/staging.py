"""Adds or deletes many rows at once, without holding SQLite's one writer for long.

New rows are written in short steps, hidden, and one short transaction reveals them all. Rows that
are to go are hidden in one short transaction, and deleted in steps. What is hidden when the
study's `lock_changes` ends is deleted, then or after a kill by whoever takes that lock next.

Nobody waits for PostgreSQL's writers, so there the rows are simply written in one transaction.
"""

import time
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

from django.apps import apps
from django.db import OperationalError, connection, models
from django.db.models import F, Max, Sum

from venire.annotation.bulk import Rows, id_list
from venire.annotation.chunks import in_chunks
from venire.annotation.models import Annotator, HiddenRange, StatusChange
from venire.annotation.transactions import short_step, wait_deadline

STEP_ROWS = 3000
DELETED_A_STEP = 1500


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


def delete_hidden_rows(study_id: int) -> None:
    """Deletes a study's hidden rows in short steps. Nobody else may be changing the study.

    A thread that limits its waits gives up here too, and leaves the rest to the next try.
    """
    ranges, deadline = HiddenRange.objects.filter(study_id=study_id), wait_deadline()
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


def delete_restored_hidden_rows() -> None:
    """Deletes the rows that were hidden when a backup was taken, from either database."""
    for study_id in studies_with_hidden_rows():
        delete_hidden_rows(study_id)


def studies_with_hidden_rows() -> set[int]:
    return set(HiddenRange.objects.values_list("study_id", flat=True))


def _hide(study_id: int, model: type[models.Model], ids: list[int], *, was_visible: bool) -> None:
    same = {"study_id": study_id, "model": model._meta.label_lower, "was_visible": was_visible}
    gaps = [(low, high) for low, high in pairwise(ids) if high - low > 1]
    firsts, lasts = ids[:1] + [high for _, high in gaps], [low for low, _ in gaps] + ids[-1:]
    columns = {name: [value] * len(firsts) for name, value in same.items()}
    Rows(HiddenRange, {**columns, "first_id": firsts, "last_id": lasts}).insert()
