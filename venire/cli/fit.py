from pathlib import Path
from typing import TYPE_CHECKING

import click

from venire.cli.console import FILE, open_output, say
from venire.cli.installation import uses_study
from venire.cli.progress import showing_progress
from venire.problems import InputError

if TYPE_CHECKING:
    from venire.accounts.access import Access


@click.command("fit")
@click.argument("study")
@click.option(
    "--encoder",
    "encoders",
    multiple=True,
    metavar="MODEL",
    help="Learn from this model's embeddings: a name on the Hugging Face Hub, a folder, or `images`"
    " or `texts` for the usual model. Give it once for the images and once for the texts.",
)
@click.option(
    "--from",
    "judges",
    multiple=True,
    metavar="JUDGE",
    help="Learn from this judge's scores. Give it once for each.",
)
@click.option(
    "--question", "questions", multiple=True, metavar="NAME", help="Fit only these questions."
)
@click.option("--name", default="fitted", help="Each judge gets this name, with its pool's.")
@click.option(
    "--confidence",
    type=click.FloatRange(0.5, 0.99),
    default=0.9,
    help="How often an interval or a label set must hold the pool's answer.",
)
@click.option(
    "--borrow/--no-borrow", default=True, help="Use other pools' ratings where they clearly help."
)
@click.option("--out", type=FILE, help="Also write the judges to this file, for `venire score`.")
@click.option("--remove", is_flag=True, help="Remove the fit of this name, and fit nothing.")
@uses_study
def command(
    *,
    access: "Access",
    encoders: tuple[str, ...],
    out: Path | None,
    remove: bool,
    name: str,
    **given: object,
) -> None:
    """Fit a judge to each pool's ratings, and say how good it is.

    Without --encoder or --from, it learns from the images, the texts and the study's judges.
    """
    from venire.fitting import services
    from venire.fitting.file import Card
    from venire.fitting.sources import USUAL_ENCODERS
    from venire.fitting.storing import judge_name

    if remove:
        if not (fit := services.list_fits(access).filter(name=name).first()):
            raise InputError(f"{access.study.name} has no fit {name!r}.")
        services.remove_fit(access, fit)
        say(f"Removed the judges of {name}.")
        return
    if out and not out.parent.is_dir():
        raise InputError(f"{out} cannot be written: there is no folder {out.parent}.")
    folders = [each for each in encoders if each not in USUAL_ENCODERS and Path(each).is_dir()]
    options = services.fit_options(
        access,
        name=name,
        encoders=[each for each in encoders if each not in folders],
        folders=[str(Path(each).resolve()) for each in folders],
        **given,
    )
    with showing_progress() as show:
        fit = services.fit_judges(access, options, show)
    click.echo(card := Card.model_validate(fit.card))
    judges = ", ".join(judge_name(name, pool) for pool in card.pools)
    say(f"\n`venire report {access.study.name}` now covers {judges}.")
    if out:
        with open_output(out) as stream:
            stream.write(fit.file.encode())
        say(f"To score new items: `venire score {out} ITEMS.csv`.")
