import threading
from collections import Counter

import pytest

from tests.support.model_server import completion
from tests.support.services import wait_until
from tests.support.studies import write_study

JUDGES = [{"name": "gpt", "model": "openai/gpt-4o", "concurrency": 2}]


def test_mistakes_get_a_message(installation):
    assert "cannot be read" in installation.run("load", "nothing.yaml", fails=True).stderr
    assert "no study 'x'" in installation.run("links", "x", fails=True).stderr
    server = installation.serve()
    assert "another --port" in installation.run("serve", "--port", server.port, fails=True).stderr


@pytest.mark.usefixtures("postgres_url", "redis_url")
def test_a_killed_worker_s_run_is_finished_by_the_next(model_server, installation):
    installation.run("load", write_study(installation.folder, items=12, judges=JUDGES))
    killed = threading.Event()

    def hang_after_five(body):
        if model_server.requests.index(body) >= 5:
            killed.wait(60)
        return completion("2")

    model_server.answer = hang_after_five
    first = installation.start("worker")
    wait_until(lambda: "Waiting for work" in first.log.read_text())
    waiting = installation.start("judge", "taste")
    wait_until(lambda: len(model_server.requests) == 7)
    first.kill()
    killed.set()
    installation.start("worker")

    assert waiting.wait(120) == 0, waiting.log.read_text()
    judged = Counter(row["item"] for row in installation.export("--table", "judgments"))
    assert judged == {f"i{n}": 1 for n in range(12)}
    assert len(model_server.requests) == 12 + 2
