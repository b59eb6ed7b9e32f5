"""Creating, editing, opening, cloning and deleting a study."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.urls import reverse

from venire.annotation import states
from venire.annotation.loading import Loaded
from venire.annotation.loading.stored import (
    STUDY_FILE,
    judge_files,
    kept_items,
    study_document,
    study_files,
    write_files,
)
from venire.annotation.locks import holding
from venire.annotation.models import Annotator, Norm, Study
from venire.platform.accounts.access import Access, require_may_create_studies
from venire.platform.jobs import job, start_job
from venire.platform.models import Job, Role, Upload
from venire.platform.scratch import scratch_folder
from venire.platform.use_cases.studies import storing_study
from venire.spec.problems import InputError
from venire.spec.progress import Progress
from venire.spec.study import StudyFile, read_study_file
from venire.spec.study.items import ItemTable
from venire.spec.study.writing_out import study_yaml


class EditedMeanwhileError(InputError):
    pass


class NameTakenError(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The name {name!r} is taken in this installation. Choose another.")


def create_study(
    user: User | None, via: str, document: Mapping[str, Any], like: Study | None = None
) -> Access:
    """A draft with no items. Its judges' files come from the study that it is `like`."""
    if user:
        require_may_create_studies(user)
    with _read(document, like, ItemTable()) as file, transaction.atomic():
        if file.spec is None or file.problems:
            raise InputError(file.problems)
        if Study.objects.filter(name=file.spec.name).exists():
            raise NameTakenError(file.spec.name)
        with storing_study(file) as loaded:
            if not loaded.created:  # someone else has just taken the name
                raise NameTakenError(file.spec.name)
            access = Access(loaded.study, user, Role.OWNER, via)
            if user:
                loaded.study.memberships.create(user=user, role=Role.OWNER)
            access.record("created the study", f"as a clone of {like}" if like else "")
    return access


def version_of(study: Study) -> str:
    """Tells whether someone else has edited the study since a page was opened."""
    return hashlib.sha256(study.spec_json.encode()).hexdigest()[:16]


def revise_study(
    access: Access, data: Mapping[str, Any] | str, *, version: str = "", what: str = ""
) -> Loaded:
    """Stores an edited study file, as data or as YAML. The items and the state stay."""
    study = access.study
    with holding(study.pk):
        study.refresh_from_db()
        if version and version != version_of(study):
            raise EditedMeanwhileError("The study has changed since you opened it. Open it again.")
        with _read(data, study, kept_items(study)) as file:
            if file.spec and file.spec.name != study.name:
                cause = f"must stay {study.name!r}. A clone can have another"
                raise InputError(file.document.problem(("name",), cause))
            with storing_study(file) as loaded:
                changed = _changed_keys(study, loaded.study)
        if changed:
            access.record("edited the study", what or ", ".join(changed))
    study.refresh_from_db()
    return loaded


def _changed_keys(before: Study, after: Study) -> list[str]:
    old, new = study_document(before), study_document(after)
    return [key for key in old | new if old.get(key) != new.get(key)]


@contextmanager
def _read(
    data: Mapping[str, Any] | str, study: Study | None, items: ItemTable
) -> Iterator[StudyFile]:
    text = data if isinstance(data, str) else study_yaml(data)
    with scratch_folder() as folder:
        if study:
            write_files(judge_files(study), folder)
        (folder / STUDY_FILE).write_text(text, "utf-8", errors="replace")
        yield read_study_file(
            folder / STUDY_FILE, kept_items=items, is_generated=not isinstance(data, str)
        )


def set_state(access: Access, state: str, pilot_items: int = states.PILOT_ITEMS) -> None:
    study = access.study
    with transaction.atomic():
        match state:
            case Study.State.PILOT:
                states.pilot_study(study, pilot_items)
                access.record("started a pilot", f"{pilot_items:,} items")
            case Study.State.OPEN:
                states.open_study(study)
                access.record("opened the study")
            case Study.State.PAUSED:
                states.pause_study(study)
                access.record("paused the study")
            case Study.State.CLOSED:
                states.close_study(study)
                access.record("closed the study")
            case _:
                raise InputError("A study can be set to pilot, open, paused or closed.")


def clone_study(access: Access, name: str) -> Job:
    """The same questions, pools, judges and items, as a draft with no ratings and no team."""
    source = access.study
    with transaction.atomic():
        clone = create_study(
            access.user, access.via, study_document(source) | {"name": name}, like=source
        )
        access.record("cloned the study", f"as {clone.study}")
        return start_job(clone, copy_items, source=source.pk)


@job("Copying the items")
def copy_items(access: Access, progress: Progress, source: int) -> dict[str, Any]:
    study, original = access.study, Study.objects.filter(pk=source).first()
    if original and original.item_count:
        with scratch_folder() as folder:
            progress("Reading the items", 0, 0)
            write_files(study_files(original), folder)
            file = read_study_file(
                folder / STUDY_FILE, keys={"name": study.name}, is_generated=True
            )
            with storing_study(file, progress):
                pass
    url = reverse("dashboard:setup", args=[study.name])
    return {"message": "The clone is ready. It is a draft, with no ratings.", "url": url}


def delete_study(access: Access) -> None:
    """Only a study that nobody has taken part in, so that no paid work can be lost."""
    study = access.study
    with holding(study.pk):
        has_work = (
            Annotator.objects.filter(pool__study=study).exists()
            or Norm.objects.filter(slot__pool__study=study).exists()
            or study.judges.filter(judgments__isnull=False).exists()
        )
        if has_work:
            raise InputError("A study with annotators, ratings or judgments cannot be deleted.")
        uploaded = [
            name for u in Upload.objects.filter(study=study) for _, name in u.files.values()
        ]
        images = {image for item in study.items.all() for image in item.images}
        try:
            study.delete()
        except IntegrityError as error:
            raise InputError("This study holds work that cannot be deleted.") from error
        for image in images:
            transaction.on_commit(image.delete, robust=True)
        for name in uploaded:
            transaction.on_commit(partial(default_storage.delete, name), robust=True)
