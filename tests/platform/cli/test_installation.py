import pytest
from django.db import IntegrityError, connection
from django.db.migrations.recorder import MigrationRecorder

from tests.support.scenes import run_command
from venire.platform.cli import installation

pytestmark = pytest.mark.django_db


def test_a_database_that_a_newer_venire_has_upgraded_is_refused():
    MigrationRecorder(connection).record_applied("annotation", "9999_later")
    said = run_command("token", fails=True).output
    assert "A newer Venire has upgraded this database (annotation.9999_later)" in said


def test_an_upgrade_that_fails_is_one_message(monkeypatch):
    def fail(*_, **__):
        raise IntegrityError("two rows are alike\nDETAIL: more")

    MigrationRecorder(connection).record_unapplied("sessions", "0001_initial")
    monkeypatch.setattr(installation, "call_command", fail)
    said = run_command("token", fails=True).output
    assert "could not be upgraded: two rows are alike. See docs/upgrading.md." in said
