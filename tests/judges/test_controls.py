import pytest

from tests.support.answering import answer
from tests.support.model_server import completion
from tests.support.releases import released
from tests.support.studies import APPEAL, KIND
from venire.accounts.access import Access
from venire.jobs.queue import run_waiting_jobs
from venire.judges.current import current_judges
from venire.judges.progress import judge_progress
from venire.judges.services import cancel_runs

pytestmark = pytest.mark.django_db

GPT = {"name": "gpt", "model": "openai/gpt-4o", "max_tokens": 10, "grid": {"persona": "cn"}}
PRICES = {"openai/gpt-4o": {"input": 0, "output": 100_000}}


def test_the_dashboard_shows_spending_and_cancels_and_retries(
    load, run, model_server, admin_client
):
    model_server.answer = lambda body: completion("Hm")
    study = run(load(judges=[GPT], prices=PRICES, budget=6)).study
    page = admin_client.get("/studies/taste/judges/").text
    for shown in (
        "US$6.00 of a budget of US$6.00",
        "4 unreadable",
        "Spent US$2.00",
        "Retry failures",
    ):
        assert shown in page

    page = admin_client.post("/studies/taste/judges/gpt.as-cn/", {"cancel": 1}, follow=True).text
    assert ("Cancelled" in page, "2 unreadable" in page) == (True, False)
    admin_client.post("/studies/taste/judges/gpt/", {"retry": 1})
    plain = study.judges.get(name="gpt")
    assert (plain.is_wanted, plain.judgments.filter(is_current=True).count()) == (True, 0)


def test_cancelling_keeps_what_the_judge_had_when_it_last_finished(load, run, model_server):
    model_server.answer = lambda body: completion("2")
    judges = [{"name": "gpt", "model": "openai/gpt-4o", "max_tokens": 10}]
    run(load(judges=judges, prices=PRICES))
    more = {"judges": judges, "questions": [APPEAL, APPEAL | {"name": "taste", "text": "Tasty?"}]}
    study = load(**more, prices=PRICES)
    access = Access.of_command_line(study)
    assert cancel_runs(access, current_judges(study)) == []  # there is no run yet

    study = load(**more, prices=PRICES, budget=6)
    assert "Raise the study's budget" in run(study).stop_reason
    assert judge_progress(study)[0].done == 6
    [judge] = cancel_runs(Access.of_command_line(study), current_judges(study))
    kept = judge.judgments.filter(is_current=True).values_list("question", flat=True)
    assert list(kept) == ["appeal"] * 4


def test_a_model_without_a_price_has_no_cost_and_the_price_box_shows_what_to_type(
    load, run, model_server, admin_client
):
    study = load(judges=[GPT], budget=1)
    admin_client.post("/studies/taste/judges/all/estimate/")
    run_waiting_jobs()
    estimate = admin_client.get("/studies/taste/judges/all/estimate/").text
    assert "<dt>At most</dt><dd>Not known" in estimate
    assert "among the study's prices" in run(study).stop_reason
    box = admin_client.get("/studies/taste/setup/general/").text
    assert "{openai/MODEL: {input: 2.50, output: 10}}" in box


def test_progress_the_report_and_a_release_count_judgments_alike(
    load, run, model_server, admin_client, tmp_path
):
    model_server.answer = lambda body: completion("2")
    checks = [{"kind": "practice", "item": "i3"}]
    study = load(judges=[GPT | {"grid": {}}], questions=[APPEAL, KIND], checks=checks)
    run(study)
    answer(study, "us", appeal=[1, 2, 3, 4], kind=["art"] * 4)
    released(study, tmp_path)
    admin_client.get("/studies/taste/report/")
    run_waiting_jobs()
    assert "3 judgments, one for each item" in admin_client.get("/studies/taste/judges/").text
    assert "<b>3</b> judgments" in admin_client.get("/studies/taste/report/").text
    assert "and 3 judgments" in admin_client.get("/studies/taste/releases/").text
