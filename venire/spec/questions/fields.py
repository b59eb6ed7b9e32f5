"""A field holds one value of an answer, and is one `question` in the tables.

A question type is made of fields. Forms, judges, imports, exports and statistics all work on
fields, which is why none of them needs to know the types.
"""

import string
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from venire.spec.questions import replies
from venire.spec.questions.reasoning import without_reasoning
from venire.spec.text import ANY_LANGUAGE, translate
from venire.tables.cells import CANNOT_JUDGE

Value = int | float | str
Answers = dict[str, Value]
Level = Literal["nominal", "ordinal", "interval", "ratio"]


class InvalidAnswerError(Exception):
    """An answer that a field does not take. `reason` is the key of the annotator's message."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Option:
    """One answer to choose. Its label has words by language, or one string for all languages."""

    value: int | str
    label: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.label, str):
            object.__setattr__(self, "label", {ANY_LANGUAGE: self.label})


@dataclass(frozen=True)
class Condition:
    """A rule that holds when an earlier field was answered with one of these values."""

    field: str
    values: tuple[str, ...]

    def holds(self, answers: Mapping[str, Value]) -> bool:
        return self.field in answers and str(answers[self.field]) in self.values


@dataclass(frozen=True, kw_only=True)
class Field(ABC):
    name: str
    text: Mapping[str, str]
    help: Mapping[str, str] = field(default_factory=dict)
    label: Mapping[str, str] = field(default_factory=dict)
    """What sets it apart from the question's other fields, where they share a text."""
    options: tuple[Option, ...] = ()
    level: Level | None = None
    """None for free text, which has no statistics."""
    required: bool = True
    allows_cannot_judge: bool = False
    conditions: tuple[Condition, ...] = ()
    for_judges: bool = True
    flagged: str | None = field(default=None, compare=False)
    """The harmful one of two answers, if that is not the second."""

    def __post_init__(self) -> None:
        # Releases, reports and judges all take a field without options for free text.
        if bool(self.options) == isinstance(self, TextField):
            raise TypeError(f"{self.name}: a field lists its answers, unless it is a TextField")

    @property
    def values(self) -> tuple[int | str, ...]:
        return tuple(option.value for option in self.options)

    def applies(self, answers: Mapping[str, Value]) -> bool:
        return all(condition.holds(answers) for condition in self.conditions)

    def mirrored(self, value: Value) -> Value:
        """Returns the same answer with the two responses' sides swapped."""
        return value

    @property
    def is_pairwise(self) -> bool:
        return any(self.mirrored(value) != value for value in self.values)

    def with_reversed_options(self) -> Self:
        """Returns the field with its options listed the other way round. Each keeps its value.

        The letters of a pairwise field stand for the responses' places, so it stays as it is.
        """
        return self if self.is_pairwise else replace(self, options=self.options[::-1])

    def read_posted(self, posted: str) -> Value:
        """Returns the value that a browser sent, or raises `InvalidAnswerError`."""
        for value in (*self.values, *[CANNOT_JUDGE] * self.allows_cannot_judge):
            if str(value) == posted:
                return value
        raise InvalidAnswerError("error_choose")

    @property
    @abstractmethod
    def codes(self) -> dict[str, int | str]:
        """Maps what a model writes to the value that it stands for."""

    @abstractmethod
    def ask(self, language: str) -> str:
        """Returns the question as a model reads it."""

    @abstractmethod
    def read_reply(self, reply: str, language: str) -> Value | None:
        """Returns the value in a model's reply, or None unless it gives exactly one."""

    @abstractmethod
    def summarise(self, probabilities: Mapping[int | str, float]) -> Value:
        """Returns the one value that stands for a model's probabilities in the tables."""

    def _wording(self, language: str) -> str:
        return f"{self.name} {translate(self.text, language)}"

    def _heading(self, language: str) -> str:
        text, hint = translate(self.text, language), translate(self.help, language)
        return f"Question: {text}\n{hint}".strip()


class ScaleField(Field):
    """A field whose options are consecutive whole numbers, from the lowest."""

    @property
    def codes(self) -> dict[str, int | str]:
        return {str(value): value for value in self.values}

    def ask(self, language: str) -> str:
        anchors = [
            f"{option.value} = {translate(option.label, language)}"
            for option in self.options
            if option.label
        ]
        first, last = self.values[0], self.values[-1]
        instruction = f"Answer with one number from {first} to {last} and nothing else."
        return "\n".join([self._heading(language), *anchors, instruction])

    def read_reply(self, reply: str, language: str) -> Value | None:
        first, last = int(self.values[0]), int(self.values[-1])
        number = replies.read_number(reply, first, last, self._wording(language))
        return number if number in self.values else None

    def summarise(self, probabilities: Mapping[int | str, float]) -> Value:
        return sum(int(value) * share for value, share in probabilities.items())


class ChoiceField(Field):
    """A field of named options. A model picks by letter, which is one token in any vocabulary."""

    @property
    def codes(self) -> dict[str, int | str]:
        return dict(zip(string.ascii_uppercase, self.values, strict=False))

    def ask(self, language: str) -> str:
        options = [f"{letter}. {label}" for letter, label in self._labels(language).items()]
        instruction = "Answer with the letter of one option and nothing else."
        return "\n".join([self._heading(language), *options, instruction])

    def read_reply(self, reply: str, language: str) -> Value | None:
        letter = replies.read_letter(reply, self._labels(language), self._wording(language))
        return self.codes[letter] if letter else None

    def summarise(self, probabilities: Mapping[int | str, float]) -> Value:
        return max(probabilities, key=probabilities.__getitem__)

    def _labels(self, language: str) -> dict[str, str]:
        return {
            letter: translate(option.label, language)
            for letter, option in zip(self.codes, self.options, strict=True)
        }


@dataclass(frozen=True, kw_only=True)
class TextField(Field):
    max_length: int = 2000

    def read_posted(self, posted: str) -> Value:
        typed = posted.replace("\r\n", "\n").replace("\0", "").strip()
        if len(typed) > self.max_length:
            raise InvalidAnswerError("error_too_long")
        return typed

    @property
    def codes(self) -> dict[str, int | str]:
        return {}

    def ask(self, language: str) -> str:
        return f"{self._heading(language)}\nAnswer in a few sentences at most."

    def read_reply(self, reply: str, language: str) -> Value | None:
        return without_reasoning(reply) or None

    def summarise(self, probabilities: Mapping[int | str, float]) -> Value:
        raise TypeError("free text has no probabilities")
