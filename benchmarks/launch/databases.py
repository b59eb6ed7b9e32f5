"""The databases under the servers. Both engines write to the disk before they answer."""

import secrets
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from tests.support.services import running_postgres

PROCESSES = {"sqlite": 1, "postgresql": 2}  # the default set-up, and the one for a crowd
ENGINES = list(PROCESSES)


class SQLite:
    pid = None
    version = f"SQLite {sqlite3.sqlite_version}"

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{secrets.token_hex(4)}.sqlite3"
        self.url = f"sqlite:///{self.path}"

    def run(self, sql: str) -> list[tuple]:
        with closing(sqlite3.connect(self.path, isolation_level=None, timeout=60)) as connection:
            return connection.execute(sql).fetchall()

    def settle(self) -> None:
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def save(self, path: Path) -> None:
        self.run(f"VACUUM INTO '{path}'")

    def restore(self, path: Path) -> None:
        shutil.copy(path, self.path)


class PostgreSQL:
    def __init__(self, server_url: str) -> None:
        self.url, self.name = f"{server_url}postgres", f"d{secrets.token_hex(4)}"
        self.run(f"CREATE DATABASE {self.name}")
        self.url = server_url + self.name
        self.version = f"PostgreSQL {self.run('SHOW server_version')[0][0].split()[0]}"
        pid_file = Path(self.run("SHOW data_directory")[0][0]) / "postmaster.pid"
        self.pid = int(pid_file.read_text().split()[0])
        if self.run("SHOW fsync") != [("on",)]:
            raise AssertionError("PostgreSQL runs without fsync")

    def run(self, sql: str) -> list[tuple]:
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute("SET session_replication_role = replica")  # fills tables faster
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def settle(self) -> None:
        """Does now what PostgreSQL would do by itself within minutes, during someone's round."""
        self.run("VACUUM ANALYZE")
        self.run("CHECKPOINT")

    def save(self, path: Path) -> None:
        subprocess.run(["pg_dump", "-Fc", "-f", path, self.url], check=True)

    def restore(self, path: Path) -> None:
        subprocess.run(["pg_restore", "-d", self.url, path], check=True)


Database = SQLite | PostgreSQL


@contextmanager
def databases(engine: str, folder: Path) -> Iterator[Iterator[Database]]:
    """As many empty ones as are asked for."""
    if engine == "sqlite":
        yield iter(lambda: SQLite(folder), None)
        return
    with running_postgres(fsync=True) as url:
        yield iter(lambda: PostgreSQL(url), None)
