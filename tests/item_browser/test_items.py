import io
from urllib.parse import urlsplit

import pandas as pd
import pytest
from PIL import Image

from tests.support.answering import answer
from tests.support.crowd_study import CLICKS, crowd_study
from tests.support.rating import join, rate
from tests.support.studies import APPEAL, KIND, pools
from tests.support.team import api, member
from venire.analytics.snapshots import take_snapshot
from venire.analytics.tables.norms import NormsTable
from venire.annotation.people.annotators import exclude
from venire.imports.judgments import import_judgments
from venire.imports.norms import stage_norms
from venire.imports.rows import store_table

pytestmark = pytest.mark.django_db
API = "/api/v1/studies/taste/item-summaries/"
ITEMS = [
    {"item": "i0", "prompt": "Crème brûlée", "domain": "food"},
    {"item": "i1", "prompt": "月饼 <script>", "domain": "food"},
    {"item": "i2", "prompt": "Barn, 100% red", "domain": "house"},
    {"item": "i3", "prompt": "Tulou", "domain": "house"},
]


@pytest.fixture
def study(load):
    """Gaps in appeal, cn minus us: 0, -4, 1, -2. The judge's errors against us: -2, 0, 1, 0."""
    questions = [APPEAL | {"rationale": "optional"}, KIND]
    study = load(
        items=[dict(row) for row in ITEMS], images=True, questions=questions, pools=pools(4)
    )
    for us, cn in ((2, 3), (4, 5), (2, 3), (4, 5)):
        why = {"appeal.rationale": [None, "Looks <b>festive</b>", None, None]}
        answer(study, "us", appeal=[3, 5, us, 4], kind=["food", "food", "art", "art"], **why)
        why = {"appeal.rationale": [None, "太甜了", None, None]}
        answer(study, "cn", appeal=[3, 1, cn, 2], kind=["food", "food", "toy", "art"], **why)
    said = {"appeal": [1, 5, 4, 4], "kind": ["food", "food", "art", "toy"]}
    rows = [(f"i{n}", "oracle", q, v) for q, values in said.items() for n, v in enumerate(values)]
    import_judgments(study, pd.DataFrame(rows, columns=["item", "judge", "question", "value"]), "")
    return study


def names(client, **query):
    return [row["item"] for row in client.get(API, query).json()["results"]]


def test_items_are_searched_filtered_and_sorted(study, monkeypatch):
    script = api(study, "viewer")
    assert names(script) == ["i0", "i1", "i2", "i3"]
    for search, found in (("CRÈME", "i0"), ("月饼", "i1"), ("%", "i2"), ("house tulou", "i3")):
        assert names(script, search=search) == [found]
    assert names(script, search="prompt") == []
    assert names(script, where="domain=house", sort="contested") == ["i3", "i2"]

    rows = script.get(API, {"sort": "contested"}).json()["results"]
    assert [(r["item"], r["gap"]["size"]) for r in rows] == [
        *[("i1", -4), ("i3", -2), ("i2", 1), ("i0", 0)]
    ]
    assert [(p["name"], p["mean"], p["n"]) for p in rows[0]["pools"]] == [
        ("us", 5, 4),
        ("cn", 1, 4),
    ]
    assert names(script, contested="true") == ["i1"]  # cn scores lower, which explains i3

    rows = script.get(API, {"sort": "error", "pool": "us"}).json()["results"]
    assert [(r["item"], r["error"]) for r in rows] == [("i0", -2), ("i2", 1), ("i1", 0), ("i3", 0)]
    assert names(script, sort="error", pool="cn")[0] == "i1"
    assert names(script, sort="error", question="kind")[0] == "i3"
    assert names(script, sort="contested", question="kind")[0] == "i2"

    monkeypatch.setattr("venire.item_browser.api.PAGE_SIZE", 3)
    first = script.get(API).json()
    assert [row["item"] for row in script.get(first["next"]).json()["results"]] == ["i3"]
    for wrong in ({"question": "x"}, {"judge": "x"}, {"where": "colour=red"}, {"pool": "x"}):
        assert script.get(API, wrong).status_code == 400

    viewer = member(study, "viewer")
    page = viewer.get("/studies/taste/items/", {"sort": "contested"}).text
    assert page.index("月饼 &lt;script&gt;") < page.index("Tulou") < page.index("Crème")
    assert "<dd>−4.00</dd>" in page
    assert "<dd>−2.00</dd>" in viewer.get("/studies/taste/items/", {"sort": "error"}).text
    assert "There is no question" in viewer.get("/studies/taste/items/?question=x").text


