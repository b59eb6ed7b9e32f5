"""People from a panel who left without completing. The panel sends others in their place."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from venire.annotation.models import Annotator, Pool, Rating, Slot, Study


def _idle_limit(pool: Pool) -> timedelta:
    return timedelta(minutes=pool.study.spec.lease_minutes)


def is_idle(annotator: Annotator, at: datetime) -> bool:
    """Whether someone from a panel had done nothing for as long as a lease lasts."""
    pool, since = annotator.pool, annotator.active_at
    return bool(since and since < at - _idle_limit(pool) and pool.has_paid_panel)


def dropouts(pool: Pool) -> QuerySet[Annotator]:
    """Returns those who stopped or are idle, short of their share.

    Without a panel nobody is replaced, and people may take as long as they like.
    """
    if not pool.has_paid_panel:
        return pool.annotators.none()
    is_away = Q(outcome="", active_at__lt=timezone.now() - _idle_limit(pool))
    has_left = Q(outcome=Annotator.Outcome.STOPPED) | is_away
    if share := pool.spec.items_per_annotator:
        has_left &= Q(rated_count__lt=share)
    return pool.annotators.filter(has_left, source=Annotator.Source.BROWSER)


def _replaces_dropouts(pool: Pool) -> bool:
    return pool.has_paid_panel and bool(pool.spec.items_per_annotator)


def _replaceable_ratings(pool: Pool) -> QuerySet[Rating]:
    """Returns the dropouts' ratings, which count until someone needs their places for a share."""
    counted = Rating.objects.filter(status=Rating.Status.COUNTED, slot__quota__gt=0)
    return counted.filter(annotator__in=dropouts(pool))


def has_dropout_places(pool: Pool) -> bool:
    return _replaces_dropouts(pool) and _replaceable_ratings(pool).exists()


def take_dropout_place(annotator: Annotator) -> Slot | None:
    """Makes a replaceable rating surplus, for a lease to take its place in the same transaction.

    If that lease ends without a rating, the surplus one counts again.
    """
    if not _replaces_dropouts(annotator.pool):
        return None
    seen = annotator.assignments.values("item")
    ratings = _replaceable_ratings(annotator.pool).exclude(slot__item__in=seen)
    slots = Slot.objects.filter(pk__in=ratings.values("slot")).order_by("position")
    slot = slots.select_for_update(skip_locked=True, no_key=True).first()
    if slot and (rating := ratings.filter(slot=slot).last()):
        still_counted = Rating.objects.filter(pk=rating.pk, status=Rating.Status.COUNTED)
        return slot if still_counted.update(status=Rating.Status.SURPLUS) else None
    return None


def stop_idle_clocks(study: Study) -> None:
    """Clears everyone's last activity, so that nobody becomes a dropout during a pause."""
    for pool in study.pools.all():
        pool.annotators.filter(outcome="").exclude(pk__in=dropouts(pool)).update(active_at=None)


def start_idle_clocks(study: Study) -> None:
    waiting = Annotator.objects.filter(pool__study=study, outcome="", active_at=None)
    waiting.filter(source=Annotator.Source.BROWSER).update(active_at=timezone.now())
