import pytest

from tests.support.answering import answer
from tests.support.studies import APPEAL, pools
from tests.support.team import member
from venire.platform.jobs import run_waiting_jobs

pytestmark = pytest.mark.django_db(transaction=True)


def test_the_pages_for_running_a_study_pass_axe_and_the_content_policy(
    load, live_server, open_page, audit
):
    study = load(
        images=True,
        questions=[APPEAL | {"rationale": "optional"}],
        pools=pools(1),
        judges=[{"name": "j", "model": "openai/m"}],
    )
    answer(study, "us", appeal=[1, 2, 4, 5], **{"appeal.rationale": ["Too sweet"] * 4})
    answer(study, "cn", appeal=[5, 2, 4, 4])
    editor = member(study, "editor")
    editor.post("/studies/taste/extra/", {"question": "appeal", "items": 1, "ratings": 2})
    editor.post("/studies/taste/judge-estimate/")
    editor.post("/studies/taste/report/")
    run_waiting_jobs()

    page, refused = open_page(f"{live_server.url}/healthz", width=360), []
    page.on("console", lambda message: message.type == "error" and refused.append(message.text))
    session = editor.cookies["sessionid"]
    page.context.add_cookies(
        [{"name": session.key, "value": session.value, "url": live_server.url}]
    )
    item = f"items/{study.items.get(name='i0').pk}/"
    for path in (
        "",
        "annotators/",
        "extra/",
        "judge-estimate/",
        "import/",
        "items/",
        item,
        "report/",
    ):
        response = page.goto(f"{live_server.url}/studies/taste/{path}")
        assert (response.status, page.url.endswith(f"taste/{path}")) == (200, True)
        assert "default-src 'self'" in response.headers["content-security-policy"]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert audit(page) == [], path
    assert page.locator("svg.chart").count() > 0
    assert [text for text in refused if "Content Security Policy" in text] == []
