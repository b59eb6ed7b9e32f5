"""Starting and stopping judges, and how far they have come."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, QuerySet

from venire.annotation.models import Study
from venire.judges.models import Judge, Judgment
from venire.judges.tasks import call_worker
from venire.spec.problems import InputError


@dataclass(frozen=True)
class JudgeProgress:
    judge: Judge
    total: int
    by_status: dict[str, int]

    @property
    def done(self) -> int:
        return sum(self.by_status.values())

    @property
    def failures(self) -> dict[str, int]:
        return {s: n for s, n in sorted(self.by_status.items()) if s != Judgment.Status.ANSWERED}


def current_judges(study: Study) -> QuerySet[Judge]:
    return study.judges.filter(is_current=True).order_by("pk")


def current_judgments(study: Study) -> QuerySet[Judgment]:
    """Those of each judge's current version, on the questions that the study asks today."""
    return Judgment.objects.filter(
        judge__study=study,
        judge__is_current=True,
        is_current=True,
        question__in=list(study.spec.form.judged_fields),
    )


def runnable_judges(study: Study, name: str | None = None) -> list[Judge]:
    judges = list(current_judges(study).filter(source=Judge.Source.MODEL))
    if not judges:
        raise InputError(f"Study {study.name!r} has no model to run. Add one under `judges:`.")
    chosen = [judge for judge in judges if name in (None, judge.name)]
    if not chosen:
        names = ", ".join(judge.name for judge in judges)
        raise InputError(f"Study {study.name!r} has no judge {name!r} to run. It has: {names}.")
    return chosen


def start_run(judge: Judge) -> None:
    """Asks for whatever is missing. Calls that failed without a reply are made again."""
    with transaction.atomic():
        judge.judgments.filter(status=Judgment.Status.ERROR).update(is_current=False)
        Judge.objects.filter(pk=judge.pk, is_current=True).update(is_wanted=True, pause_reason="")
        transaction.on_commit(lambda: call_worker(judge))


def stop_runs(judges: Iterable[Judge]) -> None:
    """Calls in flight are finished and stored."""
    Judge.objects.filter(pk__in=[judge.pk for judge in judges]).update(is_wanted=False)


def judge_progress(study: Study) -> list[JudgeProgress]:
    # The judges are read first, so that one seen as finished has all its judgments counted.
    judges = list(current_judges(study))
    counts = list(current_judgments(study).values_list("judge", "status").annotate(Count("pk")))
    total = study.item_count * len(study.spec.form.judged_fields)
    return [
        JudgeProgress(judge, total, {status: n for pk, status, n in counts if pk == judge.pk})
        for judge in judges
    ]
