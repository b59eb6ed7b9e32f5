"""What is allowed in a study, but that the researcher should hear of before paying anyone."""

from collections.abc import Iterator

from venire.spec.strings import has_catalogue
from venire.spec.study import Outcome, PoolSpec, StudyFile, StudySpec
from venire.spec.study.item_pools import is_for_pool
from venire.spec.tables.messages import count, quote_all
from venire.spec.text import is_written_in


def notices_about(spec: StudySpec, file: StudyFile, *, is_new: bool) -> Iterator[str]:
    yield from map(str, file.table.notices)
    translated = {pool.language for pool in spec.pools if has_catalogue(pool.language)} - {"en"}
    if is_new and translated:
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
    for pool in spec.pools:
        yield from _language(spec, pool, file)
        yield from _panel(spec, pool)


def _language(spec: StudySpec, pool: PoolSpec, file: StudyFile) -> Iterator[str]:
    language = pool.language
    if not has_catalogue(language):
        yield f"Pool {pool.name!r} will see buttons in English: Venire has none in {language}."
    for question in untranslated_questions(spec, pool):
        yield f"Pool {pool.name!r} will see some of question {question!r} in another language."
    texts = {
        "instructions": [spec.instructions],
        "content warning": [spec.care.content_warning],
        "feedback": [check.feedback for check in spec.checks_for(pool.name)],
    }
    for what, given in texts.items():
        if not all(is_written_in(text, language) for text in given if text):
            yield f"Pool {pool.name!r} will see the {what} in a language other than {language}."
    untranslated = [
        item.name
        for item in file.table.items
        if is_for_pool(item.metadata, pool.name)
        and not all(is_written_in(text, language) for text in item.texts.values())
    ]
    if untranslated:
        yield (
            f"Pool {pool.name!r} will see {count(untranslated, 'item')} in another language, as"
            f" text is not given in {language}: {quote_all(untranslated, 5)}."
        )


def untranslated_questions(spec: StudySpec, pool: PoolSpec) -> list[str]:
    """There are such only with `language_fallback`."""
    screening = [
        question for question in spec.screening if question.name in pool.screening_questions
    ]
    return [
        question.name
        for question in (*spec.questions, *screening, *spec.questionnaire)
        if not all(is_written_in(text, pool.language) for text in question.texts() if text)
    ]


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
