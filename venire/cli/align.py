from importlib.util import find_spec
from pathlib import Path
from textwrap import fill, indent
from typing import TYPE_CHECKING, Any

import click

from venire.cli.console import MAX_INTEGER, format_option, open_output, out_option, say
from venire.cli.installation import uses_study
from venire.cli.progress import showing_progress
from venire.cli.spending import budgeted_batch, spending_options
from venire.spec.study.judges import check_model_name

if TYPE_CHECKING:
    from venire.accounts.access import Access
    from venire.alignment.services import AlignResult


@click.command()
@click.argument("study")
@click.argument("judge")
@click.option("--pool", required=True, help="The pool whose answers the judge is to follow.")
@click.option(
    "--question",
    "questions",
    multiple=True,
    help="Align only this question.  [default: all with a scale or options]",
)
@click.option(
    "--reflection-model",
    type=check_model_name,
    metavar="PROVIDER/MODEL",
    help="The model that reads the misses and writes the guidance.  [default: the judge's own]",
)
@click.option(
    "--rounds",
    type=click.IntRange(1, 100),
    default=8,
    help="How often new guidance is written, for each question.",
)
@click.option(
    "--rationales/--no-rationales",
    default=True,
    help="Whether the reflecting model reads the reasons that annotators gave.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, MAX_INTEGER),
    default=0,
    help="Another seed makes another search, on the same split of the items.",
)
@spending_options
@format_option("text", "csv", "json")
@out_option
@uses_study
def align(
    *,
    access: "Access",
    judge: str,
    budget: float | None,
    yes: bool,
    dry_run: bool,
    file_format: str,
    out: Path | None,
    **options: Any,
) -> None:
    """Improve a judge's instructions for one pool, and add the result as a new judge.

    It learns from part of the pool's rated items, and compares the two judges on the others.
    """
    if not find_spec("gepa"):
        raise click.ClickException("This needs the gepa library, which this Python cannot install.")
    from venire.alignment.services import Alignment, AlignOptions
    from venire.judges.estimates import describe_cost

    alignment, pool = Alignment(access, judge, AlignOptions(**options)), options["pool"]
    split, estimate = alignment.split, alignment.estimate()
    say(f"Items to learn from: {len(split.training):,}. Items to test on: {len(split.test):,}.")
    if alignment.reads_rationales:
        say("The reflecting model reads annotators' reasons, unless you give --no-rationales.")
    say(f"Calls to make: at most {estimate.calls:,}. {describe_cost([estimate])}")
    if dry_run:
        return
    with open_output(out) as stream:
        with budgeted_batch(estimate, budget, yes=yes) as batch, showing_progress() as show:
            result = alignment.run(batch, show)
        stream.write(_written(result, pool, alignment.judge.name, file_format).encode())
    if result.judge:
        study = access.study.name
        say(f"The study has the judge {result.judge}. To run it on the other items and questions:")
        say(f"  venire judge {study} {result.judge}")
    else:
        say("No judge was added.")


def _written(result: "AlignResult", pool: str, baseline: str, file_format: str) -> str:
    from venire.alignment.comparison import comparison_table
    from venire.analytics.report.embedded_files import csv_text, json_text
    from venire.analytics.report.text import printable
    from venire.analytics.tables.base import ComputedTable

    unchanged = [f"{name}: There is no gain. {why}" for name, why in result.unchanged.items()]
    if file_format != "text":
        for line in unchanged:
            say(line)
        table = ComputedTable(comparison_table(result.comparisons, pool, result.judge, baseline))
        return (csv_text if file_format == "csv" else json_text)(table.columns, table.rows())
    blocks = []
    for comparison in result.comparisons:
        name = comparison.answers.question
        words = f"{name}: {comparison.describe(pool, result.judge, baseline)}"
        guidance = "\n".join(map(printable, result.guidance[name].splitlines()))
        blocks += [fill(words, 100, break_on_hyphens=False), indent(guidance, "  | ")]
    blocks += [fill(line, 100, break_on_hyphens=False) for line in unchanged]
    if result.comparisons:
        blocks.append("Brackets hold 95% intervals. The indented lines are the guidance.")
    return "\n\n".join(blocks) + "\n"
