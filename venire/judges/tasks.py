"""Celery's part. A message only says "look", so losing or repeating one does no harm."""

import logging
import threading

from celery import shared_task
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone
from kombu.exceptions import ChannelError, KombuError

from venire.judges.models import Judge
from venire.judges.runner import run_judge

# Local models have a queue of their own, for workers that have the hardware.
LOCAL_QUEUE, REMOTE_QUEUE = "local", "remote"

shutting_down = threading.Event()
_model_in_memory = threading.Lock()
logger = logging.getLogger(__name__)


@shared_task
def run(judge_id: int, is_local: bool) -> None:
    # A worker holds one local model at a time. A judge that is turned away is called again.
    turn = _model_in_memory if is_local else threading.Lock()
    if turn.acquire(blocking=False):
        try:
            run_judge(judge_id, shutting_down)
        except (OperationalError, InterfaceError) as error:
            logger.warning("Judge %s waits for the database: %s", judge_id, type(error).__name__)
        finally:
            turn.release()
            connection.close()


def call_worker(judge: Judge) -> bool:
    """False if the broker is down."""
    is_local = judge.spec.is_local
    queue = LOCAL_QUEUE if is_local else REMOTE_QUEUE
    try:
        run.apply_async([judge.pk, is_local], queue=queue, retry=False)
    except (KombuError, ChannelError, OSError) as error:  # or it is a folder on a full disk
        logger.warning("The broker is down (%s). Judge %s starts when it is back.", error, judge)
        return False
    return True


def call_workers_for_unattended() -> None:
    waiting = Judge.objects.filter(is_wanted=True, runner_until__lte=timezone.now())
    for judge in waiting.select_related("study").defer("notes", "examples").order_by("pk"):
        if not call_worker(judge):
            return
