from pathlib import Path

import click

from venire.platform.cli.console import open_output, out_option, say
from venire.platform.cli.installation import uses_installation


@click.command("payments")
@click.argument("study")
@click.argument("pool")
@click.option(
    "--list",
    "which",
    type=click.Choice(["everyone", "approve", "bonus"]),
    default="everyone",
    show_default=True,
    help="A table of everyone, the ids to approve, or lines of id,amount.",
)
@out_option
@uses_installation
def command(study: str, pool: str, which: str, out: Path | None) -> None:
    """List whom to pay, by their panel's id."""
    from venire.annotation.crowd.payments import payments_of
    from venire.platform.accounts.access import Access
    from venire.platform.use_cases.crowd import payment_list
    from venire.platform.use_cases.studies import find_pool, find_study

    access = Access.of_command_line(find_study(study))
    found = find_pool(access.study, pool)
    with open_output(out) as stream:
        stream.writelines(payment_list(access, found, which))
    unpaid = sum(p.annotator.rated_count > 0 and not p.is_approved for p in payments_of(found))
    if which != "everyone" and unpaid:
        say(f"Note: {unpaid:,} who rated are unfinished or excluded. See --list everyone.")
