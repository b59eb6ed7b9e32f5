"""A large change is written in steps, yet is all or nothing wherever its process is killed."""

import multiprocessing
import os
import signal
from itertools import count

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import OperationalError, connection

from tests.support.importing import import_path
from tests.support.rating import join, rate
from venire.accounts.access import Access
from venire.analytics.fingerprint import data_state
from venire.analytics.tables.judgments import JudgmentsTable
from venire.analytics.tables.norms import NormsTable
from venire.analytics.tables.ratings import RatingsTable
from venire.annotation import locks, staging, transactions
from venire.annotation.models import HiddenRange, Study
from venire.exports.changes import changes_since
from venire.imports import services
from venire.imports.services import undo_import
from venire.platform.operations.backup.restoring import restore_backup
from venire.platform.operations.backup.taking import write_backup

pytestmark = pytest.mark.django_db(transaction=True)
only_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite hides rows")

# A first file, and a second that repeats a row, revises one and adds some.
FILES = {
    "ratings": (
        "item,rater,pool,appeal",
        "i0,a,us,1 i1,a,us,1",
        "i0,a,us,1 i1,a,us,2 i2,a,us,3 i0,b,us,4 i1,b,us,5",
    ),
    "judgments": ("item,judge,appeal", "i0,j,1 i1,j,1", "i0,j,1 i1,j,2 i0,k,4"),
    "norms": (
        "item,pool,question,mean,sd,n",
        "i0,us,appeal,1,1,9",
        "i0,us,appeal,2,1,9 i1,us,appeal,3,1,9",
    ),
}


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr(staging, "STEP_ROWS", 3)
    monkeypatch.setattr(staging, "DELETED_A_STEP", 4)
    monkeypatch.setattr(transactions, "PAUSE_SECONDS", 0)


@pytest.fixture
def add(tmp_path):
    def run(study, table, number):
        path = tmp_path / f"{number}.csv"
        path.write_text("\n".join([FILES[table][0], *FILES[table][number].split()]))
        return import_path(study, path, "judgments" if table == "judgments" else "ratings")

    return run


def finishes(work, commits):
    """Runs `work` in a process that is killed just before it would make one more commit."""

    def run():
        made, commit = count(), connection.commit

        def commit_or_die():
            if next(made) == commits:
                os.kill(os.getpid(), signal.SIGKILL)
            commit()

        connection.commit = commit_or_die
        work()

    connection.close()
    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode == 0


def rows(manager):
    """Returns every table's rows, as the manager of this name gives them."""
    models = (m for m in apps.get_models() if m.__module__.startswith("venire."))
    return {
        model.__name__: list(getattr(model, manager).order_by("pk").values())
        for model in models
        if model is not HiddenRange
    }


def seen():
    tables = (RatingsTable, JudgmentsTable, NormsTable)
    return rows("objects"), [
        (data_state(study), [list(table(study).rows()) for table in tables])
        for study in Study.objects.all()
    ]


def kill_until_it_finishes(work, moments):
    """Checks that nothing shows or stays until the work's last step, which it then lets pass."""
    before, stored = seen(), rows("_base_manager")
    for commits in moments:
        if finishes(work, commits):
            return commits
        assert seen() == before
        locks.delete_abandoned_rows()
        assert (rows("_base_manager"), HiddenRange.objects.count()) == (stored, 0)


@pytest.mark.parametrize("table", FILES)
def test_a_killed_import_shows_nothing_and_leaves_nothing(load, add, table):
    add(study := load(items=3), table, 1)
    moments = count() if table == "ratings" else [2 * (connection.vendor == "sqlite"), 100]
    steps = kill_until_it_finishes(lambda: add(study, table, 2), moments)
    assert steps > 3 or connection.vendor != "sqlite"
    assert rows("objects") == rows("_base_manager")
    counts = {"ratings": (3, 1, 1), "judgments": (1, 1, 1), "norms": (1, 1, 0)}[table]
    assert study.imports.values_list("added", "revised", "unchanged").get(number=2) == counts


@only_sqlite
def test_an_undo_is_whole_from_its_first_commit_and_the_feed_withdraws_all_of_it(load, add):
    add(study := load(items=3), "ratings", 1)
    before, free = list(RatingsTable(study).rows()), rows("objects")["Slot"]
    add(study, "ratings", 2)
    imported, cursor = seen(), changes_since(study, (0, 0), 100).cursor
    assert not finishes(lambda: undo_import(Access.of_command_line(study), 2), 0)
    assert seen() == imported
    assert not finishes(lambda: undo_import(Access.of_command_line(study), 2), 1)
    assert (list(RatingsTable(study).rows()), rows("objects")["Slot"]) == (before, free)
    assert [person["rated_count"] for person in rows("objects")["Annotator"]] == [2]
    assert rows("objects") != rows("_base_manager")
    changes = changes_since(study, cursor, 100).rows
    assert sum("withdrawn" in row for row in changes) == 4
    assert rows("objects") == rows("_base_manager")


@only_sqlite
def test_a_rating_given_after_a_killed_import_stays_when_that_is_run_again(load, add):
    annotator = join(study := load(items=3))
    assert not finishes(lambda: add(study, "ratings", 2), 3)
    rate(annotator, 1)
    assert add(study, "ratings", 2).added == 5
    assert (len(rows("_base_manager")["Rating"]), annotator.ratings.count()) == (6, 1)
    assert len(changes_since(study, (0, 0), 100).rows) == 6


@only_sqlite
def test_a_backup_from_the_middle_of_an_import_restores_none_of_it(load, add, tmp_path):
    study, stored = load(items=3), rows("_base_manager")
    assert not finishes(lambda: add(study, "ratings", 2), 3)
    write_backup(tmp_path / "backup.zip", lambda *_: None)
    call_command("flush", interactive=False)
    restore_backup(tmp_path / "backup.zip", lambda *_: None)
    assert rows("_base_manager") | {"Restore": []} == stored


@only_sqlite
def test_an_import_whose_rows_were_swept_away_stores_none_of_the_rest(load, add, monkeypatch):
    study, record = load(items=3), services.record_import

    def record_and_lose_a_step(*arguments):
        record(*arguments)
        staging._delete_first_rows([HiddenRange.objects.latest("pk")])

    before = rows("_base_manager")
    monkeypatch.setattr(services, "record_import", record_and_lose_a_step)
    with pytest.raises(OperationalError, match="Nothing was stored"):
        add(study, "ratings", 2)
    assert rows("_base_manager") == before
