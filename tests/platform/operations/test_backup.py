import json
import threading
import zipfile

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import JSONField, Value

from tests.support.rating import join, rate
from tests.support.scenes import run_command
from tests.support.scripting import API
from tests.support.studies import APPEAL
from tests.support.team import api
from venire.analytics.tables import reading
from venire.annotation.models import Annotator, Rating
from venire.annotation.people.erasure import erase
from venire.exports.services import open_table
from venire.platform.operations.backup.restoring import restore_backup
from venire.platform.operations.backup.taking import stored_names
from venire.platform.operations.scheduled import back_up_daily, back_up_to
from venire.problems import InputError

pytestmark = pytest.mark.django_db(transaction=True)

AWKWARD = '=1+1 "quoted"\n\u200fسلام 好 🥮 \\u0041 %s'


def quietly(*_):
    pass


@pytest.fixture
def study(load):
    note = {"name": "note", "type": "text", "text": "Why?"}
    study = load(images=True, questions=[APPEAL, note])
    rate(join(study), 3, appeal=4, note=AWKWARD)
    return study


@pytest.fixture
def empty(settings, tmp_path):
    def make_empty():
        call_command("flush", interactive=False)
        settings.MEDIA_ROOT = tmp_path / "new-media"

    return make_empty


def everything():
    models = [
        m
        for m in apps.get_models(include_auto_created=True)
        if m._meta.app_label not in ("operations", "exports")
    ]
    rows = {m._meta.label: list(m._base_manager.order_by("pk").values()) for m in models}
    return rows, {name: read(name) for name in stored_names()}


