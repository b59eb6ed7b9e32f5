"""Finds the texts that a pool would get in another language, or in an old wording."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from venire.spec.questions import Question
from venire.spec.section import Section
from venire.spec.strings import built_in, catalogues
from venire.spec.study.differences import key_by_name
from venire.spec.study.document import KeyPath
from venire.spec.study.item_pools import is_for_pool
from venire.spec.study.items import ItemSpec, by_language
from venire.spec.study.schema import StudySpec
from venire.spec.text import ANY_LANGUAGE, broader_languages, is_written_in, translate
from venire.tables.messages import plural, quote_all

Words = Mapping[str, str]
# For a text's place and a language, the original that an outdated translation was made from.
Outdated = dict[tuple[str, str], str]
_LAST_LATIN_LETTER = "ɏ"


@dataclass(frozen=True)
class StudyText:
    place: str
    path: KeyPath
    words: Words
    pools: Sequence[str]
    """The pools that read it."""


@dataclass(frozen=True)
class Gap:
    """A translation that is missing or outdated."""

    language: str
    place: str
    original: str
    translation: str = ""
    """The outdated one. Empty where it is missing."""
    translated_from: str = ""
    path: KeyPath = ("items",)
    items: Sequence[str] = ()
    """The items that it concerns. The texts are those of the first."""

    @property
    def state(self) -> str:
        return "outdated" if self.translation else "missing"

    def blocks(self, spec: StudySpec) -> bool:
        """Tells whether it keeps a pool from opening. The fallback does not cover consent."""
        return not spec.language_fallback or self.path[0] == "consent"

    def __str__(self) -> str:
        items = f" of {plural(self.items, 'item')} ({quote_all(self.items, 3)})"
        return self.place + items * bool(self.items)


def study_texts(spec: StudySpec) -> Iterator[StudyText]:
    """Lists everything in the study file that annotators read."""
    everyone = [pool.name for pool in spec.pools]
    for path, words in (
        (("title",), spec.title),
        (("consent", "text"), spec.consent.text if spec.consent else {}),
        (("instructions",), spec.instructions),
        (("care", "content_warning"), spec.care.content_warning),
    ):
        yield from _texts_in(words, ".".join(path), path, everyone)
    for key in ("screening", "questionnaire", "questions"):
        for index, question in enumerate(getattr(spec, key)):
            asked = [pool.name for pool in spec.pools if question.name in pool.screening_questions]
            pools = asked if key == "screening" else everyone
            yield from _texts_in(question, f"{key}.{question.name}", (key, index), pools)
            yield from _built_in_texts(question, pools)
    for index, (name, check) in enumerate((key_by_name(spec.checks) or {}).items()):
        place, pools = f"checks.{name}.feedback", check.pools or everyone
        yield from _texts_in(check.feedback, place, ("checks", index, "feedback"), pools)


def _texts_in(value: Any, place: str, path: KeyPath, pools: Sequence[str]) -> Iterator[StudyText]:
    parts: Iterable[tuple[Any, Any, Any]] = ()
    if isinstance(value, dict) and value and all(isinstance(v, str) for v in value.values()):
        yield StudyText(place, path, value, pools)
    elif isinstance(value, dict):
        parts = ((key, key, inner) for key, inner in value.items())
    elif isinstance(value, Section):
        keys = (key for key in type(value).model_fields if key != "strings")
        parts = ((key, key, getattr(value, key)) for key in keys)
    elif isinstance(value, list):
        numbers = ("first", "last") if len(value) == 2 else range(1, len(value) + 1)
        parts = zip(key_by_name(value) or numbers, range(len(value)), value, strict=True)
    for name, key, inner in parts:
        yield from _texts_in(inner, f"{place}.{name}", (*path, key), pools)


def _built_in_texts(question: Question, pools: Sequence[str]) -> Iterator[StudyText]:
    """Yields Venire's own words in a question, such as "Safe", which not every language has."""
    shown = list(question.texts())
    for key in catalogues()["en"]:
        if key.startswith("question_") and (words := built_in(key, question.strings)) in shown:
            yield StudyText(f"strings.{key}", ("strings", key), words, pools)


def texts_by_place(spec: StudySpec, items: Iterable[ItemSpec]) -> dict[str, Words]:
    """Returns every text that has a translation, which is what can become outdated."""
    texts = {text.place: text.words for text in study_texts(spec) if len(text.words) > 1}
    return texts | {
        _place_of(item, part): words
        for item in items
        for part, words in item.texts.items()
        if len(words) > 1
    }


def _place_of(item: ItemSpec, part: str) -> str:
    return f"items.{part}.{item.name}"


def outdated_after(
    outdated: Outdated, old: Mapping[str, Words], new: Mapping[str, Words], spec: StudySpec
) -> Outdated:
    """Marks the translations that an edit left as they were while it reworded their original."""
    marks: Outdated = {}
    for place in old.keys() & new.keys():
        before, after = old[place], new[place]
        source = _source_language(after, spec)
        if source not in before and not {source, _source_language(before, spec)} <= {"en", ""}:
            continue
        for language in after.keys() - {source}:
            was = outdated.get((place, language), translate(before, source))
            if after[language] == before.get(language) and _words(was) != _words(after[source]):
                marks[place, language] = was
    return marks


