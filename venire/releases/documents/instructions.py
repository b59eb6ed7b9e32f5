"""What each pool was told and asked, in its own language."""

from collections.abc import Iterator

from venire.analytics.report.markdown import block_quote, document, escape
from venire.spec.questions import Field, ScaleField
from venire.spec.study.schema import StudySpec
from venire.spec.text import translate


def instructions(spec: StudySpec) -> str:
    blocks = ["# Instructions and questions", "As they stood when the release was made."]
    for language in dict.fromkeys(pool.language for pool in spec.pools):
        pools = ", ".join(escape(pool.name) for pool in spec.pools if pool.language == language)
        blocks.append(f"## {pools} ({language})")
        texts = {
            "Consent": spec.consent.text if spec.consent else {},
            "Content warning": spec.care.content_warning,
            "Instructions": spec.instructions,
        }
        for heading, text in texts.items():
            blocks += [f"### {heading}", block_quote(translate(text, language))] if text else []
        forms = {
            "Screening": spec.screening,
            "About the annotator": spec.questionnaire,
            "For each item": spec.questions,
        }
        for heading, questions in forms.items():
            fields = [field for question in questions for field in question.fields]
            blocks += [f"### {heading}"] * bool(fields)
            blocks += ["\n".join(_question_lines(field, language)) for field in fields]
    return document(blocks)


def _question_lines(field: Field, language: str) -> Iterator[str]:
    words = " ".join(translate(text, language) for text in (field.text, field.help) if text)
    yield f"**{escape(field.name)}**: {escape(words)}"
    options = field.options
    if isinstance(field, ScaleField):
        yield f"- from {escape(options[0].value)} to {escape(options[-1].value)}"
        options = tuple(option for option in options if option.label)
    for option in options:
        label = translate(option.label, language) if option.label else ""
        yield f"- {escape(option.value)}" + (f": {escape(label)}" if label else "")
