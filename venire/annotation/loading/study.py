from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from decimal import Decimal

from django.db import connection, transaction
from django.db.models import QuerySet

from venire.annotation.crowd.payments import keep_bonus_promise
from venire.annotation.images import StoredImage
from venire.annotation.item_columns import follow_the_item_table
from venire.annotation.loading.edits import is_answered, refused_edits
from venire.annotation.loading.images import ImageIntake
from venire.annotation.loading.notices import notices_about
from venire.annotation.locks import holding
from venire.annotation.models import Assignment, Item, Study
from venire.annotation.quota import in_batches
from venire.annotation.slots import lay_out_slots
from venire.spec.problems import InputError
from venire.spec.progress import Progress
from venire.spec.questions.changes import changes_meaning
from venire.spec.study import ItemSpec, StudyFile, StudySpec
from venire.spec.study.item_pools import POOLS, pools_cell, pools_named


@dataclass
class Loaded:
    study: Study
    created: bool
    items_added: int = 0
    items_removed: int = 0
    changed_item_ids: list[int] = field(default_factory=list)
    """Items that now show something else."""
    notices: list[str] = field(default_factory=list)


@contextmanager
def loading_study(
    file: StudyFile, progress: Progress, *, is_trial: bool = False
) -> Iterator[Loaded]:
    """The caller's block runs in the same transaction. A trial is undone, and writes no image."""
    spec = file.spec
    stored = Item.objects.filter(study__name=spec.name if spec else "").only("images_json")
    images = ImageIntake(
        (image for item in stored for image in item.images),
        only_checks=is_trial or bool(file.problems),
    )
    try:
        faults = images.take_in(file.table, progress)
        if spec is None or file.problems or faults:
            raise InputError([*file.problems, *faults])
        with transaction.atomic():
            study, created = Study.objects.get_or_create(
                name=spec.name, defaults={"spec_json": spec.model_dump_json()}
            )
            with holding(study.pk):
                study.refresh_from_db()
                if refusals := refused_edits(study, spec, file, images):
                    raise InputError(refusals)
                yield _store(Loaded(study, created), spec, file, images)
            if is_trial:
                transaction.set_rollback(True)
    except BaseException:
        images.discard()
        raise


def _store(loaded: Loaded, spec: StudySpec, file: StudyFile, images: ImageIntake) -> Loaded:
    study, before = loaded.study, loaded.study.spec
    study.spec_json, study.judge_files = spec.model_dump_json(), file.judge_files
    _store_form(loaded, before)
    _store_consent(study)
    if not file.keeps_items:
        _store_items(loaded, file, images)
        follow_the_item_table(study)
    study.item_count = study.items.count()
    study.save()
    _remove_other_pools(study)
    old_bonus = {pool.name: pool.bonus_per_item for pool in before.pools}
    for pool_spec in spec.pools:
        taken = set(study.pool_colours().values())
        free = min(set(range(len(taken) + 1)) - taken)
        pool = study.pools.get_or_create(name=pool_spec.name, defaults={"colour": free})[0]
        lay_out_slots(pool)
        if (promised := old_bonus.get(pool.name, 0)) > pool_spec.bonus_per_item:
            keep_bonus_promise(pool, Decimal(promised))
            loaded.notices.append(
                f"Those who have joined pool {pool.name!r} keep the higher bonus."
            )
    transaction.on_commit(_update_planner, robust=True)
    loaded.notices += notices_about(spec, file, is_new=loaded.created)
    return loaded


def _remove_other_pools(study: Study) -> None:
    kept = {pool.name for pool in study.spec.pools}
    if study.pools.exclude(name__in=kept).delete()[0]:
        for item in study.items.filter(in_study_file=False):
            item.metadata[POOLS] = pools_cell(kept & (pools_named(item.metadata) or set()))
            item.save(update_fields=["metadata"])


def _update_planner() -> None:
    """Until PostgreSQL has counted the new slots, it sorts them all to lease one."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE annotation_slot, annotation_item, annotation_pool")


def _store_form(loaded: Loaded, before: StudySpec) -> None:
    study, form = loaded.study, loaded.study.spec.form
    if not loaded.created and form.to_json() == before.form.to_json():
        return
    version = study.forms.create(number=study.forms.count() + 1, questions_json=form.to_json())
    fields = before.form.fields.items()
    kept = {name: old for name, old in fields if not changes_meaning(old, form.fields.get(name))}
    if not kept:
        _unanswered(study).delete()  # no answer still on its way would fit the new form
    for name, old in kept.items():
        if old != form.fields[name] and is_answered(study, name):
            loaded.notices.append(
                f"Question {name!r} is reworded in form version {version.number}. Its earlier"
                " ratings keep their version and are analysed with the new ones; if the meaning"
                " changed, undo this and add a question under a new name."
            )


def _unanswered(study: Study) -> QuerySet[Assignment]:
    states = [Assignment.State.LEASED, Assignment.State.EXPIRED]
    return Assignment.objects.filter(annotator__pool__study=study, state__in=states)


def _store_items(loaded: Loaded, file: StudyFile, images: ImageIntake) -> None:
    study = loaded.study
    stored = {item.name: item for item in study.items.all()}
    images_before = {image for item in stored.values() for image in item.images}
    added, edited = [], []
    for spec in file.table.items:
        item = stored.pop(spec.name, None)
        own_images = images.images_of(spec, item.images if item else ())
        shown = {"texts": spec.texts, "images_json": [asdict(image) for image in own_images]}
        if item and _is_only_listed(item, spec, own_images):
            continue
        files = [image.typed for image in spec.images]
        values: dict[str, object] = {
            **shown,
            "image_files": files,
            "group": spec.group,
            "metadata": spec.metadata,
        }
        values["in_study_file"] = True
        if item is None:
            added.append(Item(study=study, name=spec.name, **values))
        elif changed := {key for key, value in values.items() if getattr(item, key) != value}:
            edited.append(Item(pk=item.pk, **values))
            if changed & set(shown):
                loaded.changed_item_ids.append(item.pk)
    Item.objects.bulk_create(added, batch_size=500)
    editable = ["texts", "images_json", "image_files", "group", "metadata", "in_study_file"]
    Item.objects.bulk_update(edited, editable, batch_size=100)
    removed = [item.pk for item in stored.values() if item.in_study_file]
    for ids in in_batches(removed):
        Item.objects.filter(pk__in=ids).delete()
    for ids in in_batches(loaded.changed_item_ids):
        _unanswered(study).filter(slot__item__in=ids, slot__ratings=None).delete()
    for unused in images_before - {image for item in study.items.all() for image in item.images}:
        transaction.on_commit(unused.delete, robust=True)
    loaded.items_added, loaded.items_removed = len(added), len(removed)


def _is_only_listed(item: Item, spec: ItemSpec, own_images: list[StoredImage]) -> bool:
    """A downloaded table lists written and sent-in items too, with their pools."""
    if item.in_study_file or (item.texts, item.images) != (spec.texts, own_images):
        return False
    return pools_named(spec.metadata) == pools_named(item.metadata) or hasattr(item, "draft")


def _store_consent(study: Study) -> None:
    if consent := study.spec.consent:
        study.consent_texts.update_or_create(
            version=consent.version, defaults={"text": consent.text}
        )
