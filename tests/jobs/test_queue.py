from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from tests.support.team import api, join, member
from venire.accounts.access import Access, Right, find_access
from venire.annotation.models import Pool
from venire.jobs import queue as jobs
from venire.jobs.models import Job
from venire.platform.operations.scheduled import clean_up
from venire.problems import InputError, Problem

pytestmark = pytest.mark.django_db


@pytest.fixture
def work():
    """A job that does what `work.does` says, and notes who asked."""

    @jobs.job("count", "Counting", right=Right.SEE_ALL)
    def work(access, progress, **arguments):
        work.calls.append((access.role, arguments))
        return work.does()

    work.calls, work.does = [], lambda: {"message": "<b>Counted</b>"}
    return work


def fail_with(error):
    def does():
        raise error

    return does


def test_work_is_queued_once_and_runs_with_the_rights_of_whoever_asked(load, work):
    client = member(study := load(), "viewer")
    access = find_access("taste", client.user)
    job = jobs.start_job(access, work, n=1)
    assert jobs.start_job(access, work, n=1) == job != jobs.start_job(access, work, n=2)
    page = f"/studies/taste/jobs/{job.pk}/"
    assert client.get(page)["Refresh"] == f"1; url={page}"
    jobs.run_waiting_jobs()
    assert work.calls == [("viewer", {"n": 1}), ("viewer", {"n": 2})]
    assert "&lt;b&gt;Counted" in client.get(page).text
    assert member(study, "lead", "us").get(page).status_code == 404
    assert jobs.start_job(access, work, n=1) != job


def test_a_mistake_ends_the_job_with_its_file_and_row(load, work):
    work.does = fail_with(InputError(Problem("is wrong", "items.csv", "row 4")))
    job = jobs.start_job(Access.of_command_line(study := load()), work)
    jobs.run_waiting_jobs()
    status = api(study, "viewer").get(f"/api/v1/studies/taste/jobs/{job.pk}/").json()
    assert status["state"] == "failed"
    assert status["problems"] == [{"message": "is wrong", "file": "items.csv", "place": "row 4"}]


def test_work_that_is_cut_off_is_taken_up_again_but_not_for_ever(load, work):
    work.does = fail_with(OperationalError("the server closed the connection"))
    jobs.start_job(Access.of_command_line(load()), work)
    for attempt in (1, 2, 3):
        with pytest.raises(OperationalError):
            jobs.run_waiting_jobs()
        jobs.run_waiting_jobs()  # it is still held
        assert len(work.calls) == attempt
        Job.objects.update(runner_until=timezone.now() - timedelta(seconds=1))
    jobs.run_waiting_jobs()
    assert "cut off 3 times" in Job.objects.get(state="failed").problems[0]["message"]


@pytest.mark.parametrize(
    "leave",
    [
        lambda user: user.memberships.all().delete(),
        lambda user: user.memberships.update(role="writer", pool=Pool.objects.first()),
        lambda user: user.delete(),
        lambda user: type(user).objects.update(is_active=False),
    ],
    ids=["removed", "demoted", "deleted", "deactivated"],
)
def test_work_is_not_done_for_someone_who_has_left_the_team(load, work, leave):
    user = join(load(), "editor")
    jobs.start_job(find_access("taste", user), work)
    leave(user)
    jobs.run_waiting_jobs()
    assert (work.calls, Job.objects.get().state) == ([], "failed")


def test_a_finished_job_is_forgotten_after_a_week_though_no_other_is_started(load, work):
    access = Access.of_command_line(load())
    for days, state in ((6, "failed"), (8, "failed"), (9, "waiting")):
        job = Job.objects.filter(pk=jobs.start_job(access, work, days=days).pk)
        job.update(state=state, runner_until=timezone.now() - timedelta(days))
    clean_up()
    assert sorted(job.arguments["days"] for job in Job.objects.all()) == [6, 9]


def test_a_process_that_has_answered_no_request_finds_the_jobs(settings, monkeypatch, tmp_path):
    routes = "from venire.jobs.queue import job\njob('late', 'Late')(dict)\n"
    (tmp_path / "unloaded_routes.py").write_text(routes)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(jobs, "_registry", {})
    settings.ROOT_URLCONF = "unloaded_routes"
    assert list(jobs._job_types()) == ["late"]
