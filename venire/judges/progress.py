"""How far each judge has come."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from venire.annotation.models import Study
from venire.judges.costs import describe_spent
from venire.judges.current import current_judges, current_judgments, unreported_items
from venire.judges.models import Judge, Judgment
from venire.judges.pending import pending_items, topics_of
from venire.judges.trials import items_to_ask
from venire.spec.questions import Condition, Field, Form

JUDGE_STATES = ("running", "waiting", "stopped", "cancelled", "tried", "unfinished", "finished")


@dataclass(frozen=True)
class Trial:
    """How many items a trial has, and how many of their answers are done."""

    items: int
    done: int
    total: int


@dataclass(frozen=True)
class JudgeProgress:
    judge: Judge
    total: int
    by_status: dict[str, int]

    @property
    def done(self) -> int:
        return sum(self.by_status.values())

    @cached_property
    def trial(self) -> Trial | None:
        """Its trial, if its last run was one and it has not answered every item."""
        items = items_to_ask(self.judge) if self.done < self.total else None
        if not items:
            return None
        judge, form = self.judge, self.judge.study.spec.form
        judged = judge.judgments.filter(is_current=True, question__in=list(form.judged_fields))
        done, topics = judged.filter(item__in=items).count(), topics_of(judge.spec, form)
        left = sum(len(topic) for each in pending_items(judge, items) for topic in each.due(topics))
        return Trial(len(items), done, done + left)

    @property
    def state(self) -> str:
        judge = self.judge
        is_tried = self.trial and self.trial.done == self.trial.total
        signs = (judge.is_running, judge.is_wanted, judge.stop_reason, judge.is_cancelled, is_tried)
        signs_in_order = zip(JUDGE_STATES, (*signs, self.done < self.total, True), strict=True)
        return next(state for state, applies in signs_in_order if applies)

    @property
    def spent(self) -> str:
        """The judge's cost in words, which is empty if it has cost nothing."""
        return describe_spent(self.judge.spent, self.judge.unpriced_calls)

    @property
    def answered_by(self) -> list[str]:
        """The names that servers gave the judge's models, unless they are those asked for."""
        return [
            name
            for model, names in self.judge.answered_by.items()
            if names != [model.partition("/")[2]]
            for name in names
        ]

    @property
    def can_be_cancelled(self) -> bool:
        if self.done >= self.total or self.judge.source != Judge.Source.MODEL:
            return False
        return self.judge.is_wanted or self.judge.judgments_of_unfinished_run().exists()

    @property
    def can_be_retried(self) -> bool:
        return bool(self.failures) and self.state in ("tried", "finished")

    @property
    def judgments(self) -> int:
        """The report's count, in which all of a judge's answers on one item are one judgment."""
        study = self.judge.study
        own = self.judge.judgments.filter(
            is_current=True, question__in=list(study.spec.form.judged_fields)
        )
        return own.exclude(item__in=unreported_items(study)).values("item").distinct().count()

    @property
    def failures(self) -> dict[str, int]:
        fine = (Judgment.Status.ANSWERED, Judgment.Status.ABSTAINED)
        return {status: n for status, n in sorted(self.by_status.items()) if status not in fine}


def judge_progress(study: Study, only: Iterable[Judge] | None = None) -> list[JudgeProgress]:
    """Returns the progress of the study's judges, or of `only` these.

    A follow-up question counts towards the total once the judge's own answer calls for it.
    """
    # The judges are read first, so that one seen as finished has all its judgments counted.
    judges = list(current_judges(study))
    if only is not None:
        chosen = set(only)
        judges = [judge for judge in judges if judge in chosen]
    by_status = {judge.pk: count_judgments(study, judge) for judge in judges}
    form = study.spec.form
    follow_ups = {n: _follow_ups(study, f) for n, f in form.judged_fields.items() if f.conditions}

    def answers(judge: Judge, asked: Form, items: int) -> int:
        return sum(
            follow_ups[n][judge.pk] if n in follow_ups else items for n in asked.judged_fields
        )

    def total(judge: Judge) -> int:
        if judge.source == Judge.Source.MODEL:
            rewording = judge.recipe.get("rewording")
            return answers(judge, form.reworded(rewording) if rewording else form, study.item_count)
        items = study.item_count - len({check.item for check in study.spec.checks})  # not imported
        return max(answers(judge, form, items), sum(by_status[judge.pk].values()))

    return [JudgeProgress(judge, total(judge), by_status[judge.pk]) for judge in judges]


def count_judgments(study: Study, judge: Judge) -> dict[str, int]:
    """Counts by status. The query groups as its index does, so that no row is read or sorted."""
    asked = study.spec.form.judged_fields
    current = judge.judgments.filter(is_current=True).order_by("question", "status")
    counts: Counter[str] = Counter()
    for question, status, count in current.values_list("question", "status").annotate(Count("pk")):
        if question in asked:
            counts[status] += count
    return dict(counts)


def _follow_ups(study: Study, field: Field) -> Counter[int]:
    """Counts, for each judge, the items on which its answers meet the field's conditions."""

    def meeting(condition: Condition) -> QuerySet[Judgment]:
        values = study.spec.form.fields[condition.field].values
        any_of = Q(pk=None)
        for value in values:
            any_of |= Q(answer=value) if str(value) in condition.values else Q()
        return current_judgments(study).filter(any_of, question=condition.field)

    first, *others = map(meeting, field.conditions)
    for other in others:
        first = first.filter(Exists(other.filter(judge=OuterRef("judge"), item=OuterRef("item"))))
    return Counter(dict(first.values_list("judge").annotate(Count("pk"))))
