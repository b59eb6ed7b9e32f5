"""What the study's `markdown` key means for an edit: which items look different with it."""

from collections.abc import Iterator, Mapping

from venire.annotation.chunks import in_chunks
from venire.annotation.models import Annotator, Item
from venire.problems import Problem
from venire.spec.markdown import looks_like_markdown, render_markdown
from venire.spec.study.item_turns import read_turns
from venire.spec.study.items import MESSAGES
from venire.spec.text import translate
from venire.studies.loading.edit import StudyEdit
from venire.tables.messages import plural, quote_all

Texts = Mapping[str, Mapping[str, str]]


def review_markdown(edit: StudyEdit) -> Iterator[Problem]:
    """Refuses to change how a rated item looks, as its text could not be changed either."""
    if edit.before.markdown == edit.spec.markdown:
        return
    rated = edit.study.ratings.filter(annotator__source=Annotator.Source.BROWSER)
    languages: dict[int, list[str]] = {}
    for item_id, language in rated.values_list("slot__item", "language").distinct():
        languages.setdefault(item_id, []).append(language)
    for ids in in_chunks(sorted(languages)):
        for item in Item.objects.filter(pk__in=ids).order_by("pk"):
            if any(is_formatted(item.texts, language) for language in languages[item.pk]):
                seen = "formatted" if edit.before.markdown else "as typed"
                yield edit.file.document.problem(
                    ("markdown",),
                    f"people have rated item {item.name!r} with its Markdown {seen}, and later"
                    " ratings would be of something that looks different. Put it back, or start a"
                    " new study from this one",
                )
                return


def markdown_notices(edit: StudyEdit) -> Iterator[str]:
    """Points out Markdown in new or changed items, which people would see as signs."""
    if edit.spec.markdown:
        return
    items = (*edit.items.added, *(item.new for item in edit.items.edited))
    names = [
        item.name
        for item in items
        if any(
            looks_like_markdown(text)
            for part, words in item.texts.items()
            for cell in words.values()
            for text in _formattable(part, cell)
        )
    ]
    if names:
        yield (
            f"The responses or turns of {plural(names, 'item')} ({quote_all(names, 3)}) look like"
            " Markdown, and annotators will see its signs as typed. To have it formatted, turn"
            " `markdown` on before anyone rates."
        )


def is_formatted(texts: Texts, language: str) -> bool:
    """Tells whether `markdown` changes what readers of a language see of an item."""
    return any(
        render_markdown(text)
        for part, words in texts.items()
        for text in _formattable(part, translate(words, language))
    )


def _formattable(part: str, cell: str) -> list[str]:
    if part != MESSAGES:
        return [] if part == "prompt" else [cell]
    turns = (turn for turn in read_turns(cell) if turn.role != "tool")
    return [each.text for turn in turns for each in turn.parts if not each.tool]
