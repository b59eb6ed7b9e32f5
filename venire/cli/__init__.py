"""The `venire` command. Each subcommand parses its options, calls one service and prints.

A subcommand imports its service when it runs. Models need Django's settings, and loading those
creates VENIRE_HOME, which `--help` and a mistyped option must not do.
"""

import atexit
import gc
import importlib
import os
import sys

import click

from venire.problems import OUT_OF_MEMORY, InputError

# In the order of `venire --help`, which imports none of them.
COMMANDS = {
    "Start here": {
        "demo": "Serve an example study, with simulated ratings.",
        "load": "Create or update a study from its file, and open it.",
        "serve": "Serve the annotator pages, the dashboard and the API.",
        "report": "Say which judge to use for each pool, and compare the pools.",
        "analyze": "Make the same report from a file of ratings, with no database.",
    },
    "Collect ratings": {
        "plan": "Say how many items and ratings a study needs, and the cost.",
        "simulate": "Write a simulated study, with known figures.",
        "items": "Write an item table from a Hugging Face data set.",
        "links": "Print each pool's entry link.",
        "invite": "Print a personal link for each name.",
        "import": "Add ratings, norms or judgments that were made elsewhere.",
        "exclude": "Leave an annotator's ratings out.",
        "erase": "Erase an annotator and all that they gave.",
        "extra": "Open the most contested items for extra ratings.",
        "close": "Stop giving out items.",
        "payments": "List whom to pay, and record what was paid.",
        "prolific": "Recruit and pay through Prolific.",
    },
    "Work with models": {
        "judge": "Run a study's judges.",
        "align": "Improve a judge's instructions for one pool.",
        "check": "Check in CI that a judge is good enough, or has not changed.",
        "fit": "Fit a judge to each pool's ratings, and say how good it is.",
        "score": "Score items with a fitted judge's file, with no database.",
        "predict": "Predict each pool's answers with the calibrated judge.",
        "generate": "Have systems respond to prompts, as new items to rate.",
        "benchmark": "Score the systems that wrote a study's responses.",
        "cases": "Make and check the cases that `audit` and `train` use.",
        "audit": "Measure whether judges look at the image.",
        "train": "Train a local judge to look at the image.",
    },
    "Take the data out": {
        "export": "Write one of a study's tables.",
        "download": "Write the study file, the items and the images as a zip.",
        "release": "Freeze a study as a version that others can verify and cite.",
        "verify": "Check a release, and recompute its figures.",
    },
    "Look after the installation": {
        "signin": "Print a link that signs you in.",
        "token": "Print a new API token.",
        "doctor": "Check the database, the storage, the workers and more.",
        "webhook": "Set up and try the webhook.",
        "backup": "Write the whole installation to one zip.",
        "restore": "Fill an empty installation from a backup.",
        "worker": "Run judges and jobs in a process of their own.",
        "scheduler": "Do the regular chores, such as a daily backup.",
        "manage": "Run one of Django's commands.",
    },
}

# Where the commands are defined. Any other is in the module of its own name.
MODULES = {
    "accounts": ("signin", "token"),
    "annotators": ("links", "invite", "exclude", "erase", "payments"),
    "export": ("export", "download"),
    "operations": ("doctor", "backup", "restore", "scheduler", "manage"),
    "perception": ("audit", "train"),
    "releases": ("release", "verify"),
    "serving": ("demo", "serve"),
    "studies": ("load", "close", "import", "extra"),
    "systems": ("generate", "benchmark"),
}

# Every other command gives way to these, so that annotators never wait for the processor. It keeps
# a tenth of a busy core, because it may hold a lock that they need.
SERVERS = ("serve", "demo")
NICENESS = 10


class Commands(click.Group):
    """Imports only the module of the command that is asked for, and prints a user's mistakes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in COMMANDS.values() for name in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = next((name for name in MODULES if cmd_name in MODULES[name]), cmd_name)
        members = vars(importlib.import_module(f"{__name__}.{module}")).values()
        return {each.name: each for each in members if isinstance(each, click.Command)}[cmd_name]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for heading, group in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), text) for name, text in group.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError:
            raise click.ClickException(OUT_OF_MEMORY) from None


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="`venire COMMAND --help` tells more about each.",
)
@click.version_option(package_name="venire")
def venire() -> None:
    """Venire shows whose taste an AI judge has."""


def main() -> None:
    # Item names and labels come in any script, whatever the terminal's locale says.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    if hasattr(os, "nice") and not any(word in SERVERS for word in sys.argv[1:2]):
        os.nice(max(0, NICENESS - os.nice(0)))
    gc.set_threshold(100_000)  # a report makes a million objects, and hardly any are garbage
    atexit.register(gc.freeze)  # or Python looks through every object for garbage as it ends
    venire(prog_name="venire")
