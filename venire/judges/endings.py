"""Ends judges' runs, and tells the features that want to know."""

from typing import Any, Literal

from django.db import transaction
from django.db.models import QuerySet

from venire.hooks import hooks
from venire.judges.models import Judge

Ending = Literal["done", "tried", "failed", "stopped"]


@transaction.atomic
def end_runs(judges: QuerySet[Judge], ending: Ending, **changes: Any) -> list[Judge]:
    """Ends the runs of those judges that are wanted, and returns them. Each run ends once."""
    wanted = judges.filter(is_wanted=True)
    ended = [
        judge
        for judge in wanted.defer("notes", "examples").order_by("pk")
        if wanted.filter(pk=judge.pk).update(is_wanted=False, **changes)
    ]
    for judge in ended:
        for run_ended in hooks("run_ended"):
            run_ended(judge, ending)
    return ended
