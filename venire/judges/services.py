"""Starting and stopping a study's judges, and the job that estimates what a run would cost."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from venire.accounts.access import Access
from venire.annotation.locks import lock_study
from venire.annotation.models import Study
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.judges.current import runnable_judges
from venire.judges.endings import end_runs
from venire.judges.estimates import estimate_runs
from venire.judges.ledger import forget_replies
from venire.judges.models import Judge, Judgment
from venire.judges.progress import judge_progress
from venire.judges.runner import JUDGE_RUNS
from venire.judges.trials import choose_trial_items, items_to_ask, keep_trial_items
from venire.judges.versions import fresh_versions
from venire.problems import InputError
from venire.progress import Progress
from venire.tables.messages import plural

ACTIONS = ("run", "retry", "afresh", "stop", "cancel")
_LOGGED = {
    "run": "ran judges",
    "retry": "retried judges' failures",
    "afresh": "asked judges afresh",
}


def control_judges(
    access: Access, judges: Sequence[Judge], action: str, limit: int = 0
) -> Sequence[Judge]:
    """Carries out one of `ACTIONS`, and returns the judges' current versions.

    With a `limit`, a run is a trial on so many items.
    """
    if action == "stop":
        stop_runs(access, judges)
    elif action == "cancel":
        cancel_runs(access, judges)
    else:
        judges = prepare_runs(access.study, judges, action, limit)
        start_runs(access, judges, action, limit)
    return judges


def prepare_runs(study: Study, judges: Sequence[Judge], action: str, limit: int) -> Sequence[Judge]:
    """Does what comes before a run, so that an estimate counts it, and returns whom to run."""
    only = choose_trial_items(study, limit) if limit else None
    with lock_study(study.pk):
        whole_runs = study.judges.filter(is_wanted=True, item_limit=0)
        if limit and (busy := whole_runs.filter(pk__in=[judge.pk for judge in judges]).first()):
            raise InputError(f"{busy.name} is running on every item. Stop it before you try it.")
        if only is not None:
            keep_trial_items(study, only)
        if action == "retry":
            discard_failures(judges, only)
        return fresh_versions(study, judges) if action == "afresh" else judges


def start_runs(access: Access, judges: Sequence[Judge], action: str, limit: int) -> None:
    """Starts the judges that `prepare_runs` returned, and records it."""
    for judge in judges:
        start_run(judge, limit)
    _record(access, _LOGGED[action], judges, f", on {plural(limit, 'item')}" * bool(limit))


@transaction.atomic
def start_run(judge: Judge, limit: int = 0) -> None:
    """Has a worker ask for what is missing, and repeat the calls that failed without a reply."""
    judge.item_limit = limit
    errors_of(judge).update(is_current=False)
    current = Judge.objects.filter(pk=judge.pk, is_current=True)
    current.update(is_wanted=True, item_limit=limit, is_cancelled=False, stop_reason="")
    transaction.on_commit(lambda: JUDGE_RUNS.notify_worker(judge))


@transaction.atomic
def discard_failures(judges: Iterable[Judge], only: Sequence[int] | None = None) -> None:
    """Takes out the judgments that have no answer, so that their calls are made and paid again."""
    current = _on_items(Judgment.objects.filter(judge__in=judges, is_current=True), only)
    failed = current.exclude(status=Judgment.Status.ANSWERED)
    forget_replies(key for keys in failed.values_list("failed_calls", flat=True) for key in keys)
    failed.update(is_current=False)


def errors_of(judge: Judge) -> QuerySet[Judgment]:
    """Returns the judgments whose calls failed without a reply, among those of its run or trial."""
    errors = judge.judgments.filter(is_current=True, status=Judgment.Status.ERROR)
    return _on_items(errors, items_to_ask(judge))


def _on_items(judgments: QuerySet[Judgment], only: Sequence[int] | None) -> QuerySet[Judgment]:
    return judgments if only is None else judgments.filter(item__in=only)


def stop_runs(access: Access, judges: Iterable[Judge]) -> list[Judge]:
    """Stops the judges that were asked to run, and returns them. Calls in flight are stored."""
    chosen = Judge.objects.filter(pk__in=[judge.pk for judge in judges])
    stopped = end_runs(chosen, "stopped", stop_reason="Someone asked it to stop.")
    _record(access, "stopped judges", stopped)
    return stopped


def cancel_runs(access: Access, judges: Iterable[Judge]) -> list[Judge]:
    """Stops the unfinished judges, takes their part of a run out of the tables, and returns them.

    What a judge had when it last finished stays. So do all its replies, so starting again costs
    nothing up to the same point.
    """
    with lock_study(access.study.pk):
        runs = judge_progress(access.study, judges)
        cancelled = [run.judge for run in runs if run.can_be_cancelled]
        for judge in cancelled:
            judge.judgments_of_unfinished_run().update(is_current=False)
        chosen = Judge.objects.filter(pk__in=[judge.pk for judge in cancelled])
        end_runs(chosen, "stopped")
        chosen.update(is_cancelled=True, stop_reason="")
    _record(access, "cancelled judges", cancelled)
    return cancelled


def _record(access: Access, action: str, judges: Sequence[Judge], more: str = "") -> None:
    if judges:
        access.record(action, ", ".join(judge.name for judge in judges) + more)


def start_estimate(access: Access, pattern: str = "*") -> Job:
    runnable_judges(access.study, pattern)  # a wrong name is refused now, not by the worker
    return start_job(access, estimate_cost, pattern=pattern)


@job("estimate_cost", "Estimating the judges' cost")
def estimate_cost(access: Access, progress: Progress, pattern: str) -> dict[str, Any]:
    judges = runnable_judges(access.study, pattern)
    rows = []
    for estimate in estimate_runs(judges):
        rows.append(estimate.as_dict())
        progress("Judges", len(rows), len(judges))
    return {"judges": rows, "url": reverse("dashboard:estimate", args=[access.study.name])}
