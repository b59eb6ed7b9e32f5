"""Loads a study file, or plans what loading it would do."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

from django.db import IntegrityError, transaction

from venire.accounts.access import Access
from venire.analytics.memory import check_study_fits
from venire.annotation.locks import lock_changes, lock_study
from venire.annotation.models import Item, Study
from venire.annotation.transactions import write_transaction
from venire.hooks import hooks
from venire.judges.ensembles import ensemble_notices
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.study.reading import StudyFile, read_study_file
from venire.studies.loading.edit import LoadOptions, StudyEdit
from venire.studies.loading.images import ImageLoader
from venire.studies.loading.item_changes import compare_items
from venire.studies.loading.judges import setup_notices, store_judges
from venire.studies.loading.notices import notices_about
from venire.studies.loading.plan import Plan, RefusedError, StalePlanError, draft_plan, finish_plan
from venire.studies.loading.storing import EditWriter
from venire.studies.states import start_rating
from venire.studies.study_files import stored_keys

# A new study has this id while its items are prepared, so every query about it finds nothing.
_UNSTORED = 0


class _CreatedMeanwhileError(Exception):
    """Someone else has just created a study of this name."""


@dataclass(frozen=True)
class LoadResult:
    edit: StudyEdit
    plan: Plan

    @property
    def study(self) -> Study:
        return self.edit.study

    @property
    def notices(self) -> list[str]:
        return self.plan.notices


def load_study(
    path: Path,
    progress: Progress = lambda *_: None,
    *,
    keep_translations: bool = False,
    plan_id: str | None = None,
) -> LoadResult:
    """Creates or updates a study from its study file, and opens it. A pilot stays a pilot."""
    options = LoadOptions(opens=True, keep_translations=keep_translations, plan_id=plan_id)
    with store_study(read_study_file(path, stored_keys=stored_keys), progress, options) as loaded:
        study = loaded.study
        study.refresh_from_db()
        start_rating(study, study.pilot_items, loaded.edit.gaps)
        changes = "" if loaded.edit.is_new else loaded.plan.summary()
        detail = f"{path.name}: {changes}" if changes else path.name
        Access.of_command_line(study).record("loaded the study file", detail)
    return loaded


def plan_load(
    path: Path, progress: Progress, *, keep_translations: bool, only_if_stored: bool
) -> Plan | None:
    """Tells what `load_study` would do. A new study has nothing to lose, so it can be left out."""
    file = read_study_file(path, stored_keys=stored_keys)
    if only_if_stored and not (file.spec and Study.objects.filter(name=file.spec.name).exists()):
        return None
    return plan_study(file, progress, LoadOptions(opens=True, keep_translations=keep_translations))


def plan_study(file: StudyFile, progress: Progress, options: LoadOptions) -> Plan:
    """Loads the file and undoes that, so that the plan has exactly what the load would find."""
    try:
        with store_study(file, progress, replace(options, dry_run=True)) as loaded:
            return loaded.plan
    except RefusedError as error:
        return error.plan
    except InputError as error:
        return Plan(refusals=error.problems)


@contextmanager
def store_study(
    file: StudyFile, progress: Progress = lambda *_: None, options: LoadOptions | None = None
) -> Iterator[LoadResult]:
    """Plans a study file's changes and stores them, all or none.

    The caller's block runs in the same transaction, under the study's lock.
    """
    check_study_fits(file)
    spec, options = file.spec, options or LoadOptions()
    stored = Item.objects.filter(study__name=spec.name if spec else "").only("images_json")
    pictured = [] if file.keeps_items else stored.exclude(images_json=[])
    images = ImageLoader(
        (image for item in pictured for image in item.images),
        check_only=options.dry_run or bool(file.problems),
    )
    try:
        faults = images.load(file.table, progress)
        if spec is None or file.problems or faults:
            raise InputError([*file.problems, *faults])
        named = Study.objects.filter(name=spec.name)
        new = Study(pk=_UNSTORED, name=spec.name, spec_json=spec.model_dump_json())
        study = named.first() or new
        with ExitStack() as stack:
            try:
                loaded = stack.enter_context(_storing(study, lambda: file, images, options))
            except _CreatedMeanwhileError:
                loaded = stack.enter_context(_storing(named.get(), lambda: file, images, options))
            yield loaded
    except BaseException:
        images.discard()
        raise
    images.finish()


def store_revision(
    study: Study, read_file: Callable[[], StudyFile], options: LoadOptions
) -> AbstractContextManager[LoadResult]:
    """Does what `store_study` does, for a file that is read against the study's stored items."""

    def read_checked() -> StudyFile:
        check_study_fits(file := read_file())
        return file

    images = ImageLoader((), check_only=True)
    # A copy, so that an edit which fails halfway leaves the caller's study as it is stored.
    return _storing(copy(study), read_checked, images, options)


@contextmanager
def _storing(
    study: Study, read_file: Callable[[], StudyFile], images: ImageLoader, options: LoadOptions
) -> Iterator[LoadResult]:
    """Goes through the items while annotators rate, and locks the study only to write."""
    is_new = study.pk == _UNSTORED

    def prepare() -> tuple[StudyEdit, Plan, list[str], EditWriter]:
        file = read_file()
        if (spec := file.spec) is None or file.problems:
            raise InputError(file.problems)
        for amend_spec in hooks("amend_spec"):
            spec = amend_spec(study.spec, spec, file)
        items = compare_items(study, file, images)
        edit = StudyEdit(study, is_new, study.spec, spec, file, items, options)
        return edit, draft_plan(edit), list(notices_about(edit)), EditWriter(edit)

    with ExitStack() as stack:
        if not is_new:
            stack.enter_context(lock_changes(study.pk))
            _refresh(study)
        edit, draft, notices, writer = prepare()
        lacking = dict.fromkeys(setup_notices(edit.spec))
        stack.enter_context(write_transaction())
        if is_new:
            _create(study)
        writer.store_ahead()
        with lock_study(study.pk):
            plan = finish_plan(edit, draft)
            if plan.changes and options.plan_id not in (None, plan.id):
                raise StalePlanError
            if plan.refusals:
                raise RefusedError(plan)
            writer.store()
            plan.notices += [*notices, *store_judges(edit), *lacking, *ensemble_notices(study)]
            loaded = LoadResult(edit, plan)
            for after_load in hooks("after_load"):
                after_load(loaded)
            yield loaded
        if options.dry_run:
            transaction.set_rollback(True)


def _refresh(study: Study) -> None:
    try:
        study.refresh_from_db()
    except Study.DoesNotExist:
        raise InputError(f"The study {study.name!r} has just been deleted.") from None


def _create(study: Study) -> None:
    study.pk = None
    try:
        study.save()
    except IntegrityError as error:
        raise _CreatedMeanwhileError from error
