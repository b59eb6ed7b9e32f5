"""Edits and imports are prepared while others go on, and are still all or nothing."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection

from tests.support.importing import import_path
from tests.support.rating import join, rate
from tests.support.studies import APPEAL, pools, write_study
from venire.accounts.access import Access
from venire.annotation import locks, slots, transactions
from venire.annotation.assignment import next_assignment
from venire.annotation.models import Annotator, Assignment, Rating, Slot
from venire.annotation.people.annotators import exclude
from venire.annotation.people.erasure import erase
from venire.imports import ratings as importing
from venire.imports import services as import_services
from venire.problems import InputError
from venire.studies import services as study_services
from venire.studies.loading import services as loading
from venire.studies.study_files import editable_document

pytestmark = pytest.mark.django_db(transaction=True)
IS_SQLITE = connection.vendor == "sqlite"


@pytest.fixture
def elsewhere():
    """Starts a function on a connection of its own, and returns its future."""

    def run(function):
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as threads:
        yield lambda function: threads.submit(run, function)


@pytest.fixture
def meanwhile(monkeypatch, elsewhere):
    """Has `other` run elsewhere, just after the first call of a module's function."""

    def arrange(module, name, other, *, waits=True):
        original, started = getattr(module, name), []

        def interrupted(*arguments, **options):
            result = original(*arguments, **options)
            monkeypatch.setattr(module, name, original)
            started.append(elsewhere(other))
            if waits:
                started[0].result(30)
            return result

        monkeypatch.setattr(module, name, interrupted)
        return started

    return arrange


@pytest.fixture
def import_rows(tmp_path):
    def run(study, *rows):
        path = tmp_path / f"{threading.get_ident()}.csv"
        path.write_text("\n".join(["item,rater,pool,appeal", *rows]), encoding="utf-8")
        return import_path(study, path)

    return run


def items(count, **cells):
    return [{"item": f"i{n}", "prompt": f"Prompt {n}", **cells} for n in range(count)]


def assert_places_add_up(quota):
    taken = Counter(Rating.objects.filter(status="counted").values_list("slot", flat=True))
    taken.update(Assignment.objects.filter(state="leased").values_list("slot", flat=True))
    stored = {pk: rest for pk, *rest in Slot.objects.values_list("pk", "quota", "free")}
    assert stored == {pk: [quota, max(0, quota - taken[pk])] for pk in stored}


def test_people_rate_while_a_quota_is_raised(load, meanwhile, monkeypatch):
    monkeypatch.setattr(slots, "REACH", 8)
    study = load(items=items(30, note="old"), pools=pools(1))
    first, second = join(study), join(study)
    rate(first, 2)
    step = (loading, "EditWriter") if IS_SQLITE else (loading.EditWriter, "store_ahead")
    meanwhile(*step, lambda: (rate(second, 2), next_assignment(first)))
    load(items=items(30, note="new"), pools=pools(2))
    assert (study.ratings.count(), Assignment.objects.filter(state="leased").count()) == (4, 1)
    assert [item.metadata for item in study.items.all()] == [{"note": "new"}] * 30
    assert_places_add_up(2)


def test_the_free_places_follow_a_quota_that_falls_and_rises(load, import_rows):
    study = load(items=4, pools=pools(2))
    import_rows(study, *(f"i{n},{rater},us,1" for n in range(4) for rater in "abc"[:n]))
    next_assignment(join(study))
    for quota in (4, 1, 3):
        load(items=4, pools=pools(quota))
        assert_places_add_up(quota)


def test_a_rating_that_comes_while_an_edit_is_prepared_refuses_all_of_it(load, meanwhile):
    annotator = join(study := load(items=items(2, note="old")))
    meanwhile(loading, "EditWriter", lambda: rate(annotator, 1))
    with pytest.raises(InputError, match="has ratings"):
        load(items=items(2, note="new"), pools=pools(5), questions=[APPEAL | {"name": "other"}])
    assert [item.metadata for item in study.items.all()] == [{"note": "old"}] * 2
    assert_places_add_up(3)


def test_two_loads_at_once_leave_the_study_as_one_of_them_has_it(load, meanwhile, tmp_path):
    study, other = load(items=2), write_study(tmp_path / "other", items=5, pools=pools(4))
    started = meanwhile(loading, "EditWriter", lambda: loading.load_study(other), waits=False)
    load(items=3, pools=pools(2))
    started[0].result(30)
    assert (study.items.count(), Slot.objects.count()) == (5, 10)  # the second waits for the first
    assert_places_add_up(4)


