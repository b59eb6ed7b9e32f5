"""Options that several commands share."""

import csv
import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from venire.cli.console import format_of
from venire.tables.options import ReadOptions

REPORT_FORMATS = ("text", "csv", "json", "html")


def split_list(text: str) -> list[str]:
    """Splits a list such as a,b,"c, d" at its commas."""
    try:
        parts = next(csv.reader([text], skipinitialspace=True))
    except csv.Error as error:
        raise click.BadParameter("give a list on one line, with commas between.") from error
    return [part.strip() for part in parts if part.strip()]


def _parse_lists(_context: click.Context, _option: object, texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(part for text in texts for part in split_list(text))


def _parse_columns(context: click.Context, option: object, texts: Iterable[str]) -> dict[str, str]:
    columns = {}
    pairs: list[str] = []
    for part in _parse_lists(context, option, texts):
        if pairs and "=" not in part:  # a survey's titles have commas
            pairs[-1] += f", {part}"
        else:
            pairs.append(part)
    for pair in pairs:
        role, _, name = (part.strip() for part in pair.partition("="))
        if not name:
            raise click.BadParameter(f"{pair!r} is not like rater=WorkerId.")
        columns[role.lower()] = name
    return columns


file_pool_option = click.option(
    "--pool", metavar="NAME", help="The pool of a file that has no pool column."
)
_READING_OPTIONS = (
    click.option(
        "--columns",
        multiple=True,
        callback=_parse_columns,
        metavar="ROLE=NAME,...",
        help="Your own names for the columns item, rater, pool, question, value and judge, as in"
        " item=prompt+system,rater=WorkerId. Give item=header if each item has a column, and"
        " pool=file if each pool has a file; likewise for the others. judges:item=id and"
        " us.csv:item=id hold for that file alone.",
    ),
    click.option(
        "--questions",
        multiple=True,
        callback=_parse_lists,
        metavar="NAME,...",
        help="Read only these questions. In a wide table, they are its columns.",
    ),
    click.option(
        "--only",
        multiple=True,
        callback=_parse_lists,
        metavar="COLUMN=VALUE,...",
        help="Read only these rows, as in trial_type=survey-likert.",
    ),
    click.option(
        "--missing",
        multiple=True,
        callback=_parse_lists,
        metavar="VALUE,...",
        help="Values that stand for no answer, such as 99.",
    ),
    click.option(
        "--duplicates",
        type=click.Choice(["last", "first", "refuse"]),
        help="Which row counts when an annotator answered the same thing twice.  [default: last]",
    ),
    click.option(
        "--letter-case",
        type=click.Choice(["merge", "keep"]),
        help="Whether names such as Ann and ann are one or two.",
    ),
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="The decimal mark, where a number such as 1,234 leaves it open.",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        help="The encoding, if not UTF-8, as in gb18030, or us.csv:windows-1252 for one file.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet to read from an xlsx workbook."),
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options above, and passes them to the command as `options: ReadOptions`."""

    @functools.wraps(command)
    def with_options(*args: Any, **values: Any) -> None:
        given = {name: values.pop(name) for name in ReadOptions.__annotations__ if name in values}
        command(*args, options=ReadOptions(**given), **values)

    for option in reversed(_READING_OPTIONS):
        option(with_options)
    return with_options


resamples_option = click.option(
    "--resamples",
    type=click.IntRange(0, 20_000),
    default=1000,
    help="How many resamples the intervals rest on. 0 gives values alone.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, help="The same seed gives the same intervals."
)
bar_option = click.option(
    "--bar",
    type=click.FloatRange(0, 100, min_open=True, max_open=True),
    help="How many annotators a judge must be worth to be used.  [default: 1, or the study's]",
)
recall_option = click.option(
    "--recall",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The recall to find each judge's threshold for.  [default: 0.9, or the study's]",
)


def report_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options of the analysis, and `--format`. The command must also have `--out`."""

    @click.option(
        "--by",
        multiple=True,
        metavar="COLUMN",
        help="Slice by a column of the items or of the annotators.",
    )
    @click.option(
        "--compare",
        multiple=True,
        metavar="POOL,POOL",
        callback=lambda _, __, lists: tuple(name for text in lists for name in split_list(text)),
        help="Analyse only these pools, and each pair of them in full. Otherwise more than 8 pools "
        "get a matrix in place of the figures on each pair.",
    )
    @resamples_option
    @seed_option
    @click.option(
        "--epsilon",
        type=click.FloatRange(0, 1, max_open=True),
        default=0.1,
        help="The alternative annotator test's allowance: 0.2 for experts, 0.1 for a crowd.",
    )
    @bar_option
    @recall_option
    @click.option(
        "--table",
        type=click.Choice(["results", "decisions", "comparisons", "confusion"]),
        default="results",
        help="The table to write. As text or html, the results are the whole report.",
    )
    @click.option(
        "--format",
        "report_format",
        type=click.Choice(REPORT_FORMATS),
        help="The report's format.  [default: the ending of --out, or text]",
    )
    @click.option(
        "--full",
        is_flag=True,
        help="Keep every chart, table and download in the HTML of a report with over 20,000 "
        "figures.",
    )
    @functools.wraps(command)
    def with_format(*, report_format: str | None, out: Path | None, **values: Any) -> None:
        command(report_format=report_format or format_of(out, REPORT_FORMATS), out=out, **values)

    return with_format
