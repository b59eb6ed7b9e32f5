import csv
import io
import threading

import jsonschema
import pytest
from django.db import connection

from tests.support.rating import join, let_lapse, rate, submit
from tests.support.studies import APPEAL, KIND, pools
from venire.annotation.assignment import next_assignment
from venire.annotation.locks import writing_to
from venire.platform.accounts.credentials import issue_token, owner
from venire.platform.studies import import_judgments_file
from venire.spec.tables import ReadOptions

pytestmark = pytest.mark.django_db

BASE = "/api/v1/studies/taste/"


@pytest.fixture
def api(client):
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(owner())}"
    return client


def csv_rows(response):
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode())))


def test_pages_read_while_ratings_arrive_miss_nothing_and_repeat_nothing(load, api):
    study = load(items=8, questions=[APPEAL, KIND])
    rate(annotator := join(study), 3, appeal=4, kind="art")
    seen, url = [], f"{BASE}ratings/?page_size=3"
    while url:
        page = api.get(url).json()
        seen += [(row["item"], row["question"]) for row in page["results"]]
        rate(annotator, 2, appeal=4, kind="art")
        url = page["next"]
    assert sorted(seen) == [(f"i{n}", q) for n in range(8) for q in ("appeal", "kind")]


@pytest.mark.django_db(transaction=True)
def test_a_page_waits_for_a_rating_whose_id_is_not_yet_committed(load, api):
    study = load()
    given = next_assignment(slow := join(study))
    inserted, may_commit = threading.Event(), threading.Event()

    def submit_slowly():
        with writing_to(study.pk):
            submit(slow, given)
            inserted.set()
            may_commit.wait(5)
        connection.close()

    (thread := threading.Thread(target=submit_slowly)).start()
    inserted.wait(5)
    threading.Timer(0.5, may_commit.set).start()
    assert len(api.get(f"{BASE}ratings/").json()["results"]) == 1
    thread.join()


def test_csv_is_streamed_and_awkward_names_stay_text(load, api):
    names = ["007", "1e3", "1.10", "NA"]
    study = load(items=[{"item": name, "prompt": "x"} for name in names], pools=[{"name": "NO"}])
    rate(join(study, "NO"))
    rows = csv_rows(api.get(f"{BASE}ratings/?format=csv", headers={"Accept": "text/csv"}))
    assert list(rows[0])[:5] == ["item", "rater", "pool", "question", "value"]
    assert {(row["item"], row["pool"], row["value"]) for row in rows} == {
        (name, "NO", "3") for name in names
    }


def test_surplus_ratings_come_only_when_asked_for(load, api):
    study = load(items=1, pools=pools(1))
    let_lapse(late := next_assignment(join(study)))
    rate(join(study))
    submit(late.annotator, late)
    for query, expected in (("", ["counted"]), ("?status=all", ["counted", "surplus"])):
        assert [
            r["status"] for r in api.get(f"{BASE}ratings/{query}").json()["results"]
        ] == expected


def test_results_are_computed_from_the_ratings(load, api, tmp_path):
    study = load(items=2)
    rate(join(study), appeal=2)
    rate(join(study), appeal=3)
    (path := tmp_path / "j.csv").write_text(
        "item,judge,question,value\ni0,j,appeal,4\ni1,j,appeal,2"
    )
    import_judgments_file(study, path, ReadOptions())
    rows = api.get(f"{BASE}results/").json()["results"]
    figures = {
        row["metric"]: row["value"] for row in rows if (row["pool"], row["judge"]) == ("us", "j")
    }
    assert (figures["mae"], figures["bias"]) == pytest.approx((1.0, 0.5))

    schema = api.get("/api/v1/schema/").json()
    for table in ("ratings", "judgments", "items", "results"):
        declared = schema["components"]["schemas"][f"{table.title()}Row"]["properties"]
        for row in api.get(f"{BASE}{table}/").json()["results"]:
            assert list(row) == list(declared)
            for name, cell in row.items():
                if not (cell is None and declared[name].get("nullable")):
                    jsonschema.validate(cell, schema | declared[name])


@pytest.mark.parametrize("table", ["ratings", "judgments", "norms", "results"])
def test_a_study_with_no_ratings_has_empty_tables(load, api, table):
    load()
    assert api.get(f"{BASE}{table}/").json() == {"next": None, "results": []}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("taste/ratings/?cursor=x", 400),
        ("taste/ratings/?page_size=0", 400),
        ("taste/ratings/?format=pdf", 400),
        ("taste/results/?by=nothing", 400),
        ("other/ratings/", 404),
    ],
)
def test_a_bad_request_gets_a_reason_in_json(load, api, path, status):
    rate(join(load()))
    response = api.get(f"/api/v1/studies/{path}")
    assert (response.status_code, response["Content-Type"]) == (status, "application/json")
