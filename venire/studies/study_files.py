"""Turns a stored study into files again. Loading them gives the same study."""

import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from venire.annotation.images import StoredImage
from venire.annotation.models import Item, Study
from venire.spec.paths import StoredImages
from venire.spec.study.dumping import plain_data, study_yaml
from venire.spec.study.item_pools import POOLS, pools_cell
from venire.spec.study.items import ItemSpec, ItemTable, text_cells
from venire.spec.study.schema import ITEM_SOURCE_KEYS, StudySpec
from venire.tables.writing import write_table
from venire.tables.writing.pipe import Pipe

STUDY_FILE, ITEM_TABLE = "study.yaml", "items.csv"


def editable_document(spec: StudySpec) -> dict[str, Any]:
    """Returns a study file's data, without the keys that say where its items came from."""
    return {key: value for key, value in plain_data(spec).items() if key not in ITEM_SOURCE_KEYS}


def stored_keys(name: str) -> dict[str, Any]:
    """Returns what the study of that name keeps where its study file leaves the key out.

    Otherwise a file from before a column's name meant something would show it to annotators.
    """
    study = Study.objects.filter(name=name).first()
    return {"metadata_columns": study.spec.metadata_columns} if study else {}


def kept_items(study: Study) -> ItemTable:
    """Returns the stored items as a table, to check an edited study file against."""
    rows = study.items.order_by("pk").values_list(
        "name", "group", "texts", "metadata", "in_study_file"
    )
    items = []
    for row, (name, group, texts, metadata, is_listed) in enumerate(rows, start=2):
        if not is_listed:  # Venire wrote this cell, and mends it when a pool goes
            metadata[POOLS] = pools_cell(())
        items.append(ItemSpec(name, row, group, texts=texts, metadata=metadata))
    return ItemTable(ITEM_TABLE, items)


def stored_images(study: Study) -> StoredImages:
    """Indexes the study's images by the paths that its item table gave and its download gives."""
    downloaded = _ImagePaths(typed := _all_typed_images(study))
    for path, image in typed:
        downloaded.add(image, path)
    renamed = [(path, digest) for digest, path in downloaded.by_digest.items()]
    return StoredImages([*((path, image.digest) for path, image in typed), *renamed])


def _all_typed_images(study: Study) -> list[tuple[str, StoredImage]]:
    items = study.items.only("study", "name", "image_files", "images_json").order_by("pk")
    return [
        pair for item in items.exclude(images_json=[]).iterator() for pair in _typed_images(item)
    ]


def _typed_images(item: Item) -> Iterator[tuple[str, StoredImage]]:
    """Pairs each image with the path that the item table gave, or else with the item's name."""
    return zip(item.image_files or [item.name] * len(item.images), item.images, strict=False)


def judge_files(study: Study) -> Iterator[tuple[str, bytes]]:
    for typed, text in study.judge_files.items():
        yield typed.replace("\\", "/"), text.encode()


def study_files(study: Study) -> Iterator[tuple[str, bytes]]:
    """Yields the path and content of each file of the study."""
    yield STUDY_FILE, study_yaml(editable_document(study.spec)).encode()
    yield from judge_files(study)
    rows, paths = [], _ImagePaths(_all_typed_images(study))
    for item in study.items.order_by("pk").iterator():
        row = {"item": item.name} | item_cells(item)
        for column, (typed, image) in zip(item.images_by_column, _typed_images(item), strict=False):
            if paths.add(image, typed):
                yield paths.by_digest[image.digest], image.download()[1]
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


def item_cells(item: Item) -> dict[str, str]:
    """Returns an item's group, texts and metadata by their columns in an item table."""
    group = {"group": item.group} if item.group else {}
    return group | text_cells(item.texts) | dict(sorted(item.metadata.items()))


class _ImagePaths:
    """Gives each image one path in a download, under a name that any system can unpack."""

    def __init__(self, typed: list[tuple[str, StoredImage]]) -> None:
        self.by_digest: dict[str, str] = {}
        # A path that was typed must go on meaning its own image, in a table without its files.
        self._owners = {path.casefold(): image.digest for path, image in reversed(typed)}

    def add(self, image: StoredImage, typed: str) -> bool:
        """Names the image, and tells whether it is new."""
        if image.digest in self.by_digest:
            return False
        paths = download_paths(typed, image)
        owner = self._owners.setdefault(paths[0].casefold(), image.digest)
        self.by_digest[image.digest] = paths[0] if owner == image.digest else paths[1]
        return True


def download_paths(typed: str, image: StoredImage) -> tuple[str, str]:
    """Returns an image's path in a download, and the one that it gets if that is taken."""
    stem = PurePosixPath(typed.replace("\\", "/")).stem[:50]
    stem = "".join(char if char.isalnum() or char in "-_" else "-" for char in stem)
    return f"images/{stem}{image.ending}", f"images/{stem}-{image.digest[:12]}{image.ending}"
