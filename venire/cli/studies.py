"""Commands that change a study: `load`, `close`, `import` and `extra`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from venire.cli.console import ANY_PATH, MAX_INTEGER, say
from venire.cli.installation import uses_installation, uses_study
from venire.cli.options import file_pool_option, reading_options
from venire.cli.progress import showing_progress
from venire.problems import InputError
from venire.tables.messages import quote, quote_all
from venire.tables.options import ReadOptions

if TYPE_CHECKING:
    from venire.accounts.access import Access
    from venire.studies.loading.plan import Plan


@click.command()
@click.argument("study_file", metavar="STUDY.yaml", type=ANY_PATH)
@click.option("--dry-run", is_flag=True, help="Show the plan of changes, and store nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before changing a study.")
@click.option("--plan", "plan_id", metavar="ID", help="Store this plan of a dry run, and no other.")
@click.option("--keep-translations", is_flag=True, help="Keep the translations of reworded texts.")
@uses_installation
def load(
    *, study_file: Path, dry_run: bool, yes: bool, plan_id: str | None, keep_translations: bool
) -> None:
    """Create or update a study, and open it to annotators.

    At a terminal, it shows what would change in a stored study and asks first.
    """
    from venire.studies.loading.services import load_study, plan_load

    is_shown = False
    if dry_run or (_is_at_terminal() and not yes and plan_id is None):
        with showing_progress() as show:
            plan = plan_load(
                study_file, show, keep_translations=keep_translations, only_if_stored=not dry_run
            )
        if plan:
            for line in _plan_lines(plan):
                click.echo(line, err=not dry_run)
            if plan.refusals:
                raise InputError(plan.refusals)
            if dry_run:
                say(f"Nothing was stored. To store exactly this, load it with --plan {plan.id}")
                return
            if plan.changes:
                click.confirm("Store these changes?", abort=True, err=True)
            plan_id, is_shown = plan.id, True
    with showing_progress() as show:
        loaded = load_study(study_file, show, keep_translations=keep_translations, plan_id=plan_id)
    study, spec, is_new = loaded.study, loaded.study.spec, loaded.edit.is_new
    for line in () if is_shown else _plan_lines(loaded.plan, with_changes=not is_new):
        say(line)
    done = "Created" if is_new else "Updated" if loaded.plan.changes else "Reloaded"
    say(
        f"{done} {study.name}."
        f" Items: {study.item_count:,}{'' if is_new else f' ({loaded.plan.item_counts()})'}."
        f" Questions: {len(spec.questions)}. Pools: {len(spec.pools)}. Judges: {len(spec.judges)}."
    )
    say(f"Next: `venire serve`, and `venire links {study.name}` for the entry links.")


def _is_at_terminal() -> bool:
    return sys.stdin.isatty()


def _plan_lines(plan: "Plan", *, with_changes: bool = True) -> Iterator[str]:
    if with_changes and plan.id:
        yield from map(str, plan.changes) if plan.changes else ["Nothing changes."]
    yield from (f"To translate: {gap}, {gap.state} in {gap.language}" for gap in plan.translations)
    yield from (f"Note: {notice}" for notice in plan.notices)


@click.command()
@click.argument("study")
@uses_study
def close(access: "Access") -> None:
    """Stop giving out items. Whoever has begun gets their completion code."""
    from venire.studies.states import set_state

    set_state(access, "closed")
    say(f"{access.study.name} is closed. Loading its study file opens it again.")


@click.command("import")
@click.argument("study")
@click.argument("file", metavar="[RATINGS.csv]", type=ANY_PATH, required=False)
@click.option(
    "--table",
    type=click.Choice(["ratings", "judgments"]),
    default="ratings",
    help="What the file holds. Published norms count as ratings.",
)
@click.option("--list", "listing", is_flag=True, help="List the study's imports.")
@click.option(
    "--undo",
    type=click.IntRange(1, MAX_INTEGER),
    metavar="NUMBER",
    help="Take out what this import added, and put back what it revised.",
)
@file_pool_option
@reading_options
@uses_study
def import_table(
    *,
    access: "Access",
    file: Path | None,
    table: str,
    listing: bool,
    undo: int | None,
    options: ReadOptions,
) -> None:
    """Add ratings, norms or judgments that were made elsewhere, or undo an import."""
    from venire.imports.services import import_file, summary_of, undo_import

    if (file is not None) + listing + (undo is not None) != 1:
        raise click.UsageError("Give a file to import, or --list, or --undo NUMBER.")
    if file:
        record = import_file(access, file, table, options)
        for notice in record.notices:
            say(f"Note: {notice}")
        say(summary_of(record))
        if record.pk:
            say(f"To undo it: venire import {access.study.name} --undo {record.number}")
        elif record.number:
            say(f"This repeats import {record.number}, so nothing has changed.")
    elif undo:
        if not access.study.imports.filter(number=undo).exists():
            raise InputError(f"There is no import {undo}. `--list` shows the numbers.")
        say(undo_import(access, undo))
    else:
        for record in access.study.imports.order_by("number"):
            what = f"{record.table} of {quote_all(record.names)}"
            state = "undone" if record.undone_at else record.counts
            time = f"{record.created_at:%Y-%m-%d %H:%M}"
            click.echo(f"{record.number}\t{time}\t{quote(record.file)}\t{what}\t{state}")


@click.command()
@click.argument("study")
@click.argument("question")
@click.option("--items", type=click.IntRange(1, 10_000), default=20, help="How many items to open.")
@click.option(
    "--ratings",
    type=click.IntRange(2, 1000),
    default=10,
    help="How many extra ratings each item gets in each pool.",
)
@uses_study
def extra(access: "Access", question: str, items: int, ratings: int) -> None:
    """Open the items that are most contested on QUESTION for extra ratings, and print them."""
    from venire.extra_ratings.services import order_extra_ratings

    picked = order_extra_ratings(access, question=question, items=items, ratings=ratings)
    for item in picked:
        click.echo(item)
    results = f"venire export {access.study.name} --table gaps"
    say(f"Items newly opened: {len(picked):,}. Results: {results}")
