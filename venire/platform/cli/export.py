import sys
from pathlib import Path

import click

from venire.analytics.table_names import TABLE_NAMES
from venire.platform.cli.console import open_output, out_option, say
from venire.platform.cli.installation import uses_installation
from venire.spec.tables import FORMATS, write_table


@click.command("export")
@click.argument("study")
@click.option(
    "--table",
    type=click.Choice(TABLE_NAMES),
    default="ratings",
    show_default=True,
)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(list(FORMATS)),
    help="[default: the ending of --out, or csv]",
)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Add the surplus, excluded, extra and superseded ratings.",
)
@out_option
@uses_installation
def command(
    study: str, table: str, file_format: str | None, everything: bool, out: Path | None
) -> None:
    """Write one of a study's tables."""
    from venire.analytics.caveats import uncounted_ratings
    from venire.analytics.exports import open_table
    from venire.platform.studies import find_study

    ending = out.suffix.lower().lstrip(".") if out else ""
    file_format = file_format or (ending if ending in FORMATS else "csv")
    if file_format in ("xlsx", "parquet") and out is None and sys.stdout.isatty():
        raise click.UsageError(f"{file_format} is not text. Name a file with --out.")
    found = find_study(study)
    opened = open_table(found, table, everything=everything)
    with open_output(out) as stream:
        stream.writelines(write_table(opened.columns, opened.rows(), file_format))
    if table == "ratings" and not everything and (uncounted := uncounted_ratings(found)):
        say(f"Note: ratings on record but not counted: {uncounted}. --all adds them.")
