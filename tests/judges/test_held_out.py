"""A judge is not scored on its demonstrations. What it was shown is read from its requests."""

import re

import pandas as pd
import pytest

from tests.support.model_server import prompt_of
from tests.support.releases import released, rows_of
from venire.analytics.study_report import report_input
from venire.analytics.tables.judgments import JudgmentsTable
from venire.fitting.predictions import calibrate
from venire.imports.ratings import import_ratings
from venire.releases.verifying import Outcome, verify_bundle

pytestmark = pytest.mark.django_db


@pytest.fixture
def judged(load, run, model_server):
    """A rated and judged study, and the numbers of the items that were shown as examples."""

    def judge(count, cells, choose="random", **keys):
        items = [{"item": f"i{n}", "response": f"R{n}", **cells(n)} for n in range(count)]
        grid = {"demonstrations": [{"pool": "cn", "count": 2, "choose": choose}]}
        judges = [{"name": "gpt", "model": "openai/m", "grid": grid}]
        study = load(items=items, judges=judges, **keys)
        ratings = pd.DataFrame({"item": f"i{n}", "value": 1 + n % 5} for n in range(count))
        import_ratings(study, ratings.assign(rater="r", pool="cn", question="appeal"), "r.csv")
        run(study)
        turns = [turn for body in model_server.requests for turn in body["messages"][:-1:2]]
        return study, {int(re.search(r'"R(\d+)"', prompt_of({"messages": [t]}))[1]) for t in turns}

    return judge


def scored(judgments, judge):
    return {int(item[1:]) for item in judgments["item"][judgments["judge"] == judge]}


@pytest.mark.parametrize("count", [16, 40])  # too few pairs to resample, and enough
@pytest.mark.parametrize("column", ["group", "prompt", "source_item"])
def test_the_report_leaves_out_the_examples_and_their_relatives(judged, column, count):
    study, shown = judged(count, lambda n: {column: f"pair {n // 2}"})
    source, everything = report_input(study), set(range(count))
    unrelated = {n for n in everything if n // 2 not in {each // 2 for each in shown}}
    assert len(shown) >= 3
    assert scored(source.judgments, "gpt.2-random-cn") == unrelated
    assert scored(source.judgments, "gpt") == everything
    assert scored(JudgmentsTable(study).frame(), "gpt.2-random-cn") == everything
    assert f"leaves out {count - len(unrelated)} items for gpt.2-random-cn." in source.notices[0]


def test_similar_examples_come_from_a_quarter_of_the_groups(judged):
    study, shown = judged(40, lambda n: {"prompt": f"pair {n // 2}"}, choose="similar")
    pairs = {n // 2 for n in scored(report_input(study).judgments, "gpt.2-similar-cn")}
    assert len(pairs) == 15
    assert shown
    assert pairs.isdisjoint(n // 2 for n in shown)


@pytest.mark.django_db(transaction=True)
def test_ensembles_releases_and_the_calibrated_judge_leave_them_out_too(judged, tmp_path):
    study, shown = judged(
        40,
        lambda n: {},
        ensembles=[{"name": "both", "members": ["gpt", "gpt.2-random-cn"]}],
        calibration=[{"question": "appeal", "judge": "gpt.2-random-cn"}],
    )
    assert calibrate(study)[1].result.fit.figures.items == 40 - len(shown) == 37
    bundle = released(study, tmp_path)
    means = pd.DataFrame(rows_of(bundle, "figures/item_means.csv"))
    assert scored(means, "both") == scored(means, "gpt.2-random-cn") == set(range(40)) - shown
    assert verify_bundle(bundle).outcome == Outcome.VERIFIED


def test_the_calibrated_judge_counts_items_with_one_prompt_once(judged):
    calibration = [{"question": "appeal", "judge": "gpt"}]
    study, _ = judged(40, lambda n: {"prompt": f"pair {n // 2}"}, calibration=calibration)
    assert calibrate(study)[1].result.fit.figures.groups == 20


def test_a_judge_whose_examples_are_all_the_items_is_named(judged):
    study, _ = judged(3, lambda n: {})
    assert "nothing to score gpt.2-random-cn on" in report_input(study).notices[1]
