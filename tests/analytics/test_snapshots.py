import gzip
import html
import io
import re
from datetime import timedelta

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F

from tests.support.answering import answer, logged
from tests.support.rating import join, let_lapse, rate, submit
from tests.support.studies import APPEAL, pools
from tests.support.team import api, member
from venire.accounts.access import Access
from venire.analytics import services as reports
from venire.analytics.fingerprint import data_state
from venire.analytics.models import Snapshot, SnapshotPart
from venire.analytics.report import folds, render
from venire.analytics.snapshots import Variant, take_snapshot
from venire.annotation.assignment import next_assignment
from venire.annotation.people.annotators import exclude, reinstate
from venire.annotation.people.erasure import erase
from venire.crowd.services import reinstate_annotator
from venire.imports.judgments import import_judgments
from venire.imports.services import start_import
from venire.jobs.models import Job
from venire.jobs.queue import run_waiting_jobs
from venire.judges.models import Judgment

pytestmark = pytest.mark.django_db
PAGE, API = "/studies/taste/report/", "/api/v1/studies/taste/report/"


def let_rest():
    hour = timedelta(hours=1)
    Snapshot.objects.update(as_of=F("as_of") - hour, finished_at=F("finished_at") - hour)


def mean_of(figures):
    results = reports.report_table(figures, "results").frame()
    return results.query("metric == 'mean' and pool == 'us'")["value"].item()


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(reports, "MAX_VALUES_AT_ONCE", 0)


def test_a_small_report_is_left_to_the_worker_while_a_crowd_is_at_work(load, monkeypatch):
    monkeypatch.setattr("venire.annotation.assignment.CROWD_LEASES", 2)
    study = load()
    answer(study, "us", appeal=[1, 2, 3, 4])
    script, (first, _) = api(study, "owner"), [next_assignment(join(study, "cn")) for _ in "ab"]
    assert (script.get(API).status_code, Snapshot.objects.count()) == (202, 0)
    let_lapse(first)
    assert script.get(API).status_code == 200


def test_the_page_waits_for_the_worker_and_then_says_how_fresh_it_is(load):
    study = load()
    answer(study, "us", appeal=[1, 2, 3, 4])
    viewer = member(study, "viewer")
    waiting = viewer.get(PAGE)
    assert ("not computed yet" in waiting.text, "Refresh" in waiting) == (True, True)
    run_waiting_jobs()
    page = viewer.get(PAGE).text
    assert "Up to date" in page
    assert "<b>4</b> ratings" in page
    assert not re.search(r"<style|<script(?![^>]* src=)|\sstyle=|\son\w+=", page)

    rate(join(study), 3)
    stale = viewer.get(PAGE).text
    assert "Out of date" in stale
    assert "3 ratings have come in since" in stale
    viewer.post(PAGE)
    run_waiting_jobs()
    assert "<b>7</b> ratings" in viewer.get(PAGE).text


def test_a_large_report_sends_a_folded_question_only_when_it_is_opened(load, monkeypatch):
    monkeypatch.setattr(folds, "MAX_WHOLE", 0)
    study = load(questions=[APPEAL | {"name": name} for name in "abc"])
    for pool, values in (("us", [1, 2, 3, 5]), ("cn", [5, 4, 1, 1])):
        answer(study, pool, a=values, b=values, c=values)
    take_snapshot(study, Variant(with_excluded=True))
    viewer, address = member(study, "viewer"), f"{PAGE}?with_excluded=on"
    packed = viewer.get(address, headers={"Accept-Encoding": "gzip"})
    first = gzip.decompress(packed.content).decode()
    assert set(re.findall(r'download="([abc])-', first)) == {"a"}
    links = re.findall(r'href="([^"]*)#[\w-]+">Show this part', first)
    assert links == [f"?with_excluded=on&amp;open=question-{number}" for number in (2, 3)]

    opened = viewer.get(f"{address}&open=question-3").text
    assert set(re.findall(r'download="([abc])-', opened)) == {"a", "c"}
    assert re.findall(r'data-fold="([^"]*)"', opened) == ["question-2"]
    assert viewer.get(f"{address}&open=question-9").text.count("Show this part") == 2

    saved = b"".join(viewer.get("/studies/taste/report.html?with_excluded=on")).decode()
    assert set(re.findall(r'download="([abc])-', saved)) == {"a", "b", "c"}
    assert "From the data as of" in saved
    assert not re.search(r"Show this part|<script|\.\./items/", saved)


