"""Commands for the installation: `doctor`, `backup`, `restore`, `scheduler` and `manage`."""

import logging
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
from django.core.management import execute_from_command_line
from django.db import connection

from venire.cli.console import FILE, FOLDER, say
from venire.cli.installation import (
    changing_tables,
    explaining_outages,
    start_django,
    uses_installation,
)
from venire.cli.progress import showing_progress
from venire.platform.operations.cleanup import clean_up_dead_processes, own_temporary_folder
from venire.problems import InputError

VERDICT_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
SECONDS_BETWEEN_CHORES = 600

logger = logging.getLogger(__name__)


@click.command()
@click.argument("parts", nargs=-1)
def doctor(parts: tuple[str, ...]) -> None:
    """Check the database, broker, storage, disk, workers, backups, security, proxy and more.

    Name PARTS to check only those. The exit status is 1 if any has failed.
    """
    start_django()  # and no more: it must run when the database does not
    from venire.platform.operations.doctor import CHECKS, run_checks

    if unknown := [part for part in parts if part not in CHECKS]:
        raise click.UsageError(f"There is no part {unknown[0]!r}. Choose from {', '.join(CHECKS)}.")
    has_failed = False
    for finding in run_checks(parts):
        verdict = click.style(f"{finding.verdict:8}", fg=VERDICT_COLOURS[finding.verdict])
        click.echo(f"{verdict} {finding.part:9} {finding.detail}")
        has_failed |= finding.verdict == "failed"
    if has_failed:
        sys.exit(1)


@click.command()
@click.argument("file", type=FILE)
def backup(file: Path) -> None:
    """Write the database and all stored files to one zip FILE. People can go on rating."""
    start_django()  # the tables stay as they are, whichever version made them
    from venire.platform.operations.backup.taking import has_studies
    from venire.platform.operations.scheduled import back_up_to

    if file.exists():
        raise InputError(f"{file} exists already. Name a new file.")
    with explaining_outages(), own_temporary_folder():
        if not has_studies():  # or a scheduled backup of the wrong place would look fine
            raise InputError("There is no study to back up. Check VENIRE_HOME and DATABASE_URL.")
        clean_up_dead_processes()
        try:
            with showing_progress() as progress:
                manifest = back_up_to(file, progress)
        except OSError as error:
            raise InputError(f"{file} was not written: {error.strerror or error}") from error
    say(f"Wrote {manifest.rows:,} rows and {manifest.files:,} files to {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--erasures-from",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Erase whoever has withdrawn according to this later backup or installation's folder.",
)
def restore(file: Path, erasures_from: tuple[Path, ...]) -> None:
    """Fill an empty installation from a backup, whichever database it was taken from."""
    start_django()  # the tables are made as the backup's version had them
    from venire.annotation.models import PanelIdentity
    from venire.platform.operations.backup.restoring import restore_backup

    with explaining_outages(), own_temporary_folder(), changing_tables():
        with showing_progress() as progress:
            manifest, erased = restore_backup(file, progress, erasures_from)
        clean_up_dead_processes()
    taken = f"{manifest.taken_at:%Y-%m-%d %H:%M} UTC"
    say(f"Restored {manifest.rows:,} rows and {manifest.files:,} files, as they were on {taken}.")
    say(
        f"Later withdrawals that were applied again: {erased:,}. They were looked for in the store,"
        " in the backups beside this one and in --erasures-from. Anyone else who has withdrawn"
        " since is back, and `venire erase` removes them."
    )
    if PanelIdentity.objects.exists():
        say(
            "Payments that you recorded since are due again. Compare with the panel before you pay."
        )


@click.command()
@click.option("--backups", type=FOLDER, help="Write a backup into this folder once a day.")
@click.option("--keep", type=click.IntRange(1), default=7, help="How many backups to keep.")
@uses_installation
def scheduler(backups: Path | None, keep: int) -> None:
    """Do the regular chores: a daily backup, and clearing out expired sign-ins."""
    from venire.platform.operations.scheduled import back_up_daily, clear_expired

    chores: list[Callable[[], None]] = [clear_expired]
    if backups:
        chores.append(partial(back_up_daily, backups, keep))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            for chore in chores:
                try:
                    chore()
                except Exception:
                    logger.exception("A chore failed, and will be tried again")
                connection.close()
            time.sleep(SECONDS_BETWEEN_CHORES)


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@uses_installation
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands, such as `changepassword owner`."""
    execute_from_command_line(["venire manage", *arguments])
