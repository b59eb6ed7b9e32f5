"""Turns rows that hold their images into an item table of text, and a file for each image."""

import base64
import hashlib
import io
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from PIL import Image

from venire.client.frames import as_text
from venire.problems import InputError, Problem
from venire.spec.paths import IMAGE_ENDINGS, file_inside
from venire.spec.study.item_headers import HEADER_ALIASES, is_shown_by_name
from venire.spec.study.items import IMAGE_COLUMNS, MESSAGES, is_image_column
from venire.tables.conversations import IMAGE_PARTS
from venire.tables.grid import name_key
from venire.tables.messages import quote

PNG_MODES = ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")
SEVERAL_IMAGES = "images"
IMAGE_KEYS = ("image_url", "image", "url", "path")


def column_for(part: str, columns: Collection[str]) -> str | None:
    """Finds the column that a study would read as `item` or `image`, also under another name."""
    names = [part, *(alias for alias, (role, _) in HEADER_ALIASES.items() if role == part)]
    return next((c for name in names for c in columns if name_key(c) == name), None)


def image_columns(columns: Collection[str]) -> set[str]:
    """Names the columns whose images annotators see, such as `image` and `image.zh-Hans`."""
    named = (c for c in columns if is_image_column(c.lower()))
    return {*filter(is_shown_by_name, named), *filter(None, [column_for("image", columns)])}


@dataclass
class ItemFiles:
    """Hands each image to `save` as soon as it is read, so that only the text stays in memory."""

    source: str
    """What messages call the rows."""
    save: Callable[[str, bytes], object]
    folder: Path | None = None
    """For rows that someone else wrote: their paths must lie inside it."""
    stored: Collection[str] = ()
    """The names of images that the study already holds."""
    metadata: Collection[str] = ()
    """The study's `metadata_columns`, which hold no images whatever they are called."""
    saved: set[str] = field(default_factory=set)

    def table(self, rows: Iterable[Mapping[str, Any]]) -> list[dict[str, str]]:
        """Returns the rows as text, with each image's file name in its place."""
        table, problems = [], []
        shown: dict[tuple[str, ...], set[str]] = {}
        for number, row in enumerate(rows, start=1):
            if (columns := tuple(row)) not in shown:
                shown[columns] = image_columns([c for c in columns if c not in self.metadata])
            try:
                table.append(self._cells(row, shown[columns]))
            except ValueError as error:
                problems.append(Problem(str(error), self.source, f"row {number}"))
        if problems or not table:
            raise InputError(problems or Problem("has no rows.", self.source))
        columns = tuple({column: None for cells in table for column in cells})
        return [{column: cells.get(column, "") for column in columns} for cells in table]

    def _cells(self, row: Mapping[str, Any], shown: set[str]) -> dict[str, str]:
        cells: dict[str, str] = {}
        for column, cell in row.items():
            if column == SEVERAL_IMAGES and not shown:
                cells |= self._several(cell)
            elif column in shown:
                cells[column] = self._file_name(cell)
            elif column.lower().partition(".")[0] == MESSAGES and _is_list(cell):
                cells[column] = as_text([self._turn(turn) for turn in cell])
            elif _holds_file(cell):
                advice = f"Name it {', '.join(IMAGE_COLUMNS)} or `images`, or drop it."
                message = f"the column {quote(column)} holds files that nobody would see. {advice}"
                raise InputError(Problem(message, self.source))
            else:
                cells[column] = as_text(cell)
        if re.search("[\ud800-\udfff]", "".join(cells.values())):
            raise ValueError("holds half of a Unicode character, such as a cut emoji. Remove it.")
        return cells

    def _turn(self, turn: Any) -> Any:
        """Puts file names in place of the images that a turn's parts hold or name."""
        if not (isinstance(turn, Mapping) and _is_list(turn.get("content"))):
            return turn
        return {**turn, "content": [self._part(part) for part in turn["content"]]}

    def _part(self, part: Any) -> Any:
        if not (isinstance(part, Mapping) and part.get("type") in IMAGE_PARTS):
            return part
        source = next((part[key] for key in IMAGE_KEYS if part.get(key) is not None), None)
        if isinstance(source, Mapping) and not _is_file_cell(source):
            source = source.get("url")
        return {"type": "image", "image": self._file_name(source) or None}

    def _several(self, cell: Any) -> dict[str, str]:
        images = list(cell) if _is_list(cell) else [cell]
        if len(images) > (most := len(IMAGE_COLUMNS)):
            raise ValueError(f"has {len(images)} images, and an item may have {most}.")
        return dict(zip(IMAGE_COLUMNS, map(self._file_name, images), strict=False))

    def _file_name(self, cell: Any) -> str:
        """Saves an image under a name that only the same bytes get, and returns the name."""
        typed = ""
        if _is_file_cell(cell):
            typed, cell = cell["path"] or "", cell["bytes"] or cell["path"]
        if isinstance(cell, Image.Image):
            content = _encode(cell)
        elif isinstance(cell, bytes | bytearray):
            content = bytes(cell)
        elif _is_list(cell) or isinstance(cell, Mapping):
            advice = "Give a path, bytes or a PIL image, or a list of them in a column `images`."
            raise ValueError(f"an image cannot be a {type(cell).__name__}. {advice}")
        elif not (typed := as_text(cell).strip()) or typed in self.stored:
            return typed
        elif inline := re.match(r"data:image/[\w.+-]+;base64,", typed):
            typed, content = "", base64.b64decode(typed[inline.end() :])
        else:
            content = self._read(typed)
        stem = re.sub(r"[^\w-]+", "-", PurePath(typed).stem.lower(), flags=re.ASCII)[:40].strip("-")
        parts = filter(None, (stem, hashlib.sha256(content).hexdigest()[:16]))
        name = f"images/{'-'.join(parts)}{_ending(typed, content)}"
        if name not in self.saved:
            self.save(name, content)
            self.saved.add(name)
        return name

    def _read(self, typed: str) -> bytes:
        try:
            if "://" in typed:
                raise ValueError("is an address. Download the image, and give its path or bytes")
            path = file_inside(self.folder, typed) if self.folder else Path(typed).expanduser()
            if not path.is_file():
                raise ValueError(f"was not found from the folder {Path.cwd()}")
            return path.read_bytes()
        except (OSError, ValueError) as error:
            cause = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else error
            raise ValueError(f"the image {quote(typed)} {cause}.") from None


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple | np.ndarray)


