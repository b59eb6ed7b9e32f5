"""Ratings, norms and judgments that were made elsewhere, from a path or an upload."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse

from venire.annotation.importing import (
    Imported,
    declared_answers,
    import_norms,
    import_ratings,
    unknown_names,
)
from venire.annotation.models import Study
from venire.judges.importing import import_judgments
from venire.platform.accounts.access import Access
from venire.platform.jobs import job, start_job
from venire.platform.models import Job
from venire.platform.scratch import fetch_upload, scratch_folder
from venire.spec.problems import InputError, Problem
from venire.spec.progress import Progress
from venire.spec.tables import ReadOptions, limits, read_judgments, read_ratings

TABLES = ("ratings", "judgments")
# The fields of ReadOptions, as the page and the API describe them.
HINTS = {
    "columns": "The file's own column names, each like rater=WorkerId.",
    "questions": "Read only these. In a wide table, they are its columns.",
    "missing": "Values that stand for no answer, such as 99.",
    "pool": "The pool of a file that has no pool column.",
    "encoding": "Such as gb18030 or windows-1252.",
    "sheet": "The sheet of an xlsx workbook.",
    "duplicates": "Which row counts when an annotator answered twice.",
    "letter_case": "Whether Ann and ann are one name or two.",
    "decimal": "The decimal mark, where 1,234 leaves it open.",
}
LISTS = ("columns", "questions", "missing")
CHOICES = {
    "duplicates": ("last", "first", "refuse"),
    "letter_case": ("merge", "keep"),
    "decimal": ("point", "comma"),
}
MAX_NOTICES = 20
MAX_NAME = 60  # characters, so that the name fits any file system in any script


@dataclass(frozen=True)
class ImportOutcome:
    table: str
    added: int
    revised: int
    unchanged: int
    notices: list[str]

    @property
    def counts(self) -> str:
        return f"{self.added:,} added, {self.revised:,} revised, {self.unchanged:,} already there"


def import_file(access: Access, path: Path, table: str, options: ReadOptions) -> ImportOutcome:
    read = import_ratings_file if table == "ratings" else import_judgments_file
    held, imported, notices = read(access.study, path, options)
    if held == "norms":  # they change in place, which stored figures cannot see
        access.study.save(update_fields=["revised_at"])
    named = [str(replace(notice, file=notice.file and path.name)) for notice in notices]
    outcome = ImportOutcome(held, **asdict(imported), notices=named)
    access.record(f"imported {held}", f"{path.name}: {outcome.counts}")
    return outcome


def import_ratings_file(
    study: Study, path: Path, options: ReadOptions
) -> tuple[str, Imported, list[Problem]]:
    """Returns which table the file held, what changed, and what the reader has to say."""
    answers = declared_answers(study, of_people=True)
    read = read_ratings(path, options, answers=answers, check=partial(_check_names, study, path))
    if read.norms is not None:
        return "norms", import_norms(study, read.norms, read.file), read.notices
    if read.ratings.empty:
        raise InputError([*read.notices, Problem("has no ratings to import.", read.file)])
    return "ratings", import_ratings(study, read.ratings, read.file), read.notices


def import_judgments_file(
    study: Study, path: Path, options: ReadOptions
) -> tuple[str, Imported, list[Problem]]:
    answers = declared_answers(study)
    read = read_judgments(path, options, answers=answers, check=partial(_check_names, study, path))
    described = read.judgments.join(read.judges.set_index("judge"), on="judge")
    return "judgments", import_judgments(study, described, read.file), read.notices


def _check_names(study: Study, path: Path, rows: pd.DataFrame) -> Iterator[Problem]:
    """While the file is read, so that unknown names are listed together with bad values."""
    answered = rows[rows["value"].str.strip() != ""] if "value" in rows else rows
    return unknown_names(study, answered, str(path))


def start_import(access: Access, *, file: UploadedFile, table: str, **options: Any) -> Job:
    """`options` are those of ReadOptions, with `columns` as a list like ["rater=WorkerId"]."""
    name = (file.name or "upload")[-MAX_NAME:]
    limits.check_bytes(name, file.size or 0, limits.FILE_BYTES)
    given = {key: value for key, value in options.items() if value}
    given["columns"] = dict(map(_role_and_column, given.get("columns", ())))
    stored = default_storage.save(f"imports/{secrets.token_hex(16)}", file)
    return start_job(access, import_upload, stored=stored, name=name, table=table, options=given)


@job("Importing")
def import_upload(
    access: Access, progress: Progress, stored: str, name: str, table: str, options: dict[str, Any]
) -> dict[str, Any]:
    options = {
        key: tuple(value) if isinstance(value, list) else value for key, value in options.items()
    }
    progress(f"Reading {name}", 0, 0)
    try:
        with scratch_folder() as folder:
            path = fetch_upload(stored, folder / name, name=name)
            outcome = import_file(access, path, table, ReadOptions(**options))
    except InputError as error:
        default_storage.delete(stored)
        raise InputError(
            replace(problem, message=_without_flags(problem.message)) for problem in error.problems
        ) from error
    default_storage.delete(stored)
    outcome = replace(outcome, notices=[_without_flags(notice) for notice in outcome.notices])
    notes = [f"Note: {notice}" for notice in outcome.notices[:MAX_NOTICES]]
    return asdict(outcome) | {
        "message": "\n".join([f"Imported {outcome.table}: {outcome.counts}.", *notes]),
        "url": reverse("dashboard:study", args=[access.study.name]),
    }


def _without_flags(message: str) -> str:
    """The reader speaks of the command's options. Here they are fields."""

    def as_field(flag: re.Match[str]) -> str:
        field = f"the option `{flag[1].replace('-', '_')}`"
        return f"{field} set to {flag[2]}" if flag[2] else field

    flags = "|".join(name.replace("_", "-") for name in HINTS)
    choices = "|".join(choice for listed in CHOICES.values() for choice in listed)
    return re.sub(rf'--({flags})(?: ((?:{choices})\b|"?\w+=[^\s,.]*))?', as_field, message)


def _role_and_column(pair: str) -> tuple[str, str]:
    role, _, column = (part.strip() for part in pair.partition("="))
    if not column:
        raise InputError(f"{pair!r} is not like rater=WorkerId.")
    return role.lower(), column
