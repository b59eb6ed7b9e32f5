"""The client against a live server."""

import base64
import io
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from django.core.files.storage import default_storage
from PIL import Image

import venire as library
from tests.support.model_server import completion
from tests.support.studies import APPEAL, pools
from tests.support.uploads import png
from venire.accounts.credentials import issue_token
from venire.analytics import services as reports
from venire.annotation.models import Study
from venire.client import Client, JudgeStoppedError, VenireError
from venire.studies.models import Upload

KEYS = {"questions": [APPEAL], "pools": pools()}
GPT = {"name": "gpt", "model": "openai/m"}
CODE = {"name": "code", "type": "choice", "text": "Which?", "options": ["007", "1.50"]}
WHY = {"name": "why", "type": "text", "text": "Why?"}


def prompts(*ids):
    return pd.DataFrame({"item": ids, "prompt": [f"Prompt {each}" for each in ids]})


def shown(item):
    """The colour and size of each image, as annotators get it."""
    stored = Study.objects.get().items.get(name=item).images
    images = [Image.open(io.BytesIO(image.read_display())) for image in stored]
    return [("RGB"[np.argmax(image.getpixel((2, 2)))], image.size) for image in images]


def test_items_take_images_in_every_form_and_a_second_run_changes_nothing(venire, tmp_path):
    (tmp_path / "饺子.png").write_bytes(png("red"))
    turned = Image.new("RGB", (40, 30), "lime")
    turned.getexif()[0x0112] = 6
    edited = Image.open(tmp_path / "饺子.png")
    edited.paste("blue", (0, 0, 40, 30))
    images = [
        tmp_path / "饺子.png",
        png("blue"),
        turned,
        edited,
        Image.new("CMYK", (9, 9), (0, 255, 255, 0)),
        None,
    ]
    ids = ["007", "7", "1e3", "NA", "面条", "=1+1"]
    items = prompts(*ids).assign(image=images, score=[1, 2.5, None, 4, 5, 6]).set_index("item")

    study = venire.create_study("taste", items, **KEYS)
    assert [shown(item) for item in ids] == [
        *([("R", (40, 30))], [("B", (40, 30))], [("G", (30, 40))], [("B", (40, 30))]),
        *([("R", (9, 9))], []),
    ]
    back = study.items()
    assert list(back["item"]) == ids
    assert list(back["score"]) == ["1", "2.5", "", "4", "5", "6"]

    study.set_state("closed")
    log = list(Study.objects.get().activity.filter(action="uploaded items"))
    venire.create_study("taste", items, **KEYS | {"pools": np.array(pools())})
    assert list(Study.objects.get().activity.filter(action="uploaded items")) == log
    assert venire.studies()[["name", "state", "items"]].values.tolist() == [["taste", "closed", 6]]

    venire.create_study("taste", pd.concat([back, prompts("new")]), update=True, **KEYS)
    assert shown("007") == [("R", (40, 30))]
    assert list(study.items()["item"]) == [*ids, "new"]
    assert default_storage.listdir("uploads")[1] == []


def test_conversations_keep_their_turns_and_the_images_in_them(venire):
    def asking(part):
        return [{"role": "user", "content": [part, {"type": "text", "text": "What is it?"}]}]

    inline = "data:image/png;base64," + base64.b64encode(png("blue")).decode()
    chat = [{"role": "user", "content": "你好\n007"}, {"role": "assistant", "content": "**Hi**"}]
    messages = [
        chat,
        asking({"type": "image", "image": Image.new("RGB", (8, 8), "red")}),
        asking({"type": "image_url", "image_url": {"url": inline}}),
    ]
    items = pd.DataFrame({"item": [*"abc"], "messages": messages})
    study = venire.create_study("taste", items, **KEYS)
    assert study.items()["messages"][0] == chat
    assert [shown(item) for item in "abc"] == [[], [("R", (8, 8))], [("B", (40, 30))]]
    venire.create_study("taste", study.items(), **KEYS)


