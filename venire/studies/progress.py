"""Counts how far each pool has come. It reads the slots' counts, so ratings cost it nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from django.db.models import Count, Q, Sum
from django.utils import timezone

from venire.annotation.models import Annotator, Assignment, Norm, Pool, Rating, Slot, Study
from venire.annotation.slots import counted_ratings

PACE_WINDOW = timedelta(hours=1)
MIN_PACE_WINDOW = timedelta(minutes=1)
LATEST_RATINGS = 2000
LATEST_ANNOTATORS = 25
# Fewer ratings than this say too little about the pace, or about the time that one takes.
MIN_RATINGS = 5


@dataclass(frozen=True)
class PoolProgress:
    pool: Pool
    places: int
    extra_places: int
    places_filled: int
    items_finished: int
    annotators: int
    simulated_annotators: int
    ratings: dict[str, int]
    """How many ratings do not count, by status."""
    has_norms: bool
    seconds_per_rating: float | None
    ratings_per_hour: float | None
    """The present pace, or None if nobody has been rating lately."""

    @property
    def places_left(self) -> int:
        return self.places - self.places_filled

    @property
    def seconds_left(self) -> float | None:
        """Estimates the time until the quota is full, at the present pace."""
        if not self.places_left:
            return 0
        return self.ratings_per_hour and 3600 * self.places_left / self.ratings_per_hour

    @property
    def work_seconds_left(self) -> float | None:
        """Estimates the annotators' time that is still needed, added up."""
        if not self.places_left:
            return 0
        return self.seconds_per_rating and self.places_left * self.seconds_per_rating

    @property
    def cost_left(self) -> float | None:
        """Estimates the hourly pay and bonuses that are left, or is None if that cannot be told."""
        pay, bonus = self.pool.spec.pay_per_hour, self.pool.spec.bonus_per_item
        if not (pay or bonus) or (pay and self.work_seconds_left is None):
            return None
        hours = (self.work_seconds_left or 0) / 3600
        return hours * float(pay or 0) + self.places_left * float(bonus)


def pool_progress(study: Study, pools: Sequence[Pool] | None = None) -> list[PoolProgress]:
    """Returns the progress of `pools`, or of all the study's pools."""
    pace = _ratings_per_hour(study)
    uncounted: dict[int, dict[str, int]] = defaultdict(dict)
    others = study.ratings.exclude(status=Rating.Status.COUNTED)
    for pool, status, count in others.values_list("slot__pool", "status").annotate(Count("pk")):
        uncounted[pool][status] = count
    chosen = study.pools_in_order() if pools is None else pools
    return [_progress(pool, uncounted[pool.pk], pace.get(pool.pk)) for pool in chosen]


def _progress(pool: Pool, uncounted: dict[str, int], pace: float | None) -> PoolProgress:
    extra = sum(pool.slots.filter(extra_for__gt="").values_list("quota", flat=True))
    places = pool.item_count * pool.spec.ratings_per_item + extra
    still_open = pool.slots.filter(free__gt=0).aggregate(
        places=Sum("free", default=0), items=Count("pk", filter=Q(extra_for=""))
    )
    only_leased, full_by_lease = _only_leased(pool)
    annotators = pool.annotators.filter(rated_count__gt=0).aggregate(
        everyone=Count("pk"), simulated=Count("pk", filter=Q(source=Annotator.Source.SIMULATED))
    )
    return PoolProgress(
        pool=pool,
        places=places,
        extra_places=extra,
        places_filled=max(0, places - still_open["places"] - only_leased),
        items_finished=max(0, pool.item_count - still_open["items"] - full_by_lease),
        annotators=annotators["everyone"],
        simulated_annotators=annotators["simulated"],
        ratings=uncounted,
        has_norms=Norm.objects.filter(slot__pool=pool).exists(),
        seconds_per_rating=_median_seconds(pool),
        ratings_per_hour=pace,
    )


def _only_leased(pool: Pool) -> tuple[int, int]:
    """Counts the places, and the full items, that a lease has taken and no rating yet."""
    leases = Assignment.objects.filter(state=Assignment.State.LEASED, kind=Assignment.Kind.ITEM)
    leased = Slot.objects.filter(pk__in=leases.values("slot")).annotate(counted=counted_ratings())
    places = items = 0
    # The pool is picked here, so that no database starts from all of its slots.
    for own, quota, free, extra_for, count in leased.values_list(
        "pool", "quota", "free", "extra_for", "counted"
    ):
        if own == pool.pk and count < quota:
            places += quota - free - count
            items += not free and not extra_for
    return places, items


def _median_seconds(pool: Pool) -> float | None:
    """Returns the median time of a rating. A mean would count a page left open over lunch."""
    people = pool.annotators.filter(rated_count__gt=0, excluded_at=None).order_by("-pk")
    in_browser = people.filter(source=Annotator.Source.BROWSER).values_list("pk", flat=True)
    latest = list(in_browser[:LATEST_ANNOTATORS])
    timed = Rating.objects.filter(annotator__in=latest).values_list("seconds", flat=True)
    seconds = [each for each in timed[:LATEST_RATINGS] if each]
    return median(seconds) if len(seconds) >= MIN_RATINGS else None


def _ratings_per_hour(study: Study) -> dict[int, float]:
    """Returns each pool's pace, from its first rating of the past hour until now."""
    now = timezone.now()
    latest = study.ratings.order_by("-pk").values("pk")[:LATEST_RATINGS]
    recent = Rating.objects.filter(pk__in=latest, created_at__gt=now - PACE_WINDOW)
    times: dict[int, list[datetime]] = defaultdict(list)
    for pool, source, status, created_at in recent.values_list(
        "annotator__pool", "annotator__source", "status", "created_at"
    ):
        if source == Annotator.Source.BROWSER and status == Rating.Status.COUNTED:
            times[pool].append(created_at)
    return {
        pool: len(own) * (timedelta(hours=1) / max(now - min(own), MIN_PACE_WINDOW))
        for pool, own in times.items()
        if len(own) >= MIN_RATINGS
    }
