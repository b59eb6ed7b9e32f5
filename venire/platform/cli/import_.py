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
    from venire.platform.studies import find_study, import_judgments_file, import_ratings_file

    import_file = import_ratings_file if table == "ratings" else import_judgments_file
    held, imported, notices = import_file(find_study(study), file, options)
    for notice in notices:
        say(f"Note: {notice}")
    say(
        f"Imported {held}: {imported.added:,} added, {imported.revised:,} revised,"
        f" {imported.unchanged:,} already there."
    )
