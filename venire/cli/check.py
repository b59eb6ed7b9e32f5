"""`venire check`: a gate for CI, on a stored study or on files."""

import traceback
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from venire.analytics.check.gate import check_judge, parse_requirement
from venire.analytics.check.summary import CheckResult
from venire.analytics.report.build import ReportInput
from venire.cli.console import open_output, out_option, say
from venire.cli.options import bar_option, reading_options, recall_option, seed_option
from venire.cli.rating_files import file_options, read_report_input, short_notices
from venire.problems import OUT_OF_MEMORY, InputError
from venire.tables.options import ReadOptions

if TYPE_CHECKING:
    from venire.accounts.access import Access

FAILED, MISTAKE = 1, 2
PREVIOUS = "previous"


@click.command("check")
@click.argument("sources", metavar="STUDY|RATINGS...", nargs=-1, required=True)
@click.option("--judge", required=True, metavar="NAME", help="The judge to check.")
@click.option("--pool", "pools", multiple=True, metavar="NAME", help="Check only for this pool.")
@click.option(
    "--require",
    multiple=True,
    metavar="RULE",
    help='A rule such as "recall>=0.9", "decision=use" or "unchanged".'
    "  [default: decision=use, or with --against, unchanged]",
)
@click.option(
    "--against",
    default="",
    show_default=False,
    metavar="NAME",
    help=f"Compare with another judge, or in a study with a version: gpt@1, or {PREVIOUS}.",
)
@bar_option
@recall_option
@seed_option
@file_options
@out_option
@reading_options
def command(*, out: Path | None, **given: Any) -> None:
    """Check that a judge is good enough, or that it has not changed.

    It prints a summary in Markdown. The exit code is 0 if every interval clears its bar, 1 if one
    does not, and 2 for a mistake. With --judges it reads files, and otherwise a stored study.

    \b
    venire check street-food --judge gpt --pool us --require "annotators_worth>=1"
    venire check street-food --judge gpt --against previous
    venire check ratings.csv --judges gpt.csv --judge gpt --require "recall>=0.9"
    """
    try:
        result = _check(out=out, **given)
        with open_output(out) as stream:
            stream.write(result.as_markdown().encode(errors="backslashreplace"))
    except (InputError, click.ClickException, MemoryError) as error:
        say(f"Error: {OUT_OF_MEMORY if isinstance(error, MemoryError) else error}")
        raise click.exceptions.Exit(MISTAKE) from error
    except Exception as error:  # Python's own exit code would say that the judge has failed
        traceback.print_exc()
        raise click.exceptions.Exit(MISTAKE) from error
    if not result.passed:
        if out:
            say(f"{result.judge} failed the check. {out} says why.")
        raise click.exceptions.Exit(FAILED)


def _check(
    *,
    sources: tuple[str, ...],
    judge: str,
    against: str,
    pools: tuple[str, ...],
    require: tuple[str, ...],
    **given: Any,
) -> CheckResult:
    requirements = [parse_requirement(text) for text in require]
    check = partial(check_judge, judge=judge, requirements=requirements, pools=pools)
    if given["judges"]:
        inputs, dataset = read_report_input(ratings=tuple(map(Path, sources)), **given)
        inputs.notices = short_notices(dataset.notices)
        return check(inputs, against=against)
    settings = {name: given.pop(name) for name in ("bar", "recall", "seed")}
    options, _ = given.pop("options"), given.pop("out")
    has_file_options = any(given.values()) or replace(options, questions=()) != ReadOptions()
    if has_file_options or len(sources) > 1 or Path(sources[0]).is_file():
        raise InputError("To check a judge on files, give its answers with --judges.")

    from venire.cli.installation import uses_study  # files need no Django

    inputs, against = uses_study(_read_study)(
        study=sources[0], judge=judge, against=against, **settings
    )
    return check(inputs, against=against, questions=options.questions)


def _read_study(
    access: "Access", judge: str, against: str, **settings: Any
) -> tuple[ReportInput, str]:
    """Returns a study's tables, and the name of the version to compare with."""
    from venire.analytics.study_report import report_input
    from venire.judges.current import current_judges
    from venire.judges.versions import earlier_version, find_version

    if against == PREVIOUS:
        if (earlier := earlier_version(find_version(access.study, judge))) is None:
            raise InputError(f"{judge} has no earlier version with judgments.")
        against = earlier.label
    if any(each.label == against for each in current_judges(access.study).filter(name=judge)):
        raise InputError(f"{against} is {judge} as it is now. Name an earlier version.")
    names = list(filter(None, [judge, against]))
    return report_input(access.study, judges=names, **settings), against