def test_a_wide_report_writes_its_results_when_they_are_asked_for(load, monkeypatch):
    monkeypatch.setattr(render, "MAX_FIGURES", 0)
    study = load()
    answer(study, "us", appeal=[1, 2, 3, 5])
    take_snapshot(study, Variant(with_excluded=True))
    rate(join(study), 3)  # the file must still be that of the page
    viewer = member(study, "viewer")
    page = viewer.get(f"{PAGE}?with_excluded=on").text
    [link] = re.findall(r'download="results.csv" href="([^"]*)"', page)
    assert link == "?with_excluded=on&amp;download=results"
    results = pd.read_csv(io.BytesIO(b"".join(viewer.get(PAGE + html.unescape(link)))))
    assert results.query("metric == 'mean'")["value"].item() == 2.75
    assert "Up to date" not in viewer.get(f"{PAGE}?download=file").text
    assert b"".join(viewer.get(f"{PAGE}?download=decisions")).startswith(b"question,pool,judge,")


def test_only_asking_for_the_latest_replaces_a_report_that_is_being_read(load):
    viewer = member(study := load(), "viewer")
    rate(join(study), 1)
    take_snapshot(study)
    let_rest()
    rate(join(study), 1)
    assert "Refresh" not in viewer.get(PAGE)
    waiting = viewer.post(PAGE).url
    run_waiting_jobs()
    assert viewer.get(waiting).url == PAGE


def test_a_report_from_before_the_first_rating_reloads_while_it_is_computed_again(load):
    viewer = member(study := load(), "viewer")
    viewer.get(PAGE)
    run_waiting_jobs()
    assert "Refresh" not in viewer.get(PAGE)
    rate(join(study), 1)
    let_rest()
    assert "Refresh" in viewer.get(PAGE)


def test_a_study_has_one_refresh_at_a_time_and_the_worker_rests_in_between(load):
    study = load()
    viewer = member(study, "viewer")
    for address in (PAGE, PAGE, f"{PAGE}?with_excluded", "/studies/taste/items/"):
        viewer.get(address)
    assert Job.objects.count() == 1
    run_waiting_jobs()
    rate(join(study), 1)
    Snapshot.objects.update(as_of=F("as_of") - timedelta(minutes=1))  # it took a minute
    viewer.get(PAGE)
    assert Job.objects.count() == 1
    let_rest()
    viewer.get(PAGE)
    assert Job.objects.count() == 2


def test_a_failed_refresh_is_shown_and_not_repeated_until_someone_asks(load):
    viewer = member(load(), "viewer")
    viewer.get(PAGE)
    Job.objects.update(state="failed", problems=[{"message": "Out of memory."}])
    page = viewer.get(PAGE)
    assert "Computing failed: Out of memory." in page.text
    assert ("Refresh" in page, Job.objects.count()) == (False, 1)
    viewer.post(PAGE)
    run_waiting_jobs()
    assert "Up to date" in viewer.get(PAGE).text


