import click

from venire.platform.cli.installation import uses_installation
from venire.platform.cli.serving import host_option, port_option, serve


@click.command("demo")
@port_option
@host_option
@uses_installation
def command(port: int, host: str) -> None:
    """Serve an example study, partly filled with simulated annotators and judges."""
    from venire.platform.accounts.credentials import owner, sign_in_link
    from venire.platform.demo.study import load_demo
    from venire.platform.use_cases.studies import entry_link

    study = load_demo()

    def announce() -> None:
        click.echo(f"Sign in as the researcher:\n  {sign_in_link(owner())}")
        for pool in study.pools_in_order():
            click.echo(f"Rate in pool {pool.name} ({pool.spec.language}):\n  {entry_link(pool)}")

    serve(host, port, with_worker=True, announce=announce)
