"""What a backup holds. Every later version must open it: add to this, and change nothing.

    manifest.json       the Manifest below
    tables/TABLE.jsonl  a JSON array for each row, in the order of the manifest's columns
    files/NAME          the stored files
    late-files/NAME     those that came or grew while the others were copied; these win
    adapters/NAME       the trained adapters, and the checkpoints of unfinished ones
    replies/NAME        the replies that version 0.1.0 kept as files, until an upgrade takes them in

Times are ISO 8601, decimals are strings, bytes are base64, and a JSON column is its text, which
keeps JSON's null apart from SQL's.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import FileSystemStorage, Storage
from django.db import connection, models
from django.utils.duration import duration_iso_string
from pydantic import BaseModel

from venire.exports.restores import FeedPosition
from venire.judges.providers.adapters import TRAINED, model_folder

FORMAT = 1
BATCH_ROWS = 2000
MANIFEST = "manifest.json"
FILES, LATE_FILES = "files/", "late-files/"
# Signed-in browsers, and the state of processes.
LEFT_OUT = ("sessions", "operations", "exports")


class Table(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: int
    venire: str
    taken_at: datetime
    migrations: list[tuple[str, str]]
    """The state that the tables were in. A restore builds that state, and migrates from there."""
    tables: dict[str, Table]
    files: int
    feed: FeedPosition | None = None
    """Version 0.1.0 did not note it."""

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def local_folders() -> dict[str, Storage]:
    """Returns the folders outside the store that hold costly work, by their prefix in the zip."""
    folders = {"adapters/": model_folder(TRAINED), "replies/": settings.HOME / "replies"}
    return {start: FileSystemStorage(folder) for start, folder in folders.items()}


def table_entry(table: str) -> str:
    return f"tables/{table}.jsonl"


def kept_models(apps: Apps) -> dict[str, type[models.Model]]:
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy and model._meta.app_label not in LEFT_OUT
    }


def kept_fields(model: type[models.Model]) -> dict[str, models.Field]:
    fields = model._meta.local_concrete_fields
    return {str(field.column): field for field in fields if not field.generated}


def to_text(value: object) -> str:
    """Writes a value for which JSON has no type."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return str(value)


def reader_of(field: models.Field) -> Callable[[Any], Any] | None:
    """Returns what converts a backup's value for this database, or None if nothing has to."""
    plain = (models.JSONField, models.CharField, models.TextField, models.IntegerField)
    if isinstance(field.target_field if isinstance(field, models.ForeignKey) else field, plain):
        return None
    if isinstance(field, models.BinaryField):
        return b64decode
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
