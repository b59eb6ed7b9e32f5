"""Reads the items to score, and other judges' scores of them, from files or from Python."""

import io
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from venire.annotation.images import BadImageError, check_image, for_models
from venire.fitting.features import Content, Judged
from venire.fitting.targets import Target
from venire.problems import InputError, Problem
from venire.spec.study.item_headers import EXPECTED_HEADERS, HEADER_ALIASES
from venire.spec.study.item_reading import read_items
from venire.spec.study.item_rows import conversation_faults
from venire.spec.study.items import (
    IMAGE_COLUMNS,
    MESSAGES,
    TEXT_COLUMNS,
    by_language,
    column_name,
    is_image_column,
)
from venire.spec.text import Text, language_tag
from venire.tables.conversations import read_conversation
from venire.tables.grid import name_key
from venire.tables.judgments import read_judgments
from venire.tables.options import Answers, ReadOptions
from venire.tables.table import read_table

Rows = str | PathLike[str] | pd.DataFrame | Iterable[Mapping[str, Any]]
"""A table's path, or its rows."""

_TEXTS = TypeAdapter(dict[str, Text])
_SHARES: TypeAdapter[dict[str, float] | None] = TypeAdapter(dict[str, float] | None)


def read_contents(
    items: Rows, *, with_images: bool, encoding: str = "", metadata: Iterable[str] = ()
) -> list[Content]:
    """Reads items. Images are checked now, so that a bad one stops nothing halfway."""
    if not isinstance(items, str | PathLike):
        rows = _with_usual_names(_records(items), metadata)
        contents = [_content(*each, with_images) for each in enumerate(rows, 1)]
        if len({content.name for content in contents}) < len(contents):
            raise InputError("Two items have the same id.")
        return contents
    table = read_items(Path(items), Path(items).parent, encoding, None, list(metadata))
    problems, reader, contents = table.problems, cache(_reader), []
    for item in [] if problems else table.items:
        images = {}
        for column, source in item.images_by_column.items() if with_images else ():
            try:
                images[column] = reader(source.path)
            except BadImageError as error:
                problems.append(table.problem(item, f"image {source.typed!r} {error}"))
        contents.append(Content(item.name, item.texts, images, item.metadata))
    if problems:
        raise InputError(problems)
    return contents


def read_names(path: Path, encoding: str) -> list[Content]:
    """Reads only the ids of an item table, which is all that a fit from judges' scores needs."""
    table = read_table(path, encoding=encoding or None, expect=EXPECTED_HEADERS)
    columns = {name_key(str(column)): column for column in table.frame}
    headers = ["item", *(header for header, role in HEADER_ALIASES.items() if role[0] == "item")]
    if not (found := [columns[header] for header in headers if header in columns]):
        raise InputError(Problem("the table has no column `item`", table.file))
    if table.frame.empty:
        raise InputError(Problem("the table has no items", table.file))
    names = table.frame[found[0]].str.strip().str.normalize("NFC")  # as judgments' items are read
    if len(wrong := names.index[(names == "") | names.duplicated()]):
        raise InputError(Problem("the item has no id of its own", table.file, f"row {wrong[0]}"))
    return [Content(name) for name in names]


def _reader(image: Any) -> Callable[[], bytes]:
    if isinstance(image, Image.Image):
        image.save(buffer := io.BytesIO(), "PNG", compress_level=1)
        image = buffer.getvalue()
    if not isinstance(image, str | PathLike | bytes):
        raise BadImageError("is not a path, the bytes of a file or a Pillow image")
    if not isinstance(image, Path):  # the table's own path keeps an embedded image alive
        image = io.BytesIO(image) if isinstance(image, bytes) else Path(image)
    check_image(image)
    return partial(for_models, image)


