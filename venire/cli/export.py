"""Commands that write a study's data: `export` and `download`."""

import shutil
import sys
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from venire.atomic_files import temporary_path
from venire.cli.console import ANY_PATH, FILE, format_of, open_output, say
from venire.cli.installation import uses_study
from venire.exports.table_names import HUGGING_FACE, TABLE_NAMES
from venire.problems import InputError, Problem, explaining_write_errors
from venire.tables.writing import FORMATS

if TYPE_CHECKING:
    from venire.accounts.access import Access


def _parse_time(
    context: click.Context, option: click.Parameter, typed: str | None
) -> datetime | None:
    try:
        time = datetime.fromisoformat(typed) if typed is not None else None
        return time and time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter("write it like 2026-03-01 or 2026-03-01T09:30+08:00.") from None


def _filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, meaning in (("until", "before this time"), ("since", "at this time or later")):
        text = f"Keep only rows made {meaning} (UTC, unless it names a zone)."
        command = click.option(f"--{name}", metavar="TIME", callback=_parse_time, help=text)(
            command
        )
    for name in ("status", "judge", "rater", "item", "question", "pool"):
        text = f"Keep only this {'annotator' if name == 'rater' else name}. Can be repeated."
        text += " `all` gives the ratings that are not counted too." * (name == "status")
        text += " For judgments, `gpt@2` names a version." * (name == "judge")
        command = click.option(f"--{name}", metavar="NAME", multiple=True, help=text)(command)
    return command


@click.command()
@click.argument("study")
@click.option("--table", type=click.Choice(TABLE_NAMES), help="What to write.  [default: ratings]")
@click.option(
    "--format",
    "file_format",
    type=click.Choice([*FORMATS, HUGGING_FACE]),
    help="The file's format.  [default: the ending of --out, or csv]",
)
@_filter_options
@click.option(
    "--out",
    type=ANY_PATH,
    help=f"Write to this file instead of standard output. For {HUGGING_FACE}, a new folder.",
)
@uses_study
def export(
    access: "Access", table: str | None, file_format: str | None, out: Path | None, **wanted: Any
) -> None:
    """Write one of a study's tables, or a folder that Hugging Face `datasets` loads."""
    from venire.analytics.tables.base import Filters
    from venire.analytics.tables.ratings import uncounted_ratings
    from venire.exports.services import allowed_filters, export_dataset, export_table, open_table

    if file_format == HUGGING_FACE:
        if out is None or table or any(wanted.values()):
            raise click.UsageError(f"{HUGGING_FACE} takes a folder as --out, and no other option.")
        _write_folder(out, export_dataset(access))
        return
    table, file_format = table or "ratings", file_format or format_of(out, ["csv", *FORMATS])
    if file_format in ("xlsx", "parquet") and out is None and sys.stdout.isatty():
        raise click.UsageError(f"{file_format} is not text. Name a file with --out.")
    filters = allowed_filters(access, table, Filters(**wanted))
    opened = open_table(access.study, table, filters)
    with open_output(out) as stream:
        stream.writelines(export_table(access, table, opened, filters, file_format))
    if table == "ratings" and not filters.given() and (left := uncounted_ratings(access.study)):
        say(f"Note: ratings on record but not counted: {left}. `--status all` adds them.")


def _write_folder(folder: Path, files: Iterable[tuple[str, Iterable[bytes]]]) -> None:
    """Writes the files to a new or empty folder, where they appear all together or not at all."""
    target = folder.resolve()
    draft = temporary_path(target)
    with explaining_write_errors(folder):
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(Problem("is in use. Name a new or empty folder.", str(folder)))
        draft.mkdir(parents=True, exist_ok=True)
        try:
            for name, chunks in files:
                with (draft / name).open("wb") as stream:
                    stream.writelines(chunks)
            target.mkdir(exist_ok=True)
            for path in sorted(draft.iterdir()):
                path.replace(target / path.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@click.command()
@click.argument("study")
@click.option("--out", type=FILE, required=True, help="The zip to write.")
@uses_study
def download(access: "Access", out: Path) -> None:
    """Write the study file, the item table and the images, as a zip."""
    from venire.studies.study_files import study_zip

    with open_output(out) as stream:
        stream.writelines(study_zip(access.study))
    access.record("downloaded the study")
