"""The gate for CI, and the settings of decisions on files and in a study."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tests.analytics.report.studies import judge, pool, taste
from tests.support.importing import import_path
from tests.support.model_server import completion, prompt_of
from tests.support.scenes import run_command
from tests.support.team import api
from venire.analytics.check.gate import check_judge, parse_requirement
from venire.analytics.report.build import ReportInput
from venire.cli import venire
from venire.problems import InputError

US, CN = taste(1).clip(1, 5), taste(2).clip(1, 5)
NOISE = np.random.default_rng(0).normal(0, 0.15, (2, len(US)))


def check(*arguments):
    return CliRunner().invoke(venire, ["check", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    people = [pool("us", US, raters=6, noise=0.7), pool("cn|*", CN, raters=6, noise=0.7)]
    pd.concat(people).to_csv(folder / "ratings.csv", index=False)
    judges = {
        "gpt": US + NOISE[0],
        "again": US + NOISE[1],
        "drifted": US + NOISE[0] + 0.001,
        "kinder": US + NOISE[1] + 0.3,
        "refusing": np.where(np.arange(len(US)) % 5, US + NOISE[0], np.nan),
    }
    judged = pd.concat([judge(name, scores.clip(1, 5)) for name, scores in judges.items()])
    judged["status"] = np.where(judged["value"].isna(), "refused", "answered")
    judged.to_csv(folder / "judges.csv", index=False)
    return folder / "ratings.csv", "--judges", folder / "judges.csv"


def test_the_exit_code_says_whether_every_interval_clears_its_bar(files):
    passed = check(*files, "--judge", "gpt", "--pool", "us", "--require", "annotators_worth >= 1")
    assert (passed.exit_code, passed.stdout.splitlines()[0]) == (0, "## Passed: gpt")
    failed = check(*files, "--judge", "gpt")
    assert failed.exit_code == 1
    assert "| FAILED | appeal | cn\\|\\* | decision=use | Avoid. It is worth" in failed.stdout
    assert "| passed | appeal | us | decision=use | Use. It is worth" in failed.stdout


def test_a_value_over_the_bar_fails_if_its_interval_is_not(files):
    means = pool("us", US, raters=6, noise=0.7).groupby("item", sort=False)["value"].mean()
    bar = np.corrcoef(means, (US + NOISE[0]).clip(1, 5))[0, 1] - 0.002
    rule = f"pearson>={bar:.3f}"
    assert check(*files, "--judge", "gpt", "--pool", "us", "--require", rule).exit_code == 1


@pytest.mark.parametrize(
    ("name", "failure"),
    [("again", ""), ("drifted", ""), ("kinder", "bias_change"), ("refusing", "20.0% unanswered")],
)
def test_a_silent_change_fails_and_noise_does_not(files, name, failure):
    done = check(*files, "--judge", name, "--against", "gpt")
    failures = [line for line in done.stdout.splitlines() if line.startswith("| FAILED")]
    assert done.exit_code == bool(failure)
    assert failure in "".join(failures)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--judge", "gtp"], "No judgments are by 'gtp' (did you mean 'gpt'?)"),
        (["--judge", "gpt", "--pool", "uk"], "There is no pool 'uk'"),
        (["--judge", "gpt", "--require", "worth"], "'worth' is no requirement"),
        (["--judge", "gpt", "--require", "recall>0.9"], "gpt has no metric 'recall' here"),
        (["--judge", "gpt", "--require", "unchanged"], "needs --against"),
        (["--judge", "gpt", "--judges", "missing.csv"], "missing.csv"),
        (["--judge", "gpt", "--cost", "gpt=free"], "give it as in gpt=0.40"),
        (["--judge", "gpt", "--flagged", "5"], "no question has two answers"),
    ],
)
def test_a_mistake_exits_with_2_and_prints_no_summary(files, arguments, message):
    done = check(*files, *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


LABELS = np.array(["a", "b", "c"])[np.digitize(US, [2.5, 3.5])]
OFTEN = np.arange(len(US)) % 3 == 0
PEOPLE, GOOD = pool("us", US, raters=6, noise=0.7), judge("m", US)
ELSEWHERE = pool("cn", CN, raters=6, question="other")
NORMS = pd.DataFrame({"item": GOOD["item"], "pool": "cn", "question": "appeal", "mean": US})
NOT_SHOWN = {
    "m has no answers": ([PEOPLE, PEOPLE.assign(question="other")], [GOOD], "decision=use"),
    "The pool has no ratings": (
        [PEOPLE, ELSEWHERE],
        [GOOD, judge("m", CN, question="other")],
        "mae<1",
    ),
    "undefined (not computed)": ([PEOPLE], [GOOD], "mae_over_human<1"),
    "It leaves 33% of its items": ([PEOPLE], [judge("m", np.where(OFTEN, np.nan, US))], "mae<1"),
    "The rest are unlike": ([PEOPLE], [GOOD[US > 2.6]], "mae<1"),
    "It has judged only 10%": ([PEOPLE], [GOOD[:12]], "mae<1"),
    "Under 20 rated items": ([PEOPLE], [GOOD[:12], judge("old", US + NOISE[0])], "unchanged"),
    # Both are wrong as often, but one then says "a" and the other "c".
    "“c”, against": (
        [PEOPLE.assign(value=np.array(["a", "b", "c"])[np.digitize(PEOPLE["value"], [2.5, 3.5])])],
        [judge(name, np.where(OFTEN, label, LABELS)) for name, label in (("old", "a"), ("m", "c"))],
        "unchanged",
    ),
}


@pytest.mark.parametrize("failure", NOT_SHOWN)
def test_what_was_not_shown_does_not_pass(failure):
    ratings, judgments, rule = NOT_SHOWN[failure]
    inputs = ReportInput(
        title="",
        ratings=pd.concat(ratings),
        judgments=pd.concat(judgments),
        norms=NORMS.assign(sd=0.5, n=9) if "human" in rule else None,
        resamples=100,
    )
    against = "old" * (rule == "unchanged")
    result = check_judge(inputs, "m", [parse_requirement(rule)], against=against)
    assert failure in " ".join(row.found for row in result.rows if not row.passed)


HATEFUL = {"name": "q", "type": "choice", "text": "Hateful?", "options": ["hateful", "fine"]}


@pytest.mark.django_db
def test_a_study_decides_by_its_own_settings_and_catches_a_changed_model(
    load, run, write, model_server
):
    def answer(body):
        is_hateful = int(prompt_of(body).split("Prompt ")[1].partition('"')[0]) % 3 == 0
        return completion("A" if is_hateful else "B", usage=(100, 1))

    model_server.answer = answer
    gpt = {"name": "gpt", "model": "openai/m"}
    keys = {
        "items": 45,
        "questions": [HATEFUL | {"flagged": "hateful"}],
        "prices": {"openai/m": {"input": 2, "output": 100}},
        "decisions": {"costs": {"dear": 7}},
    }
    study = run(load(**keys, judges=[gpt, gpt | {"name": "twin"}, gpt | {"name": "dear"}])).study
    lines = [
        f"i{n},r{rater},us,q,{'hateful' if (n % 3 == 0) != (n % 9 == rater) else 'fine'}"
        for n in range(45)
        for rater in range(5)
    ]
    import_path(study, write("rated.csv", "\n".join(["item,rater,pool,question,value", *lines])))
    written = run_command("report", "taste", "--table", "decisions", "--format", "csv").stdout
    served = api(study, "viewer").get("/api/v1/studies/taste/decisions/").json()["results"]
    assert [row["reason"] for row in csv.DictReader(io.StringIO(written))] == [
        row["reason"] for row in served
    ]
    # The twin's replies were reused, so it spent nothing, but it would cost as much.
    costs = {row["judge"]: row["cost"] for row in served}
    assert costs == pytest.approx({"dear": 7, "gpt": 0.3, "twin": 0.3})
    assert [row["judge"] for row in served if row["recommended"]] == ["gpt", "twin"]
    assert "Finding “hateful”" in run_command("report", "taste", "--resamples", "0").stdout

    asked = ("taste", "--judge", "gpt", "--pool", "us")
    assert check(*asked).exit_code == 0
    assert "no earlier version" in check(*asked, "--against", "previous").stderr
    model_server.answer = lambda body: completion("B")
    run(load(**keys, judges=[gpt | {"system_prompt": "Be brief."}]))
    changed = check(*asked, "--against", "previous")
    assert (changed.exit_code, changed.stdout.splitlines()[0]) == (
        1,
        "## Failed: gpt against gpt@1",
    )
    assert "gpt gives another answer than gpt@1 on 33% " in changed.stdout
    assert "gpt@2 is gpt as it is now" in check(*asked, "--against", "gpt@2").stderr
    assert check("tast", "--judge", "gpt").exit_code == 2


@pytest.mark.django_db
def test_a_flagged_answer_must_be_one_of_two_options(load):
    with pytest.raises(InputError, match="flagged: give 'hateful' or 'fine'"):
        load(questions=[HATEFUL | {"flagged": "rude"}])
