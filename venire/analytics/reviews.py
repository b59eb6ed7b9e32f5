"""Each annotator's record, for the researcher to review."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from statistics import fmean

import numpy as np
from django.db.models import Count

from venire.analytics.tables.rating_arrays import RatingArrays
from venire.annotation.models import Annotator, Assignment, CheckAnswer, Pool, Rating
from venire.annotation.people.checks import has_passed
from venire.annotation.people.flags import Conduct, flag_pool
from venire.spec.questions import Answers, Field

_ORDERS = (None, False, True)  # the values of a rating's `swapped`


@dataclass(frozen=True)
class Review:
    annotator: Annotator
    conduct: Conduct
    flags: list[str]

    @property
    def attention_missed(self) -> int:
        return self.conduct.attention.count(False)

    @property
    def gold_missed(self) -> int:
        return list(self.conduct.gold.values()).count(False)


@dataclass(frozen=True)
class PoolReview:
    pool: Pool
    reviews: list[Review]
    disputed_gold: list[str]


def review_pools(ratings: RatingArrays, pools: Iterable[Pool]) -> Iterator[PoolReview]:
    """Reviews the annotators of each pool. `ratings` must hold theirs, of every status."""
    work = _Work(ratings)
    return (_review_pool(pool, work) for pool in pools)


class _Work:
    """The ratings that no revision has replaced, by annotator."""

    def __init__(self, ratings: RatingArrays) -> None:
        self._ratings, kinds = ratings, ratings.kinds
        is_current = np.array([kind.status != Rating.Status.SUPERSEDED for kind in kinds], bool)
        rows = np.flatnonzero(is_current[ratings.kind])
        rows = rows[np.argsort(ratings.annotator[rows], kind="stable")]
        people, starts = np.unique(ratings.annotator[rows], return_index=True)
        self._rows = dict(zip(people.tolist(), np.split(rows, starts)[1:], strict=True))
        self._orders = np.array([_ORDERS.index(kind.swapped) for kind in kinds], int)
        self._clicks = _clicks(ratings)

    def conduct_of(self, person: int) -> Conduct:
        if (rows := self._rows.get(person)) is None:
            return Conduct()
        ratings = self._ratings
        order, seconds = self._orders[ratings.kind[rows]], ratings.seconds[rows]
        screens = ratings.slot[rows] * len(_ORDERS) + order
        clicks = self._clicks[ratings.answer[rows], order]
        answers = dict(zip(screens.tolist(), clicks.tolist(), strict=True))
        return Conduct(answers, np.sort(seconds[~np.isnan(seconds)]).tolist())  # for quick medians

    def answers_of(self, person: int, slot: int) -> Answers:
        rows = self._rows.get(person, np.empty(0, int))
        found = self._ratings.answer[rows[self._ratings.slot[rows] == slot]]
        return self._ratings.answers_at(found[0]) if len(found) else {}


def _review_pool(pool: Pool, work: _Work) -> PoolReview:
    annotators = list(pool.annotators.order_by("pk"))
    conduct = {annotator.pk: work.conduct_of(annotator.pk) for annotator in annotators}
    _add_skips_and_checks(defaultdict(Conduct, conduct), pool, work)
    found = flag_pool(list(conduct.values()), pool.study.spec.quality.min_seconds)
    reviews = [Review(a, conduct[a.pk], f) for a, f in zip(annotators, found.flags, strict=True)]
    return PoolReview(pool, reviews, sorted(map(str, found.disputed_gold)))


def _distance(first: Answers, second: Answers, fields: Mapping[str, Field]) -> float | None:
    """Returns how far apart two answers are, from 0 to 1. Unordered ones are the same or not."""
    steps = []
    for name, field in fields.items():
        one, other = first.get(name), second.get(name)
        if field.for_judges and one in field.values and other in field.values:
            apart = abs(field.values.index(one) - field.values.index(other))
            steps.append(
                min(apart, 1) if field.level == "nominal" else apart / (len(field.values) - 1)
            )
    return fmean(steps) if steps else None


def _clicks(ratings: RatingArrays) -> np.ndarray:
    """Numbers the choices as on screen, where always picking the first is one answer.

    There is a row for each of the distinct answers, and a column for each of `_ORDERS`.
    """
    fields = {name: f for name, f in ratings.study.spec.form.fields.items() if f.options}
    numbers: dict[tuple[object, ...], int] = defaultdict(count().__next__)
    can_be_swapped = any(kind.swapped for kind in ratings.kinds)
    clicks = np.zeros((len(ratings.answers), len(_ORDERS)), int)
    for position in range(len(clicks)):
        chosen = {n: value for n, value in ratings.answers_at(position).items() if n in fields}
        clicks[position] = numbers[tuple(chosen.values())]
        if can_be_swapped:
            mirrored = tuple(fields[name].mirrored(value) for name, value in chosen.items())
            clicks[position, _ORDERS.index(True)] = numbers[mirrored]
    return clicks


def _add_skips_and_checks(conduct: Mapping[int, Conduct], pool: Pool, work: _Work) -> None:
    skips = Assignment.objects.filter(annotator__pool=pool, state=Assignment.State.SKIPPED)
    for person, skipped in skips.values_list("annotator").annotate(Count("pk")):
        conduct[person].skipped = skipped

    fields = pool.study.spec.form.fields
    checks = CheckAnswer.objects.filter(assignment__annotator__pool=pool).order_by("pk")
    latest = {check.assignment_id: check for check in checks.select_related("assignment__item")}
    for check in latest.values():
        given = check.assignment
        own = conduct[given.annotator_id]
        passed = has_passed(pool, given.kind, given.item.name, check.answers)
        if given.kind == Assignment.Kind.REPEAT:
            first = work.answers_of(given.annotator_id, given.slot_id)
            if (apart := _distance(first, check.answers, fields)) is not None:
                own.repeat_distances.append(apart)
        elif given.kind == Assignment.Kind.ATTENTION and passed is not None:
            own.attention.append(passed)
        elif given.kind == Assignment.Kind.GOLD and passed is not None:
            own.gold[given.item.name] = passed
