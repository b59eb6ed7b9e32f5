"""Restoring a backup, of this version or an earlier one, into an empty installation."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from django.apps.registry import Apps
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import Storage, default_storage
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from venire.annotation.models import Study
from venire.annotation.people.erasure import reapply_erasures
from venire.annotation.staging import delete_restored_hidden_rows
from venire.exports.restores import record_restore
from venire.hooks import hooks
from venire.judges.models import Judge
from venire.platform.operations.backup import layout
from venire.platform.operations.backup.erasures import surviving_marks
from venire.platform.operations.backup.layout import BATCH_ROWS, Manifest
from venire.platform.operations.logs import first_line
from venire.platform.operations.migrating import (
    apply_all_migrations,
    apply_migrations,
    known_migrations,
    schema_transaction,
)
from venire.problems import InputError, Problem
from venire.progress import Progress

MAX_MANIFEST_BYTES = 10_000_000
UNREADABLE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
STOPPED_BY_RESTORE = (
    "It was running when the backup was taken. Whatever it has spent since is not counted here, and"
    " would be spent again. Run it to go on."
)


class _RefusedError(Exception):
    """What is wrong with the backup, in words that follow its file's name."""


def restore_backup(
    path: Path, progress: Progress, erasures_from: Iterable[Path] = ()
) -> tuple[Manifest, int]:
    """Restores all or nothing. After a kill, the same command works again.

    Whoever is known to have been erased since is erased again. Returns the manifest, and how many
    people those are.
    """
    if _is_in_use():
        raise InputError(
            "This installation has studies or accounts, and a restore would erase them."
            " Restore into a new VENIRE_HOME, or a new database."
        )
    marks = surviving_marks(path, erasures_from)
    try:
        with ZipFile(path) as archive:
            manifest = _read_manifest(archive)
            with _restored_files(archive, manifest, progress), schema_transaction():
                _replace_tables(archive, manifest, progress)
                apply_all_migrations()
                _record_restore(manifest)
                delete_restored_hidden_rows()
                for after_restore in hooks("after_restore"):
                    after_restore()
                erased = reapply_erasures(marks)
    except UNREADABLE as error:
        raise InputError(Problem("is damaged, or is not a Venire backup", str(path))) from error
    except _RefusedError as error:
        raise InputError(Problem(str(error), str(path))) from error
    return manifest, erased


def _is_in_use() -> bool:
    """Tells whether there is a study, or any account but the owner whom `venire serve` makes."""
    tables = connection.introspection.table_names()
    allowed: dict[type[models.Model], int] = {Study: 0, User: 1}
    return any(
        model._meta.db_table in tables and model._base_manager.count() > most
        for model, most in allowed.items()
    )


def _read_manifest(archive: ZipFile) -> Manifest:
    newer = "was made by a newer Venire. Upgrade this installation first"
    try:
        with archive.open(layout.MANIFEST) as stream:
            document = json.loads(stream.read(MAX_MANIFEST_BYTES))
        if document["format"] > layout.FORMAT:
            raise _RefusedError(newer)
        manifest = Manifest.model_validate(document)
    except (KeyError, TypeError, ValueError) as error:
        raise BadZipFile from error
    known = known_migrations(MigrationLoader(None))
    if unknown := [".".join(name) for name in manifest.migrations if name not in known]:
        raise _RefusedError(f"{newer} (it lacks the migration {unknown[0]})")
    return manifest


@contextmanager
def _restored_files(archive: ZipFile, manifest: Manifest, progress: Progress) -> Iterator[None]:
    """Copies the files into place, and deletes them again if the block fails."""
    entries = _entries_under(archive, layout.FILES, layout.LATE_FILES)
    if len(entries) != manifest.files:
        raise _RefusedError(f"has {len(entries):,} of its {manifest.files:,} files")
    files: list[tuple[Storage, str, ZipInfo]] = [
        (default_storage, name, entry) for name, entry in entries.items()
    ]
    for start, folder in layout.local_folders().items():
        files += [(folder, name, entry) for name, entry in _entries_under(archive, start).items()]
    added = []
    try:
        for done, (storage, name, entry) in enumerate(files, 1):
            if _needs_copying(archive, entry, storage, name):
                added.append((storage, name))
                with archive.open(entry) as content:
                    storage.save(name, File(content))
            progress("Files", done, len(files))
        yield
    except BaseException:
        with suppress(OSError):
            for storage, name in added:
                storage.delete(name)
        raise


