"""Creates, edits, downloads and deletes a stored study."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.http import StreamingHttpResponse

from venire.accounts.access import Access, require_may_create_studies
from venire.accounts.models import Role
from venire.annotation.locks import lock_study
from venire.annotation.models import Slot, Study
from venire.hooks import hooks
from venire.jobs.scratch import scratch_folder
from venire.judges.models import Judgment
from venire.problems import InputError
from venire.spec.study.dumping import study_yaml
from venire.spec.study.items import ItemTable
from venire.spec.study.reading import StudyFile, read_study_file
from venire.studies.deletion import delete_unreferenced
from venire.studies.loading.edit import LoadOptions, is_in_use
from venire.studies.loading.plan import Plan
from venire.studies.loading.services import LoadResult, plan_study, store_revision, store_study
from venire.studies.study_files import (
    STUDY_FILE,
    judge_files,
    kept_items,
    stored_keys,
    study_zip,
    write_files,
)
from venire.web.downloads import attachment


class EditedMeanwhileError(InputError):
    pass


class NameTakenError(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The name {name!r} is taken in this installation. Choose another.")


def create_study(
    user: User | None, via: str, document: Mapping[str, Any], clone_of: Study | None = None
) -> Access:
    """Creates a draft with no items. A clone gets its judges' files from `clone_of`."""
    if user:
        require_may_create_studies(user)
    with read_study_data(document, clone_of, ItemTable()) as file, transaction.atomic():
        if file.spec is None or file.problems:
            raise InputError(file.problems)
        if Study.objects.filter(name=file.spec.name).exists():
            raise NameTakenError(file.spec.name)
        with store_study(file) as loaded:
            if not loaded.edit.is_new:  # someone else has just taken the name
                raise NameTakenError(file.spec.name)
            access = Access(loaded.study, user, Role.OWNER, via)
            if user:
                loaded.study.memberships.create(user=user, role=Role.OWNER)
            access.record("created the study", f"as a clone of {clone_of}" if clone_of else "")
    return access


def version_of(study: Study) -> str:
    """Returns a digest of the study file, which shows whether someone has edited it since."""
    return hashlib.sha256(study.spec_json.encode()).hexdigest()[:16]


def plan_revision(access: Access, data: Mapping[str, Any] | str, options: LoadOptions) -> Plan:
    """Tells what `revise_study` would do, and stores nothing."""
    try:
        with _read_revision(access.study, data) as file:
            plan = plan_study(file, lambda *_: None, options)
            plan.strip_folder(Path(file.document.file).parent)
            return plan
    except InputError as error:
        return Plan(refusals=error.problems)


def revise_study(
    access: Access,
    data: Mapping[str, Any] | str,
    options: LoadOptions | None = None,
    *,
    version: str = "",
) -> LoadResult:
    """Stores an edited study file, as data or as YAML. The items and the state stay."""
    study = access.study
    with ExitStack() as folders:

        def read_file() -> StudyFile:
            study.refresh_from_db()
            require_version(study, version)
            return folders.enter_context(_read_revision(study, data))

        with store_revision(study, read_file, options or LoadOptions()) as loaded:
            if loaded.plan.changes:
                access.record("edited the study", loaded.plan.summary())
    study.refresh_from_db()
    return loaded


def require_version(study: Study, version: str) -> None:
    if version and version != version_of(study):
        raise EditedMeanwhileError("The study has changed since you opened it. Open it again.")


@contextmanager
def _read_revision(study: Study, data: Mapping[str, Any] | str) -> Iterator[StudyFile]:
    with read_study_data(data, study, kept_items(study)) as file:
        if file.spec and file.spec.name != study.name:
            cause = f"must stay {study.name!r}. A clone can have another"
            raise InputError(file.document.problem(("name",), cause))
        yield file


@contextmanager
def read_study_data(
    data: Mapping[str, Any] | str, study: Study | None, items: ItemTable
) -> Iterator[StudyFile]:
    """Reads a study file that has no folder. Its judges' files are those of `study`."""
    text = data if isinstance(data, str) else study_yaml(data)
    with scratch_folder() as folder:
        if study:
            write_files(judge_files(study), folder)
        (folder / STUDY_FILE).write_text(text, "utf-8", errors="replace")
        yield read_study_file(
            folder / STUDY_FILE,
            kept_items=items,
            stored_keys=stored_keys,
            is_generated=not isinstance(data, str),
        )


def holds_work(study: Study) -> bool:
    """Tells whether a study has annotators, ratings, payments or judgments."""
    is_judged = Judgment.objects.filter(judge__study=study).exists()
    return is_judged or any(map(is_in_use, study.pools.all()))


def delete_study(access: Access) -> None:
    """Deletes a study and its files, unless anyone has taken part, so that no paid work is lost."""
    study = access.study
    refusers = hooks("before_deletion")  # importing them takes too long to do under the lock
    with lock_study(study.pk):
        if holds_work(study):
            raise InputError(
                "A study with annotators, ratings, payments or judgments cannot be deleted."
            )
        for before_deletion in refusers:
            before_deletion(study)
        itself = Study.objects.filter(pk=study.pk)
        files = {name for hook in hooks("stored_files") for name in hook(itself)}
        delete_unreferenced(Slot.objects.filter(pool__in=study.pools.all()))
        delete_unreferenced(study.items.all())
        try:
            study.delete()
        except IntegrityError as error:
            raise InputError("This study holds work that cannot be deleted.") from error
        for name in files:
            transaction.on_commit(partial(default_storage.delete, name), robust=True)


def study_download(access: Access) -> StreamingHttpResponse:
    access.record("downloaded the study")
    return attachment(study_zip(access.study), f"{access.study.name}.zip", "application/zip")
