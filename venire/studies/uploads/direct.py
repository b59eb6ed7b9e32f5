"""Checks and stores a script's upload in one job. An upload that waits for review is left alone."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from venire.accounts.access import Access
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.problems import InputError
from venire.progress import Progress
from venire.studies.loading.edit import LoadOptions
from venire.studies.loading.services import LoadResult, store_study
from venire.studies.uploads.reading import DOCUMENT, kind_of
from venire.studies.uploads.services import SavedFiles, read_saved, reworded, save_files


def start_load(
    access: Access, files: Sequence[UploadedFile], encoding: str, study_file: str, **options: bool
) -> Job:
    """Keeps the files, and starts the job that stores them. `options` are those of the job."""
    if not files:
        raise InputError("Send a spreadsheet, a zip of images, or both, each as `file`.")
    if _keys_in(study_file) is not None and DOCUMENT in (kind_of(f.name or "") for f in files):
        raise InputError("Send the study file either as a `file` or in `study_file`, not both.")
    saved = save_files(files, encoding)
    # The keys stay text, because PostgreSQL's JSON would forget the order of a question's options.
    return start_job(
        access, load_upload, files=saved, encoding=encoding, keys=study_file, **options
    )


def _keys_in(text: str) -> dict[str, Any] | None:
    if not text:
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(keys := json.loads(text), dict):
            return keys
    raise InputError("Send the keys of a study file as a JSON object, in `study_file`.")


@job("load_upload", "Loading the study")
def load_upload(
    access: Access,
    progress: Progress,
    *,
    files: SavedFiles,
    encoding: str,
    keys: str,
    update: bool,
    keep_translations: bool,
) -> dict[str, Any]:
    options = LoadOptions(keep_translations=keep_translations)
    try:
        with (
            read_saved(access.study, files, encoding, progress, _keys_in(keys)) as (file, folder),
            store_study(file, progress, options) as loaded,
        ):
            if not update:
                _require_nothing_lost(loaded)
            plan = loaded.plan
            plan.strip_folder(folder)
            if plan.changes:
                access.record("uploaded items", plan.summary())
    except InputError as error:
        _delete(files)
        raise InputError(replace(p, message=reworded(p.message)) for p in error.problems) from error
    _delete(files)
    return {
        "message": f"The study is stored. Items: {plan.item_counts()}.",
        "added": plan.items_added,
        "changed": plan.items_changed,
        "removed": plan.items_removed,
        "notices": list(map(reworded, plan.notices)) if plan.changes else [],
    }


def _require_nothing_lost(loaded: LoadResult) -> None:
    """Refuses all but additions to an empty study, so that an old script undoes nobody's edit."""
    plan = loaded.plan
    was_empty = loaded.study.item_count == plan.items_added and not plan.items_removed
    if any(not was_empty or change.action != "added" for change in plan.changes):
        raise InputError(
            f"Nothing was stored, because the study {loaded.study.name!r} exists, and this would"
            f" change it: {plan.summary()}. To store these changes, set `update` to true."
        )


def _delete(files: SavedFiles) -> None:
    for _, stored in files.values():
        default_storage.delete(stored)
