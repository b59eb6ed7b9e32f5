"""A Celery worker, with threads that sweep for work, clean up, and do the features' chores."""

import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Collection
from typing import Any

from celery import signals
from django.db import Error, close_old_connections, connection
from kombu.transport import redis

from venire.hooks import hooks
from venire.jobs.leases import JOBS_QUEUE, capacity, shutting_down, sweep
from venire.platform.celery import PARENT_VARIABLE, app
from venire.platform.operations.heartbeats import send_heartbeat
from venire.platform.operations.scheduled import clean_up

SWEEP_SECONDS = 5
CLEAN_UP_SECONDS = 600
CHORE_GRACE_SECONDS = 12
# A judge holds its thread for hours, and a report or an estimate must not wait for that.
THREADS_FOR_JOBS = 2

logger = logging.getLogger(__name__)
_chore_threads: list[threading.Thread] = []


def run_worker(queues: Collection[str], concurrency: int) -> None:
    """Takes work from these queues until the process is told to stop."""
    is_shared = JOBS_QUEUE in queues and len(set(queues)) > 1
    capacity.queues, capacity.max_judges = queues, concurrency
    capacity.threads = concurrency + THREADS_FOR_JOBS * is_shared
    # The sweep sends messages again, and kombu's try to do so ends the worker if Redis is gone.
    redis.Channel.do_restore = False
    # Threads, not forks: torch does not survive a fork, and each child would load its own model.
    app.Worker(
        pool_cls="threads",
        concurrency=capacity.threads,
        queues=list(queues),
        hostname=f"venire-{os.getpid()}@{socket.gethostname()}",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """Does nothing. Celery sets up a log of its own unless this signal has a receiver."""


@signals.worker_ready.connect
def _start_threads(**_: Any) -> None:
    # Two threads, since the sweep must not wait for a file store.
    threading.Thread(target=_keep_sweeping, daemon=True).start()
    threading.Thread(target=_keep_doing, args=(CLEAN_UP_SECONDS, clean_up), daemon=True).start()
    # Each chore has a thread, so that a service which hangs holds up nothing else.
    for chore in (chore for chores in hooks("chores") for chore in chores()):
        _chore_threads.append(threading.Thread(target=_keep_doing, args=chore, daemon=True))
        _chore_threads[-1].start()


@signals.worker_shutting_down.connect
def _announce_shutdown(**_: Any) -> None:
    shutting_down.set()


@signals.worker_shutdown.connect
def _finish_chores(**_: Any) -> None:
    """Gives a call that is under way the time to end, so that its outcome is recorded."""
    shutting_down.set()
    deadline = time.monotonic() + CHORE_GRACE_SECONDS
    for thread in _chore_threads:
        thread.join(max(0, deadline - time.monotonic()))


def _keep_doing(seconds: float, chore: Callable[[], object]) -> None:
    while not shutting_down.is_set():
        try:
            close_old_connections()
            chore()
        except (Error, OSError) as error:
            logger.warning("A chore waits for the database or the store: %s", type(error).__name__)
        except Exception:
            logger.exception("A chore failed, and will be tried again")
        if seconds > SWEEP_SECONDS:
            connection.close()
        shutting_down.wait(seconds)


def _keep_sweeping() -> None:
    while True:
        try:
            close_old_connections()
            send_heartbeat()
            sweep()
        except Error as error:
            logger.warning("The sweep waits for the database: %s", type(error).__name__)
        except Exception:
            logger.exception("The sweep failed, and will be tried again")
        if shutting_down.wait(SWEEP_SECONDS):
            return
        if os.environ.get(PARENT_VARIABLE, str(os.getppid())) != str(os.getppid()):
            os.kill(os.getpid(), signal.SIGTERM)
