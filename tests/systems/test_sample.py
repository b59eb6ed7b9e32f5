"""A study that sends a random sample to people, and everything to judges."""

import pandas as pd
import pytest
from scipy import stats

from tests.support.rating import join, rate
from tests.support.releases import released, rows_of
from tests.support.studies import pools
from tests.support.team import api, member
from venire.imports.judgments import import_judgments
from venire.imports.ratings import import_ratings
from venire.problems import InputError
from venire.releases.verifying import Outcome, verify_bundle
from venire.studies.progress import pool_progress

pytestmark = pytest.mark.django_db


def responses(prompts, systems="ab"):
    return [
        {"item": f"{system}{n}", "prompt": f"Prompt {n}", "response": system, "system": system}
        for system in systems
        for n in range(prompts)
    ]


def drawn(study, pool="us"):
    slots = study.pools.get(name=pool).slots.filter(quota__gt=0)
    return set(slots.values_list("item__name", flat=True))


def test_the_sample_is_paired_by_prompt_and_only_ever_grows(load):
    study = load(items=responses(200), sample_share=0.2)
    first = drawn(study)
    numbers = [int(name[1:]) for name in first if name[0] == "a"]
    assert first == drawn(study, "cn") == {f"{system}{n}" for n in numbers for system in "ab"}
    assert stats.binomtest(len(numbers), 200, 0.2).pvalue > 0.01
    assert stats.kstest(numbers, stats.uniform(0, 200).cdf).pvalue > 0.01
    assert pool_progress(study)[0].places == 3 * len(first)

    longer = drawn(load(items=responses(250, "cba"), sample_share=0.2))
    assert {name for name in longer if int(name[1:]) < 200} == first | {f"c{n}" for n in numbers}
    assert drawn(load(items=responses(250, "cba"), sample_share=0.3)) > longer


def test_people_get_only_the_sample_which_cannot_then_be_drawn_again(load):
    keys = {"items": responses(20), "sample_share": 0.25}
    other, study = drawn(load(**keys, seed=1)), load(**keys)
    assert set(rate(join(study))) == drawn(study) != other
    with pytest.raises(InputError, match="A new `seed` would draw another sample"):
        load(**keys, seed=1)


@pytest.mark.django_db(transaction=True)
def test_the_page_the_api_and_a_release_have_the_judges_help(load, tmp_path):
    study = load(items=responses(60), sample_share=0.4, pools=pools(1)[:1])
    truth = pd.DataFrame(responses(60))[["item"]].assign(question="appeal")
    truth["value"] = [1 + int(name[1:]) % 4 + (name[0] == "a") for name in truth["item"]]
    rated = truth[truth["item"].isin(drawn(study))]
    import_ratings(study, rated.assign(rater="r", pool="us"), "ratings.csv")
    import_judgments(study, truth.assign(judge="j", value=6 - truth["value"]), "judgments.csv")

    rows = api(study, "viewer").get("/api/v1/studies/taste/benchmark/").json()["results"]
    assert [(row["system"], row["versus"]) for row in rows] == [("a", ""), ("b", ""), ("a", "b")]
    assert [row["value"] for row in rows] == pytest.approx([3.5, 2.5, 1], abs=0.03)
    page = member(study, "viewer").get("/studies/taste/benchmark/").text
    assert f"a random sample of {len(rated)} of the 120 items" in page
    assert "(a) prediction-powered, with 1 judge" in page.lower()
    assert "(a) a clear difference" in page.lower()

    bundle = released(study, tmp_path)
    values = [float(row["value"]) for row in rows_of(bundle, "figures/benchmark.csv")]
    assert values == pytest.approx([row["value"] for row in rows])
    assert verify_bundle(bundle).outcome == Outcome.VERIFIED
