"""A pool's answers to one question, and how far a judge is from them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire.analytics.tables.base import Filters
from venire.analytics.tables.norms import NormsTable
from venire.analytics.tables.ratings import RatingsTable
from venire.annotation.models import Rating, Study
from venire.spec.questions import CANNOT_JUDGE, Answers, Field, Question, ScaleField
from venire.stats.uncertainty.item_values import ItemValues, RatingIndex

# A label that is rarer than this weighs no more, or a single answer would decide the search.
RARE_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class PoolAnswers:
    question: str
    fields: Sequence[Field]
    table: pd.DataFrame
    """A row for each item and rater, and a column for each field."""
    rationales: Mapping[str, Sequence[tuple[str, str]]]
    """For each item, who gave which reason."""
    simulated: bool

    @property
    def items(self) -> set[str]:
        return set(self.table.index.get_level_values("item"))

    @property
    def is_scale(self) -> bool:
        return all(isinstance(field, ScaleField) for field in self.fields)


def aligned_fields(question: Question) -> list[Field]:
    """Returns the fields that a judge is measured on: the closed ones that every item is asked."""
    return [f for f in question.own_fields if f.for_judges and f.codes and not f.conditions]


def read_pool_answers(study: Study, pool: str, questions: Sequence[Question]) -> list[PoolAnswers]:
    """Reads the ratings that count in the report, and the norms of items that have none."""
    ratings = RatingsTable(study, Filters(pool=[pool], status=[Rating.Status.COUNTED])).frame()
    norms = NormsTable(study, Filters(pool=[pool])).frame().rename(columns={"mean": "value"})
    norms = norms[~norms["item"].isin(ratings["item"])].assign(rater="", simulated=False)
    rows = pd.concat([ratings, norms], ignore_index=True) if len(norms) else ratings
    rows = rows[rows["value"] != CANNOT_JUDGE].sort_values(["item", "rater"])
    return [_answers_to(question, rows) for question in questions]


def _answers_to(question: Question, rows: pd.DataFrame) -> PoolAnswers:
    fields = aligned_fields(question)
    names = [field.name for field in fields]
    own = rows[rows["question"].isin(names)]
    table = own.set_index(["item", "rater", "question"])["value"].unstack()
    rationales = defaultdict(list)
    written = rows[rows["question"] == f"{question.name}.rationale"]
    for item, rater, text in written[["item", "rater", "value"]].to_numpy():
        rationales[item].append((rater, str(text)))
    table = table.reindex(columns=names).dropna()
    return PoolAnswers(question.name, fields, table, dict(rationales), bool(own["simulated"].any()))


class ErrorMeasure:
    """A judge's error on each of some items.

    On a scale it is the distance from the pool's mean. For labels it is the share of the pool's
    answers that the judge misses. Each label weighs alike, so "always safe" does not score well.
    """

    def __init__(self, answers: PoolAnswers, items: Sequence[str], groups: np.ndarray) -> None:
        self.items, self._fields = list(items), answers.fields
        self._rows = answers.table[answers.table.index.isin(self.items, level="item")]
        item = pd.Index(self.items).get_indexer(self._rows.index.get_level_values("item"))
        rater = pd.factorize(self._rows.index.get_level_values("rater"))[0]
        self._index = RatingIndex(item, groups[item], rater, len(self.items))
        self._weights = {
            field.name: self._label_weights(field)
            for field in self._fields
            if not isinstance(field, ScaleField)
        }

    @property
    def step(self) -> float:
        """About how much one changed answer moves an item's error."""
        return max((each.max() for each in self._weights.values()), default=1) / len(self._fields)

    def best_constant(self) -> Answers:
        """Returns what a judge that ignores the item would do best to say."""
        return {
            field.name: float(np.median(self._means(field).values))
            if isinstance(field, ScaleField)
            else self._rows[field.name].mode()[0]
            for field in self._fields
        }

    def errors(self, said: Mapping[str, Answers]) -> ItemValues:
        """Returns each item's error. A field without an answer gets the largest possible."""
        total = ItemValues(np.zeros(len(self.items)))
        for field in self._fields:
            given = [said.get(item, {}).get(field.name) for item in self.items]
            if isinstance(field, ScaleField):
                distance = abs(self._means(field) - np.array(given, float))
                total = total + np.fmin(distance, len(field.values) - 1)
            else:
                theirs = self._rows[field.name].to_numpy(object)
                is_missed = theirs != np.array(given, object)[self._index.item]
                total = total + self._index.average(is_missed * self._weights[field.name])
        return total / len(self._fields)

    def _means(self, field: Field) -> ItemValues:
        return self._index.average(self._rows[field.name].to_numpy(float))

    def _label_weights(self, field: Field) -> np.ndarray:
        """Returns a weight for each rating, such that missing them all is an error of 1."""
        label = pd.factorize(self._rows[field.name])[0]
        share = 1 / self._index.per_item[self._index.item] / len(self.items)
        weights = 1 / np.maximum(np.bincount(label, share), RARE_SHARE)[label]
        return weights / (weights @ share)
