"""Commands for a pool's annotators: `links`, `invite`, `exclude`, `erase` and `payments`."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from venire.cli.console import MAX_INTEGER, open_output, out_option, say
from venire.cli.installation import uses_study

if TYPE_CHECKING:
    from venire.accounts.access import Access
    from venire.annotation.models import Pool

PAYMENT_NUMBER = click.IntRange(1, MAX_INTEGER)


def uses_pool(command: Callable[..., None]) -> Callable[..., None]:
    """Works as `uses_study`, and passes the `Pool` that the argument `pool` names."""

    @uses_study
    @wraps(command)
    def with_pool(*, access: "Access", pool: str, **options: Any) -> None:
        from venire.annotation.lookups import find_pool

        command(access=access, pool=find_pool(access.study, pool), **options)

    return with_pool


@click.command()
@click.argument("study")
@uses_study
def links(access: "Access") -> None:
    """Print each pool's name, a tab, and its entry link."""
    from venire.annotation.lookups import entry_link

    for pool in access.pools:
        click.echo(f"{pool.name}\t{entry_link(pool)}")


@click.command()
@click.argument("study")
@click.argument("pool")
@click.argument("names", nargs=-1, required=True)
@uses_pool
def invite(access: "Access", pool: "Pool", names: tuple[str, ...]) -> None:
    """Invite people to a pool, and print each name, a tab, and that person's own link."""
    from venire.annotation.lookups import personal_link
    from venire.crowd.services import invite_people

    for name, annotator in zip(names, invite_people(access, pool, names), strict=True):
        click.echo(f"{name}\t{personal_link(annotator)}")


@click.command()
@click.argument("study")
@click.argument("pool")
@click.argument("annotator")
@click.option("--reason", default="", show_default=False, help="Record why they are excluded.")
@click.option("--undo", is_flag=True, help="Count the annotator again.")
@uses_pool
def exclude(access: "Access", pool: "Pool", annotator: str, reason: str, undo: bool) -> None:
    """Leave an annotator's ratings out, and reopen their places.

    ANNOTATOR is their pseudonym, or their panel's id for them.
    """
    from venire.crowd.services import exclude_annotator, reinstate_annotator

    if undo:
        reinstate_annotator(access, pool, annotator)
        say(f"{annotator} counts again, where the quota still has room.")
    else:
        exclude_annotator(access, pool, annotator, reason)
        say(f"{annotator} is excluded. Their ratings stay on record, and --undo brings them back.")


@click.command()
@click.argument("study")
@click.argument("pool")
@click.argument("annotator")
@click.confirmation_option("--yes", "-y", prompt="This cannot be undone. Erase all their data?")
@uses_pool
def erase(access: "Access", pool: "Pool", annotator: str) -> None:
    """Erase an annotator and all that they gave, as when they withdraw.

    ANNOTATOR is their pseudonym, or their id at the panel or in an imported file.
    """
    from venire.crowd.services import erase_annotator

    say(erase_annotator(access, pool, annotator))


@click.command("payments")
@click.argument("study")
@click.argument("pool")
@click.option(
    "--list",
    "which",
    type=click.Choice(["everyone", "approve", "bonus", "paid"]),
    default="everyone",
    help="List everyone, the approvals or the bonuses that are due, or all that was paid.",
)
@click.option(
    "--record", is_flag=True, help="Record the list as paid, so that it is not due again."
)
@click.option("--payment", type=PAYMENT_NUMBER, help="Write this recorded payment's list again.")
@click.option("--undo", type=PAYMENT_NUMBER, help="Make this recorded payment due again.")
@out_option
@uses_pool
def list_payments(
    *,
    access: "Access",
    pool: "Pool",
    which: str,
    record: bool,
    payment: int | None,
    undo: int | None,
    out: Path | None,
) -> None:
    """List whom to pay, by their panel's id, and record what was paid."""
    from venire.crowd import payments

    lists_dues = which in ("approve", "bonus")
    if record + bool(payment) + bool(undo) > 1:
        raise click.UsageError("Give only one of --record, --payment and --undo.")
    if record and not lists_dues:
        raise click.UsageError("Say what to record: --list approve, or --list bonus.")
    if undo:
        payments.undo(access, pool, undo)
        say(f"Payment {undo} is undone, and is due again.")
        return
    if record:
        if not (recorded := payments.record(access, pool, which)):
            say("Nothing is due.")
            return
        payment = recorded.pk
        say(f"Recorded as payment {payment}. `--payment {payment}` writes it again.")
    lines = payments.payment_list(access, pool, which, payment)
    with open_output(out) as stream:
        stream.writelines(lines)
    if lists_dues and not payment:
        say("Note: this is not recorded as paid. Add --record for the list that you will pay.")
    if lists_dues and (unpaid := payments.count_unapproved(pool)):
        say(f"Note: {unpaid:,} who rated did not complete, or are excluded. See --list everyone.")
