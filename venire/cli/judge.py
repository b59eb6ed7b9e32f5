import os
import signal
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

import click
from kombu.exceptions import OperationalError

from venire.cli.console import say
from venire.cli.installation import uses_study
from venire.cli.progress import showing_progress
from venire.cli.serving import own_worker
from venire.cli.spending import RESUME_HINT
from venire.platform.celery import app
from venire.spec.study.judges import MAX_TRIAL_ITEMS

if TYPE_CHECKING:
    from venire.accounts.access import Access
    from venire.annotation.models import Study
    from venire.judges.models import Judge
    from venire.judges.progress import JudgeProgress

POLL_SECONDS = 0.3
OWN_WORKER_AFTER_SECONDS = 2.5


@click.command("judge")
@click.argument("study")
@click.argument("judge", required=False)
@click.option(
    "--limit",
    type=click.IntRange(1, MAX_TRIAL_ITEMS),
    metavar="N",
    help="Try it on N rated items, which are the same for every judge and version.",
)
@click.option("--dry-run", is_flag=True, help="Show the prompts and the likely cost; ask nothing.")
@click.option("--retry", is_flag=True, help="Also ask again after a refusal or a bad reply.")
@click.option("--afresh", is_flag=True, help="Ask it all again as a new version; reuse no reply.")
@click.option("--stop", is_flag=True, help="Stop a run and keep its judgments.")
@click.option("--cancel", is_flag=True, help="Stop a run and take its judgments out of the tables.")
@uses_study
def command(
    access: "Access", judge: str | None, limit: int | None, dry_run: bool, **actions: bool
) -> None:
    """Have the models answer what is missing, and wait for the end.

    JUDGE is a name, or a pattern such as 'gpt*' for a judge and its grid. If no worker takes the
    work up, this starts one for as long as it runs.
    """
    from venire.judges.current import runnable_judges
    from venire.judges.services import cancel_runs, stop_runs

    action, *others = [name for name, is_given in actions.items() if is_given] or ["run"]
    if others:
        raise click.UsageError("Give only one of --retry, --afresh, --stop and --cancel.")
    if dry_run and action not in ("run", "afresh"):
        raise click.UsageError(f"Give only one of --dry-run and --{action}.")
    if limit and action in ("stop", "cancel"):
        raise click.UsageError(f"Give only one of --limit and --{action}.")
    judges = runnable_judges(access.study, judge)
    if dry_run:
        _show_estimates(access.study, judges, limit or 0, afresh=action == "afresh")
    elif action == "stop":
        say(f"Stopped: {_names(stop_runs(access, judges))}.")
    elif action == "cancel":
        say(f"Cancelled: {_names(cancel_runs(access, judges))}.")
    else:
        _run(access, judges, action, limit or 0)


def _names(judges: list["Judge"]) -> str:
    return ", ".join(judge.name for judge in judges) or "nothing"


def _show_estimates(study: "Study", judges: list["Judge"], limit: int, *, afresh: bool) -> None:
    from venire.judges.estimates import describe_runs, estimate_runs
    from venire.judges.evaluator import transcript

    estimates = list(estimate_runs(judges, limit, afresh=afresh))
    for estimate in estimates:
        for question, call in estimate.first_calls.items():
            heading = f"{estimate.judge.name}: {question}, to {call.model}"
            click.echo(f"=== {heading}, images: {len(call.request.images)}")
            click.echo(f"{transcript(call.request)}\n")
    for estimate in estimates:
        click.echo(f"{estimate.judge.name}: {estimate.describe()}")
    click.echo(describe_runs(study, estimates))


def _run(access: "Access", judges: Sequence["Judge"], action: str, limit: int) -> None:
    from venire.judges.estimates import describe_runs, estimate_runs
    from venire.judges.services import prepare_runs, start_runs, stop_runs

    judges, hint = prepare_runs(access.study, judges, action, limit), RESUME_HINT
    if action == "afresh":
        say(f"Asking afresh: {', '.join(judge.label for judge in judges)}.")
        hint = "The same command without --afresh goes on from here."
    if paid := [judge for judge in judges if not judge.spec.is_free]:
        say(describe_runs(access.study, list(estimate_runs(paid, limit))))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        try:
            start_runs(access, judges, action, limit)
            ended = _wait_for(access.study, judges, stack, hint)
        except KeyboardInterrupt:
            stop_runs(access, judges)
            raise click.ClickException(f"Stopped. {hint}") from None
    _summarise(ended, hint)


def _wait_for(
    study: "Study", judges: Sequence["Judge"], stack: ExitStack, hint: str
) -> list["JudgeProgress"]:
    """Shows progress until the judges end. Starts a worker on `stack` if none takes them up."""
    from venire.judges.progress import judge_progress

    worker, last_running = None, time.monotonic()
    with showing_progress() as show:
        while True:
            runs = judge_progress(study, judges)
            for run in runs:
                if run.judge.is_running or run.done:
                    part = run.trial or run
                    show(run.judge.name, part.done, part.total)
            if any(run.judge.is_running for run in runs):
                last_running = time.monotonic()
            elif not any(run.judge.is_wanted for run in runs):
                return runs
            if worker and worker.poll() is not None:
                raise click.ClickException(f"The worker died. {hint}")
            if worker is None and time.monotonic() - last_running > OWN_WORKER_AFTER_SECONDS:
                worker = None if _has_shared_workers() else stack.enter_context(own_worker())
                last_running = time.monotonic()
            time.sleep(POLL_SECONDS)


def _has_shared_workers() -> bool:
    try:
        return bool(os.environ.get("REDIS_URL") and app.control.ping(timeout=1, limit=1))
    except OperationalError as error:
        raise click.ClickException(f"Redis cannot be reached at REDIS_URL: {error}") from error


def _summarise(runs: list["JudgeProgress"], hint: str) -> None:
    """Prints each judge's counts and warnings, and fails if any judge is unfinished."""
    for run in runs:
        name, failures = run.judge.name, run.failures
        counts = "".join(f", {count:,} {status}" for status, count in failures.items())
        spent = f" Spent: {run.spent}." if run.spent else ""
        answered = run.done - sum(failures.values())
        say(f"{name}: {answered:,} of {run.total:,} answered{counts}.{spent}")
        if run.trial and run.state == "tried":
            say(
                f"{name}: tried on {run.trial.items:,} of {run.judge.study.item_count:,} items."
                " Leave out --limit to ask about the rest."
            )
        if run.answered_by:
            say(f"{name}: answered by {', '.join(run.answered_by)}.")
        for warning in run.judge.warnings:
            say(f"{name}: {warning}")
    if unfinished := list(filter(None, map(_why_unfinished, runs))):
        raise click.ClickException("\n".join([*unfinished, hint]))


def _why_unfinished(run: "JudgeProgress") -> str:
    from venire.judges.models import Judgment
    from venire.judges.reply_monitor import TRUNCATION_ADVICE
    from venire.judges.services import errors_of

    name = run.judge.name
    if run.judge.stop_reason:
        return f"{name} is stopped. {run.judge.stop_reason}"
    if error := errors_of(run.judge).last():
        return f"Some of the calls to {name} failed. {error.reply}"
    if list(run.by_status) == [Judgment.Status.TRUNCATED]:
        return f"{name} has no answers. {TRUNCATION_ADVICE}"
    return f"{name} is unfinished." if run.done < run.total and run.state != "tried" else ""
