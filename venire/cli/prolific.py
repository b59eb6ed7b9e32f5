"""`venire prolific`: recruits and pays through Prolific's API."""

import re
import sys
from decimal import Decimal
from typing import TYPE_CHECKING

import click

from venire.cli.annotators import PAYMENT_NUMBER, uses_pool
from venire.cli.console import say
from venire.cli.installation import uses_study
from venire.problems import InputError

if TYPE_CHECKING:
    from venire.accounts.access import Access
    from venire.annotation.models import Pool
    from venire.prolific.paying import PaymentQuote
    from venire.prolific.publishing import PlacesQuote


def _sum(text: str) -> Decimal:
    if not re.fullmatch(r"(\d+|\d{1,3}(,\d{3})+)(\.\d\d?)?", text):
        raise ValueError("give the total as it was shown, such as 128.40")
    return Decimal(text.replace(",", ""))


confirm_option = click.option(
    "--confirm", type=_sum, metavar="SUM", help="Do not ask, and go on only if this is the total."
)


@click.group("prolific")
def command() -> None:
    """Recruit and pay through Prolific, with the token in VENIRE_PROLIFIC_TOKEN."""


@command.command()
@click.argument("study")
@click.argument("pool", required=False)
@uses_study
def status(access: "Access", pool: str | None) -> None:
    """Say how each Prolific pool stands, and look up the payments that are on their way."""
    from venire.prolific.services import status_of

    for each in _prolific_pools(access, pool):
        found = status_of(access, each)
        taken = f", {found.taken:,} of {found.places:,} places taken" * found.is_published
        lines = [f"{each.name}: {found.state}{taken}. {found.advice}"]
        lines += [found.listing.url] if found.listing else []
        lines += [found.due] * found.is_published + found.notes
        lines += [
            f"Prolific does not show payment {one.pk} ({one.kind}) yet. {one.get_state_display()}."
            for one in found.unsettled
        ]
        click.echo("\n  ".join(lines))


@command.command()
@click.argument("study")
@click.argument("pool", required=False)
@uses_study
def draft(access: "Access", pool: str | None) -> None:
    """Draft a study on Prolific for each Prolific pool, or update it. This costs nothing."""
    from venire.prolific import services

    for each in _prolific_pools(access, pool):
        click.echo(f"{each.name}\t{services.draft(access, each).url}")


@command.command()
@click.argument("study")
@click.argument("pool")
@confirm_option
@uses_pool
def publish(access: "Access", pool: "Pool", confirm: Decimal | None) -> None:
    """Open the places that the quota needs: publish the draft, resume, or add places."""
    from venire.prolific.services import quote_places

    _spend(access, pool, quote_places(access, pool), confirm)


@command.command()
@click.argument("study")
@click.argument("pool")
@uses_pool
def pause(access: "Access", pool: "Pool") -> None:
    """Have Prolific send nobody new. `publish` resumes it."""
    from venire.prolific import services

    say(services.pause(access, pool))


@command.command()
@click.argument("study")
@click.argument("pool")
@confirm_option
@uses_pool
def pay(access: "Access", pool: "Pool", confirm: Decimal | None) -> None:
    """Approve those who are complete, and pay the bonuses that are due."""
    from venire.prolific.services import quote_payment

    quote = quote_payment(access, pool)
    if quote.charges:
        _spend(access, pool, quote, confirm)
    else:
        say("\n".join(["Nothing can be paid now.", *quote.notes]))


@command.command()
@click.argument("study")
@click.argument("pool")
@click.argument("payment", type=PAYMENT_NUMBER)
@click.argument("verdict", type=click.Choice(["paid", "unpaid"]))
@uses_pool
def settle(access: "Access", pool: "Pool", payment: int, verdict: str) -> None:
    """Say whether a payment that Prolific does not show was made. If not, it is due again."""
    from venire.prolific import services

    say(services.settle(access, pool, payment, was_paid=verdict == "paid"))


def _prolific_pools(access: "Access", name: str | None) -> list["Pool"]:
    from venire.annotation.lookups import find_pool
    from venire.prolific.listings import uses_prolific

    pools = [find_pool(access.study, name)] if name else list(filter(uses_prolific, access.pools))
    if not pools:
        raise InputError("No pool of this study has a panel of the kind `prolific`.")
    return pools


def _spend(
    access: "Access", pool: "Pool", quote: "PlacesQuote | PaymentQuote", confirmed: Decimal | None
) -> None:
    from venire.prolific.services import confirm

    width = max(len(row.label) for row in quote.rows)
    for row in quote.rows:
        say(f"{row.label:{width}} {row.amount:12,.2f}")
    say("\n".join([f"{'Total':{width}} {quote.total:12,.2f} {quote.currency}", *quote.notes]))
    if confirmed is None and sys.stdin.isatty():
        click.confirm(f"Spend {quote.sum}?", abort=True, err=True)
    elif confirmed is None:
        raise InputError(f"Nothing was spent. To spend this, add --confirm {quote.total:.2f}")
    elif confirmed != quote.total:
        raise InputError(f"The total is {quote.sum}, not {confirmed}, so nothing was spent.")
    say(confirm(access, pool, quote))
