from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection

from venire.accounts.credentials import issue_token
from venire.client import Client
from venire.jobs.queue import JOBS
from venire.judges.runner import JUDGE_RUNS


@pytest.fixture
def worker(live_server, monkeypatch):
    """A thread that takes up the work that the server announces, so that the client must wait."""

    def work(kind, pk):
        try:
            kind.run(pk)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        for kind in (JOBS, JUDGE_RUNS):
            notify = lambda row, kind=kind: thread.submit(work, kind, row.pk)  # noqa: E731
            monkeypatch.setattr(kind, "notify_worker", notify)
        yield thread


@pytest.fixture
def owner(live_server):
    return User.objects.create_superuser("owner")


@pytest.fixture
def venire(live_server, worker, owner, monkeypatch):
    """A client. The server's links name another address, as they do behind an SSH tunnel."""
    monkeypatch.setenv("VENIRE_URL", "http://127.0.0.1:9")
    with Client(live_server.url, token=issue_token(owner), timeout=120) as client:
        yield client


@pytest.fixture
def datasets(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets
    import huggingface_hub

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return datasets
