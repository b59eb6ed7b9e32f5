"""How far each pool has come."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q

from venire.annotation.models import Annotator, Norm, Pool, Rating, Study


@dataclass(frozen=True)
class PoolProgress:
    pool: Pool
    places: int
    """Items times the quota."""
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
    quota = pool.spec.ratings_per_item
    ratings = Rating.objects.filter(slot__pool=pool)
    by_status: Counter[str] = Counter()
    filled = finished = 0
    for _, status, count in ratings.values_list("slot", "status").annotate(Count("pk")):
        by_status[status] += count
        if status == Rating.Status.COUNTED:
            filled += min(count, quota)
            finished += count >= quota
    annotators = pool.annotators.filter(rated_count__gt=0).aggregate(
        everyone=Count("pk"), simulated=Count("pk", filter=Q(source=Annotator.Source.SIMULATED))
    )
    return PoolProgress(
        pool=pool,
        places=pool.study.item_count * quota,
        places_filled=filled,
        items_finished=finished,
        annotators=annotators["everyone"],
        simulated_annotators=annotators["simulated"],
        ratings=dict(by_status),
        has_norms=Norm.objects.filter(slot__pool=pool).exists(),
    )
