"""The `venire` command. Each subcommand is the function `command` in the module of its name."""

import importlib
import pkgutil
import sys

import click

from venire.spec.problems import InputError

# Modules here that hold what commands share.
NOT_COMMANDS = {"console", "installation", "options", "progress", "serving"}


class Commands(click.Group):
    """Imports only the command that is asked for, so `analyze` never touches a database."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = {module.name for module in pkgutil.iter_modules(__path__)}
        return sorted(name.rstrip("_") for name in modules - NOT_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="venire")
def venire() -> None:
    """Venire shows whose taste an AI judge has."""


def main() -> None:
    # Item names and labels come in any script, whatever the terminal's locale says.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    venire(prog_name="venire")
