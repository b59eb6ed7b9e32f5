import os
import threading

import pytest

from venire.judges import calls, runs
from venire.judges.current import current_judges
from venire.judges.runner import run_judge
from venire.judges.runs import start_run


@pytest.fixture(autouse=True)
def _no_real_account(monkeypatch):
    for variable in [*os.environ]:
        if variable.startswith(("ANTHROPIC_", "GEMINI_", "GOOGLE_")):
            monkeypatch.delenv(variable)


@pytest.fixture
def run(monkeypatch):
    """Runs a study's judges here, as a worker would, and returns the first."""
    monkeypatch.setattr(calls, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(runs, "call_worker", lambda judge: None)

    def run_judges(study, **options):
        for judge in current_judges(study):
            start_run(judge, **options)
            run_judge(judge.pk, threading.Event())
        return current_judges(study).first()

    return run_judges


@pytest.fixture
def write(tmp_path):
    """Puts a file into the folder of the study that `load` writes."""

    def write_file(name, text):
        path = tmp_path / "study" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write_file
