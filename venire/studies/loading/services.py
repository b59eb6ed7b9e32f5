"""Loads a study file, or plans what loading it would do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from django.db import connection, transaction
from django.db.models import QuerySet

from venire.accounts.access import Access
from venire.analytics.memory import check_study_fits
from venire.annotation.added_items import normalise_item_columns
from venire.annotation.chunks import in_chunks
from venire.annotation.locks import lock_study
from venire.annotation.models import Assignment, Item, Study
from venire.annotation.slots import sync_slots
from venire.hooks import hooks
from venire.judges.ensembles import ensemble_notices
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.questions.changes import changes_meaning
from venire.spec.study.item_pools import POOLS, pools_cell, pools_named
from venire.spec.study.reading import StudyFile, read_study_file
from venire.studies.loading.edit import LoadOptions, StudyEdit
from venire.studies.loading.images import ImageLoader
from venire.studies.loading.item_changes import EDITABLE, compare_items
from venire.studies.loading.judges import store_judges
from venire.studies.loading.markdown import is_formatted
from venire.studies.loading.notices import notices_about
from venire.studies.loading.plan import Plan, RefusedError, StalePlanError, make_plan
from venire.studies.states import start_rating
from venire.studies.study_files import stored_keys
from venire.studies.translations import store_outdated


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
        start_rating(study, study.pilot_items)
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
    images = ImageLoader(
        (image for item in ([] if file.keeps_items else stored) for image in item.images),
        check_only=options.dry_run or bool(file.problems),
    )
    try:
        faults = images.load(file.table, progress)
        if spec is None or file.problems or faults:
            raise InputError([*file.problems, *faults])
        with transaction.atomic():
            study, is_new = Study.objects.get_or_create(
                name=spec.name, defaults={"spec_json": spec.model_dump_json()}
            )
            with lock_study(study.pk):
                study.refresh_from_db()
                for amend_spec in hooks("amend_spec"):
                    spec = amend_spec(study.spec, spec, file)
                items = compare_items(study, file, images)
                yield _apply(StudyEdit(study, is_new, study.spec, spec, file, items, options))
            if options.dry_run:
                transaction.set_rollback(True)
    except BaseException:
        images.discard()
        raise
    images.finish()


def _apply(edit: StudyEdit) -> LoadResult:
    """Stores the edit, unless its plan is refused or is not the one that was agreed to."""
    plan = make_plan(edit)
    if plan.changes and edit.options.plan_id not in (None, plan.id):
        raise StalePlanError
    if plan.refusals:
        raise RefusedError(plan)
    plan.notices += notices_about(edit)
    _store(edit)
    plan.notices += store_judges(edit)
    plan.notices += ensemble_notices(edit.study)
    loaded = LoadResult(edit, plan)
    for after_load in hooks("after_load"):
        after_load(loaded)
    return loaded


def _store(edit: StudyEdit) -> None:
    study = edit.study
    store_outdated(study, edit.outdated)
    study.spec_json, study.judge_files = edit.spec.model_dump_json(), edit.file.judge_files
    _store_form(edit)
    _store_consent(study)
    if not edit.file.keeps_items:
        _store_items(edit)
        normalise_item_columns(study)
    _drop_changed_screens(edit)
    study.item_count = study.items.count()
    study.save()
    _rename_and_remove_pools(edit)
    for pool_spec in edit.spec.pools:
        taken = set(study.pool_colours().values())
        free = min(set(range(len(taken) + 1)) - taken)
        pool = study.pools.get_or_create(name=pool_spec.name, defaults={"colour": free})[0]
        if not edit.options.dry_run:  # no plan depends on it, and annotators would wait
            sync_slots(pool)
    transaction.on_commit(_analyze_tables, robust=True)


def _rename_and_remove_pools(edit: StudyEdit) -> None:
    """Renames and removes pools. A renamed one keeps its link, colour, team and written items."""
    study, renamed = edit.study, edit.renamed_pools
    study.pools.filter(pk__in=[pool.pk for pool in edit.removed_pools]).delete()
    for old, new in renamed.items():
        study.pools.filter(name=old).update(name=new)
    if renamed or edit.removed_pools:
        kept = {pool.name for pool in edit.spec.pools}
        for item in study.items.filter(in_study_file=False):
            named = {renamed.get(name, name) for name in pools_named(item.metadata) or ()}
            item.metadata[POOLS] = pools_cell(kept & named)
            item.save(update_fields=["metadata"])


def _analyze_tables() -> None:
    """Updates PostgreSQL's statistics. Without them it sorts all the new slots to lease one."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE annotation_slot, annotation_item, annotation_pool")


def _store_form(edit: StudyEdit) -> None:
    study, old, new = edit.study, edit.before.form, edit.spec.form
    if not edit.is_new and new.to_json() == old.to_json():
        return
    study.forms.create(number=study.forms.count() + 1, questions_json=new.to_json())
    changed = {n for n, field in old.fields.items() if changes_meaning(field, new.fields.get(n))}
    required = {name for name, field in old.fields.items() if field.required} or old.fields.keys()
    if changed & new.fields.keys() or changed >= required:
        _unanswered(study).delete()  # an answer still on its way would not fit, and is refused


def _unanswered(study: Study) -> QuerySet[Assignment]:
    states = [Assignment.State.LEASED, Assignment.State.EXPIRED]
    return Assignment.objects.filter(annotator__pool__study=study, state__in=states)


def _store_items(edit: StudyEdit) -> None:
    study, items = edit.study, edit.items
    Item.objects.bulk_create(items.added, batch_size=500)
    Item.objects.bulk_update([item.new for item in items.edited], EDITABLE, batch_size=100)
    for ids in in_chunks(items.removed_ids):
        Item.objects.filter(pk__in=ids).delete()
    replaced = (*items.removed, *(item.old for item in items.edited))
    if unused := {image for item in replaced for image in item.images}:
        in_use = study.items.only("study", "images_json").iterator()
        for image in unused - {image for item in in_use for image in item.images}:
            transaction.on_commit(image.delete, robust=True)


def _drop_changed_screens(edit: StudyEdit) -> None:
    """Takes back the items that look different now. Other answers on their way are kept."""
    for pool in edit.before.pools:
        held = _unanswered(edit.study).filter(slot__pool__name=pool.name, slot__ratings=None)
        changed = [item.pk for item in edit.items.edited if item.changed_part([pool.language])]
        if edit.before.markdown != edit.spec.markdown:
            shown = held.values_list("item", "item__texts")
            changed += [pk for pk, texts in shown if is_formatted(texts, pool.language)]
        for ids in in_chunks(changed):
            held.filter(slot__item__in=ids).delete()


def _store_consent(study: Study) -> None:
    if consent := study.spec.consent:
        study.consent_texts.update_or_create(
            version=consent.version, defaults={"text": consent.text}
        )
