"""Serves styles and scripts with WhiteNoise: compressed, and cached for a year.

The version is in the folder's name and not in the files', so scripts can import each other by
plain relative names. The first server of each version collects that folder in `VENIRE_HOME`.
"""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from wsgiref.headers import Headers
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.contrib.staticfiles import finders
from whitenoise import WhiteNoise
from whitenoise.compress import Compressor

from venire.atomic_files import temporary_path

VERSIONED_FOLDER = re.compile(r"^/static/[0-9a-f]{12}/")
UNUSED_FILES = ["*.map", "redoc", "swagger-ui-standalone-preset.js"]
# Today's, and those that an open page or a server that is being replaced may still use.
KEPT_VERSIONS = 3
FAVICON = "/favicon.ico"  # browsers ask for it if they cannot draw our SVG, or show no page of ours


class StaticFiles(WhiteNoise):
    FOREVER = 365 * 24 * 3600

    def __init__(self, application: WSGIApplication) -> None:
        super().__init__(application, max_age=0, immutable_file_test=VERSIONED_FOLDER.pattern)
        self.add_headers_function = _add_headers
        if not settings.STATIC_ROOT.exists():
            collect_static_files(settings.STATIC_ROOT)
        delete_old_versions(settings.STATIC_ROOT)
        self.add_file_to_dictionary(FAVICON, str(settings.STATIC_ROOT / "venire" / "favicon.ico"))
        self.add_files(settings.STATIC_ROOT.parent, "/static/")  # earlier versions too
        self.add_files(settings.STATIC_ROOT, "/static/")  # with no version, and so not cached

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A page of a version that was never collected here gets today's files.
        if (path := environ.get("PATH_INFO", "")) not in self.files:
            environ["PATH_INFO"] = VERSIONED_FOLDER.sub("/static/", path)
        return super().__call__(environ, start_response)


def _add_headers(headers: Headers, path: str, url: str) -> None:
    headers["X-Content-Type-Options"] = "nosniff"
    if url == FAVICON:
        headers["Cache-Control"] = f"max-age={30 * 24 * 3600}, public"


def delete_old_versions(current: Path) -> None:
    """Deletes the folders of all versions but those that were started last."""
    with suppress(OSError):  # another server is doing this, or the next start will
        os.utime(current)
        others = set(current.parent.glob("[0-9a-f]" * 12)) - {current}
        for old in sorted(others, key=os.path.getmtime, reverse=True)[KEPT_VERSIONS - 1 :]:
            # A version that is started again must not find half of its folder.
            shutil.rmtree(old.rename(temporary_path(current.parent)))


def collect_static_files(folder: Path) -> None:
    """Copies and compresses the files into a folder that appears whole or not at all."""
    draft, compressor = temporary_path(folder.parent), Compressor(use_brotli=False, quiet=True)
    try:
        for finder in finders.get_finders():
            for name, source in finder.list(UNUSED_FILES):
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                copy = shutil.copyfile(source.path(name), str(draft / name))
                for written in (copy, *compressor.compress(copy)):
                    with Path(written).open("ab") as stream:
                        os.fsync(stream.fileno())  # browsers would keep a file that was cut short
        folder.parent.mkdir(exist_ok=True)
        draft.rename(folder)
    except OSError:
        if not folder.exists():  # otherwise another server was quicker
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
