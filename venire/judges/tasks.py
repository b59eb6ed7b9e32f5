"""Celery's part. A message only says "look", so losing or repeating one does no harm."""

import logging
import threading
from collections.abc import Collection

from celery import shared_task
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone
from kombu.exceptions import ChannelError, KombuError

from venire.judges.models import Judge
from venire.judges.runner import run_judge

# Local models have a queue of their own, for workers that have the hardware.
LOCAL_QUEUE, REMOTE_QUEUE = "local", "remote"

shutting_down = threading.Event()
logger = logging.getLogger(__name__)


class Capacity:
    """How many judges this worker may run, which leaves its other threads to jobs."""

    def __init__(self) -> None:
        self.queues: Collection[str] = (LOCAL_QUEUE, REMOTE_QUEUE)
        self.limit = 8
        self._running: list[str] = []
        self._lock = threading.Lock()

    def room(self, queue: str) -> int:
        free = self.limit - len(self._running) if queue in self.queues else 0
        # A worker holds one local model at a time.
        return min(free, queue not in self._running) if queue == LOCAL_QUEUE else free

    def take(self, queue: str) -> bool:
        with self._lock:
            if has_room := self.room(queue) > 0:
                self._running.append(queue)
            return has_room

    def release(self, queue: str) -> None:
        with self._lock:
            self._running.remove(queue)


capacity = Capacity()


@shared_task
def run(judge_id: int, is_local: bool) -> None:
    """Runs a judge if there is room. One that is turned away is called again when there is."""
    if not capacity.take(queue := _queue(is_local)):
        return
    try:
        wanted = Judge.objects.filter(pk=judge_id, is_wanted=True)
        try:
            was_wanted = wanted.exists()
            run_judge(judge_id, shutting_down)
        finally:
            capacity.release(queue)
        if was_wanted and not wanted.exists():  # the next judge need not wait for a sweep
            call_workers_for_unattended()
    except (OperationalError, InterfaceError) as error:
        logger.warning("Judge %s waits for the database: %s", judge_id, type(error).__name__)
    finally:
        connection.close()


def call_worker(judge: Judge) -> bool:
    """False if the broker is down."""
    is_local = judge.spec.is_local
    try:
        run.apply_async([judge.pk, is_local], queue=_queue(is_local), retry=False)
    except (KombuError, ChannelError, OSError) as error:  # or it is a folder on a full disk
        logger.warning("The broker is down (%s). Judge %s starts when it is back.", error, judge)
        return False
    return True


def call_workers_for_unattended() -> None:
    """Calls as many waiting judges as this worker has room for, so that no messages pile up."""
    room = {queue: capacity.room(queue) for queue in (LOCAL_QUEUE, REMOTE_QUEUE)}
    if not any(room.values()):
        return
    waiting = Judge.objects.filter(is_wanted=True, runner_until__lte=timezone.now())
    longest_first = waiting.order_by("runner_until", "pk")
    for judge in longest_first.select_related("study").defer("notes", "examples"):
        if room[queue := _queue(judge.spec.is_local)] > 0:
            room[queue] -= 1
            if not call_worker(judge):
                return


def _queue(is_local: bool) -> str:
    return LOCAL_QUEUE if is_local else REMOTE_QUEUE
