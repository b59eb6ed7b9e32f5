"""Writes an edit that has been allowed: the study, its form, items, pools and slots."""

from collections.abc import Iterator
from copy import copy

from django.db import connection, transaction
from django.db.models import QuerySet

from venire.annotation.added_items import normalise_item_columns
from venire.annotation.bulk import Rows
from venire.annotation.chunks import in_chunks
from venire.annotation.models import Assignment, Item, Slot, Study
from venire.annotation.quotas import SlotChanges, slot_changes
from venire.annotation.slots import leased_slots, recount_slots
from venire.spec.questions.changes import changes_meaning
from venire.spec.study.item_pools import POOLS, pools_cell, pools_named
from venire.studies.deletion import delete_unreferenced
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
        self._left_out = edit.left_out
        self._slots: list[SlotChanges] | None = None
        if edit.options.dry_run:  # no plan depends on the slots
            self._slots = []
        elif _can_plan_slots(edit):
            study = copy(edit.study)
            study.spec_json = edit.spec.model_dump_json()
            self._slots = list(self._slot_changes(study, edit.items.resulting))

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
            self._add_items()
            if edit.items.visibly_edited:
                self._edited.update(self._edited_ids)
            _remove_items_and_images(edit)
            normalise_item_columns(study)
        _drop_changed_screens(edit)
        study.item_count = study.items.count()
        study.save()
        _rename_and_remove_pools(edit)
        _add_pools(study)
        for changes in self._late_slot_changes() if self._slots is None else self._slots:
            changes.store(study)
        recount_slots(leased)  # some of these leases may have been taken back
        transaction.on_commit(_analyze_tables, robust=True)

    def _add_items(self) -> None:
        added, study_id = self._edit.items.added, self._edit.study.pk
        ids = self._added.insert(study_id=[study_id] * len(added))
        for item, pk in zip(added, ids, strict=True):
            vars(item).update(id=pk, study_id=study_id)  # Django's setter is slow for so many

    def _slot_changes(self, study: Study, items: list[Item]) -> Iterator[SlotChanges]:
        is_new_seed = self._edit.before.seed != self._edit.spec.seed
        return slot_changes(study, items, self._left_out, is_new_seed=is_new_seed)

    def _late_slot_changes(self) -> Iterator[SlotChanges]:
        """Compares the slots once the pools, and the items that name them, have been stored."""
        study, items = self._edit.study, self._edit.items.resulting
        unlisted = study.items.filter(in_study_file=False).in_bulk()
        return self._slot_changes(study, [unlisted.get(item.id, item) for item in items])


def _can_plan_slots(edit: StudyEdit) -> bool:
    """Tells whether it is known before the lock who is to rate what.

    Whether a pool is renamed depends on who joins it. A pilot's new pool follows the others.
    """
    old = set(edit.study.pools.values_list("name", flat=True))
    new = {pool.name for pool in edit.spec.pools}
    return old == new if edit.study.pilot_items else old <= new


def _add_pools(study: Study) -> None:
    for pool in study.spec.pools:
        taken = set(study.pool_colours().values())
        free = min(set(range(len(taken) + 1)) - taken)
        study.pools.get_or_create(name=pool.name, defaults={"colour": free})


def _rename_and_remove_pools(edit: StudyEdit) -> None:
    """Renames and removes pools. A renamed one keeps its link, colour, team and written items."""
    study, renamed = edit.study, edit.renamed_pools
    for pool in edit.removed_pools:
        delete_unreferenced(Slot.objects.filter(pool=pool))
        study.pools.filter(pk=pool.pk).delete()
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
        delete_unreferenced(Slot.objects.filter(item__in=ids))
        delete_unreferenced(Item.objects.filter(pk__in=ids))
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
