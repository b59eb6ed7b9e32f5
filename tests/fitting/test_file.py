"""`format-1.venire` was fitted on simulated ratings, and must open for good. Never rewrite it.

The judges `warm` and `cool` gave 3 plus a number. Pool us answered 3 plus that of `warm`, and cn 3
less that of `cool`. An item was unsafe when `warm` said so, and `warm` mixed up food and art.
"""

import copy
import json
import os
import subprocess
import sys

import pytest

from tests.support.fitted import FORMAT_1
from venire.fitting import load_judge
from venire.fitting.file import MAX_BYTES, parse_judge_file
from venire.fitting.scoring import FittedJudge
from venire.problems import InputError

SAID = [
    ("warm", "appeal", 4),
    ("cool", "appeal", 4),
    ("warm", "safety", "unsafe"),
    ("warm", "kind", "art"),
]
JUDGMENTS = [{"item": "x", "judge": j, "question": q, "value": value} for j, q, value in SAID]


def test_a_file_of_format_1_opens_and_scores():
    judge = load_judge(FORMAT_1)
    table = judge.score([{"item": "x"}], JUDGMENTS).set_index(["pool", "question"])
    assert table["answer"].to_dict() == {
        **{("us", "appeal"): 4, ("us", "safety"): "unsafe", ("us", "kind"): "food"},
        ("cn", "appeal"): 2,
    }
    assert table["value"][:, "appeal"].tolist() == pytest.approx([4, 2], abs=0.15)
    assert table["status"]["us", "kind"] == "predicted"
    assert str(judge.card).startswith("fitted, fitted on 2026-12-31 to the study taste (simulated)")


def test_scoring_needs_no_installation_and_loads_no_scikit_learn(tmp_path):
    (tmp_path / "items.csv").write_text("item\nx\n")
    (tmp_path / "said.jsonl").write_text("\n".join(map(json.dumps, JUDGMENTS)))
    script = (
        "import sys; from venire.cli import venire; venire(sys.argv[1:], standalone_mode=False);"
        " assert not {'sklearn', 'torch', 'django.db'} & set(sys.modules)"
    )
    arguments = ["score", FORMAT_1, tmp_path / "items.csv", "--judges", tmp_path / "said.jsonl"]
    variables = os.environ | {"VENIRE_HOME": str(tmp_path / "home")}
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], env=variables, capture_output=True
    )
    assert (done.returncode, done.stdout.count(b"\nx,")) == (0, 4), done.stderr
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not a judge's file"),
        (b"item,prompt\n", "is not a judge's file"),
        (b"\x80\x04\x95pickle", "is not a judge's file"),
        (b"[" * 100_000, "is not a judge's file"),
        (b"[" + b"0," * 1_000_001 + b"0]", "too many values"),
        (b'{"venire_judge": 1, "card": {"na', "cut off"),
        (b'{"venire_judge": 2}', "has format 2"),
        (b'{"venire_judge": 1}', "damaged at 'card'"),
    ],
    ids=range(8),
)
def test_another_kind_of_file_is_refused_by_name(tmp_path, content, cause):
    (path := tmp_path / "some.venire").write_bytes(content)
    with pytest.raises(InputError, match=f"some.venire: .*{cause}"):
        load_judge(path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "large.venire").open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than 200 MB"):
        load_judge(path)


def test_one_changed_letter_in_the_weights_is_noticed():
    text = load_judge(FORMAT_1).file.model_dump_json()
    parse_judge_file(text.encode(), "some.venire")
    place = text.index('"float64":"', text.index('"weights"')) + 12
    changed = text[:place] + "AB"[text[place] == "A"] + text[place + 1 :]
    with pytest.raises(InputError, match=r"is damaged at .*its numbers have changed"):
        parse_judge_file(changed.encode(), "some.venire")


def test_rows_from_python_are_read_as_a_table_is():
    judge = load_judge(FORMAT_1)
    row = {"ID": "x", "Prompt (Chinese)": "汤", "Response": "Soup"}
    [read] = judge.read_items([row])
    assert (read.name, read.parts("zh-Hans")) == ("x", {"prompt": "汤", "response": "Soup"})
    shown = [{"role": "user", "content": [{"type": "image_url", "image_url": "dish.jpg"}]}]
    with pytest.raises(InputError, match="messages shows 1 image, and the item has 0"):
        judge.read_items([{"messages": shown}], whole=True)


def places(node, path=()):
    yield path
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from places(node[key], (*path, key))


def test_a_file_with_any_part_emptied_is_refused_or_still_scores():
    whole, refused = json.loads(FORMAT_1.read_bytes()), 0
    whole["study"], whole["card"]["rows"] = {}, []
    for *path, last in list(places(whole))[1:]:
        part = data = copy.deepcopy(whole)
        for key in path:
            part = part[key]
        part[last] = type(part[last])()
        try:
            judge = FittedJudge(parse_judge_file(json.dumps(data).encode(), "some.venire"))
            list(judge.scores(judge.read_items([{"item": "x"}]), judge.read_judged(JUDGMENTS)))
        except InputError:
            refused += 1
    assert refused > 100
