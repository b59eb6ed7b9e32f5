"""The `related_by` column: what an item may share with others, which intervals must allow for."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote_plus

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from venire.analytics.tables.reading import raw_batches
from venire.annotation.chunks import in_chunks
from venire.annotation.models import Study
from venire.tables.conversations import opening_of

DIGEST_DIGITS = 12  # two of a million pictures are taken for one in about one such study of 500
# After this many look-ups by name, one pass over all the items is faster.
MAX_LOOKUPS = 10_000
# The metadata columns that `venire.stats.dependence` reads, which is too slow to import here.
RELATING_METADATA = re.compile(
    r"image(_\d|_(id|url|path|file|name)|(_\d)?\..+)|prompt(_id|\..+)|source_item|system",
    re.IGNORECASE,
)


class ItemRelations:
    """Gives items' `related_by` cells. It reads on demand, so that one page need not read all."""

    def __init__(self, study: Study) -> None:
        texts = (Cast(name, TextField()) for name in ("images_json", "texts", "metadata"))
        self._items = study.items.values_list("name", "group", *texts)
        self._cells: dict[str, str] = {}
        self._has_read_all = False

    def cells(self, names: Sequence[str]) -> list[str]:
        if len(self._cells) > MAX_LOOKUPS and not self._has_read_all:
            self._has_read_all = True
            self._read(self._items)
        for batch in in_chunks(set(names).difference(self._cells)):
            self._cells |= dict.fromkeys(batch, "")  # an item may have been deleted meanwhile
            self._read(self._items.filter(name__in=batch))
        return list(map(self._cells.__getitem__, names))

    def _read(self, items: QuerySet[Any, Any]) -> None:
        for batch in raw_batches(items):
            self._cells.update((name, _cell(*rest)) for name, *rest in batch)


def _cell(group: str, images: str, texts: str, metadata: str) -> str:
    """Writes a query string. The last three arguments are JSON."""
    parts = [f"group={quote_plus(group)}"] if group else []
    if images != "[]":
        digests = (image["digest"][:DIGEST_DIGITS] for image in json.loads(images))
        parts += [f"image.{number}={digest}" for number, digest in enumerate(digests, 1)]
    shown = json.loads(texts)
    for language, prompt in sorted(shown.get("prompt", {}).items()):
        parts.append(f"prompt.{language or 'any'}={_digest(prompt)}")
    for language, messages in sorted(shown.get("messages", {}).items()):
        if opening := opening_of(messages):
            parts.append(f"prompt.messages.{language or 'any'}={_digest(opening)}")
    return "&".join([*parts, *_metadata_parts(metadata)])


def _digest(prompt: str) -> str:
    return hashlib.sha256(prompt.strip().encode()).hexdigest()[:DIGEST_DIGITS]


@lru_cache(maxsize=1000)
def _metadata_parts(metadata: str) -> tuple[str, ...]:
    return tuple(
        f"{quote_plus(key)}={quote_plus(value)}"
        for key, value in sorted(json.loads(metadata).items())
        if value and RELATING_METADATA.fullmatch(key)
    )
