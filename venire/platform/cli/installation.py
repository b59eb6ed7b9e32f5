"""Starting Django for the commands that need the installation's database."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

import click
import django
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks
from django.core.management import call_command
from django.db import Error, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from venire.platform.home import home

TABLES_LOCK = -1  # the locks on studies have their ids


def start_django() -> None:
    if apps.ready:  # setting up again would close the log handlers of whoever called
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venire.platform.settings")
    gc.disable()  # what is imported lives for good, so looking for garbage in it only costs time
    try:
        django.setup()
    except OSError as error:
        raise click.ClickException(f"VENIRE_HOME cannot be used: {error}") from error
    except (ValueError, ImproperlyConfigured) as error:
        raise click.ClickException(f"Check the installation's variables: {error}") from error
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def changing_tables() -> Iterator[None]:
    """One process at a time: two that start together must not both create the tables."""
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
    with changing_tables():
        executor = MigrationExecutor(connection)
        known = executor.loader.disk_migrations
        replaced = {old for migration in known.values() for old in migration.replaces}
        if unknown := sorted(executor.loader.applied_migrations.keys() - known.keys() - replaced):
            raise click.ClickException(
                f"A newer Venire has upgraded this database ({'.'.join(unknown[0])})."
                " Install that version, or restore a backup: see docs/upgrading.md."
            )
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            try:
                call_command("migrate", interactive=False, verbosity=0)
            except Error as error:
                raise click.ClickException(
                    f"The database could not be upgraded: {_cause(error)}. See docs/upgrading.md."
                ) from error


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def explaining_outages() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise click.ClickException(f"The database cannot be used: {_cause(error)}") from error
    except BrokenPipeError:
        raise  # as after `| head`, which click ends quietly
    except OSError as error:
        raise click.ClickException(str(error)) from error


def uses_installation(command: Callable[..., None]) -> Callable[..., None]:
    """Brings the database up to date first. Models can be imported only inside the command."""

    @wraps(command)
    def with_database(*args: Any, **options: Any) -> None:
        start_django()
        with explaining_outages():
            migrate()
            command(*args, **options)

    return with_database
