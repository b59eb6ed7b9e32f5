"""Ids reach nobody who may not see them, and whoever is erased stays erased."""

from pathlib import Path

import pytest
from django.db import connection

from tests.support.importing import import_path
from tests.support.panel import from_panel, listed, panel_study
from tests.support.rating import rate
from tests.support.scenes import run_command
from tests.support.scripting import API, post
from tests.support.studies import APPEAL
from tests.support.team import api, member
from tests.support.visitor import Visitor
from venire.annotation.assignment import next_assignment
from venire.annotation.models import Annotator, Assignment, PanelIdentity
from venire.annotation.pages.identity import personal_path
from venire.annotation.people import masking
from venire.annotation.people.annotators import exclude
from venire.annotation.people.erasure import erase
from venire.annotation.people.masking import masked
from venire.annotation.people.panels import Arrival, invite, join_from_panel
from venire.annotation.ratings import skip_item

pytestmark = pytest.mark.django_db

QUESTIONS = [APPEAL, {"name": "why", "type": "text", "text": "Why?"}]
WORKER = "A2XK9PQ7ZL3M"


@pytest.fixture
def study(load):
    return panel_study(load, quota=3, questions=QUESTIONS)


@pytest.fixture
def import_workers(study, tmp_path):
    rows = f"i0,{WORKER},us,appeal,2\ni0,r1,us,appeal,4\ni0,r1,us,why,like {WORKER.lower()}"
    (path := tmp_path / "mturk.csv").write_text(f"item,rater,pool,question,value\n{rows}\n")
    return lambda: import_path(study, path)


def all_that_a_viewer_sees(study):
    script, browser = api(study, "viewer"), member(study, "viewer")
    routes = ("ratings/?status=all", "raters/", "pools/us/problems/", "pools/us/annotators/")
    replies = [script.get(f"{API}/{route}") for route in (*routes, "ratings/changes/")]
    replies.append(browser.get("/studies/taste/annotators/"))
    replies += [browser.get(f"/studies/taste/items/{item.pk}/") for item in study.items.all()]
    assert {reply.status_code for reply in replies} == {200}
    return " ".join(reply.text for reply in replies).lower()


def test_an_id_or_a_personal_link_is_masked_wherever_it_is_typed(study):
    ann, bo = from_panel(study, "5f00a1"), from_panel(study, "4711")
    rate(ann, 1, appeal=1, why=f"My id is 5F00A1, and my link {personal_path(ann)}")
    rate(bo, 1, appeal=1, why="I am 4711, and 我的朋友是5f00a1。")
    skip_item(annotator=bo, assignment=next_assignment(bo), problem="Tell 5f00a1")
    exclude(bo, reason="4711 is the same person as 5f00a1")
    seen = all_that_a_viewer_sees(study)
    assert [name for name in ("5f00a1", " 4711", ann.secret.lower()) if name in seen] == []
    assert "[removed] is the same person as [removed]" in seen


def test_a_name_is_masked_and_ordinary_words_are_not(study):
    pool = study.pools.get()
    invite(pool, ["Mary Smith"])
    join_from_panel(pool, "prolific", Arrival("TESTING", {"lang": "CHINESE", "arm": "group_2"}))
    why = "Chinese people in group_2 are protesting, says "
    rate(from_panel(study, "5f00a1"), 1, appeal=1, why=why + "mary smith")
    assert study.ratings.get().answers["why"] == why + "[removed]"


def test_the_secrets_of_those_who_join_between_two_texts_are_masked(study, load):
    ann, pool = from_panel(study, "5f00a1"), study.pools.get()
    why = "Ask 5f00b2, Mary Smith, 5f00c3 or session-0123456789"
    assert masked(why, ann) == why
    bo = join_from_panel(pool, "prolific", Arrival("5f00b2", {"visit": "session-0123456789"}))
    invite(pool, ["Mary Smith"])
    from_panel(load(name="other"), "5f00c3")
    assert masked(why, ann) == "Ask [removed], [removed], 5f00c3 or [removed]"
    assert masked(bo.secret, ann) == "[removed]"


