from typing import Any

from venire.analytics.reviews import PoolReview, Review, review_pools
from venire.analytics.tables.rating_arrays import RatingArrays
from venire.crowd.reviews import StoredReview


def rating_parts(ratings: RatingArrays) -> dict[str, Any]:
    """Returns each pool's reviews, for `StoredReviews` to read."""
    return dict(map(_part, review_pools(ratings, ratings.study.pools_in_order())))


def _part(reviewed: PoolReview) -> tuple[str, dict[str, Any]]:
    rows = {review.annotator.pk: _summarise(review) for review in reviewed.reviews}
    return f"annotators/{reviewed.pool.pk}", {"rows": rows, "disputed_gold": reviewed.disputed_gold}


def _summarise(review: Review) -> StoredReview:
    conduct = review.conduct
    return StoredReview(
        flags=review.flags,
        skipped=conduct.skipped,
        median_seconds=conduct.median_seconds,
        attention_missed=review.attention_missed,
        attention_seen=len(conduct.attention),
        gold_missed=review.gold_missed,
        gold_seen=len(conduct.gold),
        repeat_distance=conduct.repeat_distance,
    )
