"""The rows of an item table, which say what each screen shows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from venire.problems import Problem
from venire.spec.text import language_used

IMAGE_COLUMNS = ("image", "image_2", "image_3", "image_4")
MESSAGES = "messages"
TEXT_COLUMNS = ("prompt", MESSAGES, "response", "response_b")
MAX_NAME_LENGTH = 200

T = TypeVar("T")


@dataclass(frozen=True)
class ImageSource:
    path: Path
    typed: str
    """The path as the table gives it."""
    stored: str = ""
    """The digest of an image that the study already holds. `path` is then not read."""
    column: str = ""
    """Such as `image.ja` or `image_2`. Empty where no image of the item has a language."""


@dataclass
class ItemSpec:
    name: str
    row: int
    group: str = ""
    images: list[ImageSource] = field(default_factory=list)
    texts: dict[str, dict[str, str]] = field(default_factory=dict)
    """`prompt`, `messages`, `response` and `response_b`, each by language. `messages` is JSON."""
    metadata: dict[str, str] = field(default_factory=dict)

    @property
    def images_by_column(self) -> dict[str, ImageSource]:
        return dict(zip(image_columns(i.column for i in self.images), self.images, strict=True))


@dataclass
class ItemTable:
    file: str = ""
    items: list[ItemSpec] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notices: list[Problem] = field(default_factory=list)
    text_columns: list[tuple[str, str]] = field(default_factory=list)
    """Each one's part and language, also where all its cells are empty."""

    def problem(self, item: ItemSpec, message: str) -> Problem:
        return Problem(message, self.file, f"row {item.row}")


def column_name(part: str, language: str) -> str:
    return f"{part}.{language}" if language else part


def is_image_column(column: str) -> bool:
    return column.partition(".")[0] in IMAGE_COLUMNS


def image_columns(named: Iterable[str]) -> list[str]:
    """Returns the column of each of an item's images. One that names none goes by its place."""
    return [column or IMAGE_COLUMNS[place] for place, column in enumerate(named)]


def by_language(cells: Mapping[str, T]) -> dict[str, dict[str, T]]:
    """Sorts cells by part and language: `image.ja` goes under `image`, and there under `ja`."""
    parts: dict[str, dict[str, T]] = {}
    for column, cell in sorted(cells.items()):
        part, _, language = column.partition(".")
        parts.setdefault(part, {})[language] = cell
    return parts


def images_in(by_column: Mapping[str, T], language: str) -> list[T]:
    """Returns the images for readers of a language. Each column falls back as a text does."""
    return [
        versions[language_used(versions, language)] for versions in by_language(by_column).values()
    ]


def text_cells(texts: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """Returns an item's texts by the columns that they are read from, such as `prompt.zh-Hans`."""
    return {
        column_name(part, language): text
        for part in TEXT_COLUMNS
        if part in texts
        for language, text in sorted(texts[part].items())
    }
