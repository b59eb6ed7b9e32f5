"""Writes an edit that has been allowed: the study, its form, items, pools and slots."""

from django.db import connection, transaction
from django.db.models import QuerySet

from venire.annotation.added_items import normalise_item_columns
from venire.annotation.chunks import in_chunks
from venire.annotation.models import Assignment, Item, Study
from venire.annotation.slots import leased_slots, recount_out_of_reach, recount_slots, sync_slots
from venire.spec.questions.changes import changes_meaning
from venire.spec.study.item_pools import POOLS, pools_cell, pools_named
from venire.studies.loading.edit import StudyEdit
from venire.studies.loading.item_changes import ItemRows
from venire.studies.loading.markdown import is_formatted
from venire.studies.translations import store_outdated


def store_distant_quotas(edit: StudyEdit) -> None:
    """Changes the quotas that no annotator is near, before the study is locked.

    It only saves time. `store_edit` still checks every slot, and a refusal rolls this back too.
    """
    quotas = {pool.name: pool.ratings_per_item for pool in edit.spec.pools}
    for pool in () if edit.options.dry_run else edit.study.pools.filter(name__in=quotas):
        if quotas[pool.name] != pool.spec.ratings_per_item:
            recount_out_of_reach(pool, pool.slots.filter(extra_for=""), quotas[pool.name])


def store_edit(edit: StudyEdit, rows: ItemRows) -> None:
    """Writes all but the judges. Call it under the study's lock."""
    study, leased = edit.study, leased_slots(edit.study.pk)
    store_outdated(study, edit.outdated)
    study.spec_json, study.judge_files = edit.spec.model_dump_json(), edit.file.judge_files
    _store_form(edit)
    _store_consent(study)
    if not edit.file.keeps_items:
        rows.store()
        _remove_items_and_images(edit)
        normalise_item_columns(study)
    _drop_changed_screens(edit)
    study.item_count = study.items.count()
    study.save()
    _rename_and_remove_pools(edit)
    for pool_spec in edit.spec.pools:
        taken = set(study.pool_colours().values())
        free = min(set(range(len(taken) + 1)) - taken)
        study.pools.get_or_create(name=pool_spec.name, defaults={"colour": free})
    if not edit.options.dry_run:  # no plan depends on it, and annotators would wait
        sync_slots(study, is_new_order=edit.before.seed != edit.spec.seed)
        recount_slots(leased)  # some of these leases may have been taken back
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
