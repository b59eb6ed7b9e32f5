"""Keeps uploads aside, has a worker check them, and stores them once the researcher agrees."""

import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.db import transaction
from django.urls import reverse

from venire.accounts.access import Access
from venire.accounts.models import Via
from venire.annotation.locks import lock_study
from venire.annotation.models import Study
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.jobs.scratch import fetch_upload, scratch_folder
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.study.reading import StudyFile
from venire.studies.loading.edit import LoadOptions
from venire.studies.loading.plan import Plan, RefusedError, StalePlanError
from venire.studies.loading.services import plan_study, store_study
from venire.studies.models import Upload
from venire.studies.uploads.reading import KINDS, kind_of, read_upload
from venire.studies.uploads.summary import summarise_file, summarise_plan
from venire.tables import limits

MAX_UPLOAD_BYTES = limits.UPLOAD_BYTES

# By kind: the name as uploaded, and the name in storage.
SavedFiles = dict[str, list[str]]


class SizeLimit(FileUploadHandler):
    """Refuses an upload by its stated length, before anything is read."""

    def handle_raw_input(self, data: Any, meta: Any, length: int, *_: Any, **__: Any) -> None:  # type: ignore[override]
        if length > MAX_UPLOAD_BYTES:
            raise RequestDataTooBig(f"An upload may be {MAX_UPLOAD_BYTES // 10**9} GB at most.")

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        return raw_data

    def file_complete(self, file_size: int) -> None:
        return None


def pending_upload(study: Study) -> Upload | None:
    return Upload.objects.filter(study=study).first()


def receive_upload(
    access: Access,
    files: Sequence[UploadedFile],
    encoding: str = "",
    *,
    keep_translations: bool = False,
) -> Job:
    """Keeps the files and starts their check.

    Each replaces only the waiting file of its kind, so a mended table needs no second zip.
    """
    saved = save_files(files, encoding)
    with lock_study(access.study.pk):
        earlier = pending_upload(access.study)
        waiting = earlier.files if earlier else {}
        if not saved and not waiting:
            raise InputError("Choose a spreadsheet, a zip of images, or both.")
        if earlier:
            _delete_upload(earlier, kinds=saved)
        upload = Upload.objects.create(
            study=access.study,
            files=waiting | saved,
            encoding=encoding,
            keep_translations=keep_translations,
        )
        return start_job(access, check_upload, upload_id=upload.pk)


def save_files(files: Sequence[UploadedFile], encoding: str) -> SavedFiles:
    by_kind = {kind_of(file.name or ""): file for file in files}
    if len(by_kind) < len(files):
        raise InputError(f"Upload at most one of each: {', '.join(KINDS)}.")
    if not re.fullmatch(r"[\w-]{0,40}", encoding, re.ASCII):
        raise InputError("The encoding is a name such as gb18030 or big5.")
    return {
        kind: [file.name or "", default_storage.save(f"uploads/{secrets.token_hex(16)}", file)]
        for kind, file in by_kind.items()
    }


def accept_upload(access: Access, upload_id: int) -> Job:
    """Starts storing an upload. The id makes sure that it is the one that the researcher saw."""
    upload = _find_upload(access, upload_id)
    if upload.findings is None or upload.findings["problems"]:
        raise InputError("Only an upload that has been checked, and has no problems, is stored.")
    return start_job(access, store_upload, upload_id=upload.pk)


def discard_upload(study: Study) -> None:
    with lock_study(study.pk):
        if upload := pending_upload(study):
            _delete_upload(upload, kinds=upload.files)


@job("check_upload", "Checking the upload")
def check_upload(access: Access, progress: Progress, upload_id: int) -> dict[str, Any]:
    """Makes the upload's plan, which the researcher then reads."""
    upload, summary = _find_upload(access, upload_id), summarise_file(None)
    try:
        with read_saved(access.study, upload.files, upload.encoding, progress) as (file, folder):
            summary = summarise_file(file)
            options = LoadOptions(keep_translations=upload.keep_translations)
            plan = plan_study(file, progress, options)
            plan.strip_folder(folder)
    except InputError as error:
        plan = Plan(refusals=error.problems)
    plan.notices = [reworded(notice) for notice in plan.notices]
    plan.refusals = [replace(each, message=reworded(each.message)) for each in plan.refusals]
    Upload.objects.filter(pk=upload_id).update(findings=summary | summarise_plan(plan))
    return {"upload": upload_id, "can_be_stored": not plan.refusals, "url": _upload_url(access)}


@job("store_upload", "Storing the upload")
def store_upload(access: Access, progress: Progress, upload_id: int) -> dict[str, Any]:
    """Stores what the plan said. If the study has changed since, it makes a new plan instead."""
    upload = _find_upload(access, upload_id)
    seen = (upload.findings or {}).get("plan", {}).get("id", "")
    options = LoadOptions(keep_translations=upload.keep_translations, plan_id=seen)
    try:
        with (
            read_saved(access.study, upload.files, upload.encoding, progress) as (file, _),
            store_study(file, progress, options) as loaded,
        ):
            _delete_upload(_find_upload(access, upload_id), kinds=upload.files)
            access.record("uploaded items", f"{upload}: {loaded.plan.summary() or 'no change'}")
    except (StalePlanError, RefusedError):
        check_upload(access, progress, _renumber(access, upload_id))
        if access.via != Via.BROWSER:
            raise
        return {"message": str(StalePlanError()), "url": _upload_url(access)}
    url = reverse("dashboard:setup", args=[access.study.name])
    return {"message": f"The upload is stored. Items: {loaded.plan.item_counts()}.", "url": url}


def _renumber(access: Access, upload_id: int) -> int:
    """Gives the upload a new id, so that a page with its old plan cannot store it."""
    with lock_study(access.study.pk):
        upload = _find_upload(access, upload_id)
        upload.delete()
        upload.findings = None
        upload.save()
    return upload.pk


def _upload_url(access: Access) -> str:
    return reverse("dashboard:upload", args=[access.study.name])


def reworded(message: str) -> str:
    """Rewords advice about a study file's key or a command's option as the upload's field."""
    return re.sub(
        r"the study file's `items_encoding`|items_encoding:|--encoding",
        "the upload's `encoding`",
        message,
    )


def _find_upload(access: Access, upload_id: int) -> Upload:
    if upload := Upload.objects.filter(study=access.study, pk=upload_id).first():
        return upload
    raise InputError("That upload has since been stored, replaced or discarded.")


def _delete_upload(upload: Upload, kinds: Iterable[str]) -> None:
    for kind in set(kinds) & set(upload.files):
        transaction.on_commit(partial(default_storage.delete, upload.files[kind][1]), robust=True)
    Upload.objects.filter(pk=upload.pk).delete()


@contextmanager
def read_saved(
    study: Study,
    saved: SavedFiles,
    encoding: str,
    progress: Progress,
    data: Mapping[str, Any] | None = None,
) -> Iterator[tuple[StudyFile, Path]]:
    """Reads saved files as `read_upload` does, and yields the result with its scratch folder."""
    progress("Reading the files", 0, 0)
    with scratch_folder() as fetched, scratch_folder() as folder:
        files = {
            kind: (name, fetch_upload(stored_name, fetched / kind, name=name))
            for kind, (name, stored_name) in saved.items()
        }
        yield read_upload(study, files, encoding, folder, data), folder
