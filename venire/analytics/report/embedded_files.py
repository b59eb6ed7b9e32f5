"""Files and images inside the page, so that it needs neither a server nor a script."""

import io
import json
import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from venire.analytics.report.text import without_bidi_marks
from venire.tables.writing import write_table

THUMBNAIL_SIZE = (320, 240)
ZIP_LEVEL = 3  # the usual 6 is slower, for little gain
FILE_TYPES = {
    ".svg": ("SVG", "image/svg+xml"),
    ".csv": ("CSV", "text/csv;charset=utf-8"),
    ".tex": ("LaTeX", "application/x-tex;charset=utf-8"),
    ".zip": ("ZIP", "application/zip"),
}


@dataclass(frozen=True)
class EmbeddedFile:
    name: str
    content: str | bytes

    @property
    def label(self) -> str:
        return FILE_TYPES[PurePath(self.name).suffix][0]

    @cached_property
    def url(self) -> str:
        content = self.content.encode() if isinstance(self.content, str) else self.content
        return data_url(FILE_TYPES[PurePath(self.name).suffix][1], content)


def zipped(stem: str, files: Sequence[EmbeddedFile]) -> EmbeddedFile:
    """Returns the files as one archive. They are numbered, since long names may end up alike."""
    saved = io.BytesIO()
    with ZipFile(saved, "w") as archive:
        for number, file in enumerate(files, 1):
            name = f"{number:02}-{file.name}" if len(files) > 1 else file.name
            archive.writestr(ZipInfo(name), file.content, ZIP_DEFLATED, ZIP_LEVEL)
    return EmbeddedFile(f"{stem}.zip", saved.getvalue())


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def file_stem(*words: str) -> str:
    plain = re.sub(r"\W+", "-", without_bidi_marks(" ".join(words)).lower())
    return plain[:80].strip("-") or "report"


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return b"".join(write_table(columns, rows, "csv")).decode()


def thumbnail(content: bytes | None, size: tuple[int, int] = THUMBNAIL_SIZE) -> bytes | None:
    """Returns a small JPEG on white, as annotators saw the image, or None if it is unreadable."""
    if not content:
        return None
    from venire.annotation.images import BadImageError, open_clean  # Django is slow to import

    try:
        small = open_clean(io.BytesIO(content))
    except BadImageError:
        return None
    small.thumbnail(size)
    saved = io.BytesIO()
    small.save(saved, "JPEG", quality=80)
    return saved.getvalue()


def json_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    return json.dumps(records, ensure_ascii=False, allow_nan=False, indent=1) + "\n"
