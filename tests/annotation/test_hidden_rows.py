"""What everyone else sees and may do while an import's rows are hidden."""

import multiprocessing
from contextlib import contextmanager

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection, connections
from django.utils import timezone

from tests.support.importing import import_path
from tests.support.panel import from_panel, listed, panel_study
from tests.support.rating import join, rate
from tests.support.scenes import run_command
from tests.support.scripting import API
from tests.support.studies import pools
from tests.support.team import api
from venire.accounts.access import Access
from venire.analytics.tables import reading
from venire.annotation import locks, staging, transactions
from venire.annotation.assignment import next_assignment
from venire.annotation.models import HiddenRange, PaymentLine, Rating
from venire.annotation.pages.identity import annotator_path, personal_path
from venire.annotation.people.erasure import erase, stored_marks
from venire.annotation.people.withdrawal import finish_withdrawals
from venire.exports import changes as feed
from venire.extra_ratings.services import order_extra_ratings
from venire.hooks import hooks
from venire.imports import services
from venire.platform.operations.backup.restoring import restore_backup
from venire.platform.operations.backup.taking import write_backup
from venire.problems import InputError

pytestmark = pytest.mark.django_db(transaction=True)
only_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite hides rows")


@pytest.fixture
def add(tmp_path, monkeypatch):
    monkeypatch.setattr(transactions, "PAUSE_SECONDS", 0)

    def run(study, rows):
        (path := tmp_path / "r.csv").write_text(
            "\n".join(["item,rater,pool,appeal", *rows.split()])
        )
        return import_path(study, path)

    return run


@pytest.fixture
def importing(add):
    """Holds an import in another process just before its switch, and lets it end afterwards."""

    @contextmanager
    def hold(study, rows):
        context, switch = multiprocessing.get_context("fork"), services.switch_over
        staged, go_on = context.Semaphore(0), context.Semaphore(0)

        def run():
            def switch_later(*arguments):
                staged.release()
                go_on.acquire(timeout=60)
                switch(*arguments)

            services.switch_over = switch_later
            add(study, rows)

        connection.close()
        (process := context.Process(target=run)).start()
        try:
            assert staged.acquire(timeout=60)
            yield process
        finally:
            go_on.release()
            process.join()
        assert process.exitcode <= 0

    return hold


@pytest.fixture
def impatient(monkeypatch):
    """Makes this thread a web thread whose time is up at once."""
    monkeypatch.setitem(vars(connections["default"]), "lock_wait_seconds", 0)


def undo_without_deleting(study, number):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(locks, "delete_hidden_rows", lambda _: None)
        services.undo_import(Access.of_command_line(study), number)


@only_sqlite
def test_a_live_import_is_not_swept_away_and_no_cursor_passes_it(load, importing, impatient):
    reader, other = api(study := load(items=2), "viewer"), api(load(name="other"), "viewer")
    with importing(study, "i0,a,us,1 i1,a,us,2"):
        rate(join(study), 1)
        locks.delete_abandoned_rows()
        for route in ("ratings/changes/", "ratings/", "pools/us/annotators/?allow_stale=true"):
            assert reader.get(f"{API}/{route}").status_code == 503
        for route in ("ratings/changes", "ratings"):
            assert other.get(f"{API.replace('taste', 'other')}/{route}/").status_code == 200
    given = reader.get(f"{API}/ratings/changes/").json()["results"]
    assert [row["value"] for row in given] == [1, 2, 3]


@only_sqlite
def test_an_erasure_gives_up_on_an_import_and_its_leftovers_until_it_can_be_whole(
    load, importing, impatient
):
    rate(person := join(study := load(items=2)))
    with importing(study, "i0,a,us,1 i1,a,us,2") as process:
        with pytest.raises(OperationalError, match="another change"):
            erase(person)
        process.kill()
    for left in reversed(range(1, HiddenRange.objects.count())):
        with pytest.raises(OperationalError, match="are deleted"):
            erase(person)
        assert (HiddenRange.objects.count(), person.ratings.count()) == (left, 2)
    erase(person)
    assert not Rating._base_manager.exists()


@pytest.mark.parametrize("erased_by", ["worker", "command", "reload"])
def test_a_withdrawal_during_an_import_is_taken_at_once_and_carried_out_afterwards(
    load, importing, client, erased_by
):
    study = panel_study(load, bonus_per_item=0.1)
    rate(person := from_panel(study, "5f00a1"), 1)
    held, home = next_assignment(person), annotator_path(person)
    client.post(personal_path(person))
    with importing(study, "i0,a,us,1"):
        choice = {"_give_up_pay": "1"} if erased_by == "worker" else {}
        page = client.post(f"{home}withdraw/", choice, follow=True)
        assert "Your data will be erased" in page.text
        assert "will be erased" in client.get(personal_path(person), follow=True).text
        late = client.post(home, {"_assignment": held.pk}, headers={"Venire-Background": "1"})
        assert (late["Venire-Refused"], person.ratings.count()) == ("withdrawn", 1)
        assert len(stored_marks()) == 1
        assert listed(study, "bonus") == ("" if choice else "5f00a1,0.10\n")
    if erased_by == "worker":
        for _, chore in (chore for chores in hooks("chores") for chore in chores()):
            chore()
    elif erased_by == "command":
        run_command("links", "taste")
    else:
        client.get(home)
    assert list(study.ratings.values_list("annotator__source", flat=True)) == ["imported"]
    assert PaymentLine.objects.filter(panel_id="5f00a1").count() == (erased_by != "worker")
    assert "Your data has been erased" in client.get(home).text


