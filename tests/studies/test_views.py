import pytest

from tests.support.rating import join, rate
from tests.support.studies import APPEAL, KIND
from venire.jobs.queue import run_waiting_jobs

pytestmark = pytest.mark.django_db


def test_an_empty_installation_says_what_to_do_first(admin_client):
    assert "New study" in admin_client.get("/").text


def test_progress_is_shown_per_pool(load, admin_client):
    study = load()
    rate(join(study, "us"), 3)
    rate(join(study, "cn"), 1)
    page = admin_client.get("/studies/taste/").text
    assert page.index("3 of 12 ratings") < page.index("1 of 12 ratings")
    assert study.pools.get(name="cn").entry_path in page


@pytest.mark.parametrize("annotators", [0, 1, 3])
def test_the_report_opens_at_every_stage_and_keeps_text_as_text(load, admin_client, annotators):
    study = load(title="<b>Bold</b>", questions=[APPEAL | {"text": "<i>Good?</i>"}, KIND])
    for value in range(1, annotators + 1):
        rate(join(study, "us"), appeal=value, kind="art")
        rate(join(study, "cn"), appeal=value + 1, kind="toy")
    admin_client.get("/studies/taste/report/")
    run_waiting_jobs()
    for path in ("report/", "report.html"):
        page = admin_client.get(f"/studies/taste/{path}").getvalue().decode()
        assert "&lt;b&gt;Bold" in page
        assert "<i>Good" not in page


def test_a_judge_is_started_and_stopped(load, admin_client):
    study = load(judges=[{"name": "j", "model": "openai/m"}])
    page = admin_client.post("/studies/taste/judges/j/", follow=True).text
    assert "Waiting for a worker" in page
    admin_client.post("/studies/taste/judges/j/", {"stop": 1})
    assert not study.judges.get().is_wanted


def test_deleting_is_offered_only_until_someone_takes_part(load, admin_client):
    study = load()
    assert "Delete the study" in admin_client.get("/studies/taste/setup/").text
    join(study)
    assert "Delete the study" not in admin_client.get("/studies/taste/setup/").text
