import pytest
from click.testing import CliRunner
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.answering import answer, logged
from tests.support.rating import join, rate
from tests.support.studies import PROLIFIC, pools
from tests.support.team import api, member
from venire.analytics.snapshots import take_snapshot
from venire.annotation.annotators import finish
from venire.annotation.assignment import next_assignment
from venire.annotation.crowd.panels import Arrival, join_from_panel
from venire.annotation.ratings import skip_item
from venire.platform.cli import exclude, extra, import_, invite, judge, payments, report
from venire.platform.jobs import run_waiting_jobs

pytestmark = pytest.mark.django_db
API = "/api/v1/studies/taste"


def post(client, path, **body):
    return client.post(f"{API}/{path}/", body, content_type="application/json")


def outcome(client, accepted):
    assert accepted.status_code == 202
    run_waiting_jobs()
    return client.get(accepted["Location"]).json()


def from_panel(study, panel_id):
    return join_from_panel(study.pools.get(name="us"), "prolific", Arrival(panel_id, {}))


def test_a_lead_reviews_excludes_and_pays_their_pool_through_the_api(load):
    study = load(items=6, pools=pools(panel=PROLIFIC, bonus_per_item=0.5))
    for person in (careful := from_panel(study, "careful"), hasty := from_panel(study, "hasty")):
        rate(person)
        finish(person)
    careful.ratings.update(seconds=20)
    hasty.ratings.update(seconds=0.2)
    lead = api(study, "lead", "us")
    rows = lead.get(f"{API}/pools/us/annotators/").json()["results"]
    assert [(r["panel_id"], r["review"]["flags"]) for r in rows] == [
        *[("careful", []), ("hasty", ["speed"])]
    ]
    page = member(study, "lead", "us").get("/studies/taste/annotators/").text
    assert page.index("hasty") < page.index("careful")

    assert post(lead, "pools/us/exclusions", rater="hasty", reason="Jo is a bot").json()[
        "excluded_at"
    ]
    bonuses = lead.get(f"{API}/pools/us/payments/", {"list": "bonus"})
    assert bonuses.getvalue() == b"careful,3.00\n"
    assert bonuses["Content-Disposition"] == 'attachment; filename="taste-us-bonus.txt"'
    assert post(lead, "pools/us/reinstatements", rater=str(hasty)).json()["excluded_at"] is None
    assert post(lead, "pools/us/exclusions", rater="nobody", reason="x").status_code == 400
    assert lead.get(f"{API}/pools/cn/annotators/").status_code == 404
    assert logged(study) == [
        ("excluded an annotator", f"{hasty} in us"),
        ("exported a payment list", "bonus, for us"),
        ("undid an exclusion", f"{hasty} in us"),
    ]


def test_a_viewer_can_neither_read_nor_guess_a_panel_id_or_a_personal_link(load):
    study = load()
    editor = api(study, "editor")
    [invited] = post(editor, "pools/us/invitations", names=["Invitee One"]).json()["results"]
    assert editor.get(f"{API}/pools/us/invitations/").json()["results"] == [invited]
    assert invited["link"] in member(study, "editor").get("/studies/taste/annotators/").text
    for client, address in (
        (member(study, "viewer"), "/studies/taste/annotators/"),
        (api(study, "viewer"), f"{API}/pools/us/annotators/"),
    ):
        listed = client.get(address).text
        assert invited["rater"] in listed
        assert "Invitee" not in listed
        assert invited["link"] not in listed
        assert invited["rater"] not in client.get(address, {"search": "Invitee"}).text


def test_reported_problems_are_listed_per_pool(load):
    study = load(items=1)
    person = join(study, "cn")
    skip_item(annotator=person, assignment=next_assignment(person), problem="No <image>")
    script = api(study, "viewer")
    assert script.get(f"{API}/pools/us/problems/").json()["results"] == []
    assert script.get(f"{API}/pools/cn/problems/").json()["results"] == [
        {"item": "i0", "rater": str(person), "text": "No <image>"}
    ]
    assert "No &lt;image" in member(study, "viewer").get("/studies/taste/annotators/?pool=cn").text