def test_a_withdrawal_outlasts_a_file_store_that_fails(load, client, settings, tmp_path):
    rate(person := join(load()), 1)
    client.post(personal_path(person))
    (store := tmp_path / "not-a-folder").touch()
    settings.MEDIA_ROOT = store
    assert "will be erased" in client.post(annotator_path(person, "withdraw"), follow=True).text
    store.unlink()
    finish_withdrawals()
    assert (Rating.objects.count(), len(stored_marks())) == (0, 1)


@only_sqlite
def test_hidden_ratings_finish_no_item_for_extra_ratings(load, add):
    add(study := load(items=1, pools=pools(2)), "i0,a,us,1 i0,b,cn,5")
    add(study, "i0,c,us,1 i0,d,cn,5")
    undo_without_deleting(study, 2)
    with pytest.raises(InputError, match="No further item is finished"):
        order_extra_ratings(Access.of_command_line(study), question="appeal", items=1, ratings=2)


@only_sqlite
def test_the_admin_lists_no_placement_of_a_hidden_rating(load, add, admin_client):
    add(study := load(items=1), "i0,a,us,1")
    add(study, "i0,b,us,2")
    taxonomy = study.taxonomies.create(question="why", grouped_at=timezone.now(), answers_found=2)
    kept, _ = (taxonomy.placements.create(rating=each) for each in study.ratings.order_by("pk"))
    undo_without_deleting(study, 2)
    listed = admin_client.get("/admin/taxonomy/placement/").context["cl"]
    assert (listed.result_count, list(listed.result_list)) == (1, [kept])


@only_sqlite
def test_a_stored_report_outlasts_a_killed_import_and_goes_with_an_undo(load, add, importing):
    add(study := load(items=1), "i0,a,us,1")
    study.snapshots.create(ratings=1, as_of=timezone.now(), finished_at=timezone.now())
    with importing(study, "i0,b,us,2") as process:
        process.kill()
    locks.delete_abandoned_rows()
    assert (HiddenRange.objects.count(), study.snapshots.count()) == (0, 1)
    undo_without_deleting(study, 1)
    assert study.snapshots.count() == 0


def test_a_cursor_past_an_import_is_refused_by_a_backup_from_its_middle(
    load, importing, tmp_path, monkeypatch
):
    def changes(cursor):
        return reader.get(f"{API}/ratings/changes/", {"cursor": cursor})

    reader = api(study := load(items=2), "viewer")
    rate(person := join(study), 1)
    before = changes("0-0").json()["cursor"]
    with importing(study, "i0,a,us,1"):
        rate(person, 1)
        with monkeypatch.context() as patch:
            patch.setattr(reading, "WAIT_SECONDS", 0)  # the import outlasts the backup's patience
            write_backup(tmp_path / "backup.zip", lambda *_: None)
    after = changes(before).json()["cursor"]
    call_command("flush", interactive=False)
    restore_backup(tmp_path / "backup.zip", lambda *_: None)
    assert changes(after).status_code == 409
    if connection.vendor == "sqlite":  # which knows where the import began
        assert [row["value"] for row in changes(before).json()["results"]] == [3]


def test_the_feed_does_not_end_halfway_through_an_import(load, add, monkeypatch):
    add(study := load(items=2), "i0,a,us,1")
    cursor, settle = feed.changes_since(study, (0, 0), 100).cursor, feed.last_settled_id

    def import_once_settled(*arguments):
        last = settle(*arguments)
        monkeypatch.setattr(feed, "last_settled_id", settle)
        add(study, "i0,a,us,2 i1,a,us,3")
        return last

    monkeypatch.setattr(feed, "last_settled_id", import_once_settled)
    statuses, has_more = {1: "counted"}, True
    while has_more:
        page = feed.changes_since(study, cursor, 100)
        cursor, has_more = page.cursor, page.has_more
        named = (dict(zip(feed.COLUMNS, row, strict=True)) for row in page.rows)
        statuses |= {row["value"]: row["status"] for row in named}
    assert statuses == {1: "superseded", 2: "counted", 3: "counted"}


@pytest.mark.parametrize("step", [1, 4, 1500])
def test_an_undo_deletes_scattered_rows_and_none_between_them(load, add, monkeypatch, step):
    monkeypatch.setattr(staging, "DELETED_A_STEP", step)
    rows = [f"i{n},a,us,3" for n in range(10)]
    add(study := load(items=10), " ".join(rows))
    add(study, " ".join(rows[n] for n in (1, 5, 8)))
    services.undo_import(Access.of_command_line(study), 1)
    left = Rating._base_manager.values_list("slot__item__name", flat=True)
    assert (sorted(left), HiddenRange.objects.count()) == (["i1", "i5", "i8"], 0)
