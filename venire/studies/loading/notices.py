"""Points out what is allowed in a study, but worth knowing before anyone is paid."""

from collections.abc import Iterator

from venire.annotation.models import Study
from venire.spec.strings import has_catalogue
from venire.spec.study.crowd import Outcome
from venire.spec.study.item_pools import is_for_pool
from venire.spec.study.items import MESSAGES, by_language
from venire.spec.study.schema import PoolSpec, StudySpec
from venire.spec.text import ANY_LANGUAGE, broader_languages, is_written_in, language_used
from venire.studies.loading.edit import StudyEdit
from venire.studies.loading.markdown import markdown_notices
from venire.tables.messages import plural, quote_all


def notices_about(edit: StudyEdit) -> Iterator[str]:
    spec = edit.spec
    yield from map(str, edit.file.table.notices)
    translated = {pool.language for pool in spec.pools if has_catalogue(pool.language)} - {"en"}
    if not edit.is_new:
        translated -= {pool.language for pool in edit.before.pools}
    if translated:
        yield (
            f"Venire's own words in {', '.join(sorted(translated))} are model-translated. Have a"
            " native speaker read the pages; `strings:` replaces any of them."
        )
    asked = {name for pool in spec.pools for name in pool.screening_questions}
    for question in spec.screening:
        if question.name not in asked:
            yield (
                f"Nobody is asked the screening question {question.name!r} yet. In each pool that"
                " should be, say which answers it requires."
            )
    for pool in _edited_pools(edit):
        if not has_catalogue(pool.language):
            yield (
                f"Pool {pool.name!r} will see buttons in English: Venire has none in"
                f" {pool.language}. `strings:` can supply them."
            )
        yield from _panel(spec, pool)
    yield from _untranslated_texts(edit)
    yield from _untranslated_images(edit)
    yield from markdown_notices(edit)
    yield from _unreadable_written_items(edit)
    yield from _shared_codes(edit)


def _edited_pools(edit: StudyEdit) -> list[PoolSpec]:
    """Returns the new and changed pools. Old notices about the others would bury the new ones."""
    is_same_consent = not edit.is_new and bool(edit.before.consent) == bool(edit.spec.consent)
    return [pool for pool in edit.spec.pools if not (is_same_consent and pool in edit.before.pools)]


def _untranslated_texts(edit: StudyEdit) -> Iterator[str]:
    """Points out that pools of several languages get one plain prompt, which is easily missed."""
    languages = {pool.language for pool in edit.spec.pools}
    has_changed = edit.items.added or languages != {pool.language for pool in edit.before.pools}
    for part in ("prompt", MESSAGES) if len(languages) > 1 and has_changed else ():
        if {tag for item in edit.items_after for tag in item.texts.get(part, ())} == {ANY_LANGUAGE}:
            columns = ", ".join(f"`{part}.{language}`" for language in sorted(languages - {"en"}))
            advice = f"To translate it, add {columns}."
            yield f"Every pool sees the same `{part}`, untranslated. {advice}"


def _untranslated_images(edit: StudyEdit) -> Iterator[str]:
    """Points out where a pool gets the plain image though other items or pools have their own."""
    old = {pool.language for pool in edit.before.pools}
    is_changed = bool(edit.items.added or edit.items.edited)
    if not any(image.column for item in edit.items_after for image in item.images):
        return
    items = [(item, by_language(item.images_by_column)) for item in edit.items_after]
    columns = {(part, tag) for _, images in items for part in images for tag in images[part] if tag}
    for pool in edit.spec.pools:
        tags = set(broader_languages(pool.language))
        for part in sorted({part for part, _ in columns}):
            is_new, has_column = pool.language not in old, any((part, t) in columns for t in tags)
            names = [
                item.name
                for item, images in items
                if part in images
                and is_for_pool(item.metadata, pool.name)
                and language_used(images[part], pool.language) == ANY_LANGUAGE
                and (has_column or len(images[part]) > 1)
            ]
            if names and (is_changed or is_new) and (has_column or "en" not in tags):
                yield (
                    f"Pool {pool.name!r} sees the plain `{part}` of {plural(names, 'item')}"
                    f" ({quote_all(names, 3)}), for want of an `{part}.{pool.language}`."
                )


def _unreadable_written_items(edit: StudyEdit) -> Iterator[str]:
    languages = {pool.language for pool in edit.spec.pools}
    written = edit.study.items.filter(draft__isnull=False).values_list("texts", flat=True)
    for language in sorted(languages - {pool.language for pool in edit.before.pools}):
        if unread := sum(not is_written_in(texts["prompt"], language) for texts in written):
            yield (
                f"Pools that read {language} do not get {plural(unread, 'written item')}, for which"
                " there is no translation."
            )


def _shared_codes(edit: StudyEdit) -> Iterator[str]:
    others = Study.objects.exclude(pk=edit.study.pk)
    for pool in _edited_pools(edit):
        code = pool.panel.codes.get("complete") if pool.panel else None
        if code and others.filter(spec_json__contains=f'"complete":"{code}"').exists():
            yield (
                f"Pool {pool.name!r} has the completion code of another study here, so whoever"
                " finished that one knows it. Give it a new code."
            )


def _panel(spec: StudySpec, pool: PoolSpec) -> Iterator[str]:
    if pool.panel is None or pool.panel.kind == "invitation":
        return
    if not pool.items_per_annotator:
        yield (
            f"Pool {pool.name!r} has a panel but no limit of items per annotator, so a person gets"
            " the completion code only after every open item."
        )
    possible: dict[Outcome, object] = {"screened_out": pool.requires, "no_consent": spec.consent}
    for outcome, can_happen in possible.items():
        if can_happen and outcome not in pool.panel.codes | pool.panel.return_urls:
            yield f"Pool {pool.name!r} has no `{outcome}` code or return URL for its panel."
