import pytest
from playwright.sync_api import expect

from tests.support.answering import answer
from tests.support.studies import APPEAL
from venire.accounts.credentials import get_or_create_owner, sign_in_link
from venire.analytics.report import folds
from venire.analytics.snapshots import take_snapshot

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_fold_is_fetched_when_it_is_opened_and_never_from_a_newer_report(
    load, live_server, open_page, monkeypatch
):
    monkeypatch.setenv("VENIRE_URL", live_server.url)
    monkeypatch.setattr(folds, "MAX_WHOLE", 0)
    study = load(questions=[APPEAL | {"name": name} for name in "abc"])
    answer(study, "us", **dict.fromkeys("abc", (1, 2, 3, 5)))
    take_snapshot(study)
    page, address = open_page(sign_in_link(get_or_create_owner())), "/studies/taste/report/"
    page.goto(live_server.url + address)
    second, third = (page.locator(f"[data-fold=question-{number}]") for number in (2, 3))
    assert second.locator("table").count() == 0

    page.route("**/*open=*", lambda route: route.abort(), times=1)
    second.locator("summary").click()
    expect(second.get_by_role("link", name="Try again")).to_be_visible()
    second.locator("summary").click()
    second.locator("summary").click()
    expect(second.get_by_text("Agreement within each pool")).to_be_visible()
    assert (page.url, third.locator("table").count()) == (live_server.url + address, 0)

    answer(study, "cn", **dict.fromkeys("abc", (5, 4, 1, 1)))
    take_snapshot(study)
    third.locator("summary").click()
    page.wait_for_url("**/?open=question-3#question-3-fold")
    expect(page.locator("#question-3").get_by_text("Do the pools agree?")).to_be_visible()
