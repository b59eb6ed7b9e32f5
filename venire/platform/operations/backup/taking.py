"""Taking a backup while people rate. Nobody waits for it."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.core.files.storage import Storage, default_storage
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast
from django.utils import timezone

from venire.annotation.models import Study
from venire.annotation.transactions import consistent_read
from venire.atomic_files import atomic_path
from venire.exports.restores import settled_position
from venire.platform.operations.backup import layout
from venire.platform.operations.backup.layout import BATCH_ROWS, Manifest, Table
from venire.platform.operations.migrating import applied_migrations
from venire.progress import Progress


def has_studies() -> bool:
    """Tells whether there is a study, in tables of any version or in a database with none."""
    has_table = Study._meta.db_table in connection.introspection.table_names()
    return has_table and Study.objects.exists()


def write_backup(path: Path, progress: Progress) -> Manifest:
    """Writes a file that appears whole or not at all, and that only its owner can read."""
    with atomic_path(path) as draft:
        draft.touch(mode=0o600, exist_ok=False)
        with draft.open("wb") as stream:
            manifest = _take_backup(stream, progress)
            stream.flush()
            os.fsync(stream.fileno())
    return manifest


def _take_backup(stream: BinaryIO, progress: Progress) -> Manifest:
    """Writes the files, and the tables of one moment as the last upgrade left them.

    A file is stored before the row that names it, and deleted after. Copying files on both sides
    of that moment therefore catches those that are about to go and those that have just come.
    """
    with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for start, storage in layout.local_folders().items():
            names = [name for name in stored_names(storage=storage) if "/." not in name]
            _copy_files(archive, start, names, progress, storage)
        early = _copy_files(archive, layout.FILES, list(stored_names()), progress)
        feed = settled_position()
        with consistent_read():
            loader = MigrationLoader(connection)
            migrations = applied_migrations(loader)
            taken_at = timezone.now()
            changed = [name for name in stored_names() if _is_new_or_changed(name, early.get(name))]
            late = _copy_files(archive, layout.LATE_FILES, changed, progress)
            state = loader.project_state([*loader.graph.nodes.keys() & loader.applied_migrations])
            tables, kept = {}, layout.kept_models(state.apps)
            for name, model in kept.items():
                tables[name] = _copy_table(archive, model)
                progress("Tables", len(tables), len(kept))
        manifest = Manifest(
            format=layout.FORMAT,
            venire=version("venire"),
            taken_at=taken_at,
            migrations=migrations,
            tables=tables,
            files=len(early | late),
            feed=feed,
        )
        archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def stored_names(folder: str = "", storage: Storage = default_storage) -> Iterator[str]:
    try:
        folders, files = storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in sorted(files))
    for name in sorted(folders):
        yield from stored_names(f"{folder}{name}/", storage)


def _is_new_or_changed(name: str, copied_size: int | None) -> bool:
    try:
        return copied_size is None or default_storage.size(name) != copied_size
    except FileNotFoundError:
        return False


def _copy_files(
    archive: ZipFile,
    folder: str,
    names: list[str],
    progress: Progress,
    storage: Storage = default_storage,
) -> dict[str, int]:
    """Copies files into the archive, and returns the sizes of those that were still there."""
    sizes = {}
    for done, name in enumerate(names, 1):
        entry = ZipInfo(folder + name, time.gmtime()[:6])  # not compressed, as images are already
        with suppress(FileNotFoundError), storage.open(name) as source:
            with archive.open(entry, "w", force_zip64=True) as copy:
                shutil.copyfileobj(source, copy)
            sizes[name] = entry.file_size
        progress("New files" if folder == layout.LATE_FILES else "Files", done, len(names))
    return sizes


def _copy_table(archive: ZipFile, model: type[models.Model]) -> Table:
    fields = layout.kept_fields(model)
    columns = [
        Cast(f.name, models.TextField()) if isinstance(f, models.JSONField) else f.attname
        for f in fields.values()
    ]
    rows = model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH_ROWS)
    encode = json.JSONEncoder(default=layout.to_text, separators=(",", ":")).encode
    count = 0
    with archive.open(layout.table_entry(model._meta.db_table), "w", force_zip64=True) as copy:
        while batch := list(islice(rows, BATCH_ROWS)):
            copy.write("".join(f"{encode(row)}\n" for row in batch).encode())
            count += len(batch)
    return Table(columns=list(fields), rows=count)
