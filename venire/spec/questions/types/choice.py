from collections.abc import Iterator
from typing import ClassVar, Literal, Self

import pydantic

from venire.spec.questions.fields import ChoiceField, Field
from venire.spec.questions.options import TwoOrMoreOptions
from venire.spec.questions.question import Question
from venire.spec.section import invalid_at


class Choice(Question):
    """One of several named options."""

    type: Literal["choice"] = "choice"
    options: TwoOrMoreOptions
    """People and judges pick one of these 2 to 26 options."""
    level: Literal["nominal", "ordinal"] = "nominal"
    """Use `ordinal` if the options are listed from least to most."""
    flagged: str | None = None
    """Of two options, recall and precision are about this one. By default it is the second."""

    label: ClassVar[str] = "One of several options"

    @pydantic.model_validator(mode="after")
    def _check_flagged(self) -> Self:
        values = [option.value for option in self.options]
        if self.flagged is not None and len(values) != 2:
            raise invalid_at("flagged", "only a question with two options has a flagged one")
        if self.flagged not in (None, *values):
            raise invalid_at("flagged", f"give {values[0]!r} or {values[1]!r}")
        return self

    def build_fields(self) -> Iterator[Field]:
        options = tuple(option.build() for option in self.options)
        yield ChoiceField(
            name=self.name,
            text=self.text,
            help=self.help,
            options=options,
            level=self.level,
            flagged=self.flagged,
        )