def test_last_weeks_cell_undoes_no_edit_and_touches_no_waiting_upload(venire):
    study = venire.create_study("taste", prompts("a", "b"), **KEYS)
    edited = study.request("GET", "study-file") | {"instructions": "Be fair."}
    study.request("PUT", "study-file/", json=edited)
    study.request("POST", "upload/", files={"file": ("theirs.csv", b"item,prompt\nz,Z")})

    with pytest.raises(VenireError, match=r"would change it: removed instructions.*`update`"):
        venire.create_study("taste", prompts("a", "b"), **KEYS)
    with pytest.raises(VenireError, match=r"would change it: added items \(1\)"):
        venire.create_study("taste", prompts(*"abc"), instructions="Be fair.", **KEYS)
    assert study.request("GET", "study-file/") == edited

    study.import_ratings(pd.DataFrame({"item": ["a"], "rater": "x", "appeal": 3}), pool="us")
    with pytest.raises(VenireError, match="'a' has ratings, so it cannot be removed"):
        venire.create_study("taste", prompts("b"), update=True, **KEYS)
    assert list(study.items()["item"]) == ["a", "b"]
    assert Upload.objects.get().file_names == ["theirs.csv"]


def test_a_mistake_names_its_row_and_leaves_no_study(venire, owner, live_server):
    two = prompts("a", "b")
    mistakes = [
        (prompts("a", "b", "a"), {}, "row 3: duplicate item id 'a'"),
        (two.assign(image=[png("red"), b"\0junk"]), {}, "row 2: image .* is not"),
        (two.assign(image=[None, "gone.png"]), {}, 'row 2: the image "gone.png" was not found'),
        (two.assign(image="http://127.0.0.1:9/a.png"), {}, "row 1: .* is an address"),
        (two.assign(mask=[png("red"), None]), {}, '"mask" holds files that nobody would see'),
        (two.assign(images=[[], [png("red")] * 5]), {}, "row 2: has 5 images"),
        (two.drop(columns="item"), {}, "no column is named 'item'"),
        (two.assign(note=pd.Series(["", "\ud83d"], dtype=object)), {}, "row 2: holds half of"),
        (two[:0], {}, "has no rows"),
        ([{"item": "a"}], {}, "must be a pandas DataFrame, not list"),
        (two, {"pool": "us"}, "pool"),
    ]
    for items, keys, message in mistakes:
        with pytest.raises(VenireError, match=message):
            venire.create_study("taste", items, **KEYS, **keys)
        assert not Study.objects.exists()
    assert default_storage.listdir("uploads")[1] == []

    limited = Client(live_server.url, token=issue_token(owner, scopes=["read", "write"]))
    with pytest.raises(VenireError, match="duplicate"):
        limited.create_study("taste", prompts("a", "a"), **KEYS)
    with pytest.raises(VenireError, match="scope `people`"):
        limited.create_study("taste", two, **KEYS).entry_links()
    links = venire.study("taste").entry_links()
    assert links["cn"].endswith(Study.objects.get().pools.get(name="cn").entry_path)
    with pytest.raises(VenireError, match="tasty") as error:
        venire.study("tasty")
    assert error.value.code == "not_found"


