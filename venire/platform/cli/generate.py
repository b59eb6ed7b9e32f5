import math
import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from venire.platform.cli.console import say
from venire.platform.cli.installation import uses_installation
from venire.platform.cli.progress import showing_progress
from venire.spec.study.judges import names_a_provider
from venire.spec.text import language_tag

if TYPE_CHECKING:
    from venire.judges.systems.item_table import Written

AGAIN = "The same command goes on from here."
NAMED = 5


@click.command("generate", context_settings={"show_default": True})
@click.argument("items", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    type=names_a_provider,
    metavar="PROVIDER/MODEL",
    help="A system under test. Give it once for each.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="A new folder, or that of an earlier run.",
)
@click.option("--samples", type=click.IntRange(1, 100), default=1, help="Responses per prompt.")
@click.option("--pairs", is_flag=True, help="An item for every two models' responses.")
@click.option("--temperature", type=click.FloatRange(0, 2), default=0.7)
@click.option("--max-tokens", type=click.IntRange(1, 100_000), default=1024)
@click.option("--image-side", type=click.IntRange(32, 1280), default=1024, help="In pixels.")
@click.option("--language", type=language_tag, default="en", metavar="TAG", help="Of the prompt.")
@click.option("--concurrency", type=click.IntRange(1, 256), default=4, help="Calls in flight.")
@uses_installation
def command(
    *,
    items: Path,
    models: tuple[str, ...],
    out: Path,
    samples: int,
    pairs: bool,
    temperature: float,
    max_tokens: int,
    image_side: int,
    language: str,
    concurrency: int,
) -> None:
    """Have models respond to an item table's prompts, as a new table to rate."""
    from venire.judges.systems.generation import Generation
    from venire.judges.systems.item_table import write_item_table
    from venire.judges.systems.journal import open_journal
    from venire.judges.systems.prompts import Settings, read_prompts

    models = tuple(dict.fromkeys(models))
    if pairs and len(models) < 2:
        raise click.UsageError("--pairs takes two or more different models.")
    if math.isnan(temperature):
        raise click.BadParameter("give a number from 0 to 2.", param_hint="--temperature")
    settings = Settings(models, samples, temperature, max_tokens, image_side)
    prompts = read_prompts(items, language)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_journal(out) as journal:
        runs = [Generation(model, prompts, settings, journal) for model in models]
        say(f"Calls to make: {sum(run.total - run.done for run in runs):,}.")
        try:
            with showing_progress() as show:
                for run in runs:
                    run.run(concurrency, show)
        except KeyboardInterrupt:
            raise click.ClickException(f"Stopped. {AGAIN}") from None
        _summarise(write_item_table(out, prompts, settings, journal, pairs=pairs), out)
    unfinished = [
        f"{run.model} lacks {run.total - run.done:,} of {run.total:,} responses. {run.error}"
        for run in runs
        if run.done < run.total or run.monitor.sees_only_truncations
    ]
    if unfinished:
        raise click.ClickException("\n".join([*unfinished, AGAIN]))


def _summarise(written: "Written", folder: Path) -> None:
    from venire.judges.systems.item_table import ITEMS_FILE, KEY_FILE

    for model, endings in written.endings.items():
        counts = ", ".join(f"{count:,} {ending}" for ending, count in sorted(endings.items()))
        say(f"{model}: {counts or 'no responses'}.")
    if any(endings["empty"] for endings in written.endings.values()):
        say("Empty responses are left out of the table.")
    if named := written.naming_a_model:
        examples = ", ".join(named[:NAMED])
        say(f"Items that name a model, and may give it away: {len(named):,} ({examples}).")
    say(
        f"Items in {folder / ITEMS_FILE}: {written.items:,}. {KEY_FILE} says which system is which."
    )
