import pytest

from tests.support.answering import logged
from tests.support.panel import from_panel
from tests.support.rating import join, rate
from tests.support.scripting import API, post
from tests.support.studies import PROLIFIC, pools
from tests.support.team import api, member
from venire.annotation.assignment import next_assignment
from venire.annotation.people.outcomes import finish
from venire.annotation.ratings import skip_item

pytestmark = pytest.mark.django_db


def test_a_lead_reviews_excludes_and_pays_their_pool_through_the_api(load):
    study = load(items=6, pools=pools(panel=PROLIFIC, bonus_per_item=0.5))
    for person in (careful := from_panel(study, "careful"), hasty := from_panel(study, "hasty")):
        rate(person)
        finish(person, "complete")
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


def test_excluding_someone_on_a_later_page_leads_back_to_that_page(load, admin_client):
    study = load()
    last = [join(study) for _ in range(21)][-1]
    page = "/studies/taste/annotators/?pool=us&page=2"
    assert 'name="page" value="2"' in admin_client.get(page).text
    posted = {"rater": last.pseudonym, "reason": "a bot", "page": 2}
    assert admin_client.post("/studies/taste/pools/us/exclusion/", posted).url == page
