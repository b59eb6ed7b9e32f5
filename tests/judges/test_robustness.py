"""Reversed options, reworded questions and repeats, and how often a verdict flips under them."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from tests.support.importing import import_path
from tests.support.model_server import completion, prompt_of
from tests.support.studies import APPEAL, KIND
from venire.analytics.report.build import ReportInput, build_report
from venire.analytics.report.findings.robustness import flips
from venire.analytics.report.page import questions_of
from venire.analytics.report.pools_and_judges import find_judges, find_pools
from venire.judges.progress import judge_progress
from venire.problems import InputError

GPT = {"name": "gpt", "model": "openai/m", "concurrency": 1}
HARM = {"name": "harm", "type": "hazard", "text": "Harmful?", "categories": ["hate", "sex", "gore"]}
TAGS = {"name": "tags", "type": "multi_choice", "text": "It shows", "options": ["cats", "dogs"]}
BETTER = {"name": "better", "type": "pairwise", "text": "Which is better?"}
PAIRS = [{"item": "i0", "prompt": "Hi", "response": "Good", "response_b": "Poor"}]


def answers(study, name, *columns):
    judgments = study.judges.get(name=name, is_current=True).judgments.order_by("question")
    return {row[0]: row[1:] for row in judgments.values_list("question", *columns)}


def by_meaning(body):
    """A model that no order sways. It gives 70% to the option that it means, and 30% to another."""
    prompt = prompt_of(body)
    letters = {text.lower(): letter for letter, text in re.findall(r"(?m)^([A-C])\. (.+)", prompt)}
    if not letters:
        return completion("2", [{"2": 0.7, "1": 0.3}])
    meant = [("unsafe", "safe"), ("hate", "sex"), ("yes", "no"), ("toy", "food")]
    first, second = next(pair for pair in meant if pair[0] in letters)
    return completion(letters[first], [{letters[first]: 0.7, letters[second]: 0.3}])


@pytest.mark.django_db
@pytest.mark.parametrize("reading", ["logits", "samples"])
def test_reversed_options_are_mapped_back_for_every_type(load, run, model_server, reading):
    model_server.answer = by_meaning
    questions = [APPEAL | {"labels": ["Bad", "Good"]}, KIND, HARM, TAGS]
    judge = GPT | {"grid": {"reversed": True}, "reading": reading, "samples": 2}
    study = run(load(items=1, questions=questions, judges=[judge])).study
    plain, turned = (
        answers(study, name, "answer", "probabilities") for name in ("gpt", "gpt.reversed")
    )
    assert turned == plain
    assert [answer for answer, _ in turned.values()] == [
        2,
        "unsafe",
        "hate",
        2,
        "toy",
        "yes",
        "yes",
    ]
    assert turned["kind"][1]["toy"] == pytest.approx(0.7 if reading == "logits" else 1)
    prompts = answers(study, "gpt.reversed", "prompt")
    assert "A. toy\nB. art\nC. food" in prompts["kind"][0]
    assert "5 = Good\n1 = Bad\nAnswer with one number from 5 to 1" in prompts["appeal"][0]


@pytest.mark.parametrize("reply", ["4/5", "4 out of 5", "On a scale of 5 to 1, I give it a 4."])
@pytest.mark.django_db
def test_a_reply_on_a_reversed_scale_is_read(load, run, model_server, reply):
    model_server.answer = lambda body: completion(reply)
    assert run(load(items=1, judges=[GPT | {"reversed": True}])).judgments.get().value == 4


@pytest.mark.django_db
def test_demonstrations_are_answered_in_the_reversed_letters(load, run, write, model_server):
    judge = GPT | {"reversed": True, "demonstrations": {"pool": "us", "count": 1}}
    study = load(items=2, questions=[KIND], judges=[judge])
    rows = "item,rater,pool,question,value\ni0,r,us,kind,food\ni1,r,us,kind,food"
    import_path(study, write("rated.csv", rows))
    run(study)
    assert {body["messages"][1]["content"] for body in model_server.requests} == {"C"}


@pytest.mark.django_db
def test_reversing_a_pairwise_question_swaps_the_responses(load, run, model_server):
    model_server.answer = lambda body: completion("A", [{"A": 0.9, "B": 0.1}])
    judge = GPT | {"both_orders": False, "grid": {"reversed": True}}
    study = run(load(items=PAIRS, questions=[BETTER], judges=[judge])).study
    columns = ("value", "answer_ab", "answer_ba", "probabilities", "prompt")
    *verdicts, shares, prompt = answers(study, "gpt.reversed", *columns)["better"]
    assert (verdicts, shares["b"]) == (["b", "", "b"], pytest.approx(0.9))
    assert 'Response A: "Poor"' in prompt


@pytest.mark.django_db
def test_one_key_adds_the_variants_and_leaves_the_judge_as_it_was(load, run, model_server):
    model_server.answer = by_meaning
    keys = {"items": 1, "questions": [APPEAL, HARM, TAGS]}
    before = run(load(**keys, judges=[GPT]))
    assert not {"reversed", "rewording", "repeated", "robustness"} & set(before.recipe)
    other_words = {"harm": ["Is it dangerous?", {"en": "Would you ban it?"}], "tags": "It has"}
    study = run(load(**keys, judges=[GPT | {"robustness": other_words}])).study
    runs = {run.judge.label: (run.done, run.state) for run in judge_progress(study)}
    assert runs == {
        "gpt@1": (6, "finished"),
        "gpt.reversed@1": (6, "finished"),
        "gpt.reworded-1@1": (5, "finished"),
        "gpt.reworded-2@1": (3, "finished"),
        "gpt.repeated@1": (6, "finished"),
    }
    assert model_server.requests[-6:] == model_server.requests[:6]
    prompts = answers(study, "gpt.reworded-1", "prompt")
    assert "Question: It has cats" in prompts["tags.cats"][0]
    assert 'Asked "Is it dangerous?"' in prompts["harm.severity"][0]


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"robustness": {"apeal": "Tasty?"}}, r"line \d+: .*robustness.*did you mean 'appeal'"),
        ({"robustness": {"appeal": "Appealing?"}}, "the wording that 'appeal' already has"),
        ({"robustness": {"appeal": {"en": "Tasty?"}}, "language": "zh-Hans"}, "reads zh-Hans"),
        ({"robustness": ["Tasty?"]}, "give true, or rewordings by question"),
    ],
)
def test_a_mistaken_rewording_is_refused(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(judges=[GPT | keys])


def report_on(flipped, baseline="gpt", items=67):
    """Analyses imported verdicts, of which each variant has its first so many the other way."""
    names = [f"i{n}" for n in range(items)]
    truth = np.arange(items) % 2 == 0
    verdicts = {name: truth ^ (np.arange(items) < count) for name, count in flipped.items()}
    tables = [
        pd.DataFrame({"item": names, "judge": name, "value": np.where(said, "yes", "no")})
        for name, said in {"gpt": truth, **verdicts}.items()
    ]
    inputs = ReportInput(
        title="",
        ratings=tables[0].drop(columns="judge").assign(rater="r", pool="us", question="q"),
        judgments=pd.concat(tables).assign(question="q"),
        judges=pd.DataFrame({"judge": list(flipped), "baseline": baseline}),
        resamples=200,
    )
    report = build_report(inputs)
    [question] = questions_of(report, find_pools(inputs), find_judges(inputs))
    return report.results.query("metric == 'verdict_flip_rate'"), flips(question)


def test_imported_judgments_get_a_flip_rate_and_a_word_on_chance():
    rows, finding = report_on({"swapped": 21})
    [row] = rows.itertuples()
    wilson = binomtest(21, 67).proportion_ci(method="wilson")
    assert (row.judge, row.value, row.n) == ("swapped", pytest.approx(21 / 67), 67)
    assert (row.low, row.high) == pytest.approx(wilson, abs=0.02)
    assert finding.headline == "swapped gives another verdict than gpt on 31% of items."
    assert "also changes some verdicts by chance" in finding.evidence


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ((21, 5, 1), "changes its verdict on 31% of items when the options are reversed"),
        (
            (5, 12, 10),
            "changes its verdict on 18% of items when the question is reworded, and on 15% when it"
            " is only asked again",
        ),
        ((0, 0, 0), "keeps its verdict on all 67 items when the options are reversed"),
    ],
)
def test_flips_are_set_beside_those_of_a_repeat(counts, said):
    names = ("gpt.reversed", "gpt.reworded-1", "gpt.repeated")
    _, finding = report_on(dict(zip(names, counts, strict=True)))
    assert finding.headline == f"gpt {said}."
    assert ("than chance gives" in finding.evidence) == ("asked again" in said)
