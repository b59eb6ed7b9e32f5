"""The Celery app. Every worker also sweeps the database for runs that nobody is working on."""

import logging
import os
import signal
import threading
from typing import Any

from celery import Celery, signals

SWEEP_SECONDS = 5

# Set by a command that starts a worker of its own, so that the worker never outlives it.
PARENT_VARIABLE = "VENIRE_PARENT_PID"

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venire.platform.settings")

app = Celery("venire", include=["venire.judges.tasks", "venire.platform.jobs"])
app.config_from_object("django.conf:settings", namespace="CELERY")
logger = logging.getLogger(__name__)


@signals.worker_ready.connect
def _start_sweeping(**_: Any) -> None:
    threading.Thread(target=_sweep, daemon=True).start()


@signals.worker_shutting_down.connect
def _let_go_of_runs(**_: Any) -> None:
    from venire.judges.tasks import shutting_down

    shutting_down.set()


def _sweep() -> None:
    from django.db import close_old_connections

    from venire.judges.tasks import call_workers_for_unattended, shutting_down
    from venire.platform.jobs import call_workers_for_jobs

    while True:
        try:
            close_old_connections()
            call_workers_for_unattended()
            call_workers_for_jobs()
        except Exception:
            logger.exception("The sweep failed, and will be tried again")
        if shutting_down.wait(SWEEP_SECONDS):
            return
        if os.environ.get(PARENT_VARIABLE, str(os.getppid())) != str(os.getppid()):
            os.kill(os.getpid(), signal.SIGTERM)
