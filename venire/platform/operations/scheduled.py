"""What the scheduler does: the daily backup, and clearing out what has expired."""

import logging
import re
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.core.management import call_command

from venire.annotation.locks import delete_abandoned_rows
from venire.annotation.people.erasure import empty_write_ahead_log
from venire.annotation.people.payments import forget_paid_ids
from venire.encoders import EmbeddingCache
from venire.jobs.queue import delete_old_jobs
from venire.platform.operations.backup.layout import Manifest
from venire.platform.operations.backup.taking import write_backup
from venire.platform.operations.cleanup import clean_up_dead_processes, sweep_uploads
from venire.platform.operations.heartbeats import prune_heartbeats
from venire.platform.operations.metrics import record_backup_time
from venire.platform.operations.upgrade import delete_old_upgrade_backups
from venire.progress import Progress
from venire.studies.loading.conversions import delete_old_conversions

DAILY = re.compile(r"venire-\d{4}-\d\d-\d\d\.zip")

logger = logging.getLogger(__name__)


def back_up_to(path: Path, progress: Progress) -> Manifest:
    """Writes a backup, and records its time for the doctor and the metrics."""
    manifest = write_backup(path, progress)
    record_backup_time()
    return manifest


def back_up_daily(folder: Path, keep: int) -> None:
    """Writes today's backup if there is none, and only then deletes the oldest."""
    today = folder / f"venire-{datetime.now(UTC):%Y-%m-%d}.zip"
    if today.exists():
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left_by_a_crash in folder.glob(".venire-????-??-??.zip.*.part"):
        left_by_a_crash.unlink()
    manifest = back_up_to(today, lambda *_: None)
    logger.info("Backed up %s rows and %s files", manifest.rows, manifest.files)
    for old in sorted(path for path in folder.iterdir() if DAILY.fullmatch(path.name))[:-keep]:
        old.unlink()


def clear_expired() -> None:
    call_command("clearsessions")
    prune_heartbeats()
    clean_up()


def clean_up() -> None:
    """Deletes the files and the personal data that nothing needs any more. Workers do this too."""
    delete_old_jobs()
    delete_abandoned_rows()
    forget_paid_ids()
    empty_write_ahead_log()
    delete_old_upgrade_backups()
    EmbeddingCache.in_home(settings.HOME).delete_unused()
    delete_old_conversions()
    clean_up_dead_processes(settle_living=True)
    sweep_uploads()  # last, since the store may be down
