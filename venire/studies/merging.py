"""Merges an edit made in the browser with others' edits, and with the translations typed for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from venire.annotation.models import Study
from venire.problems import InputError
from venire.spec.study.items import ItemTable
from venire.spec.study.merging import merge_edits
from venire.spec.study.schema import StudySpec
from venire.spec.study.translations import (
    Gap,
    outdated_after,
    set_translation,
    study_texts,
    texts_by_place,
    translation_gaps,
)
from venire.spec.text import translate
from venire.studies.services import read_study_data
from venire.studies.study_files import editable_document
from venire.studies.translations import stored_outdated

Data = Mapping[str, Any] | str
# By the text's place and the language.
TypedTexts = Mapping[tuple[str, str], str]


@dataclass(frozen=True)
class MergedEdit:
    data: Data
    """The study file to plan and to store."""
    clashes: list[str]
    """Where it replaces what someone else has stored meanwhile."""
    to_translate: list[Gap]
    """The study file's gaps before the typed translations went in."""


def merge_edit(
    study: Study, base: StudySpec, data: Data, typed: TypedTexts, *, fallback: bool
) -> MergedEdit:
    """Merges `data`, an edit of the study as it was at `base`, into the study as it is now."""
    spec, clashes = _spec_of(study, data), list[str]()
    if (then := editable_document(base)) != (now := editable_document(study.spec)):
        data, clashes = merge_edits(then, editable_document(spec), now)
        spec = _spec_of(study, data)
    gaps = _to_translate(study, spec, typed)
    if typed or fallback:
        data = editable_document(spec) | ({"language_fallback": True} if fallback else {})
        for gap in gaps:
            if text := typed.get((gap.place, gap.language)):
                set_translation(data, gap.path, gap.language, text)
    return MergedEdit(data, clashes, gaps)


def with_variants_following(
    judges: list[dict[str, Any]], old: dict[str, Any], new: dict[str, Any]
) -> list[dict[str, Any]]:
    """Carries an edit of a judge to the variants that its grid made, where they were like it.

    They would otherwise differ from their baseline in more than their condition.
    """
    keys = (old.keys() | new.keys()) - {"name", "baseline", "robustness"}
    changed = [key for key in keys if old.get(key) != new.get(key)]
    return [
        judge | {key: new.get(key) for key in changed if judge.get(key) == old.get(key)}
        if is_grid_variant(judge, old)
        else judge
        for judge in judges
    ]


def is_grid_variant(judge: dict[str, Any], of: dict[str, Any]) -> bool:
    """Tells whether an entry came from the other's grid. An aligned judge is only named alike."""
    is_named_so = "baseline" in judge and judge["name"].startswith(f"{of['name']}.")
    return is_named_so and judge.get("guidance") == of.get("guidance")


def _spec_of(study: Study, data: Data) -> StudySpec:
    with read_study_data(data, study, ItemTable()) as file:
        if file.spec is None:
            raise InputError(file.problems)
        return file.spec


def _to_translate(study: Study, spec: StudySpec, typed: TypedTexts) -> list[Gap]:
    old, new = texts_by_place(study.spec, ()), texts_by_place(spec, ())
    outdated = outdated_after(stored_outdated(study), old, new, spec)
    gaps = {(gap.place, gap.language): gap for gap in translation_gaps(spec, (), outdated)}
    texts = {text.place: text for text in study_texts(spec)}
    for place, language in typed:  # what is typed stays, though someone else was quicker
        if text := texts.get(place):
            gap = Gap(language, place, translate(text.words, "en"), path=text.path)
            gaps.setdefault((place, language), gap)
    return sorted(gaps.values(), key=lambda gap: gap.language)
