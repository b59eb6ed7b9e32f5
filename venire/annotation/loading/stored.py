"""A stored study as files again. Loading them gives the same study."""

import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from venire.annotation.images import StoredImage
from venire.annotation.models import Item, Study
from venire.spec.study import ItemSpec
from venire.spec.study.item_pools import POOLS, pools_cell
from venire.spec.study.items import IMAGE_COLUMNS, ItemTable, text_cells
from venire.spec.study.writing_out import document_of, study_yaml
from venire.spec.tables import write_table
from venire.spec.tables.writing.pipe import Pipe

STUDY_FILE, ITEM_TABLE = "study.yaml", "items.csv"


def study_document(study: Study) -> dict[str, Any]:
    document = document_of(study.spec)
    return {key: value for key, value in document.items() if key not in ("items", "items_encoding")}


def kept_items(study: Study) -> ItemTable:
    """The stored items, for checking an edited study file against them."""
    rows = study.items.order_by("pk").values_list(
        "name", "group", "texts", "metadata", "in_study_file"
    )
    items = []
    for row, (name, group, texts, metadata, is_listed) in enumerate(rows, start=2):
        if not is_listed:  # Venire wrote this cell, and mends it when a pool goes
            metadata[POOLS] = pools_cell(())
        items.append(ItemSpec(name, row, group, texts=texts, metadata=metadata))
    return ItemTable(ITEM_TABLE, items)


def images_by_path(study: Study) -> dict[str, str]:
    """Each image's digest, by the path that the item table gave it."""
    items = study.items.only("study", "image_files", "images_json")
    return {
        typed: image.digest
        for item in items.iterator()
        for typed, image in zip(item.image_files, item.images, strict=False)
    }


def judge_files(study: Study) -> Iterator[tuple[str, bytes]]:
    for typed, text in study.judge_files.items():
        yield typed.replace("\\", "/"), text.encode()


def study_files(study: Study) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content."""
    yield STUDY_FILE, study_yaml(study_document(study)).encode()
    yield from judge_files(study)
    rows, paths = [], _ImagePaths()
    for item in study.items.order_by("pk").iterator():
        row = _cells(item)
        typed_paths = item.image_files or [item.name] * len(item.images)
        for column, typed, image in zip(IMAGE_COLUMNS, typed_paths, item.images, strict=False):
            yield from paths.file_of(image, typed)
            row[column] = paths.by_digest[image.digest]
        rows.append(row)
    columns = list({"item": None} | {column: None for row in rows for column in row})
    cells = ([row.get(column, "") for column in columns] for row in rows)
    yield ITEM_TABLE, b"".join(write_table(columns, cells, "csv"))


def study_zip(study: Study) -> Iterator[bytes]:
    sent = Pipe()
    with zipfile.ZipFile(sent, "w") as archive:
        for path, content in study_files(study):
            archive.writestr(path, content)
            yield sent.take()
    yield sent.take()


def write_files(files: Iterator[tuple[str, bytes]], folder: Path) -> None:
    for path, content in files:
        # A judge's file was named from a folder that is gone, perhaps by way of its parent.
        if (target := (folder / path).resolve()).is_relative_to(folder.resolve()):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)


def _cells(item: Item) -> dict[str, str]:
    cells = {"item": item.name} | ({"group": item.group} if item.group else {})
    return cells | text_cells(item.texts) | dict(sorted(item.metadata.items()))


class _ImagePaths:
    """One file an image, under a name that any system can unpack."""

    def __init__(self) -> None:
        self.by_digest: dict[str, str] = {}
        self._taken: set[str] = set()

    def file_of(self, image: StoredImage, typed: str) -> Iterator[tuple[str, bytes]]:
        if image.digest in self.by_digest:
            return
        ending, content = image.download()
        stem = PurePosixPath(typed.replace("\\", "/")).stem[:50]
        stem = "".join(char if char.isalnum() or char in "-_" else "-" for char in stem)
        if stem.casefold() in self._taken:
            stem += f"-{image.digest[:12]}"
        self._taken.add(stem.casefold())
        self.by_digest[image.digest] = f"images/{stem}{ending}"
        yield self.by_digest[image.digest], content
