"""Commands on whether a judge looks at the image: `audit` and `train`."""

import math
import signal
from pathlib import Path
from typing import Any

import click

from venire.cli.cases import cases_argument, seed_option
from venire.cli.console import (
    encoding_option,
    format_option,
    open_output,
    out_option,
    refuse_overwriting,
    say,
)
from venire.cli.installation import uses_installation
from venire.cli.progress import showing_progress
from venire.cli.spending import budgeted_batch, show_estimate, spending_options
from venire.judges.providers.adapters import TRAINED
from venire.spec.study.judges import LOCAL, check_model_name


@click.command("audit")
@cases_argument
@click.option(
    "--model",
    "models",
    multiple=True,
    type=check_model_name,
    metavar="PROVIDER/MODEL",
    help="A model to audit. Give it once for each.",
)
@click.option(
    "--judge",
    "judges",
    multiple=True,
    metavar="STUDY/JUDGE",
    help="A study's judge to audit, with its template, persona, notes and reading.",
)
@click.option(
    "--ask",
    "mode",
    type=click.Choice(["pairs", "scores"]),
    default="pairs",
    help="Ask for a choice between two responses, or for a score for each alone.",
)
@click.option("--split", type=click.Choice(["train", "test"]), help="Use only this split.")
@click.option(
    "--limit", type=click.IntRange(1), help="Use this many cases, spread over the images."
)
@spending_options
@format_option("text", "csv", "json", "html")
@out_option
@encoding_option
@uses_installation
def audit_judges(
    *,
    cases: Path,
    models: tuple[str, ...],
    judges: tuple[str, ...],
    mode: str,
    split: str | None,
    limit: int | None,
    budget: float | None,
    yes: bool,
    dry_run: bool,
    file_format: str,
    out: Path | None,
    encoding: str,
) -> None:
    """Measure whether judges look at the image, on cases from `venire cases`."""
    from venire.perception.audit import estimate_audit, find_judges
    from venire.perception.cases import limit_cases
    from venire.perception.report.render import render_audit
    from venire.perception.report.results import run_audit
    from venire.perception.table import read_cases

    refuse_overwriting(out, cases / "cases.csv" if cases.is_dir() else cases)
    if not (audited := find_judges(models, judges)):
        raise click.UsageError("Name a --model or a --judge to audit.")
    chosen = limit_cases(read_cases(cases, split, encoding), limit)
    say(f"Cases: {len(chosen):,}.")
    show_estimate(estimate := estimate_audit(audited, chosen, mode))
    if dry_run:
        return
    # A study's own budget is a limit too.
    is_limited = all(each.payer and each.payer.study.spec.budget is not None for each in audited)
    title = cases.resolve().name if cases.is_dir() else cases.name
    with open_output(out) as stream:
        with (
            budgeted_batch(estimate, budget, yes=yes or is_limited) as batch,
            showing_progress() as show,
        ):
            audit = run_audit(title, audited, chosen, mode, batch, show)
        stream.write(render_audit(audit, file_format).encode())
    if out or file_format != "text":
        for notice in audit.notices:
            say(notice)


def _local_model(_context: click.Context, _option: object, model: str) -> str:
    try:
        provider, _, name = check_model_name(model).partition("/")
    except ValueError as error:
        raise click.BadParameter(str(error)) from error
    if provider != LOCAL or name.startswith(TRAINED):
        raise click.BadParameter(f"name a whole model that runs here, as {LOCAL}/OWNER/MODEL.")
    return name


@click.command("train")
@cases_argument
@click.option(
    "--model",
    default=f"{LOCAL}/HuggingFaceTB/SmolVLM-256M-Instruct",
    callback=_local_model,
    help="The model to start from.",
)
@click.option(
    "--method",
    type=click.Choice(["grpo", "ranking"]),
    default="grpo",
    help="Train with GRPO, or with the supervised ranking loss that is its baseline.",
)
@click.option(
    "--steps",
    type=click.IntRange(1, 1_000_000),
    default=250,
    help="How many steps to take. Each is on one image.",
)
@click.option(
    "--learning-rate",
    type=click.FloatRange(0, 1, min_open=True),
    default=2e-4,
    help="The highest learning rate of the run.",
)
@seed_option
@encoding_option
@uses_installation
def train_judge(cases: Path, encoding: str, **options: Any) -> None:
    """Train a local judge to look at the image, and print its new model name."""
    from venire.perception.cases import TRAIN
    from venire.perception.table import read_cases
    from venire.perception.training.plan import TrainingPlan, TrainingSettings

    settings = TrainingSettings(**options)
    if math.isnan(settings.learning_rate):
        raise click.BadParameter("give a number such as 0.0003.", param_hint="--learning-rate")
    plan = TrainingPlan(read_cases(cases, TRAIN, encoding), settings)
    try:
        from venire.perception.training.trainer import train
    except ImportError as error:
        raise click.ClickException(
            f"Training needs Venire's `train` extra ({error.name} is missing)."
            " In the repository, run: pip install '.[train]'"
        ) from error

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with showing_progress() as show:
            folder = train(plan, show)
    except KeyboardInterrupt:
        message = "Stopped. The same command goes on from the last checkpoint."
        raise click.ClickException(message) from None
    say(f"The adapter is in {folder}. To see what it has learnt:")
    models = f"--model {LOCAL}/{settings.model} --model {LOCAL}/{plan.name}"
    say(f"  venire audit {cases} --split test --ask scores {models}")
    click.echo(f"{LOCAL}/{plan.name}")
