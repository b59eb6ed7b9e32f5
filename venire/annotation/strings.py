"""The words of the annotator pages, from `locale/<language>.toml`.

They are looked up by key and not through gettext, so that the pool decides the language rather
than the browser, and so that there is nothing to compile.
"""

import tomllib
from functools import cache
from pathlib import Path

from venire.spec.text import broader_languages

LOCALE = Path(__file__).parent.parent / "locale"


@cache
def catalogues() -> dict[str, dict[str, str]]:
    return {path.stem: tomllib.loads(path.read_text("utf-8")) for path in LOCALE.glob("*.toml")}


def has_catalogue(language: str) -> bool:
    return any(tag in catalogues() for tag in broader_languages(language))


def strings_in(language: str) -> dict[str, str]:
    return next(catalogues()[t] for t in (*broader_languages(language), "en") if t in catalogues())
