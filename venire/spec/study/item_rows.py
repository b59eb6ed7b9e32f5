"""Makes an item of one row of an item table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from venire.spec.study.item_headers import METADATA, Role, can_be_metadata
from venire.spec.study.item_turns import read_turns
from venire.spec.study.items import (
    IMAGE_COLUMNS,
    MESSAGES,
    TEXT_COLUMNS,
    ImageSource,
    ItemSpec,
    column_name,
)
from venire.spec.text import translate
from venire.tables.conversations import read_conversation
from venire.tables.messages import one_line, plural


class RowReader:
    def __init__(self, roles: Sequence[Role], source_of: Callable[[str], ImageSource]) -> None:
        self._columns = sorted(enumerate(roles), key=lambda column: column[1][0])
        self._source_of = source_of
        self.left_out: set[str] = set()
        """What the conversations so far hold beside their turns."""

    def fill(self, item: ItemSpec, cells: Sequence[str]) -> list[str]:
        """Fills the item from its row's cells, and returns what is wrong with them."""
        faults: list[str] = []
        images: dict[Role, str] = {}
        in_turns: dict[str, list[str]] = {}
        for at, (role, key) in self._columns:
            if not (cell := cells[at].replace("\r\n", "\n").strip()):
                continue
            if role == "item":
                item.name = cell
            elif role == "group":
                item.group = cell
            elif role == METADATA:
                item.metadata[key] = cell
            elif role == MESSAGES:
                faults += self._add_conversation(item, key, cell, in_turns)
            elif role in TEXT_COLUMNS:
                item.texts.setdefault(role, {})[key] = cell
            else:
                images[role, key] = cell
        if not (images or in_turns):
            return faults
        images = images or _named_in_turns(in_turns)
        faults += self._add_images(item, images)
        return [*faults, *conversation_faults(item.texts, len({part for part, _ in images}))]

    def _add_conversation(
        self, item: ItemSpec, language: str, cell: str, in_turns: dict[str, list[str]]
    ) -> Iterator[str]:
        column = column_name(MESSAGES, language)
        try:
            conversation = read_conversation(cell)
        except ValueError as error:
            yield f"{column} {error}" + _if_metadata(column) * (not cell.startswith("["))
            return
        if conversation.messages:
            item.texts.setdefault(MESSAGES, {})[language] = conversation.cell()
            in_turns[language] = conversation.images
            self.left_out |= conversation.left_out

    def _add_images(self, item: ItemSpec, images: dict[Role, str]) -> Iterator[str]:
        is_translated = any(language for _, language in images)
        for role, typed in sorted(images.items()):
            column = column_name(*role)
            try:
                item.images.append(replace(self._source_of(typed), column=column * is_translated))
            except ValueError as error:
                is_path = "." in typed or "/" in typed
                yield f"image {one_line(typed)!r} {error}" + _if_metadata(column) * (not is_path)


def _if_metadata(column: str) -> str:
    advice = f". If `{column}` is metadata, list it under `metadata_columns` in the study file"
    return advice * can_be_metadata(column)


def _named_in_turns(in_turns: dict[str, list[str]]) -> dict[Role, str]:
    """Takes the images that the turns name, for a row whose image columns are empty."""
    return {
        (column, language): typed
        for language, named in in_turns.items()
        if all(named)
        for column, typed in zip(IMAGE_COLUMNS, named, strict=False)
    }


def conversation_faults(texts: dict[str, dict[str, str]], images: int) -> Iterator[str]:
    """Yields what keeps an item's conversations from being shown with its responses and images."""
    for language, stored in texts.get(MESSAGES, {}).items():
        turns, column = read_turns(stored), column_name(MESSAGES, language)
        shown = sum(bool(part.image) for turn in turns for part in turn.parts)
        if shown > len(IMAGE_COLUMNS):
            yield f"{column} shows {shown} images, and an item may have {len(IMAGE_COLUMNS)}"
        elif shown > images:
            columns = ", ".join(f"`{name}`" for name in IMAGE_COLUMNS[:shown])
            yield f"{column} shows {plural(shown, 'image')}, and the item has {images}: {columns}"
        for part in ("response", "response_b"):
            last = turns[-1].text if turns and turns[-1].role == "assistant" else ""
            if last and last == translate(texts.get(part, {}), language):
                yield (
                    f"{column} ends with the item's {part}, which annotators would see twice."
                    " Leave that turn out"
                )
