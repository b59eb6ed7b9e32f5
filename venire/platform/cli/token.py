import click

from venire.platform.cli.installation import uses_installation


@click.command("token")
@uses_installation
def command() -> None:
    """Print a new API token for the installation's owner."""
    from venire.platform.accounts.credentials import issue_token, owner

    click.echo(issue_token(owner()))
