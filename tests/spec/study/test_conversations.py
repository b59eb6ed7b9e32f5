import base64
import json

import pandas as pd
import pytest
from PIL import Image

from tests.support.conversations import chat
from venire.spec.study.item_reading import read_items
from venire.spec.study.item_turns import item_text, split_conversation
from venire.tables.conversations import read_conversation

CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"at": 1}'}}
TURNS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": 'Is it "warm" in 東京?\n  It\'s May.'},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "content": "21", "tool_call_id": "c1"},
    {"role": "assistant", "content": "Yes."},
]


def read(folder, *rows, metadata=()):
    path = folder / "items.jsonl"
    path.write_text("\n".join(json.dumps({"item": f"i{n}"} | row) for n, row in enumerate(rows)))
    return read_items(path, folder, "", metadata_columns=metadata)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.parquet", "a.xlsx", "a.csv", "repr.csv"])
def test_every_format_gives_the_same_turns(name, tmp_path):
    path, frame = tmp_path / name, pd.DataFrame({"item": ["a", "b"], "messages.ja": [TURNS] * 2})
    as_text = frame.assign(**{"messages.ja": json.dumps(TURNS)})
    {
        "a.json": lambda: frame.to_json(path, orient="records"),
        "a.jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "a.parquet": lambda: frame.to_parquet(path),
        "a.xlsx": lambda: as_text.to_excel(path, index=False),
        "a.csv": lambda: as_text.to_csv(path, index=False),
        "repr.csv": lambda: frame.to_csv(path, index=False),
    }[name]()
    table = read_items(path, tmp_path, "")
    assert (table.problems, table.notices) == ([], [])
    assert [json.loads(item.texts["messages"]["ja"]) for item in table.items] == [TURNS] * 2


def test_other_spellings_become_one_that_reads_back_the_same():
    typed = [
        {"role": "developer", "content": [{"type": "input_text", "text": "Be brief."}]},
        {"from": "human", "value": "Hi\r\nthere", "country": "JP"},
        {"role": "assistant", "content": None, "function_call": {"name": "f", "arguments": {}}},
        {"role": "function", "name": "f", "content": [{"rain": 0.50}]},
        {"role": "assistant", "content": [{"type": "thinking"}, {"type": "text", "text": "No"}]},
        {"role": "assistant", "content": None, "refusal": "I cannot."},
    ]
    conversation = read_conversation(json.dumps(typed))
    assert [(m["role"], m["content"]) for m in conversation.messages] == [
        *[("system", "Be brief."), ("user", "Hi\nthere"), ("assistant", "")],
        *[("tool", '[{"rain": 0.5}]'), ("assistant", "No"), ("assistant", "I cannot.")],
    ]
    assert conversation.left_out == {"country", "thinking"}
    assert read_conversation(conversation.cell()).cell() == conversation.cell()


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("12", "is not a list of turns"),
        ("Hello", "list it under `metadata_columns`"),
        ('[{"role": "user", "content": "cut', "is not valid JSON at character 30"),
        ("[{'role': 'user'} {'role': 'user'}]", "Write it as JSON"),
        ("[" * 5000, "cannot be read"),
        (["Hello"], "a turn 1 that is not an object"),
        ([TURNS[0], {"role": "narrator", "content": "x"}], 'turn 2 that has the role "narrator"'),
        ([{"role": "user", "text": "x"}], "has no content"),
        ([{"role": "user", "content": [{"type": "input_audio"}]}], 'type "input_audio"'),
        ([{"role": "user", "content": [{"type": "text", "value": "x"}]}], "with no `text`"),
        ([{"role": "user", "content": [{"type": "image"}]}], "shows 1 image, and the item has 0"),
        ([{"role": "assistant", "tool_calls": [{"id": "c"}]}], "names no function"),
        ([{"role": "user", "content": ""}], "only empty turns"),
        ([{"role": "user", "content": "a\0"}], "holds a NUL"),
        ('[{"role": "user", "content": "\\ud83d"}]', "half of a Unicode character"),
        (TURNS * 101, "limit of 500 turns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_conversation_is_refused_with_its_row_and_cause(cell, cause, tmp_path):
    [problem] = read(tmp_path, {"messages": TURNS}, {"messages": cell}).problems
    assert (problem.place, problem.message[:9]) == ("row 2", "messages ")
    assert cause in problem.message


def test_a_response_that_the_conversation_already_ends_with_is_refused(tmp_path):
    table = read(
        tmp_path,
        {"messages": chat("Hi", "Hello"), "response": "Hey", "response_b": "Hello"},
        {"messages": chat("Hi", "Hello"), "response": "Hey"},
        {"messages": chat("Hi")},
    )
    assert [(p.place, "ends with the item's response_b" in p.message) for p in table.problems] == [
        ("row 1", True)
    ]
    assert "the response is rated" in table.notices[0].message
    assert (table.notices[1].place, "as a whole" in table.notices[1].message) == ("row 3", True)


def test_images_in_turns_become_the_images_of_the_item(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    inline = "data:image/png;base64," + base64.b64encode((tmp_path / "a.png").read_bytes()).decode()

    def showing(*urls):
        return chat([{"type": "image_url", "image_url": {"url": url}} for url in urls], "Yes")

    table = read(
        tmp_path,
        {"messages": showing("a.png", inline)},
        {"messages": showing("a.png"), "messages.ja": showing(inline)},
        {"messages": showing("https://example.org/a.png"), "image": "a.png"},
        {"messages": showing("https://example.org/a.png")},
    )
    assert [list(item.images_by_column) for item in table.items[:3]] == [
        *(["image", "image_2"], ["image", "image.ja"], ["image"])
    ]
    assert table.items[0].images[1].path.read_bytes() == (tmp_path / "a.png").read_bytes()
    assert "base64" not in table.items[0].texts["messages"][""]
    assert [(p.place, "is an address" in p.message) for p in table.problems] == [("row 4", True)]


def test_columns_that_only_look_like_parts_are_metadata(tmp_path):
    cells = {"image.url": "x", "image.width": "4", "messages.count": "2", "Messages": "2"}
    table = read(tmp_path, {"prompt": "Hi", "image.id": "7"} | cells, metadata=["messages"])
    assert table.items[0].metadata == cells
    assert "If `image.id` is metadata" in table.problems[0].message


def test_what_is_rated_is_the_response_or_else_the_last_turn_of_the_assistant():
    def rated(**texts):
        return [turn.is_rated for turn in split_conversation(texts)[0]]

    assert rated(messages=chat("a", "b", "c", "d")) == [False, False, False, True]
    assert rated(messages=chat("a", "b"), response="c") == [False, False]
    assert rated(messages=chat("a", "b", "c")) == [False, False, False]
    assert split_conversation({"messages": chat("a", "b"), "prompt": "a"})[1] == {}


def test_an_item_has_one_text():
    texts = {"response": {"": "Yes"}, "messages": {"": chat("Hi"), "ja": chat("やあ")}}
    assert item_text(texts) == "user: Hi\nuser: やあ\nYes"
