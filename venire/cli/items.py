"""`venire items`: a study's item table from a Hugging Face data set."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from venire.atomic_files import temporary_path
from venire.cli.console import FOLDER, say
from venire.cli.options import split_list
from venire.cli.progress import showing_progress
from venire.client.hugging_face import open_data_set
from venire.client.item_files import ItemFiles
from venire.problems import InputError, Problem, explaining_write_errors
from venire.progress import Progress
from venire.spec.study.item_reading import read_items
from venire.tables.writing import write_table

TABLE, IMAGES = "items.csv", "images"


@click.command("items")
@click.argument("sources", metavar="DATA_SET...", nargs=-1, required=True)
@click.option("--out", type=FOLDER, default=".", help="The folder of the study file.")
@click.option("--split", default="", show_default=False, help="The split, if there are several.")
@click.option("--config", default="", show_default=False, help="The subset, if there are several.")
@click.option(
    "--columns",
    multiple=True,
    metavar="NAME=ITS_NAME,...",
    help="The data set's names for the item table's columns, as in item=uid,prompt=question.",
)
@click.option("--drop", multiple=True, metavar="COLUMN,...", help="Leave these columns out.")
@click.option("--limit", type=click.IntRange(1), help="Take only this many rows, from the first.")
def command(
    *,
    sources: tuple[str, ...],
    out: Path,
    split: str,
    config: str,
    columns: tuple[str, ...],
    drop: tuple[str, ...],
    limit: int | None,
) -> None:
    """Write items.csv and its images from a Hugging Face data set.

    DATA_SET is Parquet files, a folder, or a name on the hub, which needs the `datasets` extra.

    \b
    venire items saved-folder --split test --columns prompt=question
    venire items OWNER/NAME --split test --limit 200 --out my-study
    """
    names = dict(_name_and_column(pair) for listed in columns for pair in split_list(listed))
    dropped, notices = [name for listed in drop for name in split_list(listed)], list[str]()
    if (out / TABLE).exists():
        raise InputError(f"{out / TABLE} exists. Delete it, or name another folder with --out.")
    data_set, folder = open_data_set(sources, config, split)
    # Everything is written and checked beside `out`, so that a mistake leaves nothing behind.
    draft = temporary_path(out.resolve() / TABLE if out.is_dir() else out.resolve())

    def save(name: str, content: bytes) -> None:
        (draft / name).write_bytes(content)

    try:
        with explaining_write_errors(out), showing_progress() as show:
            (draft / IMAGES).mkdir(parents=True)
            files = ItemFiles(data_set.name, save, folder)
            rows = files.table(_counted(data_set.items(notices, names, dropped, limit), show))
            notices += _check(rows, draft, data_set.name)
            (draft / TABLE).write_bytes(_as_file(rows, "csv"))
            (out / IMAGES if files.saved else out).mkdir(parents=True, exist_ok=True)
            for name in (*files.saved, TABLE):
                (draft / name).replace(out / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    for notice in notices:
        say(f"Note: {notice}")
    say(f"Wrote {out / TABLE}. Items: {len(rows):,}. Images: {len(files.saved):,}.")


def _name_and_column(pair: str) -> tuple[str, str]:
    name, _, column = (part.strip() for part in pair.partition("="))
    if not (name and column):
        raise click.BadParameter("write it as in prompt=question.", param_hint="--columns")
    return name, column


def _counted(rows: Iterable[dict[str, Any]], show: Progress) -> Iterator[dict[str, Any]]:
    for done, row in enumerate(rows):
        show("Rows", done, 0)
        yield row


def _check(rows: list[dict[str, str]], folder: Path, source: str) -> list[str]:
    """Reads the rows as a study would, and returns the notices."""
    # A Parquet file's rows are numbered as the data set's are, and a CSV file's are not.
    (path := folder / "items.parquet").write_bytes(_as_file(rows, "parquet"))
    try:
        table = read_items(path, folder, "")
    except InputError as error:
        advice = "Name them with --columns, as in prompt=question."
        raise InputError(
            Problem(f"{each.message} {advice}" if "named" in each.message else each.message, source)
            for each in error.problems
        ) from error
    if table.problems:
        raise InputError(replace(problem, file=source) for problem in table.problems)
    return [notice.message for notice in table.notices]


def _as_file(rows: list[dict[str, str]], file_format: str) -> bytes:
    return b"".join(write_table(list(rows[0]), (list(row.values()) for row in rows), file_format))
