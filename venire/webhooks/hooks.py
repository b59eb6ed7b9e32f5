from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings

from venire.webhooks import events
from venire.webhooks.delivery import delete_old_events, deliver_due_events

run_ended = events.record_judge_stopped
budget_ran_out = events.record_budget_exhausted


def after_load(loaded: Any) -> None:
    # An import may fill them before any worker has looked.
    events.mark_open_pools(loaded.study.pools.all())


def chores() -> Iterator[tuple[float, Callable[[], object]]]:
    if settings.WEBHOOK_URL:
        yield 5, events.record_filled_pools
        yield 2, deliver_due_events
        yield 3600, delete_old_events