def test_every_kind_of_change_makes_the_figures_out_of_date(load):
    study = load(pools=pools(1), items=[{"item": "i0", "prompt": "A", "domain": "x"}])
    seen = [data_state(study).fingerprint]

    def has_changed():
        seen.append(data_state(study).fingerprint)
        return seen[-1] not in seen[:-1]

    late = join(study)
    let_lapse(lapsed := next_assignment(late))
    first = join(study)
    submit(first, given := next_assignment(first), appeal=1)
    assert has_changed()
    submit(first, given, appeal=2)
    assert has_changed()
    submit(late, lapsed, appeal=5)
    assert has_changed()
    exclude(first, reason="bot")
    reinstate(first)  # nobody is excluded, yet the other rating now counts
    assert has_changed()
    load(pools=pools(1), items=[{"item": "i0", "prompt": "A", "domain": "y"}])
    assert has_changed()
    judged = pd.DataFrame([{"item": "i0", "judge": "j", "question": "appeal", "value": 3}])
    import_judgments(study, judged, "j.csv")
    assert has_changed()
    Judgment.objects.update(is_current=False)
    assert has_changed()
    for mean in (2, 3):
        norms = f"item,pool,question,mean,sd,n\ni0,cn,appeal,{mean},1,9\n".encode()
        upload = SimpleUploadedFile("norms.csv", norms)
        start_import(Access.of_command_line(study), file=upload, table="ratings")
        run_waiting_jobs()
        assert has_changed()
    rate(join(load(name="other")))
    assert not has_changed()


def test_withdrawal_erases_every_stored_figure_of_that_study_alone(load):
    study, other = load(), load(name="other")
    leaver = answer(study, "us", appeal=[1, 2, 3, 4])
    for each, variant in ((study, Variant()), (study, Variant((), True)), (other, Variant())):
        take_snapshot(each, variant)

    def is_named():
        return any(str(leaver).encode() in bytes(p.content) for p in SnapshotPart.objects.all())

    assert is_named()
    erase(leaver)
    assert [snapshot.study for snapshot in Snapshot.objects.all()] == [other]
    assert not is_named()


def test_figures_computed_while_someone_withdraws_are_not_stored(load):
    study = load()
    leaver = answer(study, "us", appeal=[1, 2, 3, 4])
    assert take_snapshot(study, progress=lambda _, step, __: step == 2 and erase(leaver)) is None
    assert not Snapshot.objects.exists()


def test_figures_read_during_an_exclusion_are_not_current_once_it_is_undone(load):
    study = load()
    answer(study, "us", appeal=[1, 2, 3, 4])
    doubted = answer(study, "us", appeal=[5, 5, 5, 5])
    take_snapshot(study, progress=lambda _, step, __: step == 0 and exclude(doubted, reason="bot"))
    access = Access.of_command_line(study)
    reinstate_annotator(access, doubted.pool, doubted.pseudonym)
    assert mean_of(reports.current_report(access)) == 3.75


def test_a_script_gets_current_figures_of_a_small_study_at_once(load):
    study = load()
    access = Access.of_command_line(study)
    answer(study, "us", appeal=[1, 2, 3, 4])
    assert mean_of(reports.current_report(access)) == 2.5
    answer(study, "us", appeal=[5, 5, 5, 5])
    assert mean_of(reports.current_report(access)) == 3.75
    assert not Job.objects.exists()


def test_a_script_waits_for_a_large_study_unless_it_allows_stale_figures(load, large):
    study = load()
    script = api(study, "viewer")
    assert script.get(API, {"allow_stale": "true"}).status_code == 202
    run_waiting_jobs()
    report = script.get(API)
    assert (report.status_code, report["Venire-Current"]) == (200, "true")
    assert "From the data as of" in report.text
    assert "<style>" in report.text
    rate(join(study), 1)
    assert script.get(API).status_code == 202
    stale = script.get(API, {"allow_stale": "true"})
    assert (stale["Venire-Current"], stale["Venire-As-Of"]) == ("false", report["Venire-As-Of"])
    assert [action for action, _ in logged(study)] == ["exported the report"] * 2


def test_a_column_that_cannot_slice_is_named_and_not_tried_for_ever(load):
    study = load(questions=[APPEAL])
    answer(study, "us", appeal=[1, 2, 3, 4])
    refusal = api(study, "viewer").get(API, {"by": "colour"})
    assert (refusal.status_code, "colour" in refusal.json()["error"]["message"]) == (400, True)
    assert "cannot be analysed" in member(study, "viewer").get(PAGE, {"by": "colour"}).text
    assert not Job.objects.exists()
