from itertools import product

import pytest
from django.db.models import F
from playwright.sync_api import expect

from tests.support.answering import answer
from tests.support.importing import import_path
from tests.support.studies import APPEAL, pools
from tests.support.team import member
from venire.analytics.models import Snapshot
from venire.analytics.snapshots import take_snapshot
from venire.jobs.queue import run_waiting_jobs

pytestmark = pytest.mark.django_db(transaction=True)


def signed_in(open_page, live_server, client):
    page, session = open_page(f"{live_server.url}/healthz", width=360), client.cookies["sessionid"]
    page.context.add_cookies(
        [{"name": session.key, "value": session.value, "url": live_server.url}]
    )
    return page


def test_gaps_and_a_cost_estimate_pass_axe_and_the_content_policy(
    load, live_server, open_page, audit
):
    """The study in test_researcher_pages has neither."""
    study = load(
        questions=[APPEAL | {"rationale": "optional"}],
        pools=pools(1),
        judges=[{"name": "j", "model": "openai/m"}],
    )
    answer(study, "us", appeal=[1, 2, 4, 5], **{"appeal.rationale": ["Too sweet"] * 4})
    answer(study, "cn", appeal=[5, 2, 4, 4])
    editor = member(study, "editor")
    editor.post("/studies/taste/extra/", {"question": "appeal", "items": 1, "ratings": 2})
    editor.post("/studies/taste/judges/all/estimate/")
    editor.post("/studies/taste/report/")
    run_waiting_jobs()

    page, refused = signed_in(open_page, live_server, editor), []
    page.on("console", lambda message: message.type == "error" and refused.append(message.text))
    item = f"items/{study.items.get(name='i0').pk}/"
    for path in ("extra/", "judges/all/estimate/", item):
        response = page.goto(f"{live_server.url}/studies/taste/{path}")
        assert (response.status, page.url.endswith(f"taste/{path}")) == (200, True)
        assert "default-src 'self'" in response.headers["content-security-policy"]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert audit(page) == [], path
    assert [text for text in refused if "Content Security Policy" in text] == []


def test_a_report_stays_open_leads_to_contested_items_and_an_import_is_undone(
    load, live_server, open_page, audit, tmp_path
):
    study, rows = load(items=12), ["item,rater,pool,question,value,IP"]
    for item, rater, pool in product(range(12), range(8), ("us", "cn")):
        value = 5 if (item, pool) == (0, "cn") else 1 + item % 4 + (rater == item % 8)
        rows.append(f"i{item},r{rater},{pool},appeal,{value},")
    (path := tmp_path / "ratings.csv").write_text("\n".join(rows))
    import_path(study, path)
    take_snapshot(study)
    Snapshot.objects.update(fingerprint="", as_of=F("finished_at"))  # people have rated since
    page = signed_in(open_page, live_server, member(study, "editor"))

    response = page.goto(f"{live_server.url}/studies/taste/report/")
    assert (study.jobs.get().state, response.headers.get("refresh")) == ("waiting", None)
    page.locator("summary", has_text="Contested items").click()
    assert page.get_by_role("link", name="i0", exact=True).count() == 2
    page.get_by_role("link", name="i0", exact=True).last.click()
    page.wait_for_url(f"**/items/{study.items.get(name='i0').pk}/")

    page.goto(f"{live_server.url}/studies/taste/import/")
    assert 'has no place: "IP"' in page.inner_text("main")
    assert (page.evaluate("document.documentElement.scrollWidth"), audit(page)) == (360, [])
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo import 1").click()
    page.wait_for_url("**/jobs/*/")
    study.jobs.filter(title="Computing the report").delete()
    run_waiting_jobs()
    page.get_by_text("192 of its ratings taken out").wait_for()
    assert study.ratings.count() == 0


def test_the_encoding_menu_previews_a_file_that_is_not_utf8(
    load, live_server, open_page, audit, tmp_path
):
    study = load()
    page = signed_in(open_page, live_server, member(study, "editor"))
    (path := tmp_path / "a.csv").write_bytes("item,prompt\ni0,In Győr\n".encode("cp1250"))
    page.goto(f"{live_server.url}/studies/taste/import/")
    page.set_input_files("[name=file]", path)
    expect(page.get_by_text("The file is not in this encoding.")).to_be_in_viewport()
    page.get_by_label("Encoding").select_option(label="Central European: i0,In Győr")
    page.get_by_text("Reads as: i0,In Győr").wait_for()

    page.goto(f"{live_server.url}/studies/taste/setup/")
    page.set_input_files("#table", path)
    for choice in ("Central European: In Győr", None):
        page.get_by_role("button", name="Upload and check").click()
        page.wait_for_url("**/jobs/*/")
        run_waiting_jobs()
        page.wait_for_url("**/upload/")
        if choice:
            assert "a.csv, line 2: is not UTF-8" in page.inner_text("[role=alert]")
            page.get_by_label("Encoding").select_option(label=choice)
            assert (page.evaluate("document.documentElement.scrollWidth"), audit(page)) == (360, [])
    assert "In Győr" in page.inner_text(".sample")
    assert page.get_by_label("Encoding").input_value() == "windows-1250"
