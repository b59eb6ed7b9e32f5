"""Ordering extra ratings of the most contested items."""

from typing import Any

from django.db.models import F, Q
from django.urls import reverse

from venire.accounts.access import Access
from venire.analytics.gaps import picked_items
from venire.analytics.scores import analysed_fields, scale_of, score_rows
from venire.analytics.tables.base import Filters
from venire.analytics.tables.ratings import RatingsTable
from venire.annotation.locks import lock_study
from venire.annotation.models import Rating, Slot, Study
from venire.annotation.slots import counted_ratings, request_extra_ratings
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.questions import Field
from venire.stats.follow_up import widest_gaps

MAX_EXTRA_ITEMS = 10_000
MAX_EXTRA_RATINGS = 1000


def start_extra_ratings(access: Access, *, question: str, items: int, ratings: int) -> Job:
    _find_field(access.study, question)
    return start_job(
        access, order_extra_ratings_job, question=question, items=items, ratings=ratings
    )


@job("pick_extra_items", "Picking the most contested items")
def order_extra_ratings_job(access: Access, progress: Progress, **order: Any) -> dict[str, Any]:
    picked = order_extra_ratings(access, **order)
    return {
        "items": picked,
        "message": f"Items newly opened for extra ratings: {len(picked):,}.",
        "url": reverse("dashboard:extra", args=[access.study.name]),
    }


def _find_field(study: Study, question: str) -> Field:
    if question not in (fields := analysed_fields(study)):
        raise InputError(f"There is no question {question!r}. Choose from: {', '.join(fields)}.")
    return fields[question]


def order_extra_ratings(access: Access, *, question: str, items: int, ratings: int) -> list[str]:
    """Opens contested items until the question has `items` of them, and returns the new ones."""
    study, field = access.study, _find_field(access.study, question)
    counted = RatingsTable(study, Filters(status=[Rating.Status.COUNTED])).frame()
    scores = score_rows(counted, [question])
    gaps = widest_gaps(scores, scale_of(field, scores))
    picked = picked_items(study)
    gaps = gaps[~gaps["item"].isin([*_unfinished_items(study), *picked["item"]])]
    gaps = gaps[gaps["selected_gap"] != 0]
    wanted = max(0, items - int((picked["question"] == question).sum()))
    if wanted and gaps.empty:
        raise InputError("No further item is finished in every pool and has a gap between them.")
    chosen = {item: gap for item, *gap in gaps.head(wanted).to_numpy().tolist()}
    if chosen:
        with lock_study(study.pk):
            request_extra_ratings(study, chosen, question, ratings)
            study.save(update_fields=["revised_at"])  # the stored gaps lack these items
        detail = f"on {question}; items: {len(chosen):,}, ratings of each: {ratings:,}"
        access.record("ordered extra ratings", detail)
    return list(chosen)


def _unfinished_items(study: Study) -> list[str]:
    slots = Slot.objects.filter(pool__study=study).alias(counted=counted_ratings())
    unfilled = slots.filter(Q(counted__lt=F("quota")) | Q(quota=0))
    return list(unfilled.values_list("item__name", flat=True))
