"""Starting Django for the commands that need the installation's database."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import click
import django
from django.core.files import locks
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from venire.platform.home import home


def start_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venire.platform.settings")
    try:
        django.setup()
    except OSError as error:
        raise click.ClickException(f"VENIRE_HOME cannot be used: {error}") from error
    except ValueError as error:
        raise click.ClickException(f"Check DATABASE_URL and VENIRE_URL: {error}") from error


def migrate() -> None:
    # Two commands that start together must not both create the tables.
    with (home() / "migrate.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)


def uses_installation(command: Callable[..., None]) -> Callable[..., None]:
    """Brings the database up to date first. Models can be imported only inside the command."""

    @wraps(command)
    def with_database(*args: Any, **options: Any) -> None:
        start_django()
        try:
            migrate()
            command(*args, **options)
        except OperationalError as error:
            cause = str(error).strip().splitlines()[0]
            raise click.ClickException(f"The database cannot be used: {cause}") from error

    return with_database
