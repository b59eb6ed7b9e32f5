import click

from venire.platform.cli.installation import uses_installation


@click.command("signin")
@uses_installation
def command() -> None:
    """Print a link that signs the owner in, once, within a day."""
    from venire.platform.accounts.credentials import owner, sign_in_link

    click.echo(sign_in_link(owner()))
