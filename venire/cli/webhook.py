"""`venire webhook`: sets up and tries the installation's webhook."""

import secrets
from base64 import b64encode

import click

from venire.cli.console import say
from venire.cli.installation import uses_installation


@click.group("webhook")
def command() -> None:
    """Set up and try the webhook, which tells of full pools, stopped judges and spent budgets."""


@command.command()
def secret() -> None:
    """Print a new value for VENIRE_WEBHOOK_SECRET. Nothing is stored."""
    click.echo(f"whsec_{b64encode(secrets.token_bytes(32)).decode()}")


@command.command()
@uses_installation
def test() -> None:
    """Send a test event now, and say whether the receiver took it."""
    from venire.webhooks.delivery import send_test_event

    event = send_test_event()
    if event.error:
        raise click.ClickException(event.error)
    say(f"The receiver took the event {event.message_id}.")