def test_people_rate_while_another_study_is_created(load, meanwhile):
    annotator = join(study := load())
    meanwhile(loading, "EditWriter", lambda: rate(annotator, 1))
    other = load(name="other", items=4)
    assert (study.ratings.count(), Slot.objects.filter(item__study=other).count()) == (1, 8)
    assert_places_add_up(3)


def test_a_study_that_someone_else_creates_meanwhile_is_edited(load, meanwhile, tmp_path):
    other = write_study(tmp_path / "other", items=5, pools=pools(4))
    started = meanwhile(loading, "EditWriter", lambda: loading.load_study(other))
    study = load(items=3, pools=pools(2))
    assert study == started[0].result().study
    assert (study.items.count(), Slot.objects.count()) == (3, 6)
    assert_places_add_up(2)


def test_an_edit_in_the_browser_lets_people_rate_and_undoes_no_other_edit(load, meanwhile):
    annotator = join(study := load())
    document, version = editable_document(study.spec), study_services.version_of(study)
    meanwhile(loading, "EditWriter", lambda: rate(annotator, 1))
    study_services.revise_study(Access.of_command_line(study), document | {"pools": pools(4)})
    assert_places_add_up(4)
    with pytest.raises(study_services.EditedMeanwhileError):
        study_services.revise_study(Access.of_command_line(study), document, version=version)


def test_people_rate_while_ratings_are_imported(load, meanwhile, import_rows, monkeypatch):
    monkeypatch.setattr(slots, "REACH", 8)
    annotator = join(study := load(items=30, pools=pools(2)))
    step = (importing, "_stage_pool") if IS_SQLITE else (slots, "recount_out_of_reach")
    meanwhile(*step, lambda: (rate(annotator, 2), next_assignment(annotator)))
    import_rows(study, *(f"i{n},a,us,{1 + n % 5}" for n in range(30)))
    given = study.ratings.exclude(annotator=annotator)
    answers = dict(given.values_list("slot__item__name", "answers__appeal"))
    assert (answers, study.ratings.count()) == ({f"i{n}": 1 + n % 5 for n in range(30)}, 32)
    assert_places_add_up(2)


def test_someone_who_is_erased_or_excluded_during_an_import_stays_so(load, meanwhile, import_rows):
    import_rows(study := load(), "i0,gone,us,1", "i0,bot,us,2")
    gone, bot = (Annotator.objects.get(identity__panel_id=name) for name in ("gone", "bot"))
    started = meanwhile(
        importing, "_stage_pool", lambda: (erase(gone), exclude(bot, reason="Bot")), waits=False
    )
    import_rows(study, "i1,gone,us,1", "i1,bot,us,2", "i1,new,us,3")
    started[0].result(30)
    stored = sorted(study.ratings.values_list("annotator__identity__panel_id", "status"))
    assert stored == [("bot", "excluded"), ("bot", "excluded"), ("new", "counted")]
    assert_places_add_up(3)


def test_two_imports_at_once_store_nothing_twice(load, meanwhile, import_rows):
    study, rows = load(), ("i0,a,us,1", "i1,b,cn,2")
    started = meanwhile(importing, "_stage_pool", lambda: import_rows(study, *rows), waits=False)
    added = [import_rows(study, *rows).added, started[0].result(30).added]
    assert (sorted(added), study.ratings.count(), Annotator.objects.count()) == ([0, 2], 2, 2)


def test_an_import_whose_scale_is_edited_meanwhile_leaves_nothing(load, meanwhile, import_rows):
    study = load()
    meanwhile(import_services, "_read", lambda: load(questions=[APPEAL | {"points": 3}]))
    with pytest.raises(InputError, match="edited since"):
        import_rows(study, "i0,a,us,5")
    assert (Rating.objects.count(), Annotator.objects.count(), study.imports.count()) == (0, 0, 0)


def test_a_web_thread_gives_up_on_a_lock_and_can_try_again(load, elsewhere, monkeypatch):
    monkeypatch.setattr(transactions, "WEB_WAIT_SECONDS", 0.05)
    annotator = join(study := load())

    def request():
        transactions.limit_lock_waits()
        return next_assignment(annotator)

    with locks.lock_study(study.pk), pytest.raises(OperationalError, match="lock"):
        elsewhere(request).result(30)
    assert elsewhere(request).result(30).number == 1
