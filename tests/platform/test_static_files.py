import gzip
import io
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.templatetags.static import static
from django.test import RequestFactory, override_settings
from PIL import Image

from venire.platform import static_files
from venire.platform.static_files import StaticFiles, collect_static_files, delete_old_versions

EARLIER = "0123456789ab"


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    """Asks a server whose home also has the files of an earlier version."""
    versions = tmp_path_factory.mktemp("home") / "static"
    (versions / EARLIER / "venire").mkdir(parents=True)
    (versions / EARLIER / "venire" / "base.css").write_text("earlier")
    with override_settings(STATIC_ROOT=versions / settings.STATIC_ROOT.name):
        application = StaticFiles(get_wsgi_application())

    def request(path, **headers):
        response = SimpleNamespace()

        def start_response(status, headers):
            response.status, response.headers = int(status[:3]), dict(headers)

        body = application(RequestFactory().get(path, **headers).environ, start_response)
        response.content = b"".join(body)
        body.close()
        return response

    return request


def source_of(name):
    return (settings.STATICFILES_DIRS[0] / name).read_bytes()


def test_a_style_sheet_is_compressed_and_cached_under_its_version(get):
    packed = get(static("venire/base.css"), HTTP_ACCEPT_ENCODING="gzip, br")
    assert gzip.decompress(packed.content) == source_of("venire/base.css")
    assert packed.headers["Cache-Control"] == "max-age=31536000, public, immutable"
    assert packed.headers["X-Content-Type-Options"] == "nosniff"
    assert get(static("venire/base.css")).content == source_of("venire/base.css")
    assert get(static("admin/js/core.js")).headers["Content-Type"].startswith("text/javascript")


def test_a_page_from_before_an_upgrade_still_gets_its_files(get):
    assert get(f"/static/{EARLIER}/venire/base.css").content == b"earlier"
    never_collected = get("/static/ba9876543210/venire/base.css")
    assert never_collected.content == source_of("venire/base.css")
    assert never_collected.headers["Cache-Control"] == "max-age=0, public"


def test_the_icon_that_browsers_ask_for_by_themselves_is_there_and_is_kept(get):
    icon = get("/favicon.ico")
    assert Image.open(io.BytesIO(icon.content)).format == "ICO"
    assert icon.headers["Cache-Control"] == "max-age=2592000, public"


def test_only_the_versions_that_were_started_last_are_kept(tmp_path):
    versions = tmp_path / "static"
    for age, name in enumerate(["c" * 12, "a" * 12, "d" * 12, "b" * 12, "notes"]):
        (versions / name / "venire").mkdir(parents=True)
        os.utime(versions / name, (1000 - age, 1000 - age))
    delete_old_versions(versions / ("b" * 12))  # going back to the oldest
    (versions / ("e" * 12)).mkdir()
    delete_old_versions(versions / ("e" * 12))
    assert {path.name[0] for path in versions.iterdir()} == {"b", "c", "e", "n"}
    assert [*tmp_path.iterdir()] == [versions]


@pytest.mark.django_db(transaction=True)
def test_nothing_else_is_served(get):
    for name in ("../../secret-key", "venire/", "venire/none.css", "%00"):
        assert get(settings.STATIC_URL + name).status == 404, name


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(static_files, "UNUSED_FILES", ["admin", "drf_spectacular_sidecar"])
    return tmp_path / "static" / EARLIER


def test_servers_that_start_together_leave_one_whole_folder(folder, tmp_path):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(collect_static_files, [folder] * 3))
    assert [*tmp_path.iterdir(), *folder.parent.iterdir()] == [folder.parent, folder]
    for file in settings.STATICFILES_DIRS[0].rglob("*.*"):
        name = file.relative_to(settings.STATICFILES_DIRS[0])
        assert (folder / name).read_bytes() == file.read_bytes()


def test_a_collection_that_fails_half_way_leaves_nothing(folder, tmp_path, monkeypatch):
    copy = shutil.copyfile

    def copy_until_the_disk_is_full(source, target):
        if any(tmp_path.rglob("*.gz")):
            raise OSError("No space left on device")
        return copy(source, target)

    monkeypatch.setattr(shutil, "copyfile", copy_until_the_disk_is_full)
    with pytest.raises(OSError, match="No space"):
        collect_static_files(folder)
    assert [*tmp_path.iterdir()] == []
