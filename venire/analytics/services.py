"""Reading a study's stored report, and refreshing it when it is out of date."""

import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from django.http import StreamingHttpResponse
from django.utils import timezone

from venire.accounts.access import Access, Right
from venire.analytics.fingerprint import data_state
from venire.analytics.models import Snapshot
from venire.analytics.snapshots import PLAIN, Variant, stored_snapshot, take_snapshot
from venire.analytics.tables.base import ComputedTable, StudyTable
from venire.annotation.assignment import is_crowd_at_work
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.problems import InputError
from venire.progress import Progress
from venire.stats.inputs import MAX_POOLS
from venire.tables.writing import FORMATS
from venire.web.downloads import attachment

REPORT_JOB = "compute_report"
MAX_SLICING_COLUMNS = 10
# A study with no more answers, judgments and items than this is computed while a script waits.
MAX_VALUES_AT_ONCE = 200_000
WAIT_SECONDS = 10
# Open pages keep a worker busy for at most a fifth of its time.
COOLDOWN_FACTOR = 4
COOLDOWN_AFTER_FAILURE = timedelta(minutes=10)

_inline_computation = threading.Lock()


@dataclass(frozen=True)
class StoredReport:
    """The latest snapshot of a study, if there is one, and how fresh it is."""

    snapshot: Snapshot | None
    is_current: bool
    new_ratings: int = 0
    job: Job | None = None
    """The refresh that is under way, or that has lately failed."""

    @property
    def as_of(self) -> datetime | None:
        return self.snapshot.as_of if self.snapshot else None


class ReportPendingError(Exception):
    """The report is not ready yet, and `job` is computing it."""

    def __init__(self, job: Job) -> None:
        self.job = job


def checked_variant(
    by: Sequence[str] = (), *, with_excluded: bool = False, compare: Sequence[str] = ()
) -> Variant:
    columns = tuple(dict.fromkeys(filter(None, by)))
    if len(columns) > MAX_SLICING_COLUMNS or any("\0" in name for name in columns):
        raise InputError(f"Slice by the names of at most {MAX_SLICING_COLUMNS} columns.")
    pools = tuple(sorted(set(filter(None, compare))))
    if len(pools) > MAX_POOLS or any("\0" in name for name in pools):
        raise InputError(f"Compare at most {MAX_POOLS} pools, by their names.")
    return Variant(columns, with_excluded, pools)


def latest_report(access: Access, variant: Variant = PLAIN) -> StoredReport:
    """Returns what is stored, at once. Starts a refresh if it is stale and the cooldown is over."""
    snapshot, state = stored_snapshot(access.study, variant), data_state(access.study)
    if snapshot and snapshot.fingerprint == state.fingerprint:
        return StoredReport(snapshot, is_current=True)
    refresh = _running_refresh(access) or _failed_refresh(access, variant, snapshot)
    if refresh is None and (snapshot is None or _cooldown_is_over(snapshot)):
        refresh = refresh_report(access, variant)
    new_ratings = max(0, state.ratings - snapshot.ratings) if snapshot else 0
    return StoredReport(snapshot, False, new_ratings, refresh)


def current_report(
    access: Access, variant: Variant = PLAIN, *, allow_stale: bool = False
) -> StoredReport:
    """Returns a report that covers everything stored so far, or raises ReportPendingError.

    A small study is computed at once, unless that would hold up a crowd. While people rate a large
    one nothing stays current, and `allow_stale` then takes the latest snapshot.
    """
    snapshot, state = stored_snapshot(access.study, variant), data_state(access.study)
    if snapshot and snapshot.fingerprint == state.fingerprint:
        return StoredReport(snapshot, is_current=True)
    is_quick = state.values <= MAX_VALUES_AT_ONCE and not is_crowd_at_work()
    if is_quick and _inline_computation.acquire(timeout=WAIT_SECONDS):
        try:
            if computed := _update_snapshot(access, variant, lambda *_: None):
                return StoredReport(computed, is_current=True)
        finally:
            _inline_computation.release()
    if snapshot and allow_stale and (latest := latest_report(access, variant)).snapshot:
        return latest
    raise ReportPendingError(refresh_report(access, variant))


def report_table(stored: StoredReport, name: str) -> ComputedTable:
    """Returns the results or the decisions. Raises InputError if the data cannot be analysed."""
    assert stored.snapshot is not None
    return ComputedTable(stored.snapshot.read_frame(name))


def export_report(access: Access, stored: StoredReport) -> bytes:
    """Returns the report as one HTML file, and records the export."""
    assert stored.snapshot is not None
    page = stored.snapshot.read("file")
    access.record("exported the report", f"html, as of {stored.as_of:%Y-%m-%d %H:%M:%S} UTC")
    return page


def refresh_report(access: Access, variant: Variant = PLAIN) -> Job:
    """Starts a refresh, or returns the one under way, which may be for another variant."""
    return _running_refresh(access) or start_job(access, compute_report, **asdict(variant))


@job(REPORT_JOB, "Computing the report", right=Right.VISIT)
def compute_report(
    access: Access,
    progress: Progress,
    by: list[str],
    with_excluded: bool,
    compare: Sequence[str] = (),
) -> dict[str, Any]:
    variant = Variant(tuple(by), with_excluded, tuple(compare))
    for _ in range(3):
        if snapshot := _update_snapshot(access, variant, progress):
            return {"message": "The figures are ready.", "as_of": snapshot.as_of.isoformat()}
    raise InputError("People kept withdrawing while the figures were computed. Try again.")


def _update_snapshot(access: Access, variant: Variant, progress: Progress) -> Snapshot | None:
    stored = stored_snapshot(access.study, variant)
    if stored and stored.fingerprint == data_state(access.study).fingerprint:
        return stored
    return take_snapshot(access.study, variant, progress)


def _running_refresh(access: Access) -> Job | None:
    return access.study.jobs.filter(name=REPORT_JOB, state__in=Job.UNFINISHED).first()


def _failed_refresh(access: Access, variant: Variant, snapshot: Snapshot | None) -> Job | None:
    since = timezone.now() - COOLDOWN_AFTER_FAILURE
    failed = access.study.jobs.filter(
        name=REPORT_JOB, state=Job.State.FAILED, runner_until__gt=since
    )
    if snapshot:
        failed = failed.filter(created_at__gt=snapshot.as_of)
    arguments = asdict(variant) | {"by": list(variant.by), "compare": list(variant.compare)}
    return next((one for one in failed.order_by("-pk") if one.arguments == arguments), None)


def _cooldown_is_over(snapshot: Snapshot) -> bool:
    work = snapshot.finished_at - snapshot.as_of
    return timezone.now() >= snapshot.finished_at + COOLDOWN_FACTOR * work


def table_response(table: StudyTable, name: str, file_format: str) -> StreamingHttpResponse:
    """Returns a table as a file to download. The caller records the export."""
    return attachment(table.write(file_format), f"{name}.{file_format}", FORMATS[file_format])