def _source_language(words: Words, spec: StudySpec) -> str:
    candidates = (ANY_LANGUAGE, "en", *(pool.language for pool in spec.pools), *words)
    return next(language for language in candidates if language in words)


def _words(text: str) -> list[str]:
    """Drops spacing, capitals and the final sign, which call for no new translation."""
    return text.casefold().rstrip(".?!:。？！ ").split()


def translation_gaps(spec: StudySpec, items: Sequence[ItemSpec], outdated: Outdated) -> list[Gap]:
    """Lists what each pool's language lacks. Items with the same gap share one entry."""
    gaps: dict[tuple[str, str], Gap] = {}
    for text in study_texts(spec):
        languages = [pool.language for pool in spec.pools if pool.name in text.pools]
        for gap in _gaps_in(text.place, text.words, languages, set(text.words), spec, outdated):
            gaps[gap.language, gap.place] = replace(gap, path=text.path)
    found = [*gaps.values(), *_item_gaps(spec, items, outdated), *_image_gaps(spec, items)]
    return sorted(found, key=lambda gap: gap.language)


def _image_gaps(spec: StudySpec, items: Sequence[ItemSpec]) -> Iterator[Gap]:
    """Finds the images that exist only for other languages. A plain one serves every language."""
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for item in items:
        if item.images and any(image.column for image in item.images):
            read = {pool.language for pool in spec.pools if is_for_pool(item.metadata, pool.name)}
            for part, versions in by_language(item.images_by_column).items():
                for language in sorted(read):
                    if not is_written_in(versions, language):
                        found[language, part].append(item.name)
    for (language, part), names in found.items():
        yield Gap(language, f"items.{part}.{language}", "", items=names)


def _item_gaps(spec: StudySpec, items: Sequence[ItemSpec], outdated: Outdated) -> Iterator[Gap]:
    columns: dict[str, set[str]] = defaultdict(set)
    for item in items:
        for part, words in item.texts.items():
            if ANY_LANGUAGE in words:
                columns[part].update(words)
    found: dict[tuple[str, str, str], tuple[Gap, list[str]]] = {}
    plain = {part: {ANY_LANGUAGE} for part, tags in columns.items() if tags == {ANY_LANGUAGE}}
    for item in items:
        if all(words.keys() == plain.get(part) for part, words in item.texts.items()):
            continue
        languages = [pool.language for pool in spec.pools if is_for_pool(item.metadata, pool.name)]
        for part, words in item.texts.items():
            place = _place_of(item, part)
            for gap in _gaps_in(place, words, languages, columns[part], spec, outdated):
                found.setdefault((gap.language, part, gap.state), (gap, []))[1].append(item.name)
    for (language, part, _), (first, names) in found.items():
        yield replace(first, place=f"items.{part}.{language}", items=names)


def _gaps_in(
    place: str,
    words: Words,
    languages: Sequence[str],
    tags: set[str],
    spec: StudySpec,
    outdated: Outdated,
) -> Iterator[Gap]:
    """Yields one text's gaps. `tags` are the languages that it, or its column, is given in."""
    if ANY_LANGUAGE in words and tags == {ANY_LANGUAGE}:
        return  # one plain text is meant for every pool
    original = words[_source_language(words, spec)]
    for language in dict.fromkeys(languages):
        tag = next((tag for tag in broader_languages(language) if tag in words), None)
        if tag and (place, tag) in outdated:
            yield Gap(language, place, original, words[tag], outdated[place, tag])
        elif not tag and language not in _plain_text_languages(words, languages, tags):
            yield Gap(language, place, original)


def _plain_text_languages(words: Words, languages: Sequence[str], tags: set[str]) -> list[str]:
    """Tells which languages a plain text stands for where it has translations beside it.

    It is the original, so it has one language: English, or else the first with no translations.
    """
    if (plain := words.get(ANY_LANGUAGE)) is None:
        return []
    if not any(map(str.isalpha, plain)):
        return list(languages)
    left = [language for language in languages if tags.isdisjoint(broader_languages(language))]
    english = [language for language in left if "en" in broader_languages(language)]
    is_latin = all(char <= _LAST_LATIN_LETTER for char in plain if char.isalpha())
    return english if english or (is_latin and words.get("en", plain) == plain) else left[:1]


def set_translation(document: dict[str, Any], path: KeyPath, language: str, text: str) -> None:
    """Writes one translation into a study file's data."""
    holder: Any = document
    for key in path[:-1]:
        holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder[key]
    words = holder.get(path[-1], {}) if isinstance(holder, dict) else holder[path[-1]]
    if isinstance(words, str):
        words = {ANY_LANGUAGE: words}
    holder[path[-1]] = words | {language: text}
