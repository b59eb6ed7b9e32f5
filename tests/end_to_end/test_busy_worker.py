import threading

import redis

from tests.support.model_server import completion
from tests.support.services import wait_until
from tests.support.studies import write_study

START_JUDGES_THEN_A_JOB = """
import time
from venire.accounts.access import Access
from venire.annotation.models import Study
from venire.judges.current import runnable_judges
from venire.judges.services import control_judges, start_estimate
study = Study.objects.get()
access = Access.of_command_line(study)
control_judges(access, runnable_judges(study, "remote*"), "run")
study.judges.filter(name="local").update(is_wanted=True)
while study.judges.exclude(runner="").count() < 2:
    time.sleep(0.1)
job = start_estimate(access, "*")
while job.state != "done":
    time.sleep(0.1)
    job.refresh_from_db()
"""


def test_a_worker_full_of_judges_still_does_jobs_and_queues_nothing_for_others(
    model_server, redis_url, installation
):
    may_answer = threading.Event()
    model_server.answer = lambda body: may_answer.wait(120) and completion("3")
    judges = [{"name": f"remote{n}", "model": f"openai/m{n}"} for n in range(6)]
    judges.append({"name": "local", "model": "local/absent"})
    installation.run("load", write_study(installation.folder, items=1, judges=judges))
    installation.start("worker", "--concurrency=2", "--queue=remote", "--queue=jobs")
    try:
        script = installation.start("manage", "shell", "-c", START_JUDGES_THEN_A_JOB)
        assert script.wait(90) == 0, script.log.read_text()
        wait_until(lambda: len(model_server.requests) >= 2)
        assert len(model_server.requests) == 2
    finally:
        may_answer.set()
    wait_until(lambda: len(model_server.requests) == 6)
    assert redis.from_url(redis_url).llen("local") == 0
