"""The commands `serve` and `demo`, and the worker that a command starts for itself."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import click

from venire.cli.console import say
from venire.cli.installation import uses_installation
from venire.home import public_url, remember_served_at
from venire.platform.celery import PARENT_VARIABLE
from venire.platform.web_server import BACKLOG, run_web_server

WORKER_CHECK_SECONDS = 3
WORKER_GRACE_SECONDS = 15

host_option = click.option(
    "--host", default="127.0.0.1", help="The address to listen on. 0.0.0.0 lets other machines in."
)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, help="The port to listen on."
)


@click.command()
@port_option
@host_option
@click.option("--worker/--no-worker", default=True, help="Also run a worker for the judges.")
@click.option(
    "--processes",
    type=click.IntRange(1, 64),
    default=1,
    help="How many web processes to run, up to one a core. Put a proxy in front of several.",
)
@uses_installation
def serve(port: int, host: str, worker: bool, processes: int) -> None:
    """Serve the annotator pages, the dashboard and the API."""
    from venire.accounts.credentials import get_or_create_owner, sign_in_link

    def announce() -> None:
        # Only until it has been used: a server's log is no place for a sign-in link.
        if (user := get_or_create_owner()).last_login is None:
            click.echo(f"Sign in: {sign_in_link(user)}")

    _serve(host, port, with_worker=worker, announce=announce, processes=processes)


@click.command()
@port_option
@host_option
@uses_installation
def demo(port: int, host: str) -> None:
    """Serve an example study, partly filled with simulated annotators and judges."""
    from venire.accounts.credentials import get_or_create_owner, sign_in_link
    from venire.annotation.lookups import entry_link
    from venire.demo.study import load_demo

    study = load_demo()

    def announce() -> None:
        click.echo(f"Sign in as the researcher:\n  {sign_in_link(get_or_create_owner())}")
        for pool in study.pools_in_order():
            click.echo(f"Rate in pool {pool.name} ({pool.spec.language}):\n  {entry_link(pool)}")

    _serve(host, port, with_worker=True, announce=announce)


@contextmanager
def own_worker() -> Iterator[subprocess.Popen[bytes]]:
    """Runs `venire worker` as a child process, and stops it at the end."""
    parent = os.getpid()
    worker = subprocess.Popen(
        [sys.executable, "-m", "venire", "worker", "--quiet"],
        env=os.environ | {PARENT_VARIABLE: str(parent)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # its log goes to standard error
        # Ctrl-C reaches it once, from here, so it stops in good order. In a session of its own,
        # Linux would give it an equal share of the processor, whatever its priority.
        process_group=0,
    )
    try:
        yield worker
    finally:
        if os.getpid() == parent:  # and not a forked web process that is ending
            worker.terminate()
            try:
                worker.wait(WORKER_GRACE_SECONDS)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                worker.kill()


@contextmanager
def _supervised_worker() -> Iterator[None]:
    """Runs a worker, and starts it again whenever it dies."""
    is_over = threading.Event()

    def keep_one_running() -> None:
        while not is_over.is_set():
            with own_worker() as worker:
                while not is_over.wait(WORKER_CHECK_SECONDS) and worker.poll() is None:
                    pass

    keeper = threading.Thread(target=keep_one_running, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        is_over.set()
        keeper.join()


def _serve(
    host: str, port: int, *, with_worker: bool, announce: Callable[[], None], processes: int = 1
) -> None:
    """Serves until it is told to stop. `announce` prints the links, once they work."""
    from venire.platform.wsgi import application

    if processes > 1 and sys.platform == "win32":
        raise click.ClickException("Windows runs one web process. Leave out --processes.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        message = f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port."
        raise click.ClickException(message) from error
    name = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(host, host)
    remember_served_at(f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _supervised_worker() if with_worker else nullcontext():
        announce()
        run_web_server(
            application,
            listener,
            processes=processes,
            scheme=public_url().partition(":")[0],  # https, behind a proxy that VENIRE_URL names
            when_ready=lambda: say(f"Serving at {public_url()}. Stop with Ctrl-C."),
        )
