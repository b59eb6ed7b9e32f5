"""`venire items`, on data sets that the real `datasets` library writes."""

import csv
import json
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from click.testing import CliRunner

from tests.support.studies import APPEAL, pools
from tests.support.uploads import png
from venire.cli import venire
from venire.studies.loading.services import load_study

ASKED = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "=什么?"}]}]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


@pytest.fixture
def data(datasets):
    label = datasets.ClassLabel(names=["cat", "dog"])
    text, images = datasets.Value("string"), datasets.List(datasets.Image())
    features = {"uid": text, "pictures": images, "messages": datasets.List(datasets.Json())}
    features |= {"label": label, "tags": datasets.List(label)}
    columns = {
        "uid": ["007", "7", "x"],
        "pictures": [[png("red"), png("blue")], [png("red")], [png("lime")]],
        "messages": [ASKED] * 3,
        "label": [1, 0, -1],
        "tags": [[0, 1], [], [1]],
    }
    return datasets.Dataset.from_dict(columns, features=datasets.Features(features))


def items(typed, fails=""):
    done = CliRunner().invoke(
        venire, ["items", *typed.split(), "--out", "study"], catch_exceptions=False
    )
    if fails:
        assert done.exit_code == 1
        assert fails in done.stderr
        assert not [*Path().glob("*study*")]
        return None
    assert done.exit_code == 0, done.stderr
    with Path("study/items.csv").open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def image(name):
    return Path("study", name).read_bytes()


@pytest.mark.django_db
@pytest.mark.parametrize(
    "source", ["saved --split test", "repo --split test", "a.parquet b.parquet"]
)
def test_files_and_folders_become_a_table_that_loads(data, datasets, source, monkeypatch):
    datasets.DatasetDict(train=data.take(1), test=data).save_to_disk(
        "saved", num_shards={"train": 1, "test": 2}
    )
    data.take(1).to_parquet("repo/data/train-00000-of-00001.parquet")
    for n, name in enumerate("ab"):
        for path in (f"repo/data/test-0000{n}-of-00002.parquet", f"{name}.parquet"):
            data.shard(2, n).to_parquet(path)
    monkeypatch.setitem(sys.modules, "datasets", None)

    rows = items(f"{source} --columns item=uid")
    assert [(row["item"], row["label"], row["tags"]) for row in rows] == [
        ("007", "dog", '["cat", "dog"]'),
        ("7", "cat", "[]"),
        ("x", "", '["dog"]'),
    ]
    assert [image(rows[0][c]) for c in ("image", "image_2")] == [png("red"), png("blue")]
    assert len([*Path("study/images").iterdir()]) == 3
    keys = {"venire": 1, "name": "taste", "questions": [APPEAL], "pools": pools()}
    Path("study/study.yaml").write_text(yaml.safe_dump(keys))
    first = load_study(Path("study/study.yaml")).study.items.get(name="007")
    assert (json.loads(first.texts["messages"][""]), len(first.images)) == (ASKED, 2)


def test_what_the_hub_would_give_is_streamed_through_datasets(datasets):
    for label, colour in (("cat", "red"), ("dog", "blue")):
        Path("photos/train", label).mkdir(parents=True)
        Path("photos/train", label, "1.png").write_bytes(png(colour))
    [row] = items("photos --limit 1")
    assert (row["item"], row["label"], image(row["image"])) == ("0", "cat", png("red"))

    again = CliRunner().invoke(venire, ["items", "photos", "--out", "study"])
    assert "items.csv exists" in again.stderr


def test_features_as_older_versions_state_them():
    label = {"names": ["no", "yes"], "_type": "ClassLabel"}
    features = {
        "votes": {"feature": {"label": label}, "_type": "Sequence"},
        "turns": [{"by": label}],
    }
    table = pa.table({"prompt": ["p"], "votes": [{"label": [1, 0]}], "turns": [[{"by": 1}]]})
    stated = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(stated), "old.parquet")
    [row] = items("old.parquet")
    assert (row["votes"], row["turns"]) == ('{"label": ["yes", "no"]}', '[{"by": "yes"}]')


def test_mistakes_are_explained_and_leave_nothing(data, datasets, tmp_path, monkeypatch):
    datasets.DatasetDict(train=data, test=data).save_to_disk("saved")
    items("saved", fails='has several parts. Choose from "test" and "train" with --split')
    items("saved --split dev", fails='has no part "dev"')
    items("saved/test --columns prompt=question", fails='has no column "question". It has "uid"')
    items("saved/test --columns item=label", fails="saved/test, row 3: the item has no id")
    items("saved/test --drop pictures,messages", fails="Name them with --columns")
    data.to_parquet("a.parquet")
    data.cast_column("label", datasets.ClassLabel(names=["dog", "cat"])).to_parquet("b.parquet")
    items("a.parquet b.parquet", fails="differ in their columns or features")
    Path("cut.parquet").write_bytes(Path("a.parquet").read_bytes()[:-9])
    items("cut.parquet", fails="cut.parquet: cannot be read: it is damaged")
    items("data/gone.parquet", fails="No such file")

    (tmp_path / "private.png").write_bytes(png("red"))
    pointing = datasets.Dataset.from_dict({"image": [str(tmp_path / "private.png")]})
    pointing.to_parquet("text.parquet")
    items("text.parquet", fails="row 1: the image")
    pointing.cast_column("image", datasets.Image()).to_parquet("paths.parquet")
    items("paths.parquet", fails="neither in the data set nor in its folder")

    items("someone/something", fails="`datasets` cannot read it")  # it is told to stay offline
    monkeypatch.setitem(sys.modules, "datasets", None)
    items("someone/something", fails="pip install 'venire[datasets]'")
