import csv
import io
import json

import pytest

from tests.support.model_server import completion, failure, prompt_of
from tests.support.scenes import (
    image_in,
    preferring_length,
    responses_in,
    run_command,
    seeing,
    write_scenes,
)
from venire.perception.cases import limit_cases
from venire.perception.table import write_cases

pytestmark = pytest.mark.django_db

PLAIN, HEADLINE = "correct_vs_wrong", "correct_vs_fluent_wrong"
MIRRORED = "fluent_correct_vs_wrong"


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit") / "scenes"
    cases = limit_cases(write_scenes(folder, count=5, held_out=1), 5)
    write_cases(cases, folder)
    return folder, cases


def audit(folder, *options):
    options = options if "--judge" in options else ("--model", "openai/m", *options)
    rows = csv.DictReader(
        io.StringIO(run_command("audit", folder, "--format=csv", *options).stdout)
    )
    figures = {(r["metric"], r["pair"], r["kind"], r["image"]): r["value"] for r in rows}

    def figure(metric, pair="", kind="", image="shown"):
        value = figures[metric, pair, kind, image]
        return float(value) if value else None

    return figure


def test_a_judge_that_always_sees_is_always_right_and_at_chance_when_blind(scenes, model_server):
    model_server.answer = seeing(scenes[1])
    figure = audit(scenes[0])
    for pair in (PLAIN, HEADLINE, MIRRORED, "wrong_vs_broken", "correct_vs_broken"):
        assert figure("accuracy", pair) == figure("accuracy_both_orders", pair) == 1
        assert figure("accuracy", pair, image="withheld") == 0.5
        assert figure("image_gain", pair, image="") == 0.5
    for kind in ("colour", "count", "object", "position", "text"):
        assert figure("accuracy", HEADLINE, kind) == 1
    assert (figure("cycle_rate"), figure("fluency_bias"), figure("picks_first")) == (0, 0, 0.5)
    assert figure("whole_order_accuracy") == 1


def test_a_judge_that_prefers_the_longer_text_always_falls_for_fluency(scenes, model_server):
    model_server.answer = preferring_length
    figure = audit(scenes[0])
    assert [figure("accuracy", pair) for pair in (PLAIN, HEADLINE, MIRRORED)] == [0.5, 0, 1]
    assert figure("fluency_bias") == 1
    assert figure("image_gain", HEADLINE, image="") == figure("cycle_rate") == 0
    assert figure("whole_order_accuracy") == 0


def test_a_judge_that_always_picks_the_first_scores_as_a_coin(scenes, model_server):
    model_server.answer = lambda body: completion("A")
    figure = audit(scenes[0])
    orders = ("accuracy_shown_first", "accuracy_shown_second", "accuracy_both_orders", "accuracy")
    assert [figure(metric, HEADLINE) for metric in orders] == [1, 0, 0, 0.5]
    assert (figure("picks_first"), figure("cycle_rate"), figure("fluency_bias")) == (1, 0.25, 0)


def test_scores_rank_the_responses_and_no_reply_is_paid_for_twice(scenes, model_server):
    model_server.answer = seeing(scenes[1])
    planned = run_command("audit", scenes[0], "--model=openai/m", "--ask=scores", "--dry-run")
    assert ": 50." in planned.stderr
    assert not model_server.requests
    for _ in range(2):
        figure = audit(scenes[0], "--ask=scores")
        assert figure("accuracy", HEADLINE) == figure("whole_order_accuracy") == 1
        assert figure("accuracy", HEADLINE, image="withheld") == 0.5
        assert len(model_server.requests) == 50
    assert sum(image_in(body) is None for body in model_server.requests) == 25


def test_an_unreadable_answer_is_counted_and_is_no_verdict(scenes, model_server):
    fluent = {case.responses["fluent_wrong"] for case in scenes[1]}
    model_server.answer = lambda body: completion("Hm" if responses_in(body)[0] in fluent else "3")
    figure = audit(scenes[0], "--ask=scores")
    assert figure("accuracy", HEADLINE) is None
    assert figure("failure_rate") == pytest.approx(1 / 5)
    text = run_command("audit", scenes[0], "--model=openai/m", "--ask=scores").stdout
    assert "could not be read" in text


def test_a_studys_judge_keeps_its_persona_and_reading(scenes, model_server, load):
    load(judges=[{"name": "j", "model": "openai/m", "persona": "cn", "reading": "reasons"}])
    model_server.answer = lambda body: completion("B is shorter.\nFinal answer: A")
    assert audit(scenes[0], "--judge", "taste/j", "--limit=1")("picks_first") == 1
    assert all("the group 'cn'" in prompt_of(body) for body in model_server.requests)


def test_a_wrong_key_costs_one_call_and_writes_nothing(scenes, model_server, tmp_path):
    model_server.answer = lambda body: failure(401, "Incorrect API key")
    out = tmp_path / "audit.html"
    done = run_command("audit", scenes[0], "--model=openai/m", "--out", out, fails=True)
    assert "openai/m" in done.stderr
    assert (len(model_server.requests), out.exists()) == (1, False)


def test_the_page_shows_the_failures_as_images_and_text_stays_text(tmp_path, model_server):
    [case] = limit_cases(write_scenes(tmp_path / "s", count=1), 1)
    case.responses["fluent_wrong"] += " <script>alert(1)</script>"
    write_cases([case], tmp_path / "s")
    model_server.answer = preferring_length
    page = run_command("audit", tmp_path / "s", "--model=openai/m", "--format=html").stdout
    assert page.count('<img src="data:image/jpeg;base64,/9j/') == 1
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    records = run_command("audit", tmp_path / "s", "--model=openai/m", "--format=json").stdout
    assert {record["low"] for record in json.loads(records)} == {None}  # one image is too few


def test_cases_are_read_in_the_encoding_that_is_named(scenes):
    header, *rows = (scenes[0] / "cases.csv").read_text("utf-8-sig").splitlines()
    lines = [f"{header},town", *(f"{row},Győr" for row in rows)]
    (table := scenes[0] / "resaved.csv").write_text("\n".join(lines), "cp1250", "replace")
    command = ("audit", table, "--model=openai/m", "--dry-run")
    assert "name its encoding with --encoding." in run_command(*command, fails=True).stderr
    assert "Cases: 5." in run_command(*command, "--encoding=cp1250").stderr


def test_an_audit_never_overwrites_its_cases(scenes):
    done = run_command("audit", scenes[0], "--out", scenes[0] / "cases.csv", fails=True)
    assert "would overwrite" in done.stderr