def test_tables_have_the_right_types_and_give_the_studys_own_figures(venire, monkeypatch):
    ids, draw = [f"{n:03}" for n in range(12)], np.random.default_rng(0)
    items = prompts(*ids).assign(group=[n // 2 for n in range(12)])
    questions = [APPEAL | {"cannot_judge": True}, CODE, WHY]
    study = venire.create_study("taste", items, questions=questions, pools=pools()[:1])
    assert study.ratings().empty
    assert list(study.decisions().dtypes[["best", "worth"]]) == ["boolean", float]
    assert study.judgments()["created_at"].dt.tz == UTC

    rows = [
        (item, rater, "us", question, value, True)
        for n, item in enumerate(ids)
        for rater in ("01", "1", "2", "3")
        for question, value in [
            ("appeal", 2 + n % 2 + draw.integers(2)),
            ("code", CODE["options"][n % 2]),
        ]
    ]
    rows[0] = ("000", "01", "us", "appeal", "cannot_judge", True)
    rows.append(("000", "01", "us", "why", "5", True))
    ratings = pd.DataFrame(
        rows, columns=["item", "rater", "pool", "question", "value", "simulated"]
    )
    with pytest.raises(VenireError, match="row 3") as error:
        study.import_ratings(ratings.assign(value=ratings["value"].mask(ratings.index == 2, 9)))
    assert [problem.place for problem in error.value.problems] == ["row 3"]
    assert study.import_ratings(ratings).added == 48
    assert study.import_ratings(ratings).unchanged == 48
    scores = pd.DataFrame({"id": ids, "judge": "j", "question": "appeal", "simulated": True})
    scores = scores.assign(value=[None, *(2.25 + n % 2 for n in range(1, 12))])
    scores = scores.assign(status=["refused", *["answered"] * 11])
    scores["probabilities"] = [None, *({2: 0.5, 3: 0.5} for _ in range(11))]
    study.import_judgments(scores, columns={"item": "id"})

    back = study.ratings()
    same = ["item", "question", "value"]
    assert sorted(back[same].map(repr).values.tolist()) == sorted(
        [repr(item), repr(question), repr(value if isinstance(value, str) else float(value))]
        for item, question, value in ratings[same].values
    )
    assert back["simulated"].dtype == bool
    assert back["created_at"].max() < datetime.now(UTC)
    assert study.ratings(question="appeal", item=pd.Series(ids[1:]))["value"].dtype == float
    assert study.ratings(since=datetime.now(UTC)).empty
    with pytest.raises(VenireError, match="empty list"):
        study.ratings(item=[])
    judged = study.judgments()
    np.testing.assert_array_equal(judged["value"], scores["value"])
    assert judged["probabilities"][1] == '{"2": 0.5, "3": 0.5}'

    excluded = {"rater": back["rater"].iloc[-1], "reason": "careless"}
    study.request("POST", "pools/us/exclusions/", json=excluded)
    monkeypatch.setattr(reports, "MAX_VALUES_AT_ONCE", 0)  # as for a large study
    results = study.results()
    assert Study.objects.get().jobs.filter(name=reports.REPORT_JOB).exists()
    local = library.report(study.ratings(status="all"), judged)
    pd.testing.assert_frame_equal(local.results, results, check_dtype=False)
    pd.testing.assert_frame_equal(local.decisions, study.decisions())
    assert 'status "excluded" left out' in " ".join(local.notices)
    assert "simulated" in study.report()._repr_html_().lower()


def test_a_judge_is_waited_for_and_not_paid_twice(venire, model_server, capsys, monkeypatch):
    monkeypatch.setattr("venire.client.console.QUIET_SECONDS", 0)
    judge = GPT | {"template": "rubric.txt"}
    files = {"rubric.txt": "Be strict. {item} {question}"}
    study = venire.create_study("taste", prompts(*"abc"), judges=[judge], files=files, **KEYS)
    assert study.run_judge(limit=2)[["state", "done"]].values.tolist() == [["tried", 2]]
    runs = study.run_judge("gpt")
    assert runs[["judge", "state", "done", "failed"]].values.tolist() == [["gpt", "finished", 3, 0]]
    assert " of 3\n" in capsys.readouterr().err
    assert "Be strict." in str(model_server.requests[0])
    assert list(study.judgments()["value"]) == [3, 3, 3]
    calls = len(model_server.requests)
    study.run_judge()
    assert len(model_server.requests) == calls
    with pytest.raises(VenireError, match="no judge 'claude' to run"):
        study.run_judge("claude")


def test_a_judge_that_stops_or_answers_nothing_raises(venire, model_server, monkeypatch):
    keys = KEYS | {"judges": [GPT], "prices": {"openai/m": {"input": 1000, "output": 1000}}}
    study = venire.create_study("taste", prompts(*"abc"), budget=0.01, **keys)
    with pytest.raises(JudgeStoppedError, match=r"'gpt' stopped after 0 of 3 answers.*budget"):
        study.run_judge()

    venire.create_study("taste", prompts(*"abc"), update=True, **keys)
    model_server.answer = lambda body: completion("Hard to say.")
    with pytest.raises(JudgeStoppedError, match=r"no answer at all \(3 unreadable\)"):
        study.run_judge()
    model_server.answer = lambda body: completion("4")
    assert list(study.run_judge(retry=True)["failed"]) == [0]


def test_a_data_set_object_becomes_items(venire, datasets, tmp_path):
    (tmp_path / "a.png").write_bytes(png("red"))
    turns = [
        {"role": "user", "content": "Hi", "name": "Ann"},
        {"role": "assistant", "content": "Ho"},
    ]
    data = datasets.Dataset.from_dict(
        {
            "jpg": [{"path": None, "bytes": png("blue")}, {"path": str(tmp_path / "a.png")}],
            "label": [-1, 1],
            "messages": [turns, turns],
        }
    )
    data = data.cast_column("jpg", datasets.Image())
    data = data.cast_column("label", datasets.ClassLabel(names=["cat", "dog"])).select([1, 0])
    items = venire.create_study("taste", data, **KEYS).items()
    assert items[["item", "label"]].values.tolist() == [["0", "dog"], ["1", ""]]
    assert items["messages"][0] == turns
    assert [shown(item) for item in "01"] == [[("R", (40, 30))], [("B", (40, 30))]]
    with pytest.raises(VenireError, match='has the splits "train"'):
        venire.create_study("other", datasets.DatasetDict(train=data), **KEYS)
