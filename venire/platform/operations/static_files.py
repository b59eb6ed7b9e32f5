"""Styles and scripts, straight from the package: compressed, and cached for a year.

The version is in the folder's name and not in the files', so scripts can import each other by
plain relative names, and there is no step that collects or rewrites them.
"""

import gzip
import mimetypes
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

# Windows keeps its own list of types, in which a script may be plain text.
TEXT_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_VERSION = re.compile(r"^/static/(?:[0-9a-f]{12}/)?")


class StaticFiles:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        path = request.path_info
        is_read = path.startswith("/static/") and request.method in ("GET", "HEAD")
        if not (is_read and (file := _files().get(_VERSION.sub("", path)))):
            return self._get_response(request)
        text_type = TEXT_TYPES.get(file.suffix)
        packs = bool(text_type) and "gzip" in request.headers.get("Accept-Encoding", "")
        content = _content(file, packs)
        # A page from before an upgrade gets today's file, which must not stick under its name.
        is_current = path.startswith(settings.STATIC_URL)
        headers = {
            "Content-Type": f"{text_type}; charset=utf-8" if text_type else _guessed_type(file),
            "Content-Length": len(content),
            "Cache-Control": "public, max-age=31536000, immutable" if is_current else "no-cache",
            "Vary": "Accept-Encoding",
        } | ({"Content-Encoding": "gzip"} if packs else {})
        return HttpResponse(content if request.method == "GET" else b"", headers=headers)


@cache
def _files() -> dict[str, Path]:
    found = [entry for finder in finders.get_finders() for entry in finder.list(None)]
    return {Path(name).as_posix(): Path(folder.path(name)) for name, folder in reversed(found)}


@cache
def _content(file: Path, packed: bool) -> bytes:
    return gzip.compress(file.read_bytes(), mtime=0) if packed else file.read_bytes()


def _guessed_type(file: Path) -> str:
    return mimetypes.guess_type(file.name)[0] or "application/octet-stream"
