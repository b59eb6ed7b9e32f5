from pathlib import Path

import pytest
from PIL import Image

from tests.support.rating import join, rate, submit
from tests.support.studies import APPEAL, KIND, pools, write_study
from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.models import FormVersion, Item, Pool, Slot, Study
from venire.platform.use_cases.studies import load_study
from venire.spec.problems import InputError

pytestmark = pytest.mark.django_db


def stored_files(tmp_path):
    return sorted(path for path in (tmp_path / "media").rglob("*") if path.is_file())


def test_loading_twice_changes_nothing(load, tmp_path):
    def everything():
        models = (Study, FormVersion, Item, Pool, Slot)
        rows = (row for model in models for row in model.objects.order_by("pk").values())
        return [row | {"revised_at": None} for row in rows]

    rate(join(load(images=True)), 2)
    before = everything(), stored_files(tmp_path)
    load(images=True)
    assert (everything(), stored_files(tmp_path)) == before


def test_stored_names_say_nothing_of_the_item(load, tmp_path):
    load(items=[{"item": "dumplings"}], images=True)
    names = [str(path.relative_to(tmp_path)) for path in stored_files(tmp_path)]
    assert len(names) == 2
    assert not any("dumplings" in name or "taste" in name for name in names)


@pytest.mark.parametrize("breakage", ["points: many", "points: [5"])
def test_every_problem_is_reported_at_once_and_nothing_is_stored(tmp_path, breakage):
    path = write_study(tmp_path / "study", images=True)
    path.write_text(
        "venire: 1\nname: taste\nitems: items.csv\npools: [{name: us}]\nquestions:\n"
        f"  - name: appeal\n    type: likert\n    text: Good?\n    {breakage}"
    )
    (path.parent / "i1.png").unlink()
    (path.parent / "i2.png").write_bytes(b"not an image")
    with (path.parent / "items.csv").open("a") as table:
        table.write("i0,Again,i0.png\n")
    with pytest.raises(InputError) as raised:
        load_study(path)
    found = {(Path(p.file).name, p.place): p.message for p in raised.value.problems}
    assert len(found) == 4
    assert ("study.yaml", "line 9") in found
    assert "'i1.png' was not found" in found["items.csv", "row 3"]
    assert "'i2.png' is corrupt" in found["items.csv", "row 4"]
    assert "duplicate item id 'i0': it is already on row 2" in found["items.csv", "row 6"]
    assert not Study.objects.exists()
    assert stored_files(tmp_path) == []


def test_one_corrupt_image_leaves_no_trace_of_the_good_ones(tmp_path):
    path = write_study(tmp_path / "study", images=True)
    (path.parent / "i3.png").write_bytes(b"")
    with pytest.raises(InputError, match="row 5"):
        load_study(path)
    assert stored_files(tmp_path) == []


def test_raising_the_quota_reopens_items(load):
    study = load(pools=pools(1))
    rate(join(study))
    assert next_assignment(join(study)) is NoItem.DONE
    assert len(rate(join(load(pools=pools(2))))) == 4


def test_lowering_the_quota_keeps_what_was_counted(load):
    study = load(pools=pools(3))
    rate(join(study))
    rate(join(study))
    study = load(pools=pools(1))
    assert study.ratings.filter(status="counted").count() == 8
    assert next_assignment(join(study)) is NoItem.DONE


def test_a_new_pool_and_new_items_are_offered(load):
    rate(join(load(items=2)))
    study = load(items=3, pools=[*pools(), {"name": "uk"}])
    assert sorted(rate(join(study, "uk"))) == ["i0", "i1", "i2"]


def test_rewording_makes_a_new_version_and_old_ratings_keep_theirs(load, tmp_path):
    rate(annotator := join(load()), 1)
    in_hand = next_assignment(annotator)
    loaded = load_study(write_study(tmp_path / "study", questions=[APPEAL | {"text": "Tasty?"}]))
    assert "'appeal' is reworded" in " ".join(loaded.notices)
    submit(annotator, in_hand)
    rate(join(loaded.study), 1)
    versions = loaded.study.ratings.order_by("pk").values_list("form_version__number", flat=True)
    assert list(versions) == [1, 1, 2]


LABELLED = APPEAL | {"labels": ["bad", "good"]}


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        ({"questions": [LABELLED | {"points": 7}]}, "'appeal' has ratings.*new name"),
        ({"questions": [APPEAL | {"labels": ["good", "bad"]}]}, "'appeal'.*another answer"),
        ({"questions": [KIND | {"name": "appeal"}]}, "'appeal'.*another type"),
        ({"questions": [KIND]}, "'appeal'.*removed"),
        ({"pools": pools()[1:]}, "pool 'us'.*removed"),
        ({"items": [{"item": "i9", "prompt": "x"}]}, "item 'i0'.*removed"),
        ({"items": [{"item": "i0", "prompt": "Other"}]}, "row 2: item 'i0'.*prompt"),
        ({"items": [{"item": "i0", "prompt": "Prompt 0", "prompt.en": "x"}]}, "'i0'.*prompt"),
        ({"images": True}, "'i0'.*image"),
    ],
)
def test_an_edit_that_changes_what_ratings_mean_is_refused(load, tmp_path, edit, complaint):
    original = {"items": 1, "questions": [LABELLED]}
    rate(join(study := load(**original)))
    with pytest.raises(InputError, match=complaint):
        load(**original | edit)
    assert Study.objects.get().spec_json == study.spec_json
    assert stored_files(tmp_path) == []


def test_a_translation_and_metadata_may_be_added_to_a_rated_item(load):
    rate(join(load(items=1)))
    row = {"item": "i0", "prompt": "Prompt 0", "prompt.zh-Hans": "提示", "domain": "food"}
    item = load(items=[row]).items.get()
    assert (item.texts_in("zh-Hans"), item.metadata) == ({"prompt": "提示"}, {"domain": "food"})


def test_before_any_rating_a_scale_may_change_and_items_in_hand_are_taken_back(load):
    next_assignment(join(load(items=1, pools=pools(1))))
    study = load(items=1, pools=pools(1), questions=[APPEAL | {"points": 7}])
    assert next_assignment(join(study)).form_version.form.fields["appeal"].values[-1] == 7


def test_a_replaced_image_is_deleted(tmp_path, django_capture_on_commit_callbacks):
    load_study(path := write_study(tmp_path / "study", items=1, images=True))
    before = stored_files(tmp_path)
    Image.new("RGB", (5, 5), "pink").save(path.parent / "i0.png")
    with django_capture_on_commit_callbacks(execute=True):
        load_study(path)
    assert len(stored_files(tmp_path)) == 2
    assert not set(before) & set(stored_files(tmp_path))


def test_an_answer_on_its_way_survives_an_edit_to_another_question(load):
    in_hand = next_assignment(join(load(questions=[APPEAL, KIND])))
    study = load(questions=[APPEAL | {"points": 7}, KIND])
    annotator = study.pools.get(name="us").annotators.get()
    assert submit(annotator, in_hand, appeal=5, kind="art").answers == {"kind": "art"}


def test_items_without_a_pools_language_are_named(tmp_path):
    rows = [{"item": "a", "prompt.en": "Hi", "prompt.zh": "你好"}, {"item": "b", "prompt.en": "Ho"}]
    notice = load_study(write_study(tmp_path / "study", rows)).notices[-1]
    assert notice.startswith("Pool 'cn' will see 1 item in another language")
    assert notice.endswith('"b".')
