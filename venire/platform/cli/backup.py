from pathlib import Path

import click

from venire.platform.cli.console import say
from venire.platform.cli.installation import uses_installation
from venire.platform.cli.progress import showing_progress
from venire.spec.problems import InputError


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@uses_installation
def command(file: Path) -> None:
    """Write the database and all stored files to one zip FILE. People can go on rating."""
    from venire.annotation.models import Study
    from venire.platform.operations.chores import back_up_to

    if file.exists():
        raise InputError(f"{file} exists already. Name a new file.")
    if not Study.objects.exists():  # or a scheduled backup of the wrong place would look fine
        raise InputError("There is no study to back up. Check VENIRE_HOME and DATABASE_URL.")
    try:
        with showing_progress() as progress:
            manifest = back_up_to(file, progress)
    except OSError as error:
        raise InputError(f"{file} was not written: {error.strerror or error}") from error
    say(f"Wrote {manifest.rows:,} rows and {manifest.files:,} files to {file}.")
