"""Each annotator's record, for the researcher to review."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean

from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast

from venire.annotation.models import Annotator, Assignment, CheckAnswer, Pool, Rating
from venire.annotation.people.checks import has_passed
from venire.annotation.people.flags import Conduct, flag_pool
from venire.spec.questions import Answers, Field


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


def review_pool(pool: Pool) -> PoolReview:
    annotators = list(pool.annotators.select_related("identity").order_by("pk"))
    conduct = _conduct_in(pool)
    found = flag_pool([conduct[a.pk] for a in annotators], pool.study.spec.quality.min_seconds)
    reviews = [Review(a, conduct[a.pk], f) for a, f in zip(annotators, found.flags, strict=True)]
    return PoolReview(pool, reviews, sorted(map(str, found.disputed_gold)))


def reported_problems(pool: Pool) -> QuerySet[Assignment]:
    reported = Assignment.objects.filter(annotator__pool=pool).exclude(problem="")
    return reported.select_related("item", "annotator").order_by("item__name", "pk")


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


def _as_clicked(fields: Mapping[str, Field], text: str, swapped: bool | None) -> tuple[object, ...]:
    """Returns a rating's choices as on screen, where always picking the first is one answer."""
    answers = json.loads(text)
    return tuple(
        field.mirrored(answers[name]) if swapped else answers[name]
        for name, field in fields.items()
        if field.options and name in answers
    )


def _conduct_in(pool: Pool) -> dict[int, Conduct]:
    fields = pool.study.spec.form.fields
    conduct: dict[int, Conduct] = defaultdict(Conduct)
    rated: dict[tuple[int, int], Answers] = {}
    ratings = Rating.objects.filter(slot__pool=pool).exclude(status=Rating.Status.SUPERSEDED)
    checks = CheckAnswer.objects.filter(assignment__annotator__pool=pool).order_by("pk")
    latest = {check.assignment_id: check for check in checks.select_related("assignment__item")}
    checked = {(one.assignment.annotator_id, one.assignment.slot_id) for one in latest.values()}

    as_clicked = lru_cache(2000)(partial(_as_clicked, fields))  # most ratings repeat one another
    columns = ("annotator", "slot", Cast("answers", TextField()), "seconds", "swapped")
    for person, slot, text, seconds, swapped in ratings.values_list(*columns).iterator():
        if (person, slot) in checked:
            rated[person, slot] = json.loads(text)
        conduct[person].answers[slot, swapped] = as_clicked(text, swapped)
        if seconds is not None:
            conduct[person].seconds.append(seconds)

    skips = Assignment.objects.filter(annotator__pool=pool, state=Assignment.State.SKIPPED)
    for person, count in skips.values_list("annotator").annotate(Count("pk")):
        conduct[person].skipped = count

    for check in latest.values():
        given = check.assignment
        own = conduct[given.annotator_id]
        passed = has_passed(pool, given.kind, given.item.name, check.answers)
        if given.kind == Assignment.Kind.REPEAT:
            first = rated.get((given.annotator_id, given.slot_id), {})
            if (apart := _distance(first, check.answers, fields)) is not None:
                own.repeat_distances.append(apart)
        elif given.kind == Assignment.Kind.ATTENTION and passed is not None:
            own.attention.append(passed)
        elif given.kind == Assignment.Kind.GOLD and passed is not None:
            own.gold[given.item.name] = passed
    return conduct