def test_an_item_shows_the_counted_answers_and_reasons_beside_the_judges(study):
    exclude(study.pools.get(name="us").annotators.earliest("pk"), reason="bot")
    item = study.items.get(name="i1")
    shown = api(study, "viewer").get(f"/api/v1/studies/taste/item-summaries/{item.pk}/").json()
    appeal, kind = shown["questions"]
    us, cn = appeal["pools"]
    assert [tally["count"] for tally in us["counts"]] == [0, 0, 0, 0, 3]
    assert (us["mean"], cn["mean"], kind["pools"][0]["mean"]) == (5, 1, None)
    assert [(one["text"], one["answer"]) for one in cn["reasons"]] == [("太甜了", "1")] * 4
    assert [(one["judge"], one["value"]) for one in appeal["judges"]] == [("oracle", 5)]

    take_snapshot(study)
    page = member(study, "viewer").get(f"/studies/taste/items/{item.pk}/").text
    for expected in ("Looks &lt;b&gt;festive", "太甜了", "oracle", "differ on this item"):
        assert expected in page


def test_a_lead_sees_neither_the_other_pool_nor_a_judge_nor_an_order_by_them(study):
    take_snapshot(study)
    item = study.items.get(name="i1").pk
    lead, script = member(study, "lead", "us"), api(study, "lead", "us")
    for response in (
        lead.get("/studies/taste/items/"),
        lead.get(f"/studies/taste/items/{item}/"),
        script.get(API),
        script.get(f"/api/v1/studies/taste/item-summaries/{item}/"),
    ):
        assert "月饼" in response.text
        for hidden in ("太甜了", "oracle", "contested", ">cn<", '"cn"'):
            assert hidden not in response.text
    for query in ({"sort": "contested"}, {"sort": "error"}, {"contested": "true"}):
        assert script.get(API, query).status_code == 403
    assert script.get(API, {"pool": "cn"}).status_code == 400


def test_images_are_for_the_members_of_their_own_study(load):
    study, other = load(images=True), load(name="other")
    item = study.items.first().pk
    path = f"{item}/images"
    for client, root in (
        (member(study, "lead", "us"), f"/studies/taste/items/{path}"),
        (api(study, "viewer"), f"/api/v1/studies/taste/item-summaries/{item}/images"),
    ):
        image = client.get(f"{root}/1/")
        assert Image.open(io.BytesIO(image.content)).size == (64, 48)
        assert {client.get(f"{root}/{n}/").status_code for n in (0, 2)} == {404}
    assert member(other, "owner").get(f"/studies/other/items/{path}/1/").status_code == 404


@pytest.mark.parametrize("question", [APPEAL, {"name": "why", "type": "text", "text": "Why?"}])
def test_items_can_be_browsed_before_anyone_has_rated(load, question):
    study = load(questions=[question])
    assert names(api(study, "viewer"), sort="contested") == ["i0", "i1", "i2", "i3"]
    assert "Prompt 3" in member(study, "viewer").get("/studies/taste/items/").text


@pytest.mark.parametrize("form", ["safety", "comparison"])
def test_compound_questions_are_browsed_field_by_field(load, form):
    study = load(**crowd_study(form, items=2, pools=pools(), checks=None, screening=None))
    answers = {name: value for name, value in CLICKS[form] if name in study.spec.form.fields}
    rate(join(study, "us"), **answers)
    rate(join(study, "cn"), 1, **answers)
    script, viewer = api(study, "viewer"), member(study, "viewer")
    for question in answers:
        rows = script.get(API, {"question": question, "sort": "contested"}).json()["results"]
        assert [row["gap"] and row["gap"]["size"] for row in rows] == [0, None, None]
        assert rows[0]["pools"][0]["majority"] == str(answers[question])
    assert "3 items" in viewer.get("/studies/taste/items/", {"question": question}).text
    assert question in viewer.get(f"/studies/taste/items/{study.items.first().pk}/").text


def test_a_pool_of_published_norms_has_gaps_too(load):
    study = load(items=2)
    answer(study, "us", appeal=[2, 2])
    rows = [("i0", "cn", "appeal", 2.5, 1, 40), ("i1", "cn", "appeal", 4.25, 1, 40)]
    store_table(stage_norms, study, pd.DataFrame(rows, columns=NormsTable.columns), "norms.csv")
    script = api(study, "viewer")
    first, _ = script.get(API, {"sort": "contested"}).json()["results"]
    assert (first["item"], first["gap"]["size"]) == ("i1", 2.25)
    _, cn = script.get(urlsplit(first["url"]).path).json()["questions"][0]["pools"]
    assert (cn["norm"], cn["mean"], cn["n"]) == (True, 4.25, 40)
