"""Takes known secrets out of text that people wrote, such as a panel id typed into a comment."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

REMOVED = "[removed]"
SHORTEST_SECRET = 6
_RUN = re.compile(rf"\S{{{SHORTEST_SECRET},}}")
_ADDRESS = re.compile(r"[A-Za-z0-9._%+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63})+")


def is_ambiguous_id(secret: str) -> bool:
    """Whether an id, such as `expert` or `1001`, may also be an ordinary word or number."""
    if secret.isdigit():
        return len(secret) < 8
    longest = 19 if secret.islower() or secret.istitle() else 11
    is_word = secret.isalpha() and len(secret) <= longest
    return is_word or len(secret) < SHORTEST_SECRET


def _whole_words(words: Iterable[str]) -> re.Pattern[str]:
    either = "|".join(re.escape(word) for word in sorted(set(words), key=len)[::-1] if word)
    return re.compile(rf"(?<![A-Za-z0-9])(?:{either or '(?!)'})(?![A-Za-z0-9])", re.I)


class Redactor:
    def __init__(self, secrets: Iterable[str], codes: Iterable[str] = ()) -> None:
        """`codes` are also looked for as whole words, however short, in prose."""
        self._code = _whole_words(codes)
        self._secrets, self._lengths = set[str](), list[int]()
        self._name = _whole_words(())
        self._clean = lru_cache(maxsize=100_000)(self._without_secrets)
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        """Learns more secrets."""
        if not (new := {s.lower() for s in secrets if not is_ambiguous_id(s)} - self._secrets):
            return
        self._secrets |= new
        self._lengths = sorted({*self._lengths, *map(len, new)}, reverse=True)
        if any(" " in secret for secret in new):
            self._name = _whole_words(secret for secret in self._secrets if " " in secret)
        self._clean.cache_clear()

    def text(self, text: str) -> str:
        """Removes the secrets."""
        return _RUN.sub(lambda run: self._clean(run[0]), self._name.sub(REMOVED, text))

    def free_text(self, text: str) -> str:
        """Removes the secrets, the codes and email addresses, from what an annotator typed."""
        return _ADDRESS.sub(REMOVED, self.prose(text))

    def prose(self, text: str) -> str:
        """Removes the secrets and the codes."""
        return self.text(self._code.sub(REMOVED, text))

    def _without_secrets(self, run: str) -> str:
        # A pattern of ten thousand alternatives would be tried at every letter of every text.
        lower = run.lower()
        for size in self._lengths:
            parts = {lower[start : start + size] for start in range(len(lower) - size + 1)}
            for secret in sorted(parts & self._secrets):
                run = re.sub(re.escape(secret), REMOVED, run, flags=re.I)
        return run


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Applies `change` to each string in nested lists and mappings. Keys are names, and stay."""
    if isinstance(value, dict):
        return {key: map_strings(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [map_strings(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
