"""Throw-away PostgreSQL and Redis servers on loopback.

`python -m tests.support.services COMMAND` runs a command whose tests use PostgreSQL.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

POSTGRES_ACCOUNT = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
_handed_out = set()


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed, and CI skips nothing")
    pytest.skip(f"{what} is not installed")


def program(name):
    return shutil.which(name) or missing(name)


def postgres_programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1]) or missing("PostgreSQL")
    return Path(initdb).resolve().parent


def free_port():
    """Below those that the system gives to clients, so it stays free while its server restarts."""
    while True:
        port = 10000 + secrets.randbelow(22000)
        if port not in _handed_out:
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                _handed_out.add(port)
                return port


def wait_until(condition, seconds=60, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(pause)
    return outcome


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_postgres(fsync=False):
    """Yields a URL that lacks only the database's name."""
    programs, user, port = postgres_programs(), POSTGRES_ACCOUNT, free_port()
    with tempfile.TemporaryDirectory(prefix="venire-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [programs / name, "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "venire", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-p {port} -k {folder} -c listen_addresses=127.0.0.1 -c fsync={fsync}"
        run("pg_ctl", "start", "-l", "log", "-o", options)
        try:
            yield f"postgres://venire@127.0.0.1:{port}/"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def running_redis():
    port = free_port()
    command = [program("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_listening(port))
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.terminate()


if __name__ == "__main__":
    with running_postgres() as url:
        environment = os.environ | {"VENIRE_TEST_DATABASE_URL": f"{url}postgres"}
        sys.exit(subprocess.run(sys.argv[1:], env=environment, check=False).returncode)