def test_a_person_whose_row_was_committed_out_of_turn_is_masked(study, monkeypatch):
    monkeypatch.setattr(masking, "CHECK_SECONDS", 0)
    pool = study.pools.get()
    ann = Annotator.objects.create(pk=1000, pool=pool)
    assert masked("first", ann) == "first"
    bo = Annotator.objects.create(pk=999, pool=pool)
    assert masked(bo.secret, ann) == "[removed]"
    PanelIdentity.objects.create(annotator=bo, study=study, panel="file", panel_id=WORKER)
    assert masked(WORKER, ann) == "[removed]"  # an import on SQLite writes them in two steps


def test_one_id_is_erased_from_the_panel_and_from_files_alike(study, import_workers):
    import_workers()
    rate(from_panel(study, WORKER.lower()), 1)
    post(api(study, "owner"), "pools/us/erasures", rater=WORKER.lower())
    import_workers()
    assert list(Annotator.objects.values_list("pseudonym", flat=True)) == ["r1"]


def test_an_id_that_was_typed_before_its_owner_joined_goes_when_they_are_erased(study):
    bo = from_panel(study, "5f00b2")
    rate(bo, 1, appeal=1, why="Invite 5f00a1")
    skip_item(annotator=bo, assignment=next_assignment(bo), problem="Ask 5f00a1")
    exclude(bo, reason="Same as 5f00a1")
    erase(from_panel(study, "5f00a1"))
    assert "5f00a1" not in all_that_a_viewer_sees(study)
    assert Assignment.objects.exclude(problem="").get().problem == "Ask [removed]"


def test_imported_workers_get_pseudonyms_that_only_those_who_pay_can_resolve(study, import_workers):
    import_workers()
    assert import_workers().unchanged == 2
    assert WORKER.lower() not in all_that_a_viewer_sees(study)
    worker = Annotator.objects.exclude(pseudonym="r1").get()
    assert f"{WORKER},{worker},imported" in listed(study, "everyone")
    assert listed(study, "approve") + listed(study, "bonus") == ""


@pytest.mark.parametrize("name", [WORKER, "r1"])
def test_the_owner_erases_an_imported_person_and_the_file_cannot_bring_them_back(
    study, import_workers, name
):
    import_workers()
    assert post(api(study, "editor"), "pools/us/erasures", rater=name).status_code == 403
    assert post(api(study, "owner"), "pools/us/erasures", rater=name).status_code == 204
    assert study.pools.get().slots.get(item__name="i0").free == 2
    assert "annotators who were erased" in str(import_workers().notices)
    assert (Annotator.objects.count(), study.ratings.count()) == (1, 1)


@pytest.mark.django_db(transaction=True)
def test_an_exclusion_outlasts_a_withdrawal(study, link):
    page = (visitor := Visitor()).join(url := link(study) + "?PROLIFIC_PID=5f00a1")
    exclude(Annotator.objects.get(), reason="a bot")
    visitor.submit(visitor.open(page.url + "withdraw/"))
    assert "has been erased" in visitor.open(url).text
    assert "has been erased" in visitor.open(url, page.forms[0][1]).text
    assert not Annotator.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_erased_words_are_gone_from_the_disk(study):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's files are its own")

    def on_disk():
        database = Path(connection.settings_dict["NAME"])
        files = b"".join(path.read_bytes() for path in database.parent.glob(f"{database.name}*"))
        return [word in files for word in (b"my-own-words", b"5f00d6")]

    rate(from_panel(study, "5f00d6"), 1, appeal=1, why="my-own-words")
    assert on_disk() == [True, True]
    run_command("erase", "taste", "us", "5f00d6", "--yes")
    assert on_disk() == [False, False]
