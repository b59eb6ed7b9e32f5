"""Keeps a load's converted images until it is stored, so that another try need not convert them.

They lie outside the file store. A killed load's stored files are cleaned up like any others, and
two loads never share a stored file that one of them may delete.
"""

import hashlib
import shutil
import struct
import time
import zlib
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from venire.annotation.images import Copies, make_copies

KEPT_DAYS = 7
# More than a detailed photograph takes here and in the store together.
ROOM_PER_IMAGE = 2_000_000
# The width, the height and the display copy's length. The distinct copies and a checksum follow.
_HEADER = struct.Struct("<III")


class Conversions:
    """One load's converted images. A full disk or a damaged file only costs time."""

    def __init__(self) -> None:
        self._used: set[Path] = set()
        self._has_room = False

    def expect(self, images: int) -> None:
        """Decides whether to keep so many images. They must not take the room that a load needs."""
        with suppress(OSError):
            self._has_room = shutil.disk_usage(settings.HOME).free > images * ROOM_PER_IMAGE

    def find(self, content: bytes) -> Copies | None:
        """Returns the copies of this image file, if an earlier try has made them."""
        return _read(_path_of(content))

    def convert(self, content: bytes) -> Copies:
        """Returns the copies of this image file, and keeps them."""
        path = _path_of(content)
        if not (copies := _read(path)):
            copies = make_copies(content)
            if self._has_room:
                _write(path, copies)
        self._used.add(path)
        return copies

    def delete_used(self) -> None:
        for path in self._used:
            with suppress(OSError):
                path.unlink()
        delete_old_conversions()  # an installation may have no worker to do it


def delete_old_conversions() -> None:
    """Deletes those of loads that nobody has tried again."""
    oldest = time.time() - KEPT_DAYS * 86_400
    for path in _folder().glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                path.unlink()


def _folder() -> Path:
    return Path(settings.HOME, "converted-images")


def _path_of(content: bytes) -> Path:
    # Not the image's digest, which a downloaded file only claims.
    return _folder() / hashlib.sha256(content).hexdigest()


def _write(path: Path, copies: Copies) -> None:
    second = b"" if copies.for_model == copies.display else copies.for_model
    body = _HEADER.pack(*copies.size, len(copies.display)) + copies.display + second
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.write_bytes(body + _checksum(body))


def _read(path: Path) -> Copies | None:
    try:
        kept = path.read_bytes()
    except OSError:
        return None
    body = kept[:-4]
    if len(body) <= _HEADER.size or _checksum(body) != kept[-4:]:  # a kill has cut it off
        return None
    width, height, length = _HEADER.unpack_from(body)
    files = body[_HEADER.size :]
    return Copies(files[:length], files[length:] or files, (width, height))


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4)
