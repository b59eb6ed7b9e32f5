from pathlib import Path

import click

from venire.platform.cli.console import say
from venire.platform.cli.installation import uses_installation
from venire.platform.cli.options import reading_options
from venire.spec.tables import ReadOptions


@click.command("import")
@click.argument("study")
@click.argument("file", metavar="RATINGS.csv", type=click.Path(path_type=Path))
@click.option(
    "--table",
    type=click.Choice(["ratings", "judgments"]),
    default="ratings",
    show_default=True,
    help="What the file holds. Published norms count as ratings.",
)
@reading_options
@uses_installation
def command(study: str, file: Path, table: str, options: ReadOptions) -> None:
    """Add ratings, norms or judgments that were made elsewhere."""
    from venire.platform.accounts.access import Access
    from venire.platform.use_cases.imports import import_file
    from venire.platform.use_cases.studies import find_study

    outcome = import_file(Access.of_command_line(find_study(study)), file, table, options)
    for notice in outcome.notices:
        say(f"Note: {notice}")
    say(f"Imported {outcome.table}: {outcome.counts}.")
