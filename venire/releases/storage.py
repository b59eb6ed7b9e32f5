"""Keeping a release: a row, and its zip in the file storage."""

import secrets
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory, TemporaryFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError

from venire.annotation.models import Study
from venire.annotation.transactions import write_transaction
from venire.problems import InputError
from venire.releases.bundle import Bundle, write_zip
from venire.releases.checksums import fingerprint_of
from venire.releases.models import Release


def latest_release(study: Study) -> Release | None:
    return study.releases.order_by("version").last()


def store_release(release: Release, bundle: Bundle, last_check: Callable[[], None]) -> None:
    """Stores the zip and the row, unless `last_check` raises an InputError just before the row."""
    release.fingerprint = fingerprint_of(bundle.folder)
    with TemporaryFile() as packed:
        write_zip(bundle.folder, packed, Path(release.file_name).stem, bundle.manifest.released)
        release.size = packed.tell()
        name = default_storage.save(f"releases/{secrets.token_hex(16)}.zip", File(packed))
    release.file = name
    try:
        with write_transaction():
            last_check()
            release.save()
    except InputError:
        default_storage.delete(name)
        raise
    except IntegrityError as error:
        default_storage.delete(name)
        message = (
            f"Someone else released version {release.version} meanwhile, so this was not kept."
        )
        raise InputError(message) from error


@contextmanager
def unpack_release(release: Release, *only: str) -> Iterator[Path]:
    """Yields the stored zip as a folder. It is our own, so the limits for uploads do not apply."""
    top = Path(release.file_name).stem
    with TemporaryDirectory() as scratch, TemporaryFile() as copy:
        with open_stored(release) as stored:
            copyfileobj(stored, copy)
        try:
            with zipfile.ZipFile(copy) as archive:
                archive.extractall(scratch, [f"{top}/{file}" for file in only] or None)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
            raise _file_error(release, "damaged") from error
        yield Path(scratch) / top


def open_stored(release: Release) -> File:
    try:
        return default_storage.open(str(release.file.name))
    except FileNotFoundError as error:
        raise _file_error(release, "missing") from error


def _file_error(release: Release, how: str) -> InputError:
    return InputError(f"The file of version {release.version} is {how}. Restore it from a backup.")
