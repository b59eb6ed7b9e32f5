"""The feed of changes to the ratings, which gives each change once.

A cursor (rating, change) says that the reader has every rating up to that id, each with the status
that it had after that change. A page first brings the statuses of those ratings up to date, and
then adds new ratings as they stood at the same change.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from venire.analytics.tables.base import Row
from venire.analytics.tables.ratings import RatingsTable
from venire.analytics.tables.reading import last_settled_id
from venire.annotation.chunks import in_chunks
from venire.annotation.models import Rating, Study
from venire.annotation.models.work import WITHDRAWN, StatusChange

COLUMNS = ("rating", *RatingsTable.columns)

Cursor = tuple[int, int]
# A rating's id, and the status to give it.
Entry = tuple[int, str]


@dataclass(frozen=True)
class Changes:
    rows: list[Row]
    cursor: Cursor
    has_more: bool


def changes_since(study: Study, cursor: Cursor, size: int, pools: Sequence[str] = ()) -> Changes:
    """Returns at most `size` changes after the cursor, each with all the rows of its rating."""
    rating, change = cursor
    log, ratings = StatusChange.objects.filter(study_id=study.pk), study.ratings.all()
    last_change = max(change, last_settled_id(log, study.pk))
    if pools:
        ids = list(study.pools.filter(name__in=pools).values_list("pk", flat=True))
        log, ratings = log.filter(pool_id__in=ids), ratings.filter(slot__pool__in=ids)

    due = log.filter(pk__gt=change, pk__lte=last_change, rating_id__lte=rating).order_by("pk")
    changed = list(due.values_list("pk", "rating_id", "status")[:size])
    entries = [(rating_id, status) for _, rating_id, status in changed]
    if len(changed) == size:
        return Changes(_rows(study, entries), (rating, changed[-1][0]), has_more=True)

    room = size - len(changed)
    last_rating = max(rating, last_settled_id(study.ratings.all(), study.pk))
    added = ratings.filter(pk__gt=rating, pk__lte=last_rating).order_by("pk")
    new = list(added.values_list("pk", "status")[:room])
    # Read after the ratings, so it holds whatever has moved them on. The earliest entry wins.
    then = dict(log.filter(pk__gt=last_change).order_by("-pk").values_list("rating_id", "was"))
    entries += [(rating_id, then.get(rating_id, status)) for rating_id, status in new]
    is_full = len(new) == room
    reached = (new[-1][0] if is_full else last_rating, last_change)
    # An import that ended meanwhile has given its new ratings, and owes its revisions.
    has_more = is_full or any(then.get(pk) == Rating.Status.SUPERSEDED for pk, _ in new)
    return Changes(_rows(study, entries), reached, has_more)


def _rows(study: Study, entries: list[Entry]) -> list[Row]:
    """Returns the entries' rows. A rating that has been erased since gives only its withdrawal."""
    table = RatingsTable(study, everything=True)
    stored: dict[int, list[Row]] = defaultdict(list)
    extra_for: dict[int, str] = {}
    for ids in in_chunks({rating_id for rating_id, _ in entries}):
        records = table.records().filter(pk__in=ids)
        extra_for.update(records.values_list("pk", "slot__extra_for"))
        for rating_id, row in table.rows_of(records):
            stored[rating_id].append(row)
    at = table.columns.index("status")
    rows: list[Row] = []
    for rating_id, status in entries:
        own = [[None] * len(table.columns)] if status == WITHDRAWN else stored[rating_id]
        for row in own:
            shown = table.shown_status(status, extra_for.get(rating_id, ""), item=row[0])
            rows.append((rating_id, *row[:at], shown, *row[at + 1 :]))
    return rows
