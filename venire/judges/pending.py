"""What a judge has still to be asked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from venire.annotation.models import Item
from venire.judges.models import Judge, Judgment
from venire.spec.questions import Answers, ChoiceField, Field, Form
from venire.spec.study.judges import JudgeSpec

ITEMS_PER_QUERY = 200

# The fields that one call asks.
Topic = tuple[Field, ...]


def form_for(judge: JudgeSpec, form: Form) -> Form:
    """Returns the questions that a judge is asked, in the words that it reads."""
    return form.reworded(judge.rewording) if judge.rewording else form


def topics_of(judge: JudgeSpec, form: Form) -> list[Topic]:
    """Groups the judged fields, as the judge reads them, into those that one call asks."""
    topics: dict[object, list[Field]] = defaultdict(list)
    for name, asked in form_for(judge, form).judged_fields.items():
        joins = judge.criteria == "together" and isinstance(asked, ChoiceField)
        group_key = (name.partition(".")[0], asked.conditions, judge.model_for(name))
        topics[group_key if joins else name].append(
            asked.with_reversed_options() if judge.reversed else asked
        )
    return [tuple(fields) for fields in topics.values()]


@dataclass
class PendingItem:
    """An item, and the answers that the judge has given on it so far."""

    item: Item
    answers: Answers = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)
    """The fields that have a judgment, or are being asked."""

    def lacks(self, topic: Topic) -> bool:
        return any(each.name not in self.asked for each in topic)

    def due(self, topics: Sequence[Topic]) -> list[Topic]:
        """Returns the topics that are still to be asked, and whose conditions hold."""
        return [topic for topic in topics if self.lacks(topic) and topic[0].applies(self.answers)]


def pending_items(
    judge: Judge, only: Sequence[int] | None = None, judged: QuerySet[Judgment] | None = None
) -> Iterator[PendingItem]:
    """Yields the items with a topic due, among all or `only` those with these ids.

    What is done is `judged`, or the current judgments.
    """
    judged = judge.judgments.filter(is_current=True) if judged is None else judged
    topics = topics_of(judge.spec, judge.study.spec.form)
    items = judge.study.items.order_by("pk")
    items, after = items if only is None else items.filter(pk__in=only), 0
    while batch := list(items.filter(pk__gt=after)[:ITEMS_PER_QUERY]):
        after = batch[-1].pk
        pending = {item.pk: PendingItem(item) for item in batch}
        rows = judged.filter(item__in=batch).values_list("item", "question", "answer")
        for item, question, answer in rows:
            pending[item].asked.add(question)
            if answer is not None:
                pending[item].answers[question] = answer
        yield from (each for each in pending.values() if each.due(topics))
