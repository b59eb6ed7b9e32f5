"""How far each pool has come."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from venire.annotation.models import Annotator, Norm, Pool, Rating, Study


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
    """By status."""
    has_norms: bool


def pool_progress(study: Study) -> list[PoolProgress]:
    return [_progress(pool) for pool in study.pools_in_order()]


def _progress(pool: Pool) -> PoolProgress:
    ratings = Rating.objects.filter(slot__pool=pool)
    by_status: Counter[str] = Counter()
    filled = finished = 0
    per_slot = ratings.values_list("slot", "slot__quota", "slot__extra_for", "status")
    for _, quota, extra_for, status, count in per_slot.annotate(Count("pk")):
        by_status[status] += count
        if status == Rating.Status.COUNTED:
            filled += min(count, quota)
            finished += 0 < quota <= count and not extra_for
    annotators = pool.annotators.filter(rated_count__gt=0).aggregate(
        everyone=Count("pk"), simulated=Count("pk", filter=Q(source=Annotator.Source.SIMULATED))
    )
    return PoolProgress(
        pool=pool,
        places=pool.slots.aggregate(places=Sum("quota", default=0))["places"],
        extra_places=sum(pool.slots.exclude(extra_for="").values_list("quota", flat=True)),
        places_filled=filled,
        items_finished=finished,
        annotators=annotators["everyone"],
        simulated_annotators=annotators["simulated"],
        ratings=dict(by_status),
        has_norms=Norm.objects.filter(slot__pool=pool).exists(),
    )
