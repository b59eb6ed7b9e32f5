"""Writes an edit that has been allowed: the study, its form, items, pools and slots."""

from copy import copy

from django.db import connection, transaction
from django.db.models import QuerySet

from venire.annotation.added_items import normalise_item_columns
from venire.annotation.bulk import Rows
from venire.annotation.chunks import in_chunks
from venire.annotation.models import Assignment, Item, Study
from venire.annotation.quotas import SlotChanges, reorder_slots, slot_changes
from venire.annotation.slots import leased_slots, recount_slots
from venire.spec.questions.changes import changes_meaning
from venire.spec.study.item_pools import POOLS, pools_cell, pools_named
from venire.studies.loading.edit import StudyEdit
from venire.studies.loading.item_changes import EDITABLE
from venire.studies.loading.markdown import is_formatted
from venire.studies.translations import store_outdated


class EditWriter:
    """An edit, ready to be written. Making one only reads, and needs no lock."""

    def __init__(self, edit: StudyEdit) -> None:
        self._edit, edited = edit, edit.items.edited
        keys = [k for k in EDITABLE if any(getattr(i.old, k) != getattr(i.new, k) for i in edited)]
        self._added = Rows.of(Item, edit.items.added)
        self._edited = Rows.of(Item, [item.new for item in edited], *keys)
        self._edited_ids = [item.pk for item in edited]
        self._slots: list[SlotChanges] | None = None
        if edit.options.dry_run:  # no plan depends on the slots
            self._slots = []
        elif _can_plan_slots(edit):
            study = copy(edit.study)
            study.spec_json = edit.spec.model_dump_json()
            self._slots = list(slot_changes(study))

    def store_ahead(self) -> None:
        """Writes what neither an annotator nor a plan reads. A refusal rolls it back too."""
        if not self._edit.items.visibly_edited:
            self._edited.update(self._edited_ids)
        for changes in self._slots or ():
            changes.store_out_of_reach()

    def store(self) -> None:
        """Writes the rest, but for the judges. Call it under the study's lock."""
        edit, study = self._edit, self._edit.study
        leased = leased_slots(study.pk)
        store_outdated(study, edit.outdated)
        study.spec_json, study.judge_files = edit.spec.model_dump_json(), edit.file.judge_files
        _store_form(edit)
        _store_consent(study)
        if not edit.file.keeps_items:
            self._added.insert()
            if edit.items.visibly_edited:
                self._edited.update(self._edited_ids)
            _remove_items_and_images(edit)
            normalise_item_columns(study)
        _drop_changed_screens(edit)
        study.item_count = study.items.count()
        study.save()
        _rename_and_remove_pools(edit)
        _add_pools(study)
        if edit.before.seed != edit.spec.seed and not edit.options.dry_run:
            reorder_slots(study)
        for changes in slot_changes(study) if self._slots is None else self._slots:
            changes.store()
        recount_slots(leased)  # some of these leases may have been taken back
        transaction.on_commit(_analyze_tables, robust=True)


def _can_plan_slots(edit: StudyEdit) -> bool:
    """Tells whether the stored items and pools already say who is to rate what after the edit."""
    items, pools = edit.items, {pool.name for pool in edit.spec.pools}
    columns = {column.casefold() for item in items.edited for column, _, _ in item.changed_cells}
    is_redrawn = items.edited and edit.spec.sample_share < 1  # related items are drawn together
    has_same_pools = pools == set(edit.study.pools.values_list("name", flat=True))
    return has_same_pools and not (items.added or items.removed or POOLS in columns or is_redrawn)


def _add_pools(study: Study) -> None:
    for pool in study.spec.pools:
        taken = set(study.pool_colours().values())
        free = min(set(range(len(taken) + 1)) - taken)
        study.pools.get_or_create(name=pool.name, defaults={"colour": free})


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


def _remove_items_and_images(edit: StudyEdit) -> None:
    study, items = edit.study, edit.items
    for ids in in_chunks(items.removed_ids):
        Item.objects.filter(pk__in=ids).delete()
    replaced = (*items.removed, *(item.old for item in items.visibly_edited))
    if unused := {image for item in replaced for image in item.images}:
        in_use = study.items.only("study", "images_json").iterator()
        for image in unused - {image for item in in_use for image in item.images}:
            transaction.on_commit(image.delete, robust=True)


def _drop_changed_screens(edit: StudyEdit) -> None:
    """Takes back the items that look different now. Other answers on their way are kept."""
    for pool in edit.before.pools:
        held = _unanswered(edit.study).filter(slot__pool__name=pool.name, slot__ratings=None)
        changed = [i.pk for i in edit.items.visibly_edited if i.changed_part([pool.language])]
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
