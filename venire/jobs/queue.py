"""Registering, starting and running jobs."""

import hashlib
import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from importlib import import_module
from time import monotonic
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.http import Http404
from django.utils import timezone

from venire.accounts.access import Access, Right, get_access
from venire.accounts.models import Via
from venire.jobs.leases import JOBS_QUEUE, Lease, WorkType
from venire.jobs.models import Job
from venire.problems import OUT_OF_MEMORY, InputError, Problem
from venire.progress import Progress

LEASE = timedelta(seconds=45)
REPORT_SECONDS = 0.5
MAX_ATTEMPTS = 3
KEEP_FINISHED = timedelta(days=7)

Function = TypeVar("Function", bound=Callable[..., dict[str, Any]])

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobType:
    name: str
    title: str
    right: Right
    function: Callable[..., dict[str, Any]]


_registry: dict[str, JobType] = {}


def job(name: str, title: str, *, right: Right = Right.EDIT) -> Callable[[Function], Function]:
    """Registers `function(access, progress, **arguments)`, which must be safe to run twice.

    Waiting jobs are stored under `name`, so changing it takes a migration. In the result,
    `message` is shown to the researcher, and `url` is where they go next. Only those who have
    the `right` can follow the job, or have it done for them.
    """

    def register(function: Function) -> Function:
        _registry[name] = JobType(name, title, right, function)
        return function

    return register


def _job_types() -> dict[str, JobType]:
    import_module(settings.ROOT_URLCONF)  # a route starts each job, so this registers them all
    return _registry


def start_job(access: Access, function: Callable[..., dict[str, Any]], **arguments: Any) -> Job:
    """Queues a job and returns it. The same work is not queued again until it has finished."""
    kind = next(kind for kind in _registry.values() if kind.function is function)
    key = hashlib.sha256(json.dumps([kind.name, arguments], sort_keys=True).encode()).hexdigest()
    details = {"title": kind.title, "name": kind.name, "arguments": arguments}
    started, is_new = access.study.jobs.filter(state__in=Job.UNFINISHED).get_or_create(
        study=access.study, key=key, defaults={"user": access.user, "via": access.via, **details}
    )
    if is_new:
        transaction.on_commit(lambda: JOBS.notify_worker(started))
    return started


def find_job(access: Access, job_id: int) -> Job:
    """Finds a job of a kind that this person may start. Its problems may quote a private file."""
    allowed = [name for name, kind in _job_types().items() if access.allows(kind.right)]
    if found := access.study.jobs.filter(pk=job_id, name__in=allowed).first():
        return found
    raise Http404(f"There is no job {job_id}.")


def delete_old_jobs() -> None:
    old = Job.objects.filter(runner_until__lt=timezone.now() - KEEP_FINISHED)
    old.exclude(state__in=Job.UNFINISHED).delete()


def run_waiting_jobs() -> None:
    """Runs the waiting jobs in this process, and raises any unexpected error."""
    while waiting := JOBS.unclaimed().first():
        _run(waiting.pk, in_worker=False)


def _run(job_id: int, *, in_worker: bool = True) -> None:
    if not (lease := JOBS.claim(job_id, state=Job.State.RUNNING, attempts=F("attempts") + 1)):
        return
    claimed = Job.objects.select_related("study", "user").get(pk=job_id)
    try:
        with _renewing(lease) if in_worker else nullcontext(lambda *_: None) as progress:
            result = _work(claimed, progress)
    except InputError as error:
        _fail(lease, error.first_problems())
    except MemoryError:
        _fail(lease, [Problem(OUT_OF_MEMORY)])
    except (OperationalError, InterfaceError, ConnectionError):
        raise  # the lease lapses, and the job is taken up again
    except Exception:
        if not in_worker:
            raise
        logger.exception("Job %s failed", job_id)
        _fail(lease, [Problem("Something went wrong on the server. Its log has the details.")])
    else:
        lease.release(state=Job.State.DONE, result=result)


JOBS = WorkType(
    name="Job",
    wanted=Job.objects.filter(state__in=Job.UNFINISHED),
    lease_duration=LEASE,
    queue_of=lambda _: JOBS_QUEUE,
    run=_run,
)


def _work(claimed: Job, progress: Progress) -> dict[str, Any]:
    if claimed.attempts > MAX_ATTEMPTS:
        raise InputError(f"This was cut off {MAX_ATTEMPTS} times. The worker may lack memory.")
    kind, access = _job_types()[claimed.name], _access_for(claimed)
    if not access.allows(kind.right):
        raise InputError("Whoever asked for this no longer has a role that allows it.")
    return kind.function(access, progress, **claimed.arguments)


def _access_for(claimed: Job) -> Access:
    """Returns the present access of whoever asked. A deleted account leaves no user."""
    if claimed.via == Via.COMMAND_LINE:
        return Access.of_command_line(claimed.study)
    if claimed.user and claimed.user.is_active:
        with suppress(Http404):
            return get_access(claimed.user, claimed.study, claimed.via)
    raise InputError("Whoever asked for this has left the team.")


def _fail(lease: Lease, problems: list[Problem]) -> None:
    lease.release(state=Job.State.FAILED, problems=[asdict(problem) for problem in problems])


@contextmanager
def _renewing(lease: Lease) -> Iterator[Progress]:
    """Renews the lease and stores progress from a thread, since the job may hold a transaction."""
    latest: dict[str, Any] = {}
    ended = threading.Event()

    def keep_renewing() -> None:
        stored: dict[str, Any] = {}
        renew_at = 0.0
        while not ended.wait(REPORT_SECONDS):
            if latest != stored or monotonic() > renew_at:
                stored, renew_at = dict(latest), monotonic() + lease.duration.total_seconds() / 3
                with suppress(DatabaseError, InterfaceError):
                    connection.close_if_unusable_or_obsolete()
                    lease.renew(**stored)
        connection.close()

    threading.Thread(target=keep_renewing, daemon=True).start()
    try:
        yield lambda step, done, total: latest.update(step=step, done=done, total=total)
    finally:
        ended.set()
