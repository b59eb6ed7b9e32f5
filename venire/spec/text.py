"""Text that a study gives in one language or in several."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any
from unicodedata import bidirectional

from pydantic import AfterValidator, BeforeValidator

# The key of a plain string, which stands for every language.
ANY_LANGUAGE = ""

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}")
_CHINESE_BY_REGION = {
    "zh": "zh-hans",
    "zh-cn": "zh-hans",
    "zh-sg": "zh-hans",
    "zh-tw": "zh-hant",
    "zh-hk": "zh-hant",
    "zh-mo": "zh-hant",
}
# As people write them in a column's header, or in place of a code.
LANGUAGES_BY_NAME = {
    **dict.fromkeys(["english", "英文", "英语"], "en"),
    **dict.fromkeys(["chinese", "simplified chinese", "中文"], "zh-Hans"),
    "traditional chinese": "zh-Hant",
    "korean": "ko",
    "hindi": "hi",
    "tamil": "ta",
    "bengali": "bn",
    "malay": "ms",
    "urdu": "ur",
    "spanish": "es",
    "portuguese": "pt",
    "french": "fr",
    "german": "de",
    "japanese": "ja",
    "arabic": "ar",
    "indonesian": "id",
}
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}


def language_tag(typed: str) -> str:
    """Returns the standard spelling of a language: `zh_CN` and `zh-hans` are both `zh-Hans`."""
    tag = typed.strip().lower().replace("_", "-")
    if tag in LANGUAGES_BY_NAME:
        raise ValueError(f"{typed!r} is not a language code; write {LANGUAGES_BY_NAME[tag]}")
    if not _LANGUAGE_TAG.fullmatch(tag):
        raise ValueError(f"{typed!r} is not a language code such as en, zh-Hans or ur")
    language, *rest = _CHINESE_BY_REGION.get(tag, tag).split("-")
    return "-".join([language, *(p.title() if len(p) == 4 else p.upper() for p in rest)])


def broader_languages(language: str) -> Iterator[str]:
    """Yields the language and then its broader tags: `en-GB`, then `en`."""
    while language:
        yield language
        language = language.rpartition("-")[0]


def direction(language: str) -> str:
    return "rtl" if language.partition("-")[0] in _RIGHT_TO_LEFT else "ltr"


def direction_of(words: str) -> str:
    """Returns the direction of most words. By the first alone, `iPhone` would turn Urdu around."""
    if words.isascii():  # a rating page asks this of every turn
        return "ltr"
    kinds = [
        next((kind for kind in map(bidirectional, word) if kind in ("L", "R", "AL")), "")
        for word in words.split()
    ]
    right_to_left = kinds.count("R") + kinds.count("AL")
    return "rtl" if right_to_left and right_to_left >= kinds.count("L") else "ltr"


def is_written_in(text: Collection[str], language: str) -> bool:
    return any(key in text for key in (*broader_languages(language), ANY_LANGUAGE))


def translate(text: Mapping[str, str], language: str) -> str:
    """Returns the text in that language, or else the plain string, English, or any other."""
    return text[language_used(text, language)] if text else ""


def language_used(written_in: Collection[str], language: str) -> str:
    """Returns which of a text's languages a reader of `language` gets."""
    for key in (*broader_languages(language), ANY_LANGUAGE, "en"):
        if key in written_in:
            return key
    return min(written_in)


def join_texts(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Joins two texts with a space, in each language that both are written in."""
    shared = [
        language
        for language in {**first, **second}
        if is_written_in(first, language) and is_written_in(second, language)
    ]
    return {tag: f"{translate(first, tag)} {translate(second, tag)}" for tag in shared or ["en"]}


def _wrap_plain_text(value: Any) -> Any:
    return {ANY_LANGUAGE: value} if isinstance(value, str) else value


def _normalise_languages(text: dict[str, str]) -> dict[str, str]:
    tagged = {key and language_tag(key): words.strip() for key, words in text.items()}
    if len(tagged) < len(text):
        raise ValueError("one language is given twice, under two spellings")
    if not all(tagged.values()):
        raise ValueError("the text is empty")
    return tagged


Language = Annotated[str, AfterValidator(language_tag)]
Text = Annotated[
    dict[str, str],
    BeforeValidator(_wrap_plain_text, json_schema_input_type=str | dict[str, str]),
    AfterValidator(_normalise_languages),
]
