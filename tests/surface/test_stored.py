"""What each released version stored must open whole. Mend Venire, and never the archive."""

import csv
import io
import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test import Client
from PIL import Image

from tests.support.installation import Installation
from tests.support.releases import released
from tests.support.scenes import run_command
from tests.surface.archives import STORED, bundle_in, unpack
from venire import home
from venire.accounts.models import Invitation
from venire.analytics.models import Snapshot
from venire.annotation.models import Study
from venire.exports.serializers import ROWS
from venire.exports.table_names import TABLE_NAMES
from venire.jobs.models import Job
from venire.jobs.queue import run_waiting_jobs

pytestmark = pytest.mark.django_db(transaction=True)

API = "/api/v1/studies/"
NOT_IN_A_BACKUP = ("django_session", "operations_")
# An estimator may be corrected, so of these only the names of the rows must stay.
ESTIMATED = {"results": 6, "gaps": 4, "predictions": 3}


@pytest.fixture(scope="module", params=sorted(STORED.glob("*.tar.xz")), ids=lambda path: path.name)
def archive(request):
    return request.param


@pytest.fixture
def folder(archive, tmp_path):
    return unpack(archive, tmp_path)


@pytest.fixture(scope="module")
def upgraded_once(archive, tmp_path_factory):
    """The stored installation, after the first command of this version has run in it."""
    if connection.vendor != "sqlite":
        pytest.skip("the home is on SQLite")
    installation = Installation(unpack(archive, tmp_path_factory.mktemp("stored")))
    installation.run("download", "taste", "--out", "taste.zip")
    return installation.folder


@pytest.fixture
def upgraded(upgraded_once, folder, settings, monkeypatch):
    """A copy of the upgraded home takes the place of the tests' database."""

    def copy_home():
        shutil.copytree(upgraded_once / "home", folder / "home", dirs_exist_ok=True)

    connection.close()
    with monkeypatch.context() as patch:
        patch.setitem(connection.settings_dict, "NAME", str(folder / "home/venire.sqlite3"))
        settings.MEDIA_ROOT = folder / "home/files"
        yield from _opened(folder, copy_home, settings, patch)
        connection.close()


@pytest.fixture
def restored(folder, settings, monkeypatch):
    def restore():
        run_command("restore", folder / "backup.zip")

    yield from _opened(folder, restore, settings, monkeypatch, left_out=NOT_IN_A_BACKUP)


def _opened(folder, open_it, settings, monkeypatch, left_out=()):
    with closing(sqlite3.connect(folder / "home/venire.sqlite3")) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        names = [t for (t,) in tables if not t.startswith(("sqlite_", "django_migr", *left_out))]
        keys = _keys(database.cursor(), names)
    with monkeypatch.context() as patch:
        patch.setenv("VENIRE_HOME", str(folder / "home"))
        settings.SECRET_KEY = home.secret_key()
    open_it()
    held = json.loads((folder / "held.json").read_text())
    api = Client(headers={"Authorization": f"Token {held['token']}"})
    yield SimpleNamespace(folder=folder, keys=keys, api=api, **held)
    ContentType.objects.clear_cache()


def _keys(cursor, tables):
    """Each table's first column is its key."""
    found = {}
    for table in tables:
        cursor.execute(f"SELECT * FROM {table}")
        found[table] = {row[0] for row in cursor.fetchall()}
    return found


def content(response):
    assert response.status_code == 200, response.getvalue()
    return response.getvalue()


def rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("way", ["upgraded", "restored"])
def test_a_stored_installation_is_whole_and_goes_on_where_it_was(way, archive, request):
    old = request.getfixturevalue(way)
    check_rows_and_exports(old)
    check_report_release_and_jobs(old)
    check_that_rating_goes_on(old)


def check_rows_and_exports(old):
    with connection.cursor() as cursor:
        now = _keys(cursor, old.keys)
    assert [table for table, keys in old.keys.items() if keys - now[table]] == []

    for route, text in json.loads((old.folder / "given.json").read_text()).items():
        table = route.split("/")[-2]
        header, *before = rows(text)
        columns, *after = rows(content(old.api.get(API + route)).decode())
        assert [name for name in columns if name in header] == header, route
        if table in TABLE_NAMES:  # as the schema and the snapshots have them
            assert columns[: len(ROWS[table])] == list(ROWS[table])
        kept = [columns.index(name) for name in header[: ESTIMATED.get(table)]]
        after = [[row[n] for n in kept] for row in after]
        before = [row[: len(kept)] for row in before]
        assert before, route
        if table == "payments":  # 0.1.0 listed pay for simulated people, as all of these are
            before = [[*row[:2], "simulated", row[3], "0", *row[5:]] for row in before]
        if table in ESTIMATED:
            assert [row for row in before if row not in after] == [], route
        else:
            assert after == before, route


