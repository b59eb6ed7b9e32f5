"""The questions that people and models answer about each item."""

from collections.abc import Sequence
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

    def read_posted(self, posted: Posted) -> FilledForm:
        filled = FilledForm({}, {})
        for question in self.questions:
            for field in question.fields:
                try:
                    value = question.read_posted(field, posted)
                except InvalidAnswerError as error:
                    filled.errors[field.name] = error.reason
                    continue
                if value is None:
                    filled.errors[field.name] = "error_choose"
                else:
                    filled.answers[field.name] = value
        return filled
