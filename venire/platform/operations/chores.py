"""What the scheduler does: the daily backup, and clearing out what has expired."""

import logging
import os
import re
from datetime import UTC, datetime
from pathlib import Path

from django.core.management import call_command

from venire.platform.operations.backup import take_backup
from venire.platform.operations.backup.layout import Manifest
from venire.platform.operations.heartbeats import forget_the_dead
from venire.platform.operations.metrics import note_backup
from venire.spec.drafts import draft_of
from venire.spec.progress import Progress

DAILY = re.compile(r"venire-\d{4}-\d\d-\d\d\.zip")

logger = logging.getLogger(__name__)


def back_up_to(path: Path, progress: Progress) -> Manifest:
    """The file appears whole or not at all, and only its owner can read it."""
    draft = draft_of(path)
    try:
        draft.touch(mode=0o600, exist_ok=False)
        with draft.open("wb") as stream:
            manifest = take_backup(stream, progress)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    note_backup()
    return manifest


def back_up_daily(folder: Path, keep: int) -> None:
    """Old ones go only once there is a new one."""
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
    forget_the_dead()
