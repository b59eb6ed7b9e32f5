import click

from venire.platform.cli.console import say
from venire.platform.cli.installation import uses_installation


@click.command("close")
@click.argument("study")
@uses_installation
def command(study: str) -> None:
    """Stop giving out items. Whoever has begun gets their completion code."""
    from venire.annotation.states import close_study
    from venire.platform.studies import find_study

    close_study(find_study(study))
    say(f"{study} is closed. Loading its study file opens it again.")
