"""The questions that people and models answer about each item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pydantic import TypeAdapter

from venire.spec.questions.fields import Answers, Field, InvalidAnswerError
from venire.spec.questions.question import AnyQuestion, Posted, Question

_QUESTIONS = TypeAdapter(list[AnyQuestion])


@dataclass(frozen=True)
class FilledForm:
    answers: Answers
    errors: dict[str, str]
    """For each field that cannot be accepted, the key of the message that says why."""


class Form:
    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = list(questions)

    @staticmethod
    @lru_cache(maxsize=64)
    def from_json(text: str) -> "Form":
        return Form(_QUESTIONS.validate_json(text))

    def to_json(self) -> str:
        return _QUESTIONS.dump_json(self.questions).decode()

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {field.name: field for question in self.questions for field in question.fields}

    @cached_property
    def judged_fields(self) -> dict[str, Field]:
        return {name: field for name, field in self.fields.items() if field.for_judges}

    def reworded(self, texts: Mapping[str, Mapping[str, str]]) -> "Form":
        """Returns these questions in their other words, with those that they are follow-ups of."""
        needed, kept = set(texts), list[Question]()
        for question in reversed(self.questions):
            if question.name in needed:
                needed |= {field.partition(".")[0] for field in question.show_if}
                text = texts.get(question.name, question.text)
                kept.insert(0, question.model_validate(question.model_dump() | {"text": text}))
        return Form(kept)

    @property
    def compares_responses(self) -> bool:
        return any(question.compares_responses for question in self.questions)

    def read_posted(self, posted: Posted, *, swapped: bool = False) -> FilledForm:
        """Reads a posted form. If the responses were shown `swapped`, it swaps the answers back."""
        filled = FilledForm({}, {})
        for question in self.questions:
            for field in question.fields:
                if not field.applies(filled.answers):
                    continue
                try:
                    value = question.read_posted(field, posted)
                except InvalidAnswerError as error:
                    filled.errors[field.name] = error.reason
                    continue
                if value is not None and value != "":
                    filled.answers[field.name] = field.mirrored(value) if swapped else value
                elif field.required:
                    filled.errors[field.name] = "error_choose" if field.options else "error_write"
        return filled

    def as_posted(self, answers: Answers, *, swapped: bool = False) -> Posted:
        if swapped:
            answers = {name: self.fields[name].mirrored(v) for name, v in answers.items()}
        return {
            name: values
            for question in self.questions
            for name, values in question.as_posted(answers).items()
        }