def read(name):
    with default_storage.open(name) as stream:
        return stream.read()


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["manifest.json"])
    change(entries, manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (entries | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize("record", ["a later backup", "the old home", "none"])
def test_a_later_withdrawal_is_applied_again_or_the_restore_says_so(
    study, empty, tmp_path, settings, record
):
    back_up_to(backup := tmp_path / "monday.zip", quietly)
    erase(Annotator.objects.get())
    if record == "a later backup":
        back_up_to(tmp_path / "tuesday.zip", quietly)
    (home := tmp_path / "old").mkdir()
    settings.MEDIA_ROOT.rename(home / "files")
    empty()
    done = run_command("restore", backup, *["--erasures-from", home] * (record == "the old home"))
    assert Rating.objects.count() == (3 if record == "none" else 0)
    assert f"applied again: {int(record != 'none')}." in done.stderr


def test_every_row_and_file_comes_back_and_rating_goes_on(study, empty, tmp_path):
    Annotator.objects.update(screening=Value(None, JSONField()), promised_bonus="0.1234")
    before, exported = everything(), list(open_table(study, "ratings").rows())
    back_up_to(tmp_path / "b.zip", quietly)
    empty()
    User.objects.create_superuser("owner")  # as `venire serve` does

    restore_backup(tmp_path / "b.zip", quietly)

    assert everything() == before
    assert len(before[1]) == 8
    assert list(open_table(study, "ratings").rows()) == exported
    assert Annotator.objects.filter(screening__isnull=False, questionnaire__isnull=True).exists()
    assert len(rate(join(study), appeal=2, note="More")) == 4
    assert (tmp_path / "b.zip").stat().st_mode & 0o077 == 0


def test_the_tables_are_those_of_one_instant_and_nobody_waits(study, empty, tmp_path):
    def rate_elsewhere():
        rate(join(study, "cn"), 1, appeal=1, note="Late")
        connection.close()

    def meanwhile(step, done, total):
        if step == "Tables" and done <= 3:
            thread = threading.Thread(target=rate_elsewhere)
            thread.start()
            thread.join(20)
            assert not thread.is_alive()

    before = everything()
    back_up_to(tmp_path / "b.zip", meanwhile)
    assert Rating.objects.count() == 6
    empty()
    restore_backup(tmp_path / "b.zip", quietly)
    assert everything() == before


def test_files_that_come_grow_or_go_during_the_backup_are_in_it(empty, tmp_path):
    for name in ("goes", "grows"):
        default_storage.save(name, ContentFile(b"half"))

    def meanwhile(step, done, total):
        if (step, done) == ("Files", 2):
            default_storage.delete("goes")
            (tmp_path / "media" / "grows").write_bytes(b"half and half")
            default_storage.save("comes", ContentFile(b"new"))

    back_up_to(tmp_path / "b.zip", meanwhile)
    empty()
    restore_backup(tmp_path / "b.zip", quietly)
    assert everything()[1] == {"comes": b"new", "goes": b"half", "grows": b"half and half"}


def test_a_restore_that_was_killed_in_a_file_works_again_and_brings_adapters_back(
    study, empty, tmp_path, monkeypatch
):
    monkeypatch.setenv("VENIRE_MODELS", str(tmp_path / "models"))
    for name in ("trained/grpo-1/weights", "trained/grpo-1/.lock", "downloaded/weights"):
        (tmp_path / "models" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "models" / name).write_text("hours")
    before = everything()
    back_up_to(tmp_path / "b.zip", quietly)
    empty()
    monkeypatch.setenv("VENIRE_MODELS", str(models := tmp_path / "new-models"))
    (first, content), (second, _), *_ = before[1].items()
    default_storage.save(first, ContentFile(content[:10]))
    default_storage.save(second, ContentFile(b"another image"))

    with pytest.raises(InputError, match="holds another of that name"):
        restore_backup(tmp_path / "b.zip", quietly)
    default_storage.delete(second)
    default_storage.save(second, ContentFile(b""))
    restore_backup(tmp_path / "b.zip", quietly)

    assert everything() == before
    found = {str(p.relative_to(models)): p.read_text() for p in models.rglob("*") if p.is_file()}
    assert found == {"trained/grpo-1/weights": "hours"}


@pytest.fixture
def changes(study):
    reader = api(study, "viewer")
    return lambda cursor: reader.get(f"{API}/ratings/changes/", {"cursor": cursor})


def test_after_a_restore_no_judge_spends_and_no_cursor_skips_ratings(
    study, changes, empty, tmp_path
):
    study.judges.create(name="running", is_wanted=True)
    at_the_backup = changes("0-0").json()["cursor"]
    back_up_to(tmp_path / "b.zip", quietly)
    rate(join(study), 1, appeal=1, note="Lost")
    later = changes(at_the_backup).json()["cursor"]
    empty()
    restore_backup(tmp_path / "b.zip", quietly)
    rate(join(study), 2, appeal=5, note="New")

    assert study.judges.get().is_wanted is False
    assert changes(later).status_code == 409
    caught_up = changes(at_the_backup).json()
    assert [row["value"] for row in caught_up["results"]] == [5, "New"] * 2
    assert changes(caught_up["cursor"]).json()["results"] == []

    back_up_to(tmp_path / "second.zip", quietly)  # whose ids have passed those of `later`
    empty()
    restore_backup(tmp_path / "second.zip", quietly)
    assert changes(later).status_code == 409
    assert changes(caught_up["cursor"]).json()["results"] == []


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only it commits ids out of order")
def test_a_cursor_past_a_slow_change_of_status_is_refused_by_a_backup_from_before_its_commit(
    study, changes, empty, tmp_path, monkeypatch
):
    monkeypatch.setattr(reading, "WAIT_SECONDS", 0)
    rate(slow := join(study, "cn"), 1, appeal=1, note="Slow")
    begun, go_on = threading.Event(), threading.Event()

    def exclude_slowly():
        with transaction.atomic():
            slow.ratings.update(status="excluded")
            begun.set()
            go_on.wait(30)
        connection.close()

    (writer := threading.Thread(target=exclude_slowly)).start()
    assert begun.wait(30)
    study.ratings.exclude(annotator=slow).update(status="excluded")
    back_up_to(tmp_path / "b.zip", quietly)
    go_on.set()
    writer.join()
    after = changes("0-0").json()["cursor"]
    empty()
    restore_backup(tmp_path / "b.zip", quietly)
    assert changes(after).status_code == 409


@pytest.mark.django_db(transaction=True, reset_sequences=True)
def test_a_backup_that_does_not_say_how_far_the_feed_was_serves_no_cursor_past_a_missing_id(
    study, changes, empty, tmp_path
):
    copy = Rating.objects.order_by("pk").last()
    copy.pk, copy.status = copy.pk + 2, "superseded"  # the id between is not committed yet
    copy.save()
    cursor = changes("0-0").json()["cursor"]
    back_up_to(path := tmp_path / "b.zip", quietly)
    rewrite(path, lambda _, manifest: manifest.pop("feed"))  # as version 0.1.0 wrote it
    empty()
    restore_backup(path, quietly)
    assert changes(cursor).status_code == 409


def test_a_bad_backup_is_refused_and_changes_nothing(study, empty, tmp_path):
    path, ratings = tmp_path / "b.zip", "tables/annotation_rating.jsonl"
    back_up_to(path, quietly)
    whole = path.read_bytes()
    with pytest.raises(InputError, match="would erase them"):
        restore_backup(path, quietly)
    empty()
    User.objects.create_superuser("owner")
    before = everything()

    def lose_annotators(entries, manifest):
        entries["tables/annotation_annotator.jsonl"] = b""
        manifest["tables"]["annotation_annotator"]["rows"] = 0

    def escape(entries, manifest):
        entries["files/../outside"] = b"x"
        manifest["files"] += 1

    for message, change in {
        "newer Venire": lambda _, manifest: manifest.update(format=2),
        "judges.9999_later": lambda _, m: m["migrations"].append(["judges", "9999_later"]),
        "has 0 of its 3 rows": lambda entries, _: entries.update({ratings: b""}),
        "annotation_rating, rows 1 to 3": lambda entries, _: entries.update({ratings: b"[1]\n"}),
        "does not fit": lambda _, m: m["tables"]["annotation_rating"]["columns"].pop(),
        "has 8 of its 9 files": lambda _, manifest: manifest.update(files=9),
        "rows that it lacks": lose_annotators,
        "outside the store": escape,
    }.items():
        path.write_bytes(whole)
        rewrite(path, change)
        with pytest.raises(InputError, match=message):
            restore_backup(path, quietly)
        assert everything() == before, message
    for damaged in (b"", b"item,rater\n", whole[:-200], whole[:120] + b"?" * 9 + whole[129:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            restore_backup(path, quietly)
        assert everything() == before


def test_daily_backups_replace_only_their_own_oldest(tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    others = ["venire-2020-01-03.zip", "before-upgrade.zip"]
    for name in ["venire-2020-01-01.zip", "venire-2020-01-02.zip", *others]:
        (folder / name).touch()
    back_up_daily(folder, keep=2)
    (today,) = {file.name for file in folder.iterdir()} - {*others}
    assert zipfile.is_zipfile(folder / today)
    assert all((folder / name).exists() for name in others)


def test_the_command_refuses_an_installation_with_no_study(load, tmp_path):
    assert "Check VENIRE_HOME" in run_command("backup", tmp_path / "a.zip", fails=True).stderr
    assert not (tmp_path / "a.zip").exists()
    load()
    assert "Wrote" in run_command("backup", tmp_path / "a.zip").stderr
