import base64
import csv
import io
import itertools
import json
import re

import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from tests.support.conversations import chat
from tests.support.model_server import completion, failure, prompt_of
from tests.support.studies import write_study
from venire.analytics.study_report import report_input
from venire.cli import venire
from venire.judges.models import Call
from venire.studies.loading.services import load_study
from venire.systems.benchmark import benchmark_results

pytestmark = pytest.mark.django_db

MODELS = ("--model", "openai/alpha", "--model", "openai/beta")
SAYS = {"alpha": "First", "beta": "Second"}


@pytest.fixture
def generate(tmp_path, model_server):
    numbers = itertools.count()
    model_server.answer = lambda body: completion(f"{SAYS[body['model']]} {next(numbers)}")
    Image.new("RGB", (2048, 1024), "red").save(tmp_path / "wide.png")
    rows = "".join(f"p{n},Question {n},{'wide.png' * (n == 0)},jp\n" for n in range(4))
    (tmp_path / "prompts.csv").write_text("item,prompt,image,locale\n" + rows)

    def run(*options, fails=False):
        arguments = ["generate", tmp_path / "prompts.csv", "--out", tmp_path / "out", *options]
        done = CliRunner().invoke(venire, list(map(str, arguments)), catch_exceptions=False)
        assert bool(done.exit_code) == fails, done.stderr
        return done.stderr

    return run


def read(folder, name="items.csv"):
    return list(csv.DictReader(io.StringIO((folder / "out" / name).read_text("utf-8-sig"))))


def test_prompts_are_read_in_the_encoding_that_is_named(generate, tmp_path):
    (tmp_path / "prompts.csv").write_bytes("item,prompt\np,In Győr\n".encode("cp1250"))
    assert "name its encoding with --encoding." in generate(*MODELS, fails=True)
    generate(*MODELS, "--encoding", "windows-1250")
    assert {row["prompt"] for row in read(tmp_path)} == {"In Győr"}


def test_responses_become_an_anonymous_table_that_loads(generate, tmp_path, model_server):
    generate(*MODELS, "--samples", 3)
    rows, models = read(tmp_path), {r["system"]: r["model"] for r in read(tmp_path, "key.csv")}
    assert len({row["response"] for row in rows}) == len(model_server.requests) == 4 * 2 * 3
    assert not re.search("alpha|beta|openai", json.dumps(rows))
    for row in rows:
        assert row["response"].startswith(SAYS[models[row["system"]].removeprefix("openai/")])
        assert row["prompt"] == f"Question {row['source_item'][1]}"
        assert (row["group"], row["locale"]) == (row["source_item"], "jp")

    first = model_server.requests[0]
    assert first["temperature"] == 0.7
    assert first.get("max_completion_tokens", first.get("max_tokens")) == 1024
    sent = re.search(r"base64,([^\"]+)", json.dumps(first))[1]
    assert Image.open(io.BytesIO(base64.b64decode(sent))).size == (1024, 512)

    study_file = write_study(tmp_path / "study").replace(tmp_path / "out" / "study.yaml")
    study = load_study(study_file).study
    assert (study.item_count, sum(bool(item.images) for item in study.items.all())) == (24, 6)


def test_pairs_reuse_the_responses_and_take_sides_at_random(generate, tmp_path, model_server):
    generate(*MODELS, "--samples", 8)
    generate(*MODELS, "--samples", 8, "--pairs")
    rows, models = read(tmp_path), {r["system"]: r["model"] for r in read(tmp_path, "key.csv")}
    assert (len(rows), len(model_server.requests)) == (32, 64)
    sides = {
        (row["response"].split()[0], row["response_b"].split()[0], models[row["system_b"]])
        for row in rows
    }
    assert sides == {("First", "Second", "openai/beta"), ("Second", "First", "openai/alpha")}


def test_a_broken_run_goes_on_and_keeps_its_ids(generate, tmp_path, model_server):
    working = model_server.answer
    model_server.answer = lambda body: (
        working(body) if len(model_server.requests) < 4 else failure(401, "Incorrect API key")
    )
    assert "openai/beta lacks 4 of 4" in generate(*MODELS, "--concurrency", 1, fails=True)
    early = read(tmp_path)
    with (tmp_path / "out" / "journal.jsonl").open("a") as journal:
        journal.write('{"key": "cut sho')
    model_server.answer = working
    model_server.requests.clear()
    generate(*MODELS)
    generate(*MODELS)
    assert (len(early), len(model_server.requests), len(read(tmp_path))) == (3, 5, 8)
    assert all(row in read(tmp_path) for row in early)
    generate(*MODELS, "--temperature", 1)
    assert len(model_server.requests) == 5 + 8


def test_odd_endings_are_counted_and_a_giveaway_is_pointed_out(generate, tmp_path, model_server):
    replies = [completion("\u200b"), completion("<think>hm</think>I am Qwen."), completion("=1+1")]
    replies.append(completion("It was a", finish_reason="length"))
    model_server.answer = lambda body: replies.pop(0)
    said = generate("--model", "openai/alpha", "--concurrency", 1)
    assert "1 empty, 2 finished, 1 truncated" in said
    assert f"may give it away: 1 ({read(tmp_path)[1]['item']})" in said
    study_file = write_study(tmp_path / "study").replace(tmp_path / "out" / "study.yaml")
    items = load_study(study_file).study.items.order_by("pk")
    responses = [item.texts_in("en")["response"] for item in items]
    assert responses == ["[no response]", "I am Qwen.", "=1+1", "It was a"]