def _entries_under(archive: ZipFile, *folders: str) -> dict[str, ZipInfo]:
    entries = {
        entry.filename.removeprefix(folder): entry
        for folder in folders
        for entry in archive.infolist()
        if entry.filename.startswith(folder) and not entry.is_dir()
    }
    for name in entries:
        if name.startswith("/") or "\\" in name or ".." in PurePosixPath(name).parts:
            raise _RefusedError(f"has a file that would land outside the store: {name!r}")
    return entries


def _needs_copying(archive: ZipFile, entry: ZipInfo, storage: Storage, name: str) -> bool:
    """Tells whether the file has to be copied. A database may be moved and its files kept."""
    if not storage.exists(name):
        return True
    with storage.open(name) as stored, archive.open(entry) as kept:
        while (chunk := stored.read(2**20)) and chunk == kept.read(len(chunk)):
            pass
        is_cut_short = not chunk and bool(kept.read(1))
    if chunk and storage is default_storage:  # an adapter may have been trained further since
        raise _RefusedError(f"has the file {name!r}, and the store holds another of that name")
    if is_cut_short:  # by a restore that was killed
        storage.delete(name)
    return is_cut_short


def _replace_tables(archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    _empty_tables(connection.introspection.django_table_names(only_existing=True))
    kept = layout.kept_models(_migrate_to({*manifest.migrations}))
    found = {name: set(table.columns) for name, table in manifest.tables.items()}
    expected = {name: set(layout.kept_fields(model)) for name, model in kept.items()}
    if odd := [name for name in found | expected if found.get(name) != expected.get(name)]:
        raise _RefusedError(f"has a table {odd[0]} that does not fit its own migrations")
    _empty_tables(list(kept))  # of the rows that a migration may have made
    with connection.cursor() as cursor:
        done = 0
        for model in kept.values():
            for count in _insert_rows(archive, manifest, model):
                progress("Rows", done := done + count, manifest.rows)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(kept.values())):
            cursor.execute(statement)
        try:
            connection.check_constraints()
        except IntegrityError as error:
            raise _RefusedError("has rows that refer to rows that it lacks") from error
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")  # or the first leases are planned for empty tables


def _empty_tables(tables: list[str]) -> None:
    connection.check_constraints()  # PostgreSQL alters no table that has checks pending
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))


def _migrate_to(wanted: set[tuple[str, str]]) -> Apps:
    """Builds the tables of these migrations, and returns their models. Later ones are dropped."""
    recorder = MigrationRecorder(connection)
    if recorder.applied_migrations().keys() - wanted:
        with connection.schema_editor() as editor:
            for table in connection.introspection.django_table_names(only_existing=True):
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
        recorder.flush()
    return apply_migrations(wanted)


def _insert_rows(archive: ZipFile, manifest: Manifest, model: type[models.Model]) -> Iterator[int]:
    """Inserts one table's rows, and yields the number in each batch."""
    name, fields, quote = model._meta.db_table, layout.kept_fields(model), connection.ops.quote_name
    table = manifest.tables[name]
    readers = [layout.reader_of(fields[column]) for column in table.columns]
    insert = (
        f"INSERT INTO {quote(name)} ({', '.join(map(quote, table.columns))})"
        f" VALUES ({', '.join(['%s'] * len(table.columns))})"
    )
    count = 0
    try:
        with archive.open(layout.table_entry(name)) as lines, connection.cursor() as cursor:
            while batch := list(islice(lines, BATCH_ROWS)):
                rows = [
                    [
                        read(value) if read and value is not None else value
                        for read, value in zip(readers, json.loads(line), strict=True)
                    ]
                    for line in batch
                ]
                cursor.executemany(insert, rows)
                count += len(rows)
                yield len(rows)
    except (KeyError, TypeError, ValueError, ValidationError, DataError, IntegrityError) as error:
        cause = first_line(error)
        rows_meant = f"rows {count + 1:,} to {min(count + BATCH_ROWS, table.rows):,}"
        raise _RefusedError(f"table {name}, {rows_meant}, cannot be restored: {cause}") from error
    if count != table.rows:
        raise _RefusedError(f"table {name} has {count:,} of its {table.rows:,} rows")


def _record_restore(manifest: Manifest) -> None:
    """Stops the judges' runs, and records how far the changes feed had come."""
    Judge.objects.filter(is_wanted=True).update(is_wanted=False, stop_reason=STOPPED_BY_RESTORE)
    record_restore(manifest.feed)
