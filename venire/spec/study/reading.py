"""Reads a study file and its item table, going on past each mistake to find the next."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from venire.problems import InputError, Problem
from venire.spec.paths import StoredImages, file_inside
from venire.spec.study.document import Document, parse_document, read_text
from venire.spec.study.item_headers import can_be_metadata
from venire.spec.study.item_reading import read_items
from venire.spec.study.items import ItemTable
from venire.spec.study.judge_references import read_judge_files
from venire.spec.study.ready_made import expand_forms
from venire.spec.study.references import check_references
from venire.spec.study.schema import StudySpec
from venire.spec.study.validation import validate_study


@dataclass(frozen=True)
class StudyFile:
    document: Document
    spec: StudySpec | None
    """None where the study file itself has problems."""
    table: ItemTable
    problems: list[Problem]
    judge_files: dict[str, str]
    """The text of each template and notes file, by its path as typed."""
    keeps_items: bool = False
    """The table is the one that the study already has."""


def read_study_file(
    path: Path,
    *,
    keys: Mapping[str, str] = {},
    kept_items: ItemTable | None = None,
    stored_images: StoredImages | None = None,
    stored_keys: Callable[[str], Mapping[str, object]] = lambda name: {},
    is_generated: bool = False,
) -> StudyFile:
    """Reads a study file with all that it names, and collects every problem in the result.

    `keys` replace the file's own, `kept_items` stand in for its item table, and `stored_images`
    need not be in the folder. `stored_keys` gives what the study of a name keeps where the file is
    silent. If the file `is_generated`, problems name a key and not a line.
    """
    text = read_text(path)
    problems: list[Problem] = []
    document, spec = Document(str(path), _guess_items_key(text) | dict(keys)), None
    try:
        document = parse_document(text, str(path), is_generated=is_generated)
        document.data |= keys
        document.data = {**stored_keys(str(document.data.get("name"))), **document.data}
        expand_forms(document)
        spec = validate_study(document)
    except InputError as error:
        problems += error.problems
    table = kept_items or ItemTable()
    try:
        table = kept_items or _read_item_table(document, path.parent, stored_images)
    except InputError as error:
        problems += error.problems
    judge_files: dict[str, str] = {}
    if spec:
        judge_files, faults = read_judge_files(spec, document, table)
        problems += faults
        problems += check_references(spec, document, table)
    problems += table.problems
    return StudyFile(document, spec, table, problems, judge_files, kept_items is not None)


def _guess_items_key(text: str) -> dict[str, str]:
    """Finds the `items` key in raw text, so that items are checked even if the YAML is broken."""
    match = re.search(r"""^items: *['"]?([^'"#\r\n]+)""", text, re.MULTILINE)
    return {"items": match[1].strip()} if match else {"items": ""}


def _read_item_table(document: Document, folder: Path, stored: StoredImages | None) -> ItemTable:
    typed = document.data.get("items", StudySpec.model_fields["items"].default)
    if not isinstance(typed, str) or not (typed or document.lines):
        return ItemTable()  # the study file's own problem says why
    try:
        path = file_inside(folder, typed)
    except ValueError as error:
        raise InputError(document.problem(("items",), f"{typed!r} {error}")) from error
    as_typed = folder / typed  # messages name it the way the user would
    encoding = str(document.data.get("items_encoding", ""))
    listed = document.data.get("metadata_columns")
    metadata = [
        c for c in map(str, listed if isinstance(listed, list) else ()) if can_be_metadata(c)
    ]
    try:
        path = as_typed if as_typed.is_file() else path
        return read_items(path, folder, encoding, stored, metadata)
    except InputError as error:  # the reader names a command's option, where a study has a key
        key = "the study file's `items_encoding`."
        raise InputError(
            replace(problem, message=problem.message.replace("--encoding.", key))
            for problem in error.problems
        ) from error
