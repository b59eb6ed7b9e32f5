"""The form as templates need it: in one language, with what was typed and what was wrong."""

from dataclasses import dataclass

from venire.spec.questions import Field, Form, Posted, Question
from venire.spec.text import translate


@dataclass(frozen=True)
class ShownOption:
    value: str
    label: str
    chosen: bool


@dataclass(frozen=True)
class ShownField:
    name: str
    text: str
    help: str
    options: list[ShownOption]
    error: str

    @property
    def only_ends_labelled(self) -> bool:
        return not any(option.label for option in self.options[1:-1])


@dataclass(frozen=True)
class ShownQuestion:
    question: Question
    fields: list[ShownField]


def show_form(
    form: Form, language: str, posted: Posted, errors: dict[str, str]
) -> list[ShownQuestion]:
    def show(field: Field) -> ShownField:
        chosen = posted.get(field.name, ())
        return ShownField(
            name=field.name,
            text=translate(field.text, language),
            help=translate(field.help, language),
            options=[
                ShownOption(str(o.value), translate(o.label, language), str(o.value) in chosen)
                for o in field.options
            ],
            error=errors.get(field.name, ""),
        )

    return [ShownQuestion(q, [show(field) for field in q.fields]) for q in form.questions]