def _is_file_cell(cell: Any) -> bool:
    return isinstance(cell, Mapping) and cell.keys() == {"bytes", "path"}


def _holds_file(cell: Any) -> bool:
    if isinstance(cell, Image.Image | bytes | bytearray) or _is_file_cell(cell):
        return True
    if isinstance(cell, Mapping):
        return any(map(_holds_file, cell.values()))
    return _is_list(cell) and any(map(_holds_file, cell))


def _encode(image: Image.Image) -> bytes:
    """Writes the pixels as they are now, which may differ from the file that they came from."""
    content, is_png = io.BytesIO(), image.mode in PNG_MODES
    try:
        if not is_png and image.mode not in ("CMYK", "F", "I"):
            image, is_png = image.convert("RGBA"), True
        # The server turns the image upright and converts its colours by these.
        details = {"exif": image.getexif(), "icc_profile": image.info.get("icc_profile")}
        image.save(content, "PNG" if is_png else "TIFF", compress_level=1, **details)
    except (OSError, AssertionError) as error:  # Pillow asserts that its file is still open
        raise ValueError(f"the image cannot be read. Is its file closed? {error}".strip()) from None
    return content.getvalue()


def _ending(typed: str, content: bytes) -> str:
    if (ending := PurePath(typed).suffix.lower()) in IMAGE_ENDINGS:
        return ending
    with suppress(OSError, Image.DecompressionBombError), Image.open(io.BytesIO(content)) as image:
        return f".{image.format}".lower()
    return ""  # loading the study says what is wrong with it