def _records(rows: pd.DataFrame | Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Returns the rows without their empty cells."""
    listed: list[Any] = rows.to_dict("records") if isinstance(rows, pd.DataFrame) else list(rows)
    if not all(isinstance(row, Mapping) for row in listed):
        raise InputError("Give a table's path, a DataFrame, or a list of dictionaries.")
    return [{str(key): cell for key, cell in row.items() if not _is_empty(cell)} for row in listed]


def _with_usual_names(rows: list[dict[str, Any]], metadata: Iterable[str]) -> list[dict[str, Any]]:
    """Renames such keys as `ID` and `Photo`, as a file's headers are read."""
    keys, listed = {key: key for row in rows for key in row}, set(map(name_key, metadata))
    for key in [key for key in keys if name_key(key) not in listed]:
        part, _, language = name_key(key).partition(".")
        part, language = HEADER_ALIASES.get(name_key(key), (part, language))
        column = column_name(part, language)
        if part in ("item", *TEXT_COLUMNS, *IMAGE_COLUMNS) and column not in keys.values():
            keys[key] = column
    return [{keys[key]: cell for key, cell in row.items()} for row in rows]


def _is_empty(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def _content(number: int, cells: dict[str, Any], with_images: bool) -> Content:
    name, texts = str(cells.pop("item", number)), {}
    images: dict[str, Callable[[], bytes]] = {}
    try:
        for part, given in by_language(cells).items():
            if part in TEXT_COLUMNS:
                words = given[""] if isinstance(given.get(""), dict) else given
                texts[part] = {tag: _words(part, each) for tag, each in words.items()}
            elif with_images and is_image_column(part):
                tags = {tag: f".{language_tag(tag)}" if tag else "" for tag in given}
                images |= {part + tags[tag]: _reader(each) for tag, each in given.items()}
        texts = _TEXTS.validate_python(texts)
        shown = len(by_language(images)) if with_images else len(IMAGE_COLUMNS)
        if fault := next(conversation_faults(texts, shown), ""):
            raise ValueError(fault)
    except BadImageError as error:
        raise InputError(f"Item {name!r}: an image {error}.") from error
    except ValidationError as error:
        raise InputError(f"Item {name!r}: {error.errors()[0]['msg']}.") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"Item {name!r}: {error}.") from error
    others = (key for key in cells if key.partition(".")[0] not in TEXT_COLUMNS)
    metadata = {key: str(cells[key]) for key in others if not is_image_column(key)}
    return Content(name, texts, images, metadata)


def _words(part: str, given: Any) -> Any:
    if part != MESSAGES:
        return given
    return read_conversation(given if isinstance(given, str) else json.dumps(list(given))).cell()


def read_judged(judgments: Rows, targets: Mapping[str, Target], encoding: str = "") -> Judged:
    """Reads rows with `item`, `judge`, `question`, `value` and perhaps `probabilities`."""
    if isinstance(judgments, str | PathLike):
        answers = {name: Answers(target.values) for name, target in targets.items()}
        options = ReadOptions(encoding=encoding or None)
        judgments = read_judgments(Path(judgments), options, answers=answers).judgments
    judged: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for number, row in enumerate(_records(judgments), 1):
        if lacking := [key for key in ("item", "judge", "question") if key not in row]:
            raise InputError(f"Judgment {number} has no `{lacking[0]}`.")
        if target := targets.get(question := str(row["question"])):
            try:
                judged[str(row["judge"]), question][str(row["item"])] = _judgment(row, target)
            except (ValueError, TypeError, OverflowError):
                answers_text = ", ".join(map(str, target.values))
                raise InputError(
                    f"Judgment {number}, of {row['item']!r} by {row['judge']!r}, is not an answer"
                    f" to {question!r} ({answers_text}), or its probabilities are not shares."
                ) from None
    return judged


def _judgment(row: Mapping[str, Any], target: Target) -> tuple[Any, dict[str, float] | None]:
    if "value" not in row or row.get("status", "answered") != "answered":
        return None, None
    given = row.get("probabilities")
    shares = _SHARES.validate_python(json.loads(given) if isinstance(given, str) else given)
    value = float(row["value"]) if target.is_numeric else str(row["value"])
    is_answer = math.isfinite(value) if isinstance(value, float) else value in target.values
    if not (is_answer and all(0 <= share <= 1 + 1e-6 for share in (shares or {}).values())):
        raise ValueError
    return value, shares