def check_that_rating_goes_on(old):
    browser = Client()
    browser.cookies.load(old.cookies)
    sent = browser.post(old.page, old.form | {"appeal": "4"}, follow=True)
    [address] = re.findall(r'<img[^>]* src="([^"]+)"', content(sent).decode())
    assert Image.open(io.BytesIO(content(browser.get(address)))).size == (64, 48)
    assert Client().post(old.personal_link).url == old.page
    assert Client().post(old.entry_link).url.startswith("/rate/")

    def changes():
        page = old.api.get(f"{API}taste/ratings/changes/", {"cursor": old.cursor}).json()
        old.cursor = page["cursor"]
        return page["results"]

    [new] = changes()
    assert (new["value"], new["status"]) == (4, "counted")
    exclusion = {"rater": new["rater"], "reason": "A test."}
    content(old.api.post(f"{API}taste/pools/us/exclusions/", exclusion, "application/json"))
    assert changes() == [new | {"status": "excluded"}]
    browser.post(old.page + "withdraw/")
    assert [(c["rating"], c["status"]) for c in changes()] == [(new["rating"], "withdrawn")]


def check_report_release_and_jobs(old):
    assert b"simulated" in content(old.api.get(f"{API}taste/report/"))
    Snapshot.objects.all().delete()
    figures = old.api.get(f"{API}taste/results/", {"pool": "us"}).json()["results"]
    means = [f["value"] for f in figures if f["metric"] == "mean" and not f["judge"]]
    assert means == [pytest.approx(51 / 18)]  # tests/support/releases.py has the answers

    bundle = content(old.api.get(f"{API}taste/releases/1/bundle/"))
    assert zipfile.ZipFile(io.BytesIO(bundle)).testzip() is None
    waiting = Job.objects.get(state=Job.State.WAITING)
    run_waiting_jobs()
    waiting.refresh_from_db()
    assert waiting.result["outcome"] in ("verified", "corrected"), waiting.result


def test_its_study_file_loads_again_and_changes_nothing(upgraded):
    def state():
        routes = ("study-file/", "items/", "ratings/?status=all", "judgments/")
        return [upgraded.api.get(f"{API}everything/{route}").json() for route in routes]

    before = state()
    run_command("load", upgraded.folder / "studies/everything/study.yaml")
    assert state() == before


def test_what_it_imported_can_be_undone(upgraded):
    listed = upgraded.api.get(f"{API}everything/imports/").json()["results"]
    assert [each["table"] for each in listed] == ["judgments", "norms", "ratings", "ratings"]
    for each in listed:
        run_command("import", "everything", "--undo", each["number"])
    study = Study.objects.get(name="everything")
    assert [judge.name for judge in study.judges.all()] == ["scripted"]
    assert upgraded.api.get(f"{API}everything/norms/").json()["results"] == []
    assert not study.ratings.exists()  # all are simulated


def test_its_invitations_know_who_made_them(upgraded):
    [invitation] = Invitation.objects.all()
    assert invitation.invited_by.username == "owner"


def test_its_release_counts_judgments_by_item(upgraded):
    assert upgraded.api.get(f"{API}taste/releases/1/").json()["judgments"] == 6


def test_its_next_release_has_the_files_and_columns_of_its_first(upgraded, tmp_path):
    with zipfile.ZipFile(bundle_in(upgraded.folder)) as archive:
        files = [name.partition("/")[2] for name in archive.namelist()]
        first = json.loads(archive.read("taste-v1/manifest.json"))
    later = released(Study.objects.get(name="taste"), tmp_path)
    manifest = json.loads((later / "manifest.json").read_text())
    assert [file for file in files if not (later / file).exists()] == []
    assert first.keys() <= manifest.keys()
    for part in ("data", "figures"):
        for name, table in first[part].items():
            columns = list(table["columns"].items())
            assert list(manifest[part][name]["columns"].items())[: len(columns)] == columns


def test_the_command_finds_the_database_and_the_images_in_its_home(upgraded_once):
    with zipfile.ZipFile(upgraded_once / "taste.zip") as archive:
        images = [name for name in archive.namelist() if name.endswith((".png", ".webp", ".jpg"))]
        assert [Image.open(archive.open(name)).size for name in images] == [(64, 48)] * 6
