"""Ordering extra ratings of the most contested items."""

from typing import Any

from django.urls import reverse

from venire.analytics.extra_ratings import check_question, order_extra_ratings
from venire.platform.accounts.access import Access
from venire.platform.jobs import job, start_job
from venire.platform.models import Job
from venire.spec.progress import Progress

MAX_EXTRA_ITEMS = 10_000
MAX_EXTRA_RATINGS = 1000


def open_extra_ratings(access: Access, *, question: str, items: int, ratings: int) -> list[str]:
    picked = order_extra_ratings(access.study, question=question, items=items, ratings=ratings)
    if picked:
        detail = f"on {question}; items: {len(picked):,}, ratings of each: {ratings:,}"
        access.record("ordered extra ratings", detail)
    return picked


def start_extra_ratings(access: Access, *, question: str, items: int, ratings: int) -> Job:
    check_question(access.study, question)
    return start_job(access, pick_items, question=question, items=items, ratings=ratings)


@job("Picking the most contested items")
def pick_items(access: Access, progress: Progress, **order: Any) -> dict[str, Any]:
    picked = open_extra_ratings(access, **order)
    return {
        "items": picked,
        "message": f"Items newly opened for extra ratings: {len(picked):,}.",
        "url": reverse("dashboard:extra", args=[access.study.name]),
    }
