import pytest

from tests.support.model_server import completion

pytestmark = pytest.mark.django_db

GPT = {"name": "gpt", "model": "openai/gpt-4o", "max_tokens": 10, "grid": {"persona": "cn"}}
PRICES = {"openai/gpt-4o": {"input": 0, "output": 100_000}}


def test_the_dashboard_shows_spending_and_cancels_and_retries(
    load, run, model_server, admin_client
):
    model_server.answer = lambda body: completion("Hm")
    study = run(load(judges=[GPT], prices=PRICES, budget=6)).study
    page = admin_client.get("/studies/taste/").text
    for shown in (
        "US$6.00 of a budget of US$6.00",
        "4 unreadable",
        "costing US$2.00",
        "Retry failures",
    ):
        assert shown in page

    page = admin_client.post("/studies/taste/judges/gpt.as-cn/", {"cancel": 1}, follow=True).text
    assert ("Cancelled" in page, "2 unreadable" in page) == (True, False)
    admin_client.post("/studies/taste/judges/gpt/", {"retry": 1})
    plain = study.judges.get(name="gpt")
    assert (plain.is_wanted, plain.judgments.filter(is_current=True).count()) == (True, 0)
