"""Reads uploaded files as a study file with its item table."""

import codecs
import re
import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from venire.annotation.models import Study
from venire.problems import InputError, Problem
from venire.spec.archives import unpack_zip
from venire.spec.paths import IMAGE_ENDINGS
from venire.spec.study.dumping import study_yaml
from venire.spec.study.reading import StudyFile, read_study_file
from venire.studies.study_files import (
    STUDY_FILE,
    editable_document,
    judge_files,
    kept_items,
    stored_images,
    stored_keys,
    write_files,
)
from venire.tables.writing import write_table

TABLE, ARCHIVE, DOCUMENT = KINDS = ("spreadsheet", "zip", "study file")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ENDINGS = {
    TABLE: {".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".sav", *_WORKBOOKS},
    ARCHIVE: {".zip"},
    DOCUMENT: {".yaml", ".yml"},
}


def kind_of(name: str) -> str:
    for kind, endings in _ENDINGS.items():
        if PurePosixPath(name).suffix.lower() in endings:
            return kind
    advice = "Upload a spreadsheet (csv or xlsx), a zip that holds the images, or a study file."
    raise InputError(Problem(f"is not a kind of file that is taken here. {advice}", name))


def read_upload(
    study: Study,
    files: Mapping[str, tuple[str, Path]],
    encoding: str,
    folder: Path,
    data: Mapping[str, Any] | None = None,
) -> StudyFile:
    """Reads the `files`, each a name and a path by kind. What is missing comes from the study.

    `data` holds a study file's keys, and stands in for any study file in the zip.
    """
    notices: list[Problem] = []
    if ARCHIVE in files:
        unpack_zip(files[ARCHIVE][1], folder, name=files[ARCHIVE][0], encoding=encoding)
        folder = _study_folder(folder)
    table = _copy_into(*files[TABLE], folder) if TABLE in files else None
    document = _copy_into(*files[DOCUMENT], folder) if DOCUMENT in files else None
    if document is None and data is None:
        document = _single(folder, DOCUMENT)
    is_generated = document is None
    if document is None:
        table = table or _single(folder, TABLE) or _table_of_images(folder, notices)
        document = folder / STUDY_FILE
        text = study_yaml(editable_document(study.spec) if data is None else data)
        document.write_text(text, "utf-8", errors="replace")
    write_files((file for file in judge_files(study) if not (folder / file[0]).exists()), folder)
    keys = {"name": study.name}
    keys |= {"items": table.name} if table else {}
    keys |= {"items_encoding": encoding} if encoding else {}
    kept = kept_items(study) if set(files) == {DOCUMENT} else None
    file = read_study_file(
        document,
        keys=keys,
        kept_items=kept,
        stored_images=stored_images(study),
        stored_keys=stored_keys,
        is_generated=is_generated,
    )
    file.table.notices += notices
    return file


def _study_folder(folder: Path) -> Path:
    """Finds the study in an unpacked zip. Zipping its folder puts everything one level down."""
    inside = list(folder.iterdir())
    is_wrapped = len(inside) == 1 and inside[0].is_dir()
    if is_wrapped and (_of_kind(inside[0], DOCUMENT) or _of_kind(inside[0], TABLE)):
        return inside[0]
    return folder


def _copy_into(name: str, source: Path, folder: Path) -> Path:
    typed = PurePosixPath(name)
    target = folder / (re.sub(r"[^\w .()-]", "-", typed.stem)[:60].strip() + typed.suffix.lower())
    if target.is_dir():
        raise InputError(Problem("has the name of a folder in the zip. Rename it.", name))
    return Path(shutil.copyfile(source, target))


def _of_kind(folder: Path, kind: str) -> list[Path]:
    endings = _ENDINGS[kind] - {".txt", ".json"}  # in a zip, those are notes as a rule
    return sorted(p for p in folder.iterdir() if p.suffix.lower() in endings and p.is_file())


def _single(folder: Path, kind: str) -> Path | None:
    if len(found := _of_kind(folder, kind)) > 1:
        names = ", ".join(path.name for path in found[:5])
        raise InputError(f"The zip holds more than one {kind} ({names}). Upload the right one too.")
    return found[0] if found else None


def _table_of_images(folder: Path, notices: list[Problem]) -> Path:
    images = sorted(
        path.relative_to(folder)
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGE_ENDINGS
    )
    if not images:
        raise InputError("The zip holds neither a spreadsheet nor images.")
    are_distinct = len({path.stem for path in images}) == len(images)
    rows = [(path.stem if are_distinct else path.as_posix(), path.as_posix()) for path in images]
    notices.append(Problem("There is no spreadsheet, so each image is an item of its own."))
    table = folder / "images.csv"
    # The mark outranks an encoding that was named for the zip.
    table.write_bytes(codecs.BOM_UTF8 + b"".join(write_table(["item", "image"], rows, "csv")))
    return table