def test_bad_input_costs_no_call(generate, tmp_path, model_server):
    assert "not provider/model" in generate("--model", "gpt-4o", fails=True)
    assert "two or more" in generate("--model", "openai/alpha", "--pairs", fails=True)
    assert "has other files" in generate(*MODELS, "--out", tmp_path, fails=True)
    (tmp_path / "wide.png").write_text("not an image")
    assert "row 2: image 'wide.png' is corrupt" in generate(*MODELS, fails=True)
    assert not model_server.requests


def test_a_system_that_only_ever_reasons_is_stopped_early(generate, model_server):
    model_server.answer = lambda body: completion("[THINK]Well", finish_reason="length")
    said = generate("--model=openai/alpha", "--samples=3", "--concurrency=1", fails=True)
    assert ("Raise --max-tokens" in said, len(model_server.requests)) == (True, 5)


def test_an_empty_response_counts_against_its_system(generate, tmp_path, model_server):
    rows = "".join(f"p{n},Question {n},yes\n" for n in range(4))
    (tmp_path / "prompts.csv").write_text("item,prompt,reference\n" + rows)
    model_server.answer = lambda body: completion(
        "" if body["model"] == "beta" and prompt_of(body) < "Question 3" else "yes"
    )
    generate(*MODELS)
    study_file = write_study(tmp_path / "study").replace(tmp_path / "out" / "study.yaml")
    scores = benchmark_results(report_input(load_study(study_file).study))
    exact = scores.query("metric == 'exact_match'").drop_duplicates("system").sort_values("value")
    assert exact["value"].tolist() == [0.25, 1]
    assert "empty responses, scored as wrong: 3" in exact["note"].iloc[0]
    generate(*MODELS, "--pairs")
    assert len(read(tmp_path)) == 4


@pytest.mark.parametrize(
    ("table", "options", "sent"),
    [
        ("prompt,prompt.ko\na,Hi,안녕", [], ["Hi"]),
        ("prompt,prompt.ko\na,Hi,안녕", ["--language=ko"], ["안녕"]),
        ("prompt.ko\na,안녕", [], ["안녕"]),
        ("prompt,prompt.ko,language\na,Hi,안녕,Korean\nb,Bye,잘 가,en", [], ["안녕", "Bye"]),
        ("prompt,language\na,안녕,ko\nb,Hola,Spanish (Mexico)", [], ["안녕", "Hola"]),
        (
            "prompt,prompt.ko\na,Hi,안녕\nb,Bye,",
            ["--language=ko"],
            "row 3: the item has no prompt in ko",
        ),
        (
            "prompt,prompt.ko,language\na,Hi,안녕,ko\nb,Bye,,ko",
            [],
            "row 3: the item has no prompt in ko",
        ),
        ("prompt\na,Hi", ["--language=ur"], "row 2: the item has no prompt in ur"),
        ("prompt,prompt.ko,language\na,Hi,안녕,ko", ["--language=en"], "its language is ko"),
    ],
)
def test_a_row_is_sent_in_its_language_or_refused(
    generate, tmp_path, model_server, table, options, sent
):
    (tmp_path / "prompts.csv").write_text(f"item,{table}\n", encoding="utf-8")
    is_refused = isinstance(sent, str)
    said = generate("--model=openai/alpha", "--concurrency=1", *options, fails=is_refused)
    assert list(map(prompt_of, model_server.requests)) == ([] if is_refused else sent)
    assert not is_refused or sent in said


def test_items_with_one_prompt_and_new_folders_get_draws_of_their_own(
    generate, tmp_path, model_server
):
    (tmp_path / "prompts.csv").write_text("item,prompt\na,Hi\nb,Hi\n")
    generate("--model=openai/alpha")
    generate("--model=openai/alpha", "--out", tmp_path / "again")
    assert len(model_server.requests) == 4


def test_a_folder_keeps_its_responses_on_another_installation(generate, tmp_path, model_server):
    generate(*MODELS)
    before = read(tmp_path)
    Call.objects.all().delete()
    generate(*MODELS)
    assert (read(tmp_path), len(model_server.requests)) == (before, 8)


def test_a_conversation_is_continued_in_its_own_turns(generate, tmp_path, model_server):
    Image.new("RGB", (8, 8)).save(tmp_path / "small.png")
    messages = chat(
        "やあ", "はい", [{"type": "image"}, {"type": "text", "text": "何？"}], system="短く"
    )
    row = {"item": "a", "messages.ja": messages, "image": "wide.png", "image.ja": "small.png"}
    pd.DataFrame([row]).to_csv(tmp_path / "prompts.csv", index=False)
    generate("--model", "openai/alpha")
    [body] = model_server.requests
    assert [turn["role"] for turn in body["messages"]] == ["system", "user", "assistant", "user"]
    assert (prompt_of(body), len(body["messages"][-1]["content"])) == ("何？", 2)
    [written] = read(tmp_path)
    assert (written["messages.ja"], written["response"]) == (messages, "First 0")
    assert Image.open(tmp_path / "out" / written["image"]).size == (8, 8)

    pd.DataFrame([row | {"messages.ja": chat("a", "b")}]).to_csv(tmp_path / "prompts.csv")
    assert "speak first and last" in generate("--model", "openai/alpha", fails=True)
