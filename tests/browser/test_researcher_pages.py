import pytest

from tests.platform.access_rules import RULES
from tests.support.full_study import full_study, routes
from tests.support.releases import few_resamples
from venire.accounts.credentials import get_or_create_owner, sign_in_link

pytestmark = pytest.mark.django_db(transaction=True)

NOT_PAGES = ("annotation:", "api:", "health", "metrics")
STACKED_TABLE_SCROLLS = """[...document.querySelectorAll(".scroll:has(.stacked)")]
  .some((box) => box.scrollWidth > box.clientWidth)"""


def is_missing_file(response):
    return response.status == 404 and response.request.resource_type != "document"


def test_every_page_is_accessible_fits_a_phone_and_runs_no_users_text(
    load, live_server, open_page, audit, monkeypatch
):
    monkeypatch.setenv("VENIRE_URL", live_server.url)
    with few_resamples():
        full = full_study(load)
    paths = {
        name: full.path(route)
        for name, route in routes()
        if "GET" in RULES.get(name, ()) and not name.startswith(NOT_PAGES)
    }
    page, faults, audited = open_page(live_server.url + "/sign-in/", width=360), [], set()
    page.on("dialog", faults.append)
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    page.on("response", lambda response: is_missing_file(response) and faults.append(response.url))
    faults += audit(page)
    page.goto(sign_in_link(get_or_create_owner()))
    for name, path in paths.items():
        headers = page.request.head(live_server.url + path).headers
        if "html" in headers["content-type"] and "content-disposition" not in headers:
            response = page.goto(live_server.url + path)
            assert response.headers["content-security-policy"].startswith("default-src 'self';")
            assert name != "dashboard:report" or page.locator("svg.chart").count() > 0
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            faults += [(name, *violation) for violation in audit(page)]
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                faults.append((name, "is wider than the screen"))
            if page.evaluate(STACKED_TABLE_SCROLLS):
                faults.append((name, "has a table that should stack, and scrolls"))
            audited.add(name)
    assert not faults, "\n".join(map(str, faults))
    assert {"dashboard:report", "dashboard:item", "dashboard:setup", "account"} < audited

    page.goto(live_server.url + paths["dashboard:items"])
    for order, is_shown in (("table", False), ("error", True)):
        page.select_option("#sort", order)
        assert page.is_visible("#judge") == page.is_visible("#pool") == is_shown
