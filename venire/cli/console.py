"""Data goes to standard output or `--out`; everything else goes to standard error."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import click

from venire.atomic_files import atomic_path
from venire.problems import InputError, explaining_write_errors

ANY_PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
MAX_INTEGER = 2**31 - 1  # of a database column

out_option = click.option("--out", type=FILE, help="Write to this file instead of standard output.")
encoding_option = click.option(
    "--encoding",
    default="",
    show_default=False,
    metavar="NAME",
    help="The encoding of a table that is not UTF-8, as in gb18030.",
)


def format_option(*formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Returns the option `--format`, passed as `file_format`. The first is the default."""
    choices, text = click.Choice(formats), "The output's format."
    return click.option("--format", "file_format", type=choices, default=formats[0], help=text)


def format_of(out: Path | None, formats: Sequence[str]) -> str:
    """Returns the format that the file's name ends in, or else the first."""
    ending = out.suffix.lower().removeprefix(".") if out else ""
    return ending if ending in formats else formats[0]


def say(message: object) -> None:
    click.echo(str(message), err=True)


def refuse_overwriting(out: Path | None, *inputs: Path | None) -> None:
    """Refuses an `--out` that is one of the command's input files, under whatever name."""
    if out and out.is_file() and any(out.samefile(p) for p in inputs if p and p.exists()):
        raise InputError(f"--out would overwrite the input file {out}. Choose another name.")


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """Opens the stream for a command's data. A file appears whole or not at all."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    is_device = path.exists() and not path.is_file()
    target = nullcontext(path) if is_device else atomic_path(path)
    with explaining_write_errors(path), target as written, written.open("wb") as stream:
        yield stream
