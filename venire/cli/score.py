from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from venire.cli.console import (
    FILE,
    encoding_option,
    format_of,
    open_output,
    out_option,
    refuse_overwriting,
    say,
)
from venire.cli.progress import showing_progress
from venire.cli.spending import budgeted_batch, show_estimate, spending_options
from venire.fitting import load_judge
from venire.problems import InputError

if TYPE_CHECKING:
    from venire.fitting.features import Content, Judged
    from venire.fitting.scoring import FittedJudge

FORMATS = ("csv", "jsonl", "xlsx", "parquet")


@click.command("score")
@click.argument("file", type=FILE)
@click.argument("items", type=FILE, required=False)
@click.option("--judges", type=FILE, help="A table of the judgments that the file needs, if any.")
@click.option(
    "--ask",
    is_flag=True,
    help="Ask the judges that the file needs. Their replies are kept in VENIRE_HOME.",
)
@click.option("--pool", "pools", multiple=True, metavar="NAME", help="Score for only these pools.")
@click.option(
    "--max-width",
    type=click.FloatRange(0),
    help="An item with a wider interval is doubtful.  [default: half of the scale]",
)
@click.option(
    "--encoder",
    "encoders",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with a copy of the file's encoder.",
)
@out_option
@spending_options
@encoding_option
def command(
    *,
    file: Path,
    items: Path | None,
    judges: Path | None,
    ask: bool,
    pools: tuple[str, ...],
    max_width: float | None,
    encoders: tuple[Path, ...],
    out: Path | None,
    encoding: str,
    **spending: Any,
) -> None:
    """Score items with the judges in a file from `venire fit`, with no database.

    Without ITEMS, it prints the file's card.
    """
    from venire.fitting.scoring import COLUMNS
    from venire.tables.writing import write_table

    judge = load_judge(file, encoders=encoders)
    if items is None:
        click.echo(judge.card)
        return
    refuse_overwriting(out, file, items, judges)
    if judge.file.judges and not (judges or ask):
        needed = ", ".join(map(repr, judge.file.judges))
        raise InputError(f"{file} needs the scores of {needed}. Give --judges FILE, or --ask.")
    judge.pools_named(pools)
    ask = ask and bool(judge.file.judges)
    contents = judge.read_items(items, encoding, whole=ask)
    judged = judge.read_judged(judges, encoding) if judges else {}
    if ask:
        judged = _ask(judge, contents, judged, **spending)
    if spending["dry_run"]:
        return
    with open_output(out) as stream:
        with showing_progress() as show:
            rows = list(
                judge.scores(contents, judged, pools=pools, max_width=max_width, progress=show)
            )
        cells = [tuple(vars(row).values()) for row in rows]
        stream.writelines(write_table(COLUMNS, cells, format_of(out, FORMATS)))
    counts = sorted(Counter(row.status for row in rows).items())
    tally = ", ".join(f"{count:,} {status}" for status, count in counts)
    say(f"Scores{' (simulated)' * judge.card.simulated}: {tally}.")


def _ask(judge: "FittedJudge", contents: list["Content"], given: "Judged", **spending: Any) -> Any:
    from venire.cli.installation import uses_installation

    results = []

    @uses_installation
    def run(budget: float | None, yes: bool, dry_run: bool) -> None:
        from venire.fitting.asking import Asking

        asking = Asking(judge.file, contents, given)
        show_estimate(estimate := asking.estimate())
        if not dry_run:
            with budgeted_batch(estimate, budget, yes=yes) as batch, showing_progress() as show:
                results.append(asking.run(batch, show))

    run(**spending)
    return results[0] if results else given
