import click

from venire.platform.cli.console import say
from venire.platform.cli.installation import uses_installation


@click.command("close")
@click.argument("study")
@uses_installation
def command(study: str) -> None:
    """Stop giving out items. Whoever has begun gets their completion code."""
    from venire.platform.accounts.access import Access
    from venire.platform.setup.editing import set_state
    from venire.platform.use_cases.studies import find_study

    set_state(Access.of_command_line(find_study(study)), "closed")
    say(f"{study} is closed. Loading its study file opens it again.")
