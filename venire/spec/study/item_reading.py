"""Reads an item table, and finds the images that it names."""

import base64
import hashlib
import os
import re
import tempfile
import weakref
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from venire.problems import InputError, Problem
from venire.spec.paths import ImageFolder, NoSuchFileError, StoredImages
from venire.spec.study.item_headers import EXPECTED_HEADERS, METADATA, column_roles
from venire.spec.study.item_notices import conversation_notices, item_notices
from venire.spec.study.item_rows import RowReader
from venire.spec.study.items import MAX_NAME_LENGTH, TEXT_COLUMNS, ImageSource, ItemSpec, ItemTable
from venire.tables.messages import one_line
from venire.tables.table import FileTable, read_table

MAX_ITEMS = 1_000_000


def read_items(
    path: Path,
    folder: Path,
    encoding: str,
    stored: StoredImages | None = None,
    metadata_columns: Collection[str] = (),
) -> ItemTable:
    """Reads an item table. Images that are `stored` need not be in `folder`."""
    table = _read_table(path, encoding)
    result = ItemTable(table.file, notices=[*map(_without_sheet_option, table.notices)])
    roles = column_roles(table, metadata_columns, result.problems, result.notices)
    if table.frame.empty:
        raise InputError(Problem("the table has no items", table.file))
    result.text_columns = [role for role in roles if role[0] in TEXT_COLUMNS]
    first_rows: dict[str, int] = {}
    image_folder = ImageFolder(folder)
    source_of = cache(partial(_image_source, image_folder, stored or StoredImages(), table.images))
    reader = RowReader(roles, source_of)
    columns = (column.to_numpy() for _, column in table.frame.items())
    for row, *cells in zip(table.frame.index.tolist(), *columns, strict=True):
        item = ItemSpec(name="", row=row)
        faults = reader.fill(item, cells)
        if not item.name:
            faults.append("the item has no id")
        elif len(item.name) > MAX_NAME_LENGTH:
            faults.append(f"the item id is longer than {MAX_NAME_LENGTH} characters")
        elif (first := first_rows.setdefault(item.name, row)) != row:
            faults.append(
                f"duplicate item id {one_line(item.name)!r}: it is already on row {first}"
            )
        if not (faults or item.images or item.texts):
            faults.append(
                "the item has nothing to show: give it an image, a prompt, messages or a response"
            )
        if "response_b" in item.texts and "response" not in item.texts:
            faults.append("the item has a response_b but no response")
        if faults:
            result.problems += [result.problem(item, fault) for fault in faults]
        result.items.append(item)
    metadata = [
        name
        for name, (role, _) in zip(table.frame.columns, roles, strict=True)
        if role == METADATA and table.frame[name].str.strip().ne("").any()
    ]
    result.notices += item_notices(table, metadata)
    result.notices += conversation_notices(result, reader.left_out)
    if near := image_folder.near_matches:
        typed, found = next(iter(near.items()))
        others = f", and {len(near) - 1:,} more likewise" if len(near) > 1 else ""
        message = f"image {typed!r} was found as {found!r}{others}."
        result.notices.append(Problem(message, table.file))
    return result


def _read_table(path: Path, encoding: str) -> FileTable:
    try:
        table = read_table(path, encoding=encoding or None, expect=EXPECTED_HEADERS)
    except InputError as error:
        raise InputError(map(_without_sheet_option, error.problems)) from error
    if len(table.frame) > MAX_ITEMS:
        raise InputError(Problem(f"has more than the limit of {MAX_ITEMS:,} items", table.file))
    return table


class _TemporaryPath(type(Path())):  # type: ignore[misc]
    """A path that can be referred to weakly, so that its file goes when it does."""


def _image_source(
    image_folder: ImageFolder, stored: StoredImages, embedded: Mapping[str, bytes], typed: str
) -> ImageSource:
    if typed in embedded:
        return _temporary_image(typed, embedded[typed])
    if inline := re.match(r"data:image/(\w{1,5});base64,", typed):
        try:
            content = base64.b64decode(typed[inline.end() :])
        except ValueError:
            raise ValueError("is not valid base64") from None
        return _temporary_image(f"{hashlib.sha256(content).hexdigest()[:16]}.{inline[1]}", content)
    try:
        return ImageSource(image_folder.find(typed), typed)
    except NoSuchFileError:
        if digest := stored.find(typed):
            return ImageSource(Path(), typed, digest)
        raise


def _temporary_image(name: str, content: bytes) -> ImageSource:
    with tempfile.NamedTemporaryFile(prefix="venire-", suffix=name, delete=False) as file:
        file.write(content)
    weakref.finalize(path := _TemporaryPath(file.name), os.unlink, file.name)
    return ImageSource(path, name)


def _without_sheet_option(problem: Problem) -> Problem:
    """Rewords the reader's advice, since an item table's sheet cannot be named."""
    advice = "Name the columns of one `item`, `image` and `prompt`, or keep it alone in a file."
    message = re.sub(r"Name one with --sheet.*", advice, problem.message)
    message = re.sub(r" Name another with --sheet.*", "", message)
    return replace(problem, message=message)
