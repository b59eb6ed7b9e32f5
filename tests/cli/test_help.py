import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import click

from venire import cli

HELP_AND_MISTAKES = """
from click.testing import CliRunner
from venire.cli import venire
for name in set(venire.list_commands(None)) - {"manage"}:  # which hands its options to Django
    assert CliRunner().invoke(venire, [name, "--help"]).exit_code == 0, name
    assert CliRunner().invoke(venire, [name, "--no-such-option"]).exit_code == 2, name
"""


def defined_commands():
    modules = [import_module(f"venire.cli.{m.name}") for m in pkgutil.iter_modules(cli.__path__)]
    return {c for m in modules for c in vars(m).values() if isinstance(c, click.Command)}


def test_help_lists_every_command_and_imports_none():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "venire", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    listed = [line.split()[0] for line in ran.stdout.partition("Start here:")[2].split("\n  ")[1:]]
    assert listed[:5] == ["demo", "load", "serve", "report", "analyze"]
    found = {cli.venire.get_command(None, name) for name in listed} - {None}
    inner = {each for group in found for each in getattr(group, "commands", {}).values()}
    assert defined_commands() == found | inner
    assert "venire.cli." not in ran.stderr
    assert "django" not in ran.stderr


def test_help_and_mistyped_options_create_no_installation(tmp_path):
    environment = os.environ | {"VENIRE_HOME": str(tmp_path / "home")}
    subprocess.run([sys.executable, "-c", HELP_AND_MISTAKES], env=environment, check=True)
    assert not (tmp_path / "home").exists()


def test_every_command_and_option_has_a_sentence_of_help():
    texts = {command.name: command.help for command in defined_commands()}
    for command in defined_commands():
        options = [option for option in command.params if isinstance(option, click.Option)]
        texts |= {f"{command.name} {option.opts[0]}": option.help for option in options}
    assert sorted(name for name, text in texts.items() if not (text or " ")[0].isupper()) == []
