"""`venire analyze`: the whole report from files, with no database."""

from pathlib import Path
from typing import Any

import click

from venire.analytics.report.build import Report, build_report
from venire.analytics.report.render import render_report
from venire.analytics.report.warnings import dependence_notice
from venire.cli.console import ANY_PATH, open_output, out_option, say
from venire.cli.options import file_pool_option, reading_options, report_options
from venire.cli.rating_files import file_options, guessed_scales, read_report_input, short_notices
from venire.problems import InputError
from venire.stats import DataError


@click.command("analyze")
@click.argument("ratings", type=ANY_PATH, nargs=-1, required=True)
@file_options
@report_options
@out_option
@file_pool_option
@reading_options
def command(*, report_format: str, table: str, full: bool, out: Path | None, **given: Any) -> None:
    """Analyse files of ratings or norms. Needs no database.

    RATINGS has the columns item, rater, pool, question and value, or a column for each question.
    Only item and rater must be there. A file of --judges has the columns item, judge, question and
    value. --columns takes other names:

    \b
    venire analyze ratings.csv --columns item=Image,pool=Country --scale 1-5
    venire analyze us.csv cn.csv --columns item=header,pool=file
    venire analyze ratings.csv --judges gpt.csv --format html --out report.html
    venire analyze ratings.csv --judges gpt.csv --table decisions
    """
    source, dataset = read_report_input(out=out, **given)
    try:
        report = build_report(source)
    except DataError as error:
        raise InputError(f"{dataset.file} cannot be analysed: {error}") from error
    notices = [*dataset.notices, *guessed_scales(report, dataset)]
    if out or report_format != "text":  # the text report has them itself
        for notice in filter(None, [*notices, dependence_notice(report.analysis)]):
            say(notice)
    source.notices = short_notices(notices)
    write_report(report, report_format, table, out, full=full)


def write_report(
    report: Report, report_format: str, table: str, out: Path | None, *, full: bool
) -> None:
    text = render_report(report, report_format, table, full=full)
    with open_output(out) as stream:
        stream.write(text.encode(errors="backslashreplace"))
