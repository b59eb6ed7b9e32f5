"""Other items with a pool's answers, shown to a judge before the item that it is to judge."""

import hashlib
import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from venire.annotation.chunks import in_chunks
from venire.annotation.models import Item, Norm, Rating, Study
from venire.judges.conditions.similarity import TextIndex, thumbnail_vector
from venire.judges.providers.base import SetupError
from venire.judges.related_items import find_related_items
from venire.spec.questions import CANNOT_JUDGE, Answers, Field, ScaleField, Value
from venire.spec.study.item_turns import item_text
from venire.spec.study.judges import DemonstrationsSpec

MAX_CANDIDATES = 2000
SIMILAR_SHARE = 0.25  # of the rated items, since the judge is scored only on the others
_FROZEN = ("group", "texts", "images_json", "metadata")


def freeze_examples(
    study: Study, spec: DemonstrationsSpec, frozen: dict[str, Any]
) -> dict[str, Any]:
    """Adds the pool's answers of today, for the questions that have none frozen yet."""
    answers, items = dict(frozen.get("answers", {})), dict(frozen.get("items", {}))
    fields = [
        f for f in study.spec.form.judged_fields.values() if f.codes and f.name not in answers
    ]
    if not fields:
        return frozen
    groups = _groups(study) if spec.choose == "similar" else {}
    for field, given in zip(fields, _pool_answers(study, spec.pool, fields), strict=True):
        if len(given) <= spec.count and not field.conditions:
            raise SetupError(
                f"{spec.count} demonstrations need {spec.count + 1} items that pool {spec.pool!r}"
                f" has answered {field.name!r} about, and there are {len(given)}. Collect or"
                " import ratings first."
            )
        drawn = _shuffled(list(given), spec.seed)
        if spec.choose == "similar":
            drawn = _draw_candidates(drawn, groups, spec)
        answers[field.name] = {name: given[name] for name in drawn[:MAX_CANDIDATES]}
    for names in in_chunks({name for given in answers.values() for name in given} - set(items)):
        rows = study.items.filter(name__in=names).values("name", *_FROZEN)
        items |= {row["name"]: row for row in rows}
    return {"answers": answers, "items": items}


def _groups(study: Study) -> dict[str, str]:
    """Maps each item's name to that of the first item in its group."""
    items = list(study.items.order_by("pk"))
    firsts = find_related_items(items).groups
    return {item.name: items[first].name for item, first in zip(items, firsts, strict=True)}


def _draw_candidates(
    names: list[str], groups: Mapping[str, str], spec: DemonstrationsSpec
) -> list[str]:
    """Draws the items that similar examples are chosen from, in whole groups."""
    members = defaultdict(list)
    for name in names:
        members[groups[name]].append(name)
    drawn: list[str] = []
    for group in _shuffled(list(members), spec.seed):
        if len(drawn) >= max(spec.count + 1, SIMILAR_SHARE * len(names)):
            break
        drawn += members[group]
    return drawn


def _pool_answers(study: Study, pool: str, fields: Sequence[Field]) -> list[dict[str, Value]]:
    """Returns each field's answers by item, from the pool's ratings or its published means."""
    given: dict[str, dict[str, list[Value]]] = {field.name: defaultdict(list) for field in fields}
    ratings = study.ratings.filter(slot__pool__name=pool, status=Rating.Status.COUNTED)
    for item, answers in ratings.values_list("slot__item__name", "answers").iterator():
        for name, value in answers.items():
            if name in given and value != CANNOT_JUDGE:
                given[name][item].append(value)
    scales = [field.name for field in fields if isinstance(field, ScaleField)]
    norms = Norm.objects.filter(slot__pool__study=study, slot__pool__name=pool, question__in=scales)
    for item, name, mean in norms.values_list("slot__item__name", "question", "mean"):
        given[name].setdefault(item, [mean])
    return [
        {
            item: answer
            for item, values in given[field.name].items()
            if (answer := _consensus(field, values)) is not None
        }
        for field in fields
    ]


def _consensus(field: Field, values: list[Value]) -> Value | None:
    """Returns the point nearest to the mean, or the commonest label. A tie gives None."""
    if isinstance(field, ScaleField):
        nearest = round(statistics.fmean(map(float, values)))
        return nearest if nearest in field.values else None
    first, *others = Counter(values).most_common(2)
    is_clear = not others or others[0][1] < first[1]
    return first[0] if is_clear and first[0] in field.values else None


def _shuffled(names: list[str], seed: int) -> list[str]:
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())


def item_content(item: Item) -> str:
    """Returns what an item shows, as a text that its copies share."""
    return json.dumps([item.texts, _images(item)], sort_keys=True)


class Demonstrations:
    def __init__(self, study: Study, spec: DemonstrationsSpec, frozen: dict[str, Any]) -> None:
        self._spec, self._answers = spec, frozen.get("answers", {})
        rows = frozen.get("items", {})
        self._items = [Item(**rows[name]) for name in _shuffled(list(rows), spec.seed)]
        self._groups_today = dict(study.items.exclude(group="").values_list("name", "group"))

    def for_item(self, item: Item, fields: Sequence[Field]) -> list[tuple[Item, Answers]]:
        """Returns an item's examples. The first in the ranking comes last, next to the item."""
        chosen: list[tuple[Item, Answers]] = []
        for index in self._ranking(item):
            other = self._items[index]
            answers = {f.name: self._answers.get(f.name, {}).get(other.name) for f in fields}
            if None not in answers.values() and not self._reveals_answer(other, item):
                chosen.append((other, answers))
                if len(chosen) == self._spec.count:
                    break
        return chosen[::-1]

    def shown_with(self, items: Iterable[Item], topics: Sequence[Sequence[Field]]) -> set[str]:
        """Names the examples for these items. For `similar`, those are all the candidates."""
        if self._spec.choose == "similar":
            return {item.name for item in self._items}
        # An item that is not related to the usual examples gets those.
        usual = [other for topic in topics for other, _ in self.for_item(Item(), topic)]
        related = [
            item for item in items if any(self._reveals_answer(each, item) for each in usual)
        ]
        others = (self.for_item(item, topic) for item in related for topic in topics)
        return {each.name for each in usual} | {each.name for shown in others for each, _ in shown}

    def _reveals_answer(self, other: Item, item: Item) -> bool:
        groups = (other.group, self._groups_today.get(other.name))
        is_copy = other.texts == item.texts and _images(other) == _images(item)
        return other.name == item.name or is_copy or (bool(item.group) and item.group in groups)

    def _ranking(self, item: Item) -> Sequence[int]:
        """Ranks the candidates. The random order is the same for all, so only the item varies."""
        if self._spec.choose == "random" or not self._items:
            return range(len(self._items))
        by_words = -self._index.scores(item_text(item.texts))
        by_image = np.zeros(len(self._items))
        if item.images:
            by_image = np.square(self._thumbnails - _thumbnail(item)).sum(axis=1)
        return list(np.lexsort((by_image, by_words)))

    @cached_property
    def _index(self) -> TextIndex:
        return TextIndex([item_text(item.texts) for item in self._items])

    @cached_property
    def _thumbnails(self) -> np.ndarray:
        return np.array([_thumbnail(item) for item in self._items])


def _images(item: Item) -> list[str]:
    return [image.digest for image in item.images]


def _thumbnail(item: Item) -> np.ndarray:
    return thumbnail_vector(item.images[0].read_for_model() if item.images else None)
