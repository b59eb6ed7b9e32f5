"""Records events. They hold names and counts, and nothing that a person or a model wrote."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.urls import reverse

from venire.annotation.models import Pool, Slot, Study
from venire.annotation.slots import is_full
from venire.home import public_url
from venire.judges.models import Judge, Judgment
from venire.judges.progress import count_judgments
from venire.webhooks.models import Event, OpenPool

NOT_FAILURES = (Judgment.Status.ANSWERED, Judgment.Status.ABSTAINED)


def record_judge_stopped(judge: Judge, ending: str) -> None:
    if not settings.WEBHOOK_URL:
        return
    counts = count_judgments(judge.study, judge)
    _record(
        "judge.stopped",
        judge.study,
        judge=judge.name,
        ending=ending,
        answers=counts.get(Judgment.Status.ANSWERED, 0),
        failures=sum(count for status, count in counts.items() if status not in NOT_FAILURES),
        spent=judge.known_spending and round(judge.known_spending, 6),
    )


def record_budget_exhausted(study: Study | None, budget: float, spent: float) -> None:
    """Records that a study's budget, or else a command's, cannot pay for the next call.

    A study's budget runs out once, however many judges meet it and however often they are run.
    """
    if settings.WEBHOOK_URL:
        occurrence = f"budget {study.pk} {budget}" if study else ""
        _record("budget.exhausted", study, occurrence, budget=budget, spent=round(spent, 6))


def record_filled_pools() -> None:
    """Records each pool that has filled. Workers look for them, so no annotator waits for this."""
    free = Slot.objects.filter(pool=OuterRef("pool"), free__gt=0)
    for mark in OpenPool.objects.exclude(Exists(free)).select_related("pool__study"):
        if is_full(pool := mark.pool):
            with transaction.atomic():
                deleted, _ = mark.delete()
                if deleted:  # and not by another worker
                    _record_pool_filled(pool)
    mark_open_pools(Pool.objects.all())


def mark_open_pools(pools: QuerySet[Pool]) -> None:
    if not settings.WEBHOOK_URL:
        return
    unmarked = pools.filter(open_mark=None).exclude(study__state=Study.State.CLOSED)
    with_room = unmarked.filter(Exists(Slot.objects.filter(pool=OuterRef("pk"), free__gt=0)))
    marks = [OpenPool(pool_id=pk) for pk in with_room.values_list("pk", flat=True)]
    OpenPool.objects.bulk_create(marks, ignore_conflicts=True)


def _record_pool_filled(pool: Pool) -> None:
    _record(
        "pool.filled",
        pool.study,
        pool=pool.name,
        items=pool.item_count,
        ratings=pool.slots.aggregate(places=Sum("quota"))["places"],
        pilot=bool(pool.study.pilot_items),
    )


def _record(event_type: str, study: Study | None, occurrence: str = "", **data: Any) -> None:
    url = study and public_url() + reverse("dashboard:study", args=[study.name])
    data = {"study": study and study.name, "url": url, **data}
    event = Event(type=event_type, study=study, occurrence=occurrence, data=data)
    Event.objects.bulk_create([event], ignore_conflicts=True)
