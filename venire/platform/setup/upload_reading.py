"""What a researcher meant by the files that they uploaded."""

import base64
import io
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from venire.annotation.images import BadImageError, open_clean
from venire.annotation.loading import Loaded
from venire.annotation.loading.stored import (
    STUDY_FILE,
    images_by_path,
    judge_files,
    kept_items,
    study_document,
    write_files,
)
from venire.annotation.models import Study
from venire.spec.archives import unpack_zip
from venire.spec.problems import InputError, Problem
from venire.spec.study import ItemSpec, StudyFile, read_study_file
from venire.spec.study.writing_out import study_yaml
from venire.spec.tables import write_table

TABLE, ARCHIVE, DOCUMENT = KINDS = ("spreadsheet", "zip", "study file")
_ENDINGS = {
    TABLE: {
        ".csv",
        ".tsv",
        ".txt",
        ".xlsx",
        ".xlsm",
        ".xls",
        ".ods",
        ".json",
        ".jsonl",
        ".parquet",
    },
    ARCHIVE: {".zip"},
    DOCUMENT: {".yaml", ".yml"},
}
_PICTURES = {".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic"}
SAMPLE_ITEMS, SAMPLE_CHARACTERS, SAMPLE_SIDE = 5, 300, 160


def kind_of(name: str) -> str:
    for kind, endings in _ENDINGS.items():
        if PurePosixPath(name).suffix.lower() in endings:
            return kind
    advice = "Upload a spreadsheet (csv or xlsx), a zip that holds the pictures, or a study file."
    raise InputError(Problem(f"is not a kind of file that is taken here. {advice}", name))


def read_upload(
    study: Study, files: Mapping[str, tuple[str, Path]], encoding: str, folder: Path
) -> StudyFile:
    """`files` gives each one's name and path by kind. What is missing comes from the study."""
    notices: list[Problem] = []
    if ARCHIVE in files:
        notices = unpack_zip(files[ARCHIVE][1], folder, name=files[ARCHIVE][0])
        folder = _unwrapped(folder)
    table = _place(*files[TABLE], folder) if TABLE in files else None
    document = _place(*files[DOCUMENT], folder) if DOCUMENT in files else _only(folder, DOCUMENT)
    if document is None:
        table = table or _only(folder, TABLE) or _table_of_pictures(folder, notices)
        document = folder / STUDY_FILE
        document.write_text(study_yaml(study_document(study)), "utf-8")
    write_files((file for file in judge_files(study) if not (folder / file[0]).exists()), folder)
    keys = {"name": study.name}
    keys |= {"items": table.name} if table else {}
    keys |= {"items_encoding": encoding} if encoding else {}
    kept = kept_items(study) if set(files) == {DOCUMENT} else None
    file = read_study_file(
        document, keys=keys, kept_items=kept, stored_images=images_by_path(study)
    )
    file.table.notices += notices
    return file


def _unwrapped(folder: Path) -> Path:
    """Zipping a study's folder puts everything one level down."""
    inside = list(folder.iterdir())
    is_wrapped = len(inside) == 1 and inside[0].is_dir()
    if is_wrapped and (_of_kind(inside[0], DOCUMENT) or _of_kind(inside[0], TABLE)):
        return inside[0]
    return folder


def _place(name: str, source: Path, folder: Path) -> Path:
    typed = PurePosixPath(name)
    target = folder / (re.sub(r"[^\w .()-]", "-", typed.stem)[:60].strip() + typed.suffix.lower())
    if target.is_dir():
        raise InputError(Problem("has the name of a folder in the zip. Rename it.", name))
    return Path(shutil.copyfile(source, target))


def _of_kind(folder: Path, kind: str) -> list[Path]:
    endings = _ENDINGS[kind] - {".txt", ".json"}  # in a zip, those are notes as a rule
    return sorted(p for p in folder.iterdir() if p.suffix.lower() in endings and p.is_file())


def _only(folder: Path, kind: str) -> Path | None:
    if len(found := _of_kind(folder, kind)) > 1:
        names = ", ".join(path.name for path in found[:5])
        raise InputError(f"The zip holds more than one {kind} ({names}). Upload the right one too.")
    return found[0] if found else None


def _table_of_pictures(folder: Path, notices: list[Problem]) -> Path:
    pictures = sorted(
        path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() in _PICTURES
    )
    if not pictures:
        raise InputError("The zip holds neither a spreadsheet nor pictures.")
    are_distinct = len({path.stem for path in pictures}) == len(pictures)
    rows = [(path.stem if are_distinct else path.as_posix(), path.as_posix()) for path in pictures]
    notices.append(Problem("There is no spreadsheet, so each picture is an item of its own."))
    table = folder / "pictures.csv"
    table.write_bytes(b"".join(write_table(["item", "image"], rows, "csv")))
    return table


@dataclass
class Findings:
    """What was understood, what is wrong, and what storing it would change."""

    items: int = 0
    pictures: int = 0
    groups: int = 0
    texts: list[str] = field(default_factory=list)
    metadata: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    pools: list[str] = field(default_factory=list)
    sample: list[dict[str, Any]] = field(default_factory=list)
    added: int = 0
    changed: int = 0
    removed: int = 0
    notices: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def describe(self, file: StudyFile) -> None:
        items = file.table.items
        self.items = len(items)
        self.pictures = len({image.typed for item in items for image in item.images})
        self.groups = len({item.group for item in items} - {""})
        self.texts = list({column: None for item in items for column, _ in _texts(item)})
        self.metadata = list({column: None for item in items for column in item.metadata})
        self.sample = [_sample(item) for item in items[:SAMPLE_ITEMS]]
        if file.spec:
            self.questions = [question.name for question in file.spec.questions]
            self.pools = [pool.name for pool in file.spec.pools]

    def describe_load(self, loaded: Loaded) -> None:
        self.added, self.removed = loaded.items_added, loaded.items_removed
        self.changed = len(loaded.changed_item_ids)


def _texts(item: ItemSpec) -> Iterator[tuple[str, str]]:
    for part, by_language in item.texts.items():
        for language, text in by_language.items():
            yield f"{part}.{language}" if language else part, text


def _sample(item: ItemSpec) -> dict[str, Any]:
    thumbnails = []
    for image in item.images:
        with suppress(BadImageError):  # it is among the problems
            if not image.stored:
                picture, saved = open_clean(image.path), io.BytesIO()
                picture.thumbnail((SAMPLE_SIDE, SAMPLE_SIDE))
                picture.save(saved, "JPEG")
                thumbnails.append(base64.b64encode(saved.getvalue()).decode())
    texts = [{"column": column, "text": text[:SAMPLE_CHARACTERS]} for column, text in _texts(item)]
    return {"item": item.name, "row": item.row, "texts": texts, "thumbnails": thumbnails}
