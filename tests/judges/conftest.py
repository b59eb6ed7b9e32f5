import threading

import pytest

from venire.judges import calls
from venire.judges.runner import run_judge
from venire.judges.runs import current_judges, start_run


@pytest.fixture
def run(monkeypatch):
    """Runs a study's judges here, as a worker would, and returns the first."""
    monkeypatch.setattr(calls, "FIRST_WAIT_SECONDS", 0.001)

    def run_judges(study):
        for judge in current_judges(study):
            start_run(judge)
            run_judge(judge.pk, threading.Event())
        return current_judges(study).first()

    return run_judges
