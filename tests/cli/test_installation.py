import json
import os
import time
import zipfile

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import IntegrityError, connection
from django.db.migrations import Migration
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from tests.support.scenes import run_command
from tests.surface.archives import FIRST, unpack
from venire.annotation.models import Annotator, Study
from venire.platform.operations.backup import restoring
from venire.platform.operations.backup.restoring import restore_backup
from venire.platform.operations.migrating import apply_all_migrations, schema_transaction
from venire.platform.operations.scheduled import clean_up


@pytest.mark.django_db
def test_a_database_that_a_newer_venire_has_upgraded_is_refused(load, tmp_path):
    load()
    MigrationRecorder(connection).record_applied("annotation", "9999_later")
    for command in (["token"], ["backup", tmp_path / "b.zip"]):
        said = run_command(*command, fails=True).output
        assert "A newer Venire has upgraded this database (annotation.9999_later)" in said


@pytest.fixture
def old_backup(transactional_db, tmp_path, monkeypatch, settings):
    """Gives the tests' database, of either kind, the tables and rows of the first release."""
    settings.UPGRADE_BACKUPS = tmp_path / "backups"
    backup = unpack(FIRST, tmp_path) / "backup.zip"
    with monkeypatch.context() as patch:
        patch.setattr(restoring, "apply_all_migrations", lambda: None)
        patch.setattr(restoring, "_record_restore", lambda _: None)
        # These need the later tables.
        patch.setattr(restoring, "hooks", lambda name: [])
        patch.setattr(restoring, "delete_restored_hidden_rows", lambda: None)
        restore_backup(backup, lambda *_: None)
    # The first release knew this migration only by its earlier name.
    MigrationRecorder(connection).record_unapplied("annotation", "0001_status_changes")
    yield backup
    with schema_transaction():
        apply_all_migrations()
    ContentType.objects.clear_cache()


def tables_in(backup):
    """Each table's rows by column, and the migrations that the tables had."""
    with zipfile.ZipFile(backup) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        tables = {
            name: [
                dict(zip(table["columns"], json.loads(line), strict=True))
                for line in archive.read(f"tables/{name}.jsonl").splitlines()
            ]
            for name, table in manifest["tables"].items()
        }
    return tables, manifest["migrations"], manifest["files"]


def test_an_upgrade_backs_up_first_and_one_that_fails_changes_nothing(
    old_backup, tmp_path, monkeypatch, settings
):
    run_command("backup", tmp_path / "by-hand.zip")
    old = tables_in(tmp_path / "by-hand.zip")
    tables, migrations, files = tables_in(old_backup)
    assert {name: len(rows) for name, rows in old[0].items()} == {
        name: len(rows) for name, rows in tables.items()
    }
    assert [each for each in old[1] if each in migrations] == old[1]  # `backup` migrated nothing
    assert old[2] == files

    settings.UPGRADE_BACKUPS.write_text("not a folder")
    assert "was not upgraded, because" in run_command("links", "taste", fails=True).stderr
    settings.UPGRADE_BACKUPS.unlink()

    due = len(MigrationLoader(None).graph.nodes) - len(old[1])
    apply, applied = Migration.apply, []

    def fail_at_the_last(migration, *arguments, **options):
        applied.append(state := apply(migration, *arguments, **options))
        if len(applied) == due:
            raise IntegrityError("two rows are alike\nDETAIL: more")
        return state

    with monkeypatch.context() as patch:
        patch.setattr(Migration, "apply", fail_at_the_last)
        said = run_command("links", "taste", fails=True).stderr
    assert "could not be upgraded: two rows are alike. Nothing has changed" in said
    assert "imports_import" not in connection.introspection.table_names()

    said = run_command("links", "taste").stderr
    latest = max(settings.UPGRADE_BACKUPS.iterdir())
    assert (str(latest) in said, latest.stat().st_mode & 0o077) == (True, 0)
    assert tables_in(latest) == old
    assert Study.objects.get(name="taste").imports.count() == 3
    assert run_command("links", "taste").stderr == ""


@pytest.mark.django_db
def test_an_upgrade_hides_the_ids_that_the_first_release_showed(old_backup):
    first = [("annotation", "0001_initial")]
    old = MigrationLoader(None).project_state(first).apps
    people = old.get_model("annotation", "Annotator").objects
    known = people.get(identity__panel_id="example-0")
    people.filter(pk=known.pk).update(exclusion_reason="Same as example-0")
    worker = people.create(pool=known.pool, pseudonym="A2XK9PQ7ZL3M", source="imported")
    idle = people.create(pool=known.pool, outcome="complete")
    with schema_transaction():
        apply_all_migrations()
    now = Annotator.objects.in_bulk()
    assert now[known.pk].exclusion_reason == "Same as [removed]"
    assert now[worker.pk].identity.panel_id == "A2XK9PQ7ZL3M" != now[worker.pk].pseudonym
    assert now[idle.pk].outcome == "full"
    assert len(set(Study.objects.values_list("erasure_key"))) == Study.objects.count() > 1


@pytest.mark.django_db
def test_few_of_the_backups_of_upgrades_are_kept_and_not_for_long(settings, tmp_path):
    folder = settings.UPGRADE_BACKUPS = tmp_path
    names = [f"before-upgrade-2026-01-0{day}-120000.zip" for day in (1, 2, 3)]
    for name in (*names, "before-upgrade.zip"):
        (folder / name).touch()
    clean_up()
    assert sorted(path.name for path in folder.glob("*.zip")) == [*names[1:], "before-upgrade.zip"]
    for path in folder.glob("*.zip"):
        os.utime(path, (time.time() - 31 * 86400,) * 2)
    clean_up()
    assert [path.name for path in folder.glob("*.zip")] == ["before-upgrade.zip"]
