import os
import signal
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING

import click
from kombu.exceptions import OperationalError

from venire.platform.celery import app
from venire.platform.cli.console import say
from venire.platform.cli.installation import uses_installation
from venire.platform.cli.progress import showing_progress
from venire.platform.cli.serving import own_worker

if TYPE_CHECKING:
    from venire.annotation.models import Study
    from venire.judges.runs import JudgeProgress

POLL_SECONDS = 0.3
PATIENCE_SECONDS = 2.5


@click.command("judge")
@click.argument("study")
@click.argument("judge", required=False)
@uses_installation
def command(study: str, judge: str | None) -> None:
    """Have the models answer what is missing, and wait for the end.

    If no worker takes the work up, this starts one for as long as it runs.
    """
    from venire.judges.runs import runnable_judges, start_run, stop_runs
    from venire.platform.studies import find_study

    found = find_study(study)
    judges = runnable_judges(found, judge)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        try:
            for chosen in judges:
                start_run(chosen)
            ended = _wait_for(found, {chosen.pk for chosen in judges}, stack)
        except KeyboardInterrupt:
            stop_runs(judges)
            raise click.ClickException("Stopped. The same command goes on from here.") from None
    _summarise(ended)


def _wait_for(study: "Study", judge_ids: set[int], stack: ExitStack) -> list["JudgeProgress"]:
    from venire.judges.runs import judge_progress

    worker, last_attended = None, time.monotonic()
    with showing_progress() as show:
        while True:
            runs = [run for run in judge_progress(study) if run.judge.pk in judge_ids]
            for run in runs:
                show(run.judge.name, run.done, run.total)
            if any(run.judge.is_running for run in runs):
                last_attended = time.monotonic()
            elif not any(run.judge.is_wanted for run in runs):
                return runs
            if worker and worker.poll() is not None:
                raise click.ClickException("The worker died. The same command goes on from here.")
            if worker is None and time.monotonic() - last_attended > PATIENCE_SECONDS:
                worker = None if _has_shared_workers() else stack.enter_context(own_worker())
                last_attended = time.monotonic()
            time.sleep(POLL_SECONDS)


def _has_shared_workers() -> bool:
    try:
        return bool(os.environ.get("REDIS_URL") and app.control.ping(timeout=1, limit=1))
    except OperationalError as error:
        raise click.ClickException(f"Redis cannot be reached at REDIS_URL: {error}") from error


def _summarise(runs: list["JudgeProgress"]) -> None:
    from venire.judges.models import Judgment

    unfinished = []
    for run in runs:
        name, failures = run.judge.name, run.failures
        counts = "".join(f", {count:,} {status}" for status, count in failures.items())
        say(f"{name}: {run.done - sum(failures.values()):,} of {run.total:,} answered{counts}.")
        errors = run.judge.judgments.filter(is_current=True, status=Judgment.Status.ERROR)
        if run.judge.pause_reason:
            unfinished.append(f"{name} is paused. {run.judge.pause_reason}")
        elif error := errors.last():
            unfinished.append(f"Some of the calls to {name} failed. {error.reply}")
        elif run.done < run.total:
            unfinished.append(f"{name} was stopped.")
    if unfinished:
        raise click.ClickException("\n".join([*unfinished, "The same command goes on from here."]))
