import os
import sys
import threading

import pytest

from venire import cli
from venire.platform import worker


@pytest.mark.django_db
def test_cleaning_up_goes_on_after_an_unexpected_error(monkeypatch):
    over, errors = threading.Event(), [KeyError("a bug"), OSError("the store is down")]

    def clean_up():
        if errors:
            raise errors.pop()
        over.set()

    monkeypatch.setattr(worker, "clean_up", clean_up)
    monkeypatch.setattr(worker, "shutting_down", over)
    monkeypatch.setattr(worker, "CLEAN_UP_SECONDS", 0)
    monkeypatch.setattr(worker, "_keep_sweeping", lambda: None)
    monkeypatch.setattr(worker, "hooks", lambda _: [])
    worker._start_threads()
    assert over.wait(20)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a thread has no priority of its own")
@pytest.mark.parametrize(
    ("command", "least"), [("worker", 10), ("import", 10), ("serve", -20), ("demo", -20)]
)
def test_every_command_but_a_server_gives_way_to_annotators(monkeypatch, command, least):
    niceness = []
    monkeypatch.setattr(sys, "argv", ["venire", command])
    monkeypatch.setattr(cli, "venire", lambda **_: niceness.append(os.nice(0)))
    (thread := threading.Thread(target=cli.main)).start()
    thread.join()
    assert niceness == [max(least, os.nice(0))]
