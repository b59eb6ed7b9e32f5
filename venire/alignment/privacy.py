"""Keeps what annotators wrote out of a judge's guidance, which outlives their erasure."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from venire.annotation.models import Study
from venire.annotation.people.masking import study_secrets
from venire.annotation.people.redaction import REMOVED, Redactor
from venire.judges.models import Call

# The name under which a study pays for the calls that are shown rationales.
REFLECTION_PAYER = "(align: reflection)"
# So many letters in a row are a quotation: about five English words, or nine Chinese characters.
QUOTE_LETTERS = 25
_CORE = range(3, QUOTE_LETTERS - 3)
_CONTACT = re.compile(r"https?://\S+|(?<!\w)@\w+|\+?\d(?:[ ().-]{0,2}\d){6,}")
_SENTENCE = re.compile(r".+?(?:[.!?](?=\s)|[。！？।۔]|$)\s*", re.MULTILINE)


class Anonymiser:
    """Takes ids, addresses and long numbers out of a rationale before a model reads it."""

    def __init__(self, study: Study) -> None:
        self._redactor = Redactor(study_secrets(study.pk))

    def __call__(self, text: str) -> str:
        return _CONTACT.sub(REMOVED, self._redactor.free_text(text))


class QuoteFilter:
    """Drops the sentences that repeat one annotator's own words."""

    def __init__(self, rationales: Iterable[tuple[str, str]], public: Iterable[str]) -> None:
        """`rationales` are pairs of a rater and a text. Words that are `public` are nobody's."""
        writers = defaultdict(set)
        for rater, text in rationales:
            for run in _runs(_letters(text)):
                writers[run].add(rater)
        common = {run for text in public for run in _runs(_letters(text))}
        self._private = {run for run, who in writers.items() if len(who) == 1} - common

    def __call__(self, text: str) -> str:
        sentences = _SENTENCE.findall(text)
        letters = list(map(_letters, sentences))
        # A quotation may span sentences, and must not take a neighbour that only touches it.
        runs = enumerate(_runs("".join(letters)))
        quoted = {start + n for start, run in runs if run in self._private for n in _CORE}
        ends = accumulate(map(len, letters))
        return "".join(
            sentence if quoted.isdisjoint(range(end - len(own), end)) else "\n" * ("\n" in sentence)
            for sentence, own, end in zip(sentences, letters, ends, strict=True)
        ).strip()


def _letters(text: str) -> str:
    """Keeps only letters and digits, in one case. A wide character says as much as three."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    kept = (char for char in folded if unicodedata.category(char)[0] in "LMN")
    return "".join(char * (3 if unicodedata.east_asian_width(char) == "W" else 1) for char in kept)


def _runs(letters: str) -> list[str]:
    return [letters[n : n + QUOTE_LETTERS] for n in range(len(letters) - QUOTE_LETTERS + 1)]


def forget_reflections(study_id: int) -> None:
    """Deletes the replies that may quote a rationale. The record of their cost stays."""
    calls = Call.objects.filter(judge__study=study_id, judge__name=REFLECTION_PAYER, runner="")
    calls.update(key=None, reply_json="")
