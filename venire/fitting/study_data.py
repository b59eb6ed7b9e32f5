"""Reads what a fit learns from: each pool's answers, and the judges' scores."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from venire.annotation.chunks import in_chunks
from venire.annotation.models import Annotator, Item, Norm, Pool, Rating, Study
from venire.fitting.features import Content, Judged
from venire.fitting.targets import Target
from venire.judges.current import current_judgments


class ItemMean(NamedTuple):
    mean: np.ndarray
    ratings: int
    is_complete: bool


@dataclass(frozen=True)
class PoolAnswers:
    means: Mapping[str, Mapping[str, ItemMean]]
    """By question and item."""
    simulated: bool


def counted_ratings(study: Study) -> QuerySet[Rating]:
    """Returns the ratings in the quota. Extra ones are of items that were picked for their gap."""
    return study.ratings.filter(status=Rating.Status.COUNTED, slot__extra_for="")


def read_answers(pool: Pool, targets: Collection[Target]) -> PoolAnswers:
    """Returns each item's mean answers. A full quota of ratings comes before a norm."""
    given: dict[str, dict[str, list[np.ndarray]]] = {t.name: defaultdict(list) for t in targets}
    simulated, counted = False, counted_ratings(pool.study).filter(slot__pool=pool)
    rows = counted.values_list("slot__item__name", "answers", "annotator__source")
    for item, answers, source in rows.iterator(chunk_size=2000):
        for target in targets:
            if (numbers := target.numbers(answers.get(target.name))) is not None:
                given[target.name][item].append(numbers)
                simulated |= source == Annotator.Source.SIMULATED
    means: dict[str, dict[str, ItemMean]] = {}
    for target in targets:
        norms = Norm.objects.filter(slot__pool=pool, question=target.name)
        means[target.name] = own = {
            item: ItemMean(numbers, n or 0, True)
            for item, mean, n in norms.values_list("slot__item__name", "mean", "n")
            if (numbers := target.numbers(mean)) is not None
        }
        for item, all_numbers in given[target.name].items():
            count = len(all_numbers)
            if (is_complete := count >= pool.spec.ratings_per_item) or item not in own:
                own[item] = ItemMean(np.sum(all_numbers, axis=0) / count, count, is_complete)
    return PoolAnswers(means, simulated)


def answer_rows(names: Sequence[str], means: Mapping[str, ItemMean], target: Target) -> np.ndarray:
    """Returns a row for each of the items, which is NaN if it has no mean."""
    unrated = np.full(target.outputs, np.nan)
    rows = [means[name].mean if name in means else unrated for name in names]
    return np.array(rows).reshape(len(names), target.outputs)


def read_scores(study: Study, judges: Collection[str], questions: Collection[str]) -> Judged:
    judged: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    rows = current_judgments(study).filter(judge__name__in=judges, question__in=questions)
    for judge, question, item, *said in rows.values_list(
        "judge__name", "question", "item__name", "value", "probabilities"
    ).iterator(chunk_size=2000):
        judged[judge, question][item] = tuple(said)
    return dict(judged)


def items_named(study: Study, names: Collection[str]) -> list[Item]:
    """Returns the items in the order of their names, so that a study's copy gets the same folds."""
    items = (item for some in in_chunks(names) for item in study.items.filter(name__in=some))
    return sorted(items, key=lambda item: item.name)


def content_of(item: Item) -> Content:
    readers = {column: image.read_for_model for column, image in item.images_by_column.items()}
    return Content(item.name, item.texts, readers)
