"""The base class of question types, and their registry."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, field_validator

from venire.spec.questions.fields import Field, Value
from venire.spec.section import Section, did_you_mean, invalid_at
from venire.spec.text import Text

# What a browser sent: every value under each input's name.
Posted = Mapping[str, Sequence[str]]

QUESTION_TYPES: dict[str, type["Question"]] = {}


class Question(Section):
    """One question of the form.

    A subclass registers itself under the default of its `type`, declares its own study-file
    keys, builds its fields, and is drawn by `templates/questions/<type>.html`.
    """

    type: str
    name: str
    """Names the question in forms, tables and reports."""
    text: Text
    help: Text = {}
    """Shown under the question, to people and to judges."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        QUESTION_TYPES[cls.model_fields["type"].default] = cls

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        # Dots name a compound question's parts, and "_" starts the form's own inputs.
        if not re.fullmatch(r"[^\W_][\w-]{0,63}", name) or name == "csrfmiddlewaretoken":
            raise ValueError(
                f"{name!r} cannot name a question: start with a letter, and use up to 64"
                " letters, digits, '-' and '_'"
            )
        return name

    @abstractmethod
    def build_fields(self) -> Iterator[Field]: ...

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(self.build_fields())

    @property
    def template(self) -> str:
        return f"questions/{self.type}.html"

    def read_posted(self, field: Field, posted: Posted) -> Value | None:
        """The value that a browser sent for one field, or None if it was left empty."""
        sent = posted.get(field.name, ())
        return field.read_posted(sent[-1]) if sent and sent[-1].strip() else None

    def texts(self) -> Iterator[Mapping[str, str]]:
        """Everything that an annotator reads, to check that each language has it."""
        for field in self.fields:
            yield field.text
            yield field.help
            yield from (option.label for option in field.options)


def _as_its_type(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    name = data.get("type")
    if not isinstance(name, str) or name not in QUESTION_TYPES:
        known = ", ".join(sorted(QUESTION_TYPES))
        what = f"{name!r} is not a question type" if name else "this key is required"
        hint = did_you_mean(str(name), QUESTION_TYPES)
        raise invalid_at("type", f"{what}{hint}; the types are {known}")
    return QUESTION_TYPES[name].model_validate(data)


AnyQuestion = Annotated[SerializeAsAny[Question], BeforeValidator(_as_its_type)]
