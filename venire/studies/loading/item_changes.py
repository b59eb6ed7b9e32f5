"""Compares an item table with a study's stored items."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from venire.annotation.images import StoredImage, as_images_json
from venire.annotation.models import Item, Study
from venire.annotation.stored_items import stored_items
from venire.spec.study.differences import Action, Change, action_between
from venire.spec.study.item_pools import pools_named
from venire.spec.study.items import ItemSpec
from venire.spec.study.reading import StudyFile
from venire.spec.text import ANY_LANGUAGE, translate
from venire.studies.loading.images import ImageLoader
from venire.studies.study_files import download_paths, item_cells

EDITABLE = ("texts", "images_json", "image_files", "group", "metadata", "in_study_file")


@dataclass(frozen=True)
class EditedItem:
    old: Item
    new: Item
    row: ItemSpec

    @property
    def pk(self) -> int:
        return self.old.pk

    def changed_part(self, languages: Collection[str]) -> str:
        """Names what readers of these languages would now see differently, if anything.

        An empty language is one that is not known, so any of the item's old texts.
        """
        pictured = {column.partition(".")[2] for column in self.old.images_by_column}
        read = [t for tag in languages for t in ([tag] if tag else pictured or [ANY_LANGUAGE])]
        if any(self.old.images_in(tag) != self.new.images_in(tag) for tag in read):
            return "image"
        for part in sorted({*self.old.texts, *self.new.texts}):
            old, new = self.old.texts.get(part, {}), self.new.texts.get(part, {})
            read = [t for tag in languages for t in ([tag] if tag else old or [ANY_LANGUAGE])]
            if any(translate(old, tag) != translate(new, tag) for tag in read):
                return part
        return ""

    @cached_property
    def changed_cells(self) -> list[tuple[str, str, str]]:
        """Each column whose cell changes, with the old cell and the new one."""
        old, new = _cells(self.old), _cells(self.new)
        changed = (column for column in old | new if old.get(column) != new.get(column))
        return [(column, old.get(column, ""), new.get(column, "")) for column in changed]


@dataclass
class ItemChanges:
    stored: list[Item]
    """Every item before the edit, oldest first."""
    added: list[Item] = field(default_factory=list)
    edited: list[EditedItem] = field(default_factory=list)
    removed: list[Item] = field(default_factory=list)
    visibly_edited: list[EditedItem] = field(default_factory=list)
    """Those of the edited items whose texts or images change. Nobody sees the other columns."""

    @cached_property
    def resulting(self) -> list[Item]:
        """Every item after the edit, oldest first. The added ones get their ids when stored."""
        edited, removed = {item.pk: item.new for item in self.edited}, set(self.removed_ids)
        return [edited.get(i.id, i) for i in self.stored if i.id not in removed] + self.added

    @property
    def removed_ids(self) -> list[int]:
        return [item.pk for item in self.removed]

    def count_changed(self) -> int:
        return sum(bool(item.changed_cells) for item in self.edited)

    def changes(self) -> Iterator[Change]:
        """Lists the items that come and go, and for each column those whose cell changes."""
        if self.added:
            yield Change("added", "items", items=[item.name for item in self.added])
        if self.removed:
            yield Change("removed", "items", items=[item.name for item in self.removed])
        columns: dict[tuple[Action, str], tuple[str, str, list[str]]] = {}
        for item in self.edited:
            for column, old, new in item.changed_cells:
                key = (action_between(old, new), column)
                columns.setdefault(key, (old, new, []))[2].append(item.old.name)
        for (action, column), (old, new, names) in columns.items():
            yield Change(action, f"items.{column}", old, new, names)

    def digest(self) -> str:
        """Hashes every changed cell, since `changes` shows only the first of each column."""
        digest = hashlib.sha256()
        for item in (*self.added, *self.removed):
            digest.update(ascii(sorted(_cells(item).items())).encode())
        for edited in self.edited:
            digest.update(ascii(sorted(edited.changed_cells)).encode())
        return digest.hexdigest()


def compare_items(study: Study, file: StudyFile, images: ImageLoader) -> ItemChanges:
    changes = ItemChanges(stored_items(study))
    if file.keeps_items:
        return changes
    stored = {item.name: item for item in changes.stored}
    for row in file.table.items:
        old = stored.pop(row.name, None)
        own_images = images.images_of(row, old.images if old else ()) if row.images else []
        columns = [source.column for source in row.images]
        cells = {
            "texts": row.texts,
            "images_json": as_images_json(own_images, columns) if own_images else [],
            "image_files": _image_files(row, own_images, old) if own_images else [],
            "group": row.group,
            "metadata": row.metadata,
            "in_study_file": True,
        }
        if old and cells.items() <= vars(old).items():
            continue
        new = Item(pk=old.pk if old else None, study_id=study.pk, name=row.name, **cells)
        if old is None:
            changes.added.append(new)
        elif not _is_only_listed(old, new):
            changes.edited.append(edited := EditedItem(old, new, row))
            if (old.texts, old.images_json) != (new.texts, new.images_json):
                changes.visibly_edited.append(edited)
    changes.removed = [item for item in stored.values() if item.in_study_file]
    return changes


def _image_files(row: ItemSpec, images: list[StoredImage], old: Item | None) -> list[str]:
    """Returns the image paths to store. The study's own download does not replace typed ones."""
    known = dict(zip(old.images, old.image_files, strict=False)) if old else {}
    return [
        known[image]
        if image in known and (source.stored or source.typed in download_paths(known[image], image))
        else source.typed
        for source, image in zip(row.images, images, strict=True)
    ]


def _is_only_listed(old: Item, new: Item) -> bool:
    """Tells whether a row only repeats a written or sent-in item, as a downloaded table does."""
    if old.in_study_file or (old.texts, old.images_json) != (new.texts, new.images_json):
        return False
    return pools_named(new.metadata) == pools_named(old.metadata) or hasattr(old, "draft")


def _cells(item: Item) -> dict[str, str]:
    images = item.images_by_column.items()
    return {column: f"image {image.digest[:12]}" for column, image in images} | item_cells(item)
