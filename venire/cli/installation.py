"""Starting Django for the commands that need the installation's database."""

import atexit
import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click
import django
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks
from django.db import Error, OperationalError, connection
from django.utils import timezone

from venire.cli.console import say
from venire.home import home
from venire.platform.operations.cleanup import clean_up_dead_processes, own_temporary_folder
from venire.platform.operations.upgrade import upgrade_tables

TABLES_LOCK = -1  # the locks on studies have their ids

Result = TypeVar("Result")


def start_django() -> None:
    """Loads the settings and the models. It does not touch the database."""
    if apps.ready:  # setting up again would close the log handlers of whoever called
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venire.platform.settings")
    # With an allocator of its own, Arrow cannot reuse what NumPy has freed, nor NumPy Arrow's.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Pydantic would look for plugins in every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.disable()  # what is imported lives for good, so looking for garbage in it only costs time
    try:
        django.setup()
    except OSError as error:
        raise click.ClickException(f"VENIRE_HOME cannot be used: {error}") from error
    except (ValueError, ImproperlyConfigured) as error:
        raise click.ClickException(f"Check the installation's variables: {error}") from error
    finally:
        gc.freeze()
        gc.set_threshold(20_000)  # or a fifth of a large load goes on looking through its rows
        gc.enable()
    atexit.register(_complete_database_file)


def _complete_database_file() -> None:
    """Copies SQLite's log into the database's own file, as far as no other process is in the way.

    SQLite does that as its last connection closes, but Python need not close any as it ends.
    """
    if connection.vendor == "sqlite" and Path(f"{connection.settings_dict['NAME']}-wal").exists():
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")  # any other kind holds up the writers
        connection.close()


@contextmanager
def changing_tables() -> Iterator[None]:
    """Holds the lock on the schema, so that two processes never both create the tables."""
    with (home() / "migrate.lock").open("w") as lock, connection.cursor() as cursor:
        locks.lock(lock, locks.LOCK_EX)
        if connection.vendor == "postgresql":  # the others may be on other machines
            cursor.execute("SELECT pg_advisory_lock(%s)", [TABLES_LOCK])
        try:
            yield
        finally:
            if connection.vendor == "postgresql":
                with suppress(Error):  # a lost connection has let go already
                    cursor.execute("SELECT pg_advisory_unlock(%s)", [TABLES_LOCK])


def migrate() -> None:
    """Brings the tables up to date, after a backup if they hold a study."""
    with changing_tables():
        upgrade_tables(say)


@contextmanager
def explaining_outages() -> Iterator[None]:
    """Turns a failure of the database or of a disk into a message."""
    try:
        yield
    except OperationalError as error:
        cause = str(error).strip().partition("\n")[0]
        raise click.ClickException(f"The database cannot be used: {cause}") from error
    except BrokenPipeError:
        raise  # as after `| head`, which click ends quietly
    except OSError as error:
        raise click.ClickException(str(error)) from error


def uses_installation(command: Callable[..., Result]) -> Callable[..., Result]:
    """Starts Django and brings the database up to date before the command runs."""

    @wraps(command)
    def with_database(*args: Any, **options: Any) -> Result:
        start_django()
        from venire.annotation.locks import delete_abandoned_rows
        from venire.annotation.people.withdrawal import finish_withdrawals

        with explaining_outages(), own_temporary_folder():
            migrate()
            delete_abandoned_rows()
            finish_withdrawals()
            clean_up_dead_processes()
            with _delivering_events():
                return command(*args, **options)

    return with_database


@contextmanager
def _delivering_events() -> Iterator[None]:
    """Tries the webhook with what happened meanwhile, since no worker may be left to do it."""
    from venire.webhooks.delivery import deliver_events_since

    start = timezone.now()
    try:
        yield
    finally:
        with suppress(Error):  # the command's own error says more
            if error := deliver_events_since(start):
                say(f"The webhook failed, and a worker will try it again. {error}")


def uses_study(command: Callable[..., Result]) -> Callable[..., Result]:
    """Works as `uses_installation`, and passes `access` in place of the argument `study`."""

    @uses_installation
    @wraps(command)
    def with_access(*, study: str, **options: Any) -> Result:
        from venire.accounts.access import Access
        from venire.annotation.lookups import find_study

        return command(access=Access.of_command_line(find_study(study)), **options)

    return with_access
