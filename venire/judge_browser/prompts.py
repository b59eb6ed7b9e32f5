"""A version's prompts, as they were sent for one item."""

from dataclasses import dataclass

from venire.annotation.models import Item
from venire.judges.evaluator import BETWEEN_CALLS, Evaluator, transcript
from venire.judges.models import Judge
from venire.judges.pending import topics_of
from venire.judges.trials import kept_trial_items


@dataclass(frozen=True)
class ExamplePrompt:
    question: str
    item: Item
    text: str
    reply: str | None = None
    """None if the prompt has not been sent yet."""


def example_prompts(judge: Judge) -> list[ExamplePrompt]:
    """Returns a stored prompt for each question, or else the prompts that would be sent."""
    study, found = judge.study, dict[str, ExamplePrompt]()
    # Versions show the same item if they can, so that their prompts are easy to compare.
    first = study.items.filter(pk__in=list(kept_trial_items(study)[:1])).first()
    item = first or study.items.order_by("pk").first()
    for question in study.spec.form.judged_fields:
        own = judge.judgments.filter(is_current=True, question=question).select_related("item")
        judgment = next(iter(own.filter(item=item)[:1] or own[:1]), None)
        if judgment and judgment.prompt:  # criteria that are asked together share theirs
            example = ExamplePrompt(question, judgment.item, judgment.prompt, judgment.reply)
            found.setdefault(judgment.prompt, example)
    if found or not (item and judge.is_current and judge.source == Judge.Source.MODEL):
        return list(found.values())
    evaluator, planned = Evaluator(judge), []
    for topic in topics_of(judge.spec, study.spec.form):
        if not topic[0].conditions:
            calls = next(evaluator.evaluate(item, topic, {}))
            texts = dict.fromkeys(transcript(call.request) for call in calls)
            planned.append(ExamplePrompt(topic[0].name, item, BETWEEN_CALLS.join(texts)))
    return planned
