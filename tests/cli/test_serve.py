import shutil
import socket
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit
from urllib.request import urlopen

import psutil
import pytest

from tests.support.services import wait_until
from tests.support.studies import write_study
from tests.support.visitor import Visitor


def rows_in_a_copy(installation, table):
    """Counts the rows that someone gets who copies the database's file without its log."""
    copy = shutil.copy(installation.folder / "home/venire.sqlite3", installation.folder / table)
    with closing(sqlite3.connect(copy)) as database:
        return database.execute(f"SELECT count(*) FROM annotation_{table}").fetchone()[0]


def test_processes_that_are_killed_are_replaced_and_all_stop_together(installation):
    installation.run("load", write_study(installation.folder))
    assert rows_in_a_copy(installation, "item") == 4
    server = installation.serve("serve", "--processes", 2)
    master, visitor = psutil.Process(server.pid), Visitor()
    page = visitor.submit(visitor.join(installation.links()["us"]), appeal=2)
    wait_until(lambda: len(master.children()) == 3)  # the third is the worker
    killed = master.children()
    for process in killed:
        process.kill()
    psutil.wait_procs(killed, timeout=30)
    assert "Item 3 of" in visitor.submit(page, appeal=4).text
    wait_until(lambda: len(master.children()) == 3)
    replacements = master.children()
    # Each process has a socket of its own, and new connections are dealt out to all of them.
    address = urlsplit(page.url)
    for _ in range(20):
        assert urlopen(f"http://{address.netloc}/healthz", timeout=10).status == 200
    with pytest.raises(OSError, match="in use"):  # a second server would not share the port
        socket.create_server((address.hostname, address.port))
    server.terminate()
    assert server.wait(30) == 0
    assert not any(process.is_running() for process in replacements)
    assert rows_in_a_copy(installation, "rating") == 2