def test_extra_ratings_are_ordered_as_a_job(load):
    study = load(pools=pools(1))
    answer(study, "us", appeal=[3, 5, 3, 3])
    answer(study, "cn", appeal=[3, 1, 2, 3])
    editor = api(study, "editor")
    assert post(editor, "extra-ratings", question="taste").status_code == 400
    take_snapshot(study)
    ordered = post(editor, "extra-ratings", question="appeal", items=1, ratings=2)
    assert outcome(editor, ordered)["result"]["items"] == ["i1"]
    assert logged(study) == [("ordered extra ratings", "on appeal; items: 1, ratings of each: 2")]
    assert "Out of date" in member(study, "viewer").get("/studies/taste/extra/").text


def test_judges_are_estimated_run_stopped_and_cancelled(load, model_server):
    judges = [{"name": name, "model": f"openai/{name}"} for name in ("gpt-a", "gpt-b", "other")]
    study = load(judges=judges)
    editor = api(study, "editor")
    estimate = outcome(editor, post(editor, "judge-estimate", judge="gpt*"))["result"]["judges"]
    assert [(row["judge"], row["calls"]) for row in estimate] == [("gpt-a", 4), ("gpt-b", 4)]
    assert "Appealing?" in member(study, "editor").get("/studies/taste/judge-estimate/").text
    assert not model_server.requests

    post(editor, "judge-runs", judge="gpt*")
    post(editor, "judge-runs", judge="gpt-a", action="stop")
    post(editor, "judge-runs", judge="gpt-b", action="cancel")
    post(editor, "judge-runs", judge="other", action="retry")
    runs = editor.get(f"{API}/judge-runs/").json()["results"]
    assert [run["state"] for run in runs] == ["stopped", "cancelled", "waiting"]
    assert [detail for _, detail in logged(study)] == ["gpt-a, gpt-b", "gpt-a", "gpt-b", "other"]
    assert post(editor, "judge-runs", judge="none").status_code == 400


def test_an_upload_is_imported_with_its_reading_options_and_then_removed(load):
    study = load()
    editor = member(study, "editor")
    content = "图片,工人,appeal\ni0,甲,4\ni1,甲,99\ni2,甲,2\n".encode("gb18030")
    options = {"columns": "item=图片\r\nrater=工人", "pool": "cn", "missing": "99"}
    options |= {"encoding": "gb18030", "table": "ratings", "questions": "appeal"}
    upload = SimpleUploadedFile("评分" * 100 + ".csv", content)
    job = editor.post("/studies/taste/import/", {"file": upload, **options})
    run_waiting_jobs()
    assert "Imported ratings: 2 added" in editor.get(job.url, follow=True).text
    assert sorted(rating.answers["appeal"] for rating in study.ratings.all()) == [2, 4]
    assert default_storage.listdir("imports") == ([], [])
    assert editor.post("/studies/taste/import/", {"table": "ratings"}).status_code == 400


def test_a_faulty_upload_names_its_file_and_row_and_stores_nothing(load):
    study = load()
    editor = api(study, "editor")

    def send(rows):
        upload = SimpleUploadedFile("mine.csv", b"item,judge,question,value\n" + rows)
        return outcome(
            editor, editor.post(f"{API}/imports/", {"file": upload, "table": "judgments"})
        )

    [problem] = send(b"i0,j,appeal,3\nnope,j,appeal,3\n")["problems"]
    assert (problem["file"], problem["place"]) == ("mine.csv", "row 3")
    assert (study.judges.count(), default_storage.listdir("imports")[1]) == (0, [])
    assert send(b"i0,j,appeal,3\n")["result"]["added"] == 1
    assert logged(study) == [
        ("imported judgments", "mine.csv: 1 added, 0 revised, 0 already there")
    ]


def test_the_commands_write_to_the_log_too(load, tmp_path):
    study = load(pools=pools(1), judges=[{"name": "j", "model": "openai/m"}])
    study.judges.update(is_wanted=True)
    ratings = tmp_path / "r.csv"
    ratings.write_text("item,rater,pool,question,value\ni0,a,us,appeal,1\ni0,b,cn,appeal,5\n")
    for module, *arguments in (
        (import_, str(ratings)),
        (extra, "appeal"),
        (exclude, "us", "a", "--reason", "bot"),
        (invite, "us", "Invitee"),
        (payments, "us"),
        (judge, "--stop"),
        (report, "--format", "csv"),
    ):
        CliRunner().invoke(module.command, ["taste", *arguments], catch_exceptions=False)
    assert [action.split()[0] for action, _ in logged(study)] == [
        *("imported", "ordered", "excluded", "invited", "exported", "stopped", "exported")
    ]
