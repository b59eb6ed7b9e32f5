"""From an item and a question to requests, and from their replies to judgments.

It makes no call itself. It yields the calls that it needs, so a real run and a dry run differ only
in who answers.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from venire.annotation.images import StoredImage
from venire.annotation.models import Item
from venire.judges import prompts, reading
from venire.judges.calls import CallSteps, ModelCall, Outcome
from venire.judges.conditions.demonstrations import Demonstrations
from venire.judges.conditions.notes import Notes
from venire.judges.models import Judge, Judgment
from venire.judges.pending import Topic, form_for
from venire.judges.providers.base import Example, Reply, Request, turns_with_system
from venire.judges.reading import Reading
from venire.spec.questions import Answers, Field
from venire.spec.study.item_turns import item_text
from venire.spec.study.judges import INFERRED, MAX_SAMPLES, JudgeSpec
from venire.spec.text import translate

BETWEEN_CALLS = "\n\n-----\n\n"
IMAGES_IN_MEMORY = 128


class Evaluator:
    def __init__(self, judge: Judge, spec: JudgeSpec | None = None) -> None:
        """With `spec`, the judge is asked as that says, to try out other guidance."""
        self._judge, self._spec, self._study = judge, spec or judge.spec, judge.study.spec
        self._fields = form_for(self._spec, self._study.form).fields
        self._notes = Notes(judge.notes) if self._spec.notes else None
        shown = self._spec.demonstrations
        self._demonstrations = shown and Demonstrations(judge.study, shown, judge.examples)
        self._read_image = lru_cache(IMAGES_IN_MEMORY)(StoredImage.read_for_model)

    def evaluate(self, item: Item, topic: Topic, earlier: Answers) -> CallSteps[list[Judgment]]:
        """Yields the calls for a topic, and returns an unsaved judgment for each field."""
        pool = self._spec.persona
        if pool == INFERRED:
            question = prompts.persona_question(self._study.pools)
            call = self._persona_call(item, question)
            outcomes = yield [call]
            [inferred] = reading.read_outcome(outcomes[0], [question], self._spec.language)
            if inferred.answer is None:
                shared = self._shared_fields(item, [call], outcomes)
                failure = Reading(inferred.status)
                return [_fill_in(Judgment(**shared), f, failure, [call.key]) for f in topic]
            pool = str(inferred.answer)

        swaps = [False]
        if topic[0].is_pairwise:
            swaps = [False, True] if self._spec.both_orders else [self._spec.reversed]
        persona = prompts.persona_of(self._study.pool(pool)) if pool else ""
        examples = self._examples(item, topic, persona)
        texts = (self._prompt(item, topic, persona, earlier, s, first=not examples) for s in swaps)
        orders = [self._calls(item, topic, text, examples) for text in texts]
        calls = [call for order in orders for call in order]
        outcomes = yield calls
        shared = self._shared_fields(item, [order[0] for order in orders], outcomes)
        read = {
            call.key: reading.read_outcome(
                outcome, topic, self._spec.language, with_reasons=self._wants_reasons(topic)
            )
            for call, outcome in zip(calls, outcomes, strict=True)
        }
        return [
            _combine(
                Judgment(**shared),
                field,
                {
                    swapped: {call.key: read[call.key][place] for call in order}
                    for swapped, order in zip(swaps, orders, strict=True)
                },
            )
            for place, field in enumerate(topic)
        ]

    def _persona_call(self, item: Item, question: Field) -> ModelCall:
        spec = self._spec
        parts = {
            "item": prompts.quote_item(item, spec.language, spec.context),
            "question": question.ask(spec.language),
        }
        text = prompts.write_prompt("", parts)
        request = self._request(item, (question,), text, with_reasons=False)
        return self._call(spec.model, replace(request, codes=list(question.codes)))

    def _call(self, model: str, request: Request) -> ModelCall:
        # A repeat is a further draw, which a local model also seeds differently.
        request = replace(request, sample=request.sample + MAX_SAMPLES * self._spec.repeated)
        return ModelCall(model, request, self._judge.reply_scope)

    def _request(self, item: Item, topic: Topic, prompt: str, *, with_reasons: bool) -> Request:
        spec = self._spec
        schema = prompts.reply_schema(topic, with_reasons=with_reasons)
        return Request(
            prompt,
            self._images(item),
            max_tokens=spec.max_tokens,
            system_prompt=spec.system_prompt,
            reasoning_effort=spec.reasoning_effort,
            options=spec.options,
            structured_output=spec.structured_output,
            schema=schema if spec.structured_output and topic[0].codes else None,
            timeout=spec.timeout,
        )

    def _calls(
        self, item: Item, topic: Topic, prompt: str, examples: list[Example]
    ) -> list[ModelCall]:
        """Returns the calls for one prompt: several when sampling, and otherwise one."""
        spec, first = self._spec, topic[0]
        model = spec.model_for(first.name)
        request = self._request(item, topic, prompt, with_reasons=self._wants_reasons(topic))
        request = replace(request, examples=examples)
        if first.codes and spec.reading == "samples":
            drawn = replace(request, temperature=spec.temperature, whole_distribution=True)
            return [self._call(model, replace(drawn, sample=n)) for n in range(spec.samples)]
        if len(topic) == 1 and spec.reading == "logits":
            codes = [*first.codes, *prompts.cannot_judge_code(first)]
            return [self._call(model, replace(request, codes=codes))]
        return [self._call(model, request)]

    def _prompt(
        self,
        item: Item,
        topic: Topic,
        persona: str,
        earlier: Answers,
        swapped: bool = False,
        *,
        first: bool,
        notes: bool = True,
    ) -> str:
        """Writes one turn. Only the `first` turn of a conversation holds the instructions."""
        spec, fields = self._spec, self._fields
        causes = [fields[condition.field] for condition in topic[0].conditions]
        as_seen = {
            f.name: f.mirrored(earlier[f.name]) if swapped else earlier[f.name]
            for f in causes
            if f.name in earlier
        }
        question = prompts.write_question(
            topic, spec.language, with_reasons=self._wants_reasons(topic)
        )
        instructions = prompts.write_instructions(self._judge.recipe.get("instructions"))
        orders = filter(None, [instructions, spec.guidance_for(topic[0].name)])
        parts = {
            "persona": persona,
            "instructions": "\n\n".join(orders) if first else "",
            "notes": prompts.quote_notes(self._passages(item, topic) if notes else []),
            "item": prompts.quote_item(item, spec.language, spec.context, swapped=swapped),
            "question": prompts.write_earlier_answers(causes, as_seen, spec.language) + question,
        }
        return prompts.write_prompt(self._judge.recipe["template"], parts)

    def _examples(self, item: Item, topic: Topic, persona: str) -> list[Example]:
        if not (self._demonstrations and topic[0].codes):
            return []
        return [
            Example(
                self._prompt(other, topic, persona, {}, first=turn == 0, notes=False),
                self._images(other),
                prompts.write_answer(topic, answers, with_reasons=self._wants_reasons(topic)),
            )
            for turn, (other, answers) in enumerate(self._demonstrations.for_item(item, topic))
        ]

    def _passages(self, item: Item, topic: Topic) -> list[str]:
        if not (self._notes and self._spec.notes):
            return []
        details = [item.metadata.get(column, "") for column in self._spec.context]
        query = "\n".join([item_text(item.texts), *details]).strip()
        question = translate(topic[0].text, self._spec.language)
        return self._notes.search(query or question, self._spec.notes.passages)

    def _images(self, item: Item) -> list[bytes]:
        shown = item.images_in(self._spec.language) if self._spec.images else []
        return [self._read_image(image) for image in shown]

    def _wants_reasons(self, topic: Topic) -> bool:
        return self._spec.reading == "reasons" and bool(topic[0].codes)

    def _shared_fields(
        self, item: Item, calls: list[ModelCall], outcomes: list[Outcome]
    ) -> dict[str, Any]:
        said = [each.text if isinstance(each, Reply) else str(each) for each in outcomes]
        models = {each.model for each in outcomes if isinstance(each, Reply)}
        return {
            "judge": self._judge,
            "item": item,
            "prompt": BETWEEN_CALLS.join(transcript(call.request) for call in calls),
            "reply": _storable(BETWEEN_CALLS.join(said)),
            "answered_by": _storable(" + ".join(sorted(models - {""}))),
            "context": context_digest(self._judge.recipe, item.group, item.metadata),
        }


def transcript(request: Request) -> str:
    """Returns the request as text. Without a system prompt or examples, it is the prompt."""
    if not (request.examples or request.system_prompt):
        return request.text
    return "\n\n".join(
        f"[{role}]{' [image]' * len(shown)}\n{text}"
        for role, text, shown in turns_with_system(request)
    )


def context_digest(recipe: Mapping[str, Any], group: str, metadata: Mapping[str, str]) -> str:
    """Returns a digest of what the judge depends on in an item, beyond what people see of it."""
    details = [metadata.get(column) for column in recipe["context"]]
    details += [group] if recipe["demonstrations"] else []
    return hashlib.sha256(json.dumps(details).encode()).hexdigest() if details else ""


def _combine(
    judgment: Judgment, field: Field, orders: Mapping[bool, Mapping[str, Reading]]
) -> Judgment:
    """Fills in the judgment from each call's reading, by whether the responses were swapped."""
    verdicts = []
    for swapped, calls in orders.items():
        draws = list(calls.values())
        verdict = reading.combine_samples(draws, field) if len(draws) > 1 else draws[0]
        if swapped:
            verdict = reading.mirrored(verdict, field)
            judgment.answer_ba = str(verdict.answer or "")
        elif field.is_pairwise:
            judgment.answer_ab = str(verdict.answer or "")
        verdicts.append(verdict)
    final = reading.combine_orders(verdicts, field) if len(verdicts) > 1 else verdicts[0]
    failed = [k for calls in orders.values() for k, read in calls.items() if read.answer is None]
    return _fill_in(judgment, field, final, failed if final.answer is None else [])


def _fill_in(judgment: Judgment, field: Field, read: Reading, failed: list[str]) -> Judgment:
    judgment.question, judgment.status, judgment.method = field.name, read.status, read.method
    judgment.value, judgment.answer = (
        _storable(each) if isinstance(each, str) else each for each in (read.value, read.answer)
    )
    judgment.probabilities = read.shares and {str(v): share for v, share in read.shares.items()}
    judgment.valid_mass, judgment.failed_calls = read.valid_mass, failed
    return judgment


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
