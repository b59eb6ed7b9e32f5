"""Imports ratings, norms and judgments from a path or an upload, and undoes an import."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404
from django.urls import reverse

from venire.accounts.access import Access
from venire.analytics.memory import check_import_fits
from venire.annotation.locks import lock_changes
from venire.annotation.models import Study
from venire.annotation.people.redaction import Redactor
from venire.annotation.transactions import write_transaction
from venire.imports.judgments import stage_judgments
from venire.imports.models import Import
from venire.imports.norms import stage_norms
from venire.imports.pseudonyms import PSEUDONYM, masked_file_name
from venire.imports.ratings import stage_ratings
from venire.imports.rows import Stage, declared_answers, switch_over, unknown_names
from venire.imports.undo import Undo, record_import
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.jobs.scratch import fetch_upload, scratch_folder
from venire.problems import InputError, Problem
from venire.progress import Progress
from venire.spec.questions import Form
from venire.spec.questions.changes import changes_meaning
from venire.tables import limits
from venire.tables.exported import stated_scales
from venire.tables.judgments import read_judgments
from venire.tables.messages import quote
from venire.tables.options import ReadOptions
from venire.tables.ratings import read_ratings

TABLES = ("ratings", "judgments")
STAGES: dict[str, Stage] = {
    "ratings": stage_ratings,
    "norms": stage_norms,
    "judgments": stage_judgments,
}
# The fields of ReadOptions, as the page and the API describe them.
OPTION_HINTS = {
    "columns": "The file's own column names, each like rater=WorkerId.",
    "questions": "Read only these. In a wide table, they are its columns.",
    "only": "Read only these rows, each like trial_type=survey-likert.",
    "missing": "Values that stand for no answer, such as 99.",
    "pool": "The pool of a file that has no pool column.",
    "encoding": "Such as gb18030 or windows-1252.",
    "sheet": "The sheet of an xlsx workbook.",
    "duplicates": "Which row counts when an annotator answered twice.",
    "letter_case": "Whether Ann and ann are one name or two.",
    "decimal": "The decimal mark, where 1,234 leaves it open.",
}
LIST_OPTIONS = ("columns", "questions", "only", "missing")
OPTION_CHOICES = {
    "duplicates": ("last", "first", "refuse"),
    "letter_case": ("merge", "keep"),
    "decimal": ("point", "comma"),
}
MAX_NOTICES = 20
SHORTEST_ID = 6  # a shorter name may as well be an item or a value
MAX_NAME = 60  # characters, so that the name fits any file system in any script


def import_file(
    access: Access, path: Path, table: str, options: ReadOptions, *, upload: str = ""
) -> Import:
    """Stores a file's rows, all or none, and returns the record of it.

    `upload` is the file's name in the store, if it came from a browser or the API.
    """
    study = access.study
    check_import_fits(study, path)
    study.refresh_from_db()
    form = study.spec.form
    held, rows, notices = _read(study, path, table, options)
    check_import_fits(study, path, len(rows))
    ids = {rater for rater in set(rows.get("rater", ())) if not PSEUDONYM.fullmatch(rater)}
    names = sorted(rows["judge" if held == Import.Table.JUDGMENTS else "pool"].unique())
    with lock_changes(study.pk):
        study.refresh_from_db()
        _require_same_questions(study, form, path)
        imported = STAGES[held](study, rows, str(path))
        name = masked_file_name(study, path.name.encode(errors="replace").decode(), ids)
        notices = [
            replace(notice, file=notice.file and name) for notice in (*notices, *imported.notices)
        ]
        if not (imported.written or imported.found):
            raise InputError([*notices, Problem(f"has no {held} to import.", name)])
        said = [_flags_as_fields(str(notice)) if upload else str(notice) for notice in notices]
        record = Import(
            study=study,
            table=held,
            file=name,
            names=names,
            **{key: getattr(imported, key) for key in ("added", "revised", "unchanged")},
            notices=_without_names(said, ids),
            corrections=imported.corrections,
            upload=upload,
        )
        record_import(record, imported)
        if held == Import.Table.NORMS:  # they change in place, which stored figures cannot see
            imported.updates.append(partial(study.save, update_fields=["revised_at"]))
        imported.updates.append(
            partial(access.record, f"imported {held}", f"{name}: {record.counts}")
        )
        switch_over(study, imported)
    return record


def _require_same_questions(study: Study, checked_with: Form, path: Path) -> None:
    fields = study.spec.form.fields
    if any(changes_meaning(old, fields.get(name)) for name, old in checked_with.fields.items()):
        message = "was checked against questions that have been edited since. Import it again."
        raise InputError(Problem(message, str(path)))


def _read(
    study: Study, path: Path, table: str, options: ReadOptions
) -> tuple[str, pd.DataFrame, list[Problem]]:
    """Returns which table the file holds, its rows, and what the reader has to say."""
    check = partial(_check_names, study, path)
    if table == Import.Table.JUDGMENTS:
        judged = read_judgments(path, options, answers=declared_answers(study), check=check)
        rows = judged.judgments.join(judged.judges.set_index("judge"), on="judge")
        return table, rows, judged.notices
    read = read_ratings(path, options, answers=declared_answers(study, of_people=True), check=check)
    if read.norms is not None:
        return Import.Table.NORMS.value, read.norms, read.notices
    return table, read.ratings, read.notices


def _without_names(notices: list[str], raters: set[str]) -> list[str]:
    """Masks annotators' names, which may be a panel's ids. The record outlives their erasure."""
    names = {quote(name) for name in raters if len(name) >= SHORTEST_ID}
    mask = Redactor(raters).text
    return [
        mask(re.sub('"[^"]*"', lambda quoted: '"…"' if quoted[0] in names else quoted[0], notice))
        for notice in notices
    ]


def summary_of(record: Import) -> str:
    return f"Imported {record.table}: {record.counts}."


def find_import(access: Access, number: int) -> Import:
    if record := access.study.imports.filter(number=number).first():
        return record
    raise Http404(f"There is no import {number}.")


def undo_import(access: Access, number: int) -> str:
    """Takes out what an import added, puts back what it revised, and says what it did."""
    with lock_changes(access.study.pk):
        record = find_import(access, number)
        if record.undone_at:
            return f"Import {number} ({record.file}) has been undone."
        undo = Undo(record)
        outcome = f"{undo.removed:,} of its {record.table} taken out"
        outcome += f", and {undo.kept:,} kept that another import gave too" * bool(undo.kept)
        outcome += f" ({undo.changed:,} now without what only this one gave)" * bool(undo.changed)
        with write_transaction():
            access.record("undid an import", f"{record.file}: {outcome}")
            undo.store()
    return f"Undid {record}: {outcome}."


def start_undo(access: Access, number: int) -> Job:
    return start_job(access, undo_in_worker, number=find_import(access, number).number)


@job("undo_import", "Undoing an import")
def undo_in_worker(access: Access, progress: Progress, number: int) -> dict[str, Any]:
    return {"message": undo_import(access, number), "url": _imports_url(access)}


def _imports_url(access: Access) -> str:
    return reverse("dashboard:import", args=[access.study.name])


def _check_names(study: Study, path: Path, rows: pd.DataFrame) -> Iterator[Problem]:
    """Checks names and scales while the file is read, so that all problems are listed at once."""
    answered = rows[rows["value"].str.strip() != ""] if "value" in rows else rows
    yield from unknown_names(study, answered, str(path))
    fields = study.spec.form.fields
    for question, stated in stated_scales(rows).items():
        ours = fields[question].values if question in fields else ()
        if stated and ours and not isinstance(ours[0], str) and stated.values != ours:
            points = [f"{p:g}" if isinstance(p, float) else p for p in stated.values]
            yield Problem(
                f"question {quote(question)} was answered from {points[0]} to {points[-1]}, and"
                f" the study asks it from {ours[0]} to {ours[-1]}. Import it into a question"
                " with the same scale.",
                str(path),
            )


def start_import(access: Access, *, file: UploadedFile, table: str, **options: Any) -> Job:
    """Keeps an uploaded file, and starts the job that imports it.

    `options` are those of ReadOptions, with `columns` as a list like ["rater=WorkerId"].
    """
    name = (file.name or "upload")[-MAX_NAME:]
    limits.check_bytes(name, file.size or 0, limits.FILE_BYTES)
    given = {key: value for key, value in options.items() if value}
    given["columns"] = dict(map(_role_and_column, given.get("columns", ())))
    stored = default_storage.save(f"imports/{secrets.token_hex(16)}", file)
    return start_job(access, import_upload, stored=stored, name=name, table=table, options=given)


@job("import_upload", "Importing")
def import_upload(
    access: Access, progress: Progress, stored: str, name: str, table: str, options: dict[str, Any]
) -> dict[str, Any]:
    options = {
        key: tuple(value) if isinstance(value, list) else value for key, value in options.items()
    }
    progress(f"Reading {name}", 0, 0)
    record = access.study.imports.filter(upload=stored).first()
    try:
        if record is None:
            with scratch_folder() as folder:
                path = fetch_upload(stored, folder / name, name=name)
                record = import_file(access, path, table, ReadOptions(**options), upload=stored)
    except InputError as error:
        default_storage.delete(stored)
        raise InputError(
            replace(problem, message=_flags_as_fields(problem.message))
            for problem in error.problems
        ) from error
    default_storage.delete(stored)
    told = ("table", "added", "revised", "unchanged", "notices")
    # The page lists the notices of each import that it has a record of.
    notes = [] if record.pk else [f"Note: {notice}" for notice in record.notices[:MAX_NOTICES]]
    return {key: getattr(record, key) for key in told} | {
        "number": record.number if record.pk else None,
        "message": "\n".join([summary_of(record), *notes]),
        "url": _imports_url(access),
    }


def _flags_as_fields(message: str) -> str:
    """Rewords the command's options in a message as the fields of the page and the API."""

    def as_field(flag: re.Match[str]) -> str:
        field = f"the option `{flag[1].replace('-', '_')}`"
        return f"{field} set to {flag[2]}" if flag[2] else field

    flags = "|".join(name.replace("_", "-") for name in OPTION_HINTS)
    choices = "|".join(choice for listed in OPTION_CHOICES.values() for choice in listed)
    return re.sub(rf'--({flags})(?: ((?:{choices})\b|"?\w+=[^\s,.]*))?', as_field, message)


def _role_and_column(pair: str) -> tuple[str, str]:
    role, _, column = (part.strip() for part in pair.partition("="))
    if not column:
        raise InputError(f"{pair!r} is not like rater=WorkerId.")
    return role.lower(), column
