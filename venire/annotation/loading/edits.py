"""Which edits to a study would change the meaning of its stored ratings."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef

from venire.annotation.loading.images import ImageIntake
from venire.annotation.models import Item, Norm, Rating, Study
from venire.spec.problems import Problem
from venire.spec.questions.changes import changes_meaning
from venire.spec.study import ItemSpec, StudyFile, StudySpec
from venire.spec.text import ANY_LANGUAGE, translate


def refused_edits(
    study: Study, spec: StudySpec, file: StudyFile, images: ImageIntake
) -> list[Problem]:
    return [
        *_question_edits(study, spec, file),
        *_pool_edits(study, spec, file),
        *_consent_edits(study, spec, file),
        *([] if file.keeps_items else _item_edits(study, file, images)),
    ]


def is_answered(study: Study, field_name: str) -> bool:
    return (
        study.ratings.filter(answers__has_key=field_name).exists()
        or Norm.objects.filter(slot__pool__study=study, question=field_name).exists()
    )


def _question_edits(study: Study, spec: StudySpec, file: StudyFile) -> Iterator[Problem]:
    paths = {question.name: ("questions", index) for index, question in enumerate(spec.questions)}
    for question in study.spec.questions:
        for old in question.fields:
            change = changes_meaning(old, spec.form.fields.get(old.name))
            if change and is_answered(study, old.name):
                yield file.document.problem(
                    paths.get(question.name, ("questions",)),
                    f"question {old.name!r} has ratings, so it cannot be {change}. Keep it and"
                    " add a question under a new name, or start a new study from this one",
                )


def _pool_edits(study: Study, spec: StudySpec, file: StudyFile) -> Iterator[Problem]:
    for pool in study.pools.exclude(name__in=[pool.name for pool in spec.pools]):
        if pool.annotators.exists() or Norm.objects.filter(slot__pool=pool).exists():
            yield file.document.problem(
                ("pools",),
                f"pool {pool.name!r} has annotators or ratings, so it cannot be removed or"
                " renamed. Put it back, or start a new study from this one",
            )


def _consent_edits(study: Study, spec: StudySpec, file: StudyFile) -> Iterator[Problem]:
    if spec.consent is None:
        return
    for stored in study.consent_texts.filter(version=spec.consent.version):
        agreed_in = stored.consents.values_list("language", flat=True).distinct()
        if any(
            translate(stored.text, tag) != translate(spec.consent.text, tag) for tag in agreed_in
        ):
            yield file.document.problem(
                ("consent", "text"),
                f"people have agreed to consent version {stored.version!r} as it stood. Give the"
                " new text a new `version`, and they will be asked again",
            )


def _item_edits(study: Study, file: StudyFile, images: ImageIntake) -> Iterator[Problem]:
    specs = {item.name: item for item in file.table.items}
    shown = study.ratings.exclude(language="").values_list("language", flat=True).distinct()
    languages = set(shown)
    has_ratings = Exists(Rating.objects.filter(slot__item=OuterRef("pk")))
    has_norms = Exists(Norm.objects.filter(slot__item=OuterRef("pk")))
    for item in study.items.filter(draft__isnull=False, in_study_file=False):
        spec = specs.get(item.name)
        if spec and (spec.texts, images.images_of(spec, item.images)) != (item.texts, item.images):
            yield file.table.problem(
                spec,
                f"item {item.name!r} was written and confirmed here, so a table cannot change it."
                " Leave its row out: the item stays",
            )
    for item in study.items.filter(has_ratings | has_norms):
        spec = specs.get(item.name)
        if spec is None and not item.in_study_file:
            continue
        if spec is None:
            message = f"item {item.name!r} has ratings, so it cannot be removed. Put it back"
            yield Problem(message, file.table.file)
            continue
        same_images = images.images_of(spec, item.images) == item.images
        if part := _changed_text(item, spec, languages) if same_images else "image":
            yield file.table.problem(
                spec,
                f"item {item.name!r} has ratings, so its {part} cannot change. Put it back, and"
                " add the new version under a new id",
            )


def _changed_text(item: Item, spec: ItemSpec, languages_shown: set[str]) -> str:
    """A translation may be added, unless it replaces the text that people were shown."""
    for part in sorted({*item.texts, *spec.texts}):
        old, new = item.texts.get(part, {}), spec.texts.get(part, {})
        languages = languages_shown or set(old) or {ANY_LANGUAGE}
        if any(translate(old, language) != translate(new, language) for language in languages):
            return part
    return ""
