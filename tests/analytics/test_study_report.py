import krippendorff
import pytest
from PIL import Image

from tests.support.rating import join, rate, submit
from tests.support.studies import APPEAL, pools
from venire.accounts.access import Access
from venire.analytics.gaps import gaps_table
from venire.analytics.report.render import render_report
from venire.analytics.study_report import study_report
from venire.analytics.tables.ratings import RatingsTable
from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.people.annotators import exclude
from venire.extra_ratings.services import order_extra_ratings
from venire.jobs.queue import run_waiting_jobs

pytestmark = pytest.mark.django_db


def answer_all(annotator, values):
    while not isinstance(given := next_assignment(annotator), NoItem):
        submit(annotator, given, appeal=values[int(given.item.name[1:])])
    return annotator


def figure(report, metric, slice_=""):
    return report.results.query("metric == @metric and slice == @slice_")["value"].iloc[0]


def test_results_are_shown_with_and_without_the_excluded(load, admin_client):
    study, answers = load(), [[1, 2, 4, 5], [2, 2, 5, 5], [5, 1, 1, 2]]
    careless = [answer_all(join(study), values) for values in answers][-1]
    admin_client.post("/studies/taste/pools/us/exclusion/", {"rater": careless, "reason": "bot"})
    without, included = (
        krippendorff.alpha(kept, level_of_measurement="ordinal") for kept in (answers[:2], answers)
    )
    report = study_report(study)
    assert figure(report, "krippendorff_alpha") == pytest.approx(without)
    assert figure(study_report(study, with_excluded=True), "krippendorff_alpha") == pytest.approx(
        included
    )
    assert f"is {without:.2f} and {included:.2f}" in " ".join(render_report(report, "text").split())
    admin_client.post("/studies/taste/pools/us/exclusion/", {"rater": careless, "undo": 1})
    assert figure(study_report(study), "krippendorff_alpha") == pytest.approx(included)


def test_cannot_judge_and_free_text_are_exported_but_never_scored(load):
    study = load(items=2, questions=[APPEAL | {"cannot_judge": True, "rationale": "optional"}])
    rate(join(study), **{"appeal": 5, "appeal.rationale": "cannot_judge"})
    rate(join(study), appeal="cannot_judge")
    assert {row[4] for row in RatingsTable(study).rows()} == {5, "cannot_judge"}
    report = study_report(study)
    assert (figure(report, "mean"), set(report.results["question"])) == (5, {"appeal"})
    assert "2 in us" in render_report(report, "text")


def test_results_are_sliced_by_what_annotators_said_of_themselves(load):
    study = load(questionnaire="standard")
    for about, value in (({"age": "18-24"}, 1), ({"age": "65+"}, 4), ({}, 5)):
        rate(annotator := join(study), appeal=value)
        annotator.questionnaire = about
        annotator.save()
    report = study_report(study, by=["age"])
    assert [figure(report, "mean", f"age={age}") for age in ("18-24", "65+")] == [1, 4]


def test_the_ratings_that_pick_an_item_never_measure_its_gap(load, admin_client):
    study = load(pools=pools(1))
    first = answer_all(join(study, "us"), [3, 5, 3, 3])
    answer_all(join(study, "cn"), [3, 1, 2, 3])
    before = study_report(study).results
    for picked in (["i1"], []):
        assert (
            order_extra_ratings(
                Access.of_command_line(study), question="appeal", items=1, ratings=2
            )
            == picked
        )
    assert next_assignment(first) is NoItem.DONE
    for pool, value in (("us", 4), ("us", 3), ("cn", 2), ("cn", 3)):
        assert rate(join(study, pool), appeal=value) == ["i1"]
    assert next_assignment(join(study)) is NoItem.DONE

    assert study_report(study).results.equals(before)

    exclude(first, reason="this must not change why the item was picked")
    [gap] = gaps_table(study).itertuples()
    assert (gap.item, gap.selected_gap, gap.gap, gap.n_pool) == ("i1", -4, -1, 2)
    admin_client.get("/studies/taste/extra/")
    run_waiting_jobs()
    assert "−1.00" in admin_client.get("/studies/taste/extra/").text


def test_the_methods_count_ratings_as_the_dashboard_does_and_mention_the_excluded(load):
    study = load(questions=[APPEAL, APPEAL | {"name": "fit"}])
    for _ in range(3):
        rate(last := join(study), appeal=2, fit=3)
    exclude(last, reason="a bot")
    page = render_report(study_report(study), "html")
    assert "us (2 annotators, 8 ratings)" in page
    assert "in no figure: 1 excluded" in page


def test_one_picture_under_two_file_names_links_its_items(load, tmp_path):
    (tmp_path / "study").mkdir()
    rows = [{"item": f"i{n}", "image": f"{n}.png", "prompt": f"Prompt {n}"} for n in range(20)]
    for n, row in enumerate(rows):
        Image.new("RGB", (8, 8), (n // 2 * 20, 0, 0)).save(tmp_path / "study" / row["image"])
    study = load(items=rows)
    answer_all(join(study), [1, 2, 4, 5] * 5)
    text = render_report(study_report(study, resamples=0), "text")
    assert "Items with the same image are resampled together, in 10 groups." in text
