"""Tells which of the feed's cursors a backup can serve. Others would miss changes silently."""

from contextlib import suppress
from datetime import datetime

from django.db import OperationalError, connection
from django.db.models import Max, Min
from pydantic import BaseModel

from venire.analytics.tables.reading import outlast_writers
from venire.annotation.models import HiddenRange, Rating
from venire.annotation.models.work import WITHDRAWN, StatusChange
from venire.exports.models import Restore


class FeedPosition(BaseModel):
    """The ids up to which a backup has every rating and change that its database ever gave out."""

    last_rating: int = 0
    last_change: int = 0
    restored_at: datetime | None = None
    """When that database was itself restored. Its cursors are signed with this."""


def settled_position() -> FeedPosition:
    """Returns a position below which nothing can appear any more. Call it before a backup reads.

    On PostgreSQL it waits for an import to end. If that takes too long, it vouches for no cursor.
    """
    tables = connection.introspection.table_names()  # they may be an earlier version's
    if StatusChange._meta.db_table not in tables:
        return FeedPosition()
    rating, change = _last_ids()
    if HiddenRange._meta.db_table in tables:
        staged = HiddenRange.objects.filter(model=Rating._meta.label_lower, was_visible=False)
        first = staged.aggregate(first=Min("first_id", default=rating + 1))["first"]
        rating = min(rating, first - 1)
    restores = Restore.objects.order_by("pk").values_list("created_at", flat=True)
    restored_at = restores.last() if Restore._meta.db_table in tables else None
    with suppress(OperationalError):
        outlast_writers(Rating)
        outlast_writers(StatusChange)
        return FeedPosition(last_rating=rating, last_change=change, restored_at=restored_at)
    return FeedPosition()


def record_restore(position: FeedPosition | None) -> None:
    """Records which of the earlier cursors still hold, once the backup's rows are in place."""
    rating, change = _last_ids()  # any higher id, even an erased rating's, is given out again
    if position is None:
        position = settled_position() if _lacks_no_id(rating, change) else FeedPosition()
    Restore.objects.create(
        last_rating=min(rating, position.last_rating),
        last_change=min(change, position.last_change),
        previous_at=position.restored_at,
    )


def _lacks_no_id(last_rating: int, last_change: int) -> bool:
    """Tells whether every id up to these is accounted for. A missing one may come later."""
    stored = Rating._base_manager.values("pk")
    erased = StatusChange.objects.filter(status=WITHDRAWN, rating_id__lte=last_rating)
    ratings = stored.union(erased.values("rating_id")).count()
    return (ratings, StatusChange.objects.count()) == (last_rating, last_change)


def _last_ids() -> tuple[int, int]:
    last = Max("pk", default=0)
    return (
        Rating._base_manager.aggregate(last=last)["last"],
        StatusChange.objects.aggregate(last=last)["last"],
    )
