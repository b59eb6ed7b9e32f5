from venire.accounts.credentials import get_or_create_owner, issue_token


def test_the_reference_fits_a_phone_needs_no_other_host_and_sends_requests(
    browser, live_server, load
):
    load()
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith(live_server.url) or faults.append(r.url))

    page.goto(f"{live_server.url}/api/v1/docs/#/Studies/studies")
    page.click(".auth-wrapper .authorize")
    page.fill(".modal-ux input", f"Token {issue_token(get_or_create_owner())}")
    page.click(".modal-ux .authorize")
    page.click(".modal-ux .btn-done")
    page.click(".try-out__btn")
    page.click(".execute")

    assert '"taste"' in page.inner_text(".live-responses-table")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert faults == []
