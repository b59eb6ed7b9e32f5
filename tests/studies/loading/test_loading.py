from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from tests.support.rating import join, rate, submit
from tests.support.studies import APPEAL, KIND, PROLIFIC, pools, write_study
from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.models import Annotator, FormVersion, Item, Pool, Slot, Study
from venire.annotation.people.erasure import erase
from venire.annotation.people.onboarding import Step, record_answers
from venire.annotation.people.outcomes import finish
from venire.annotation.people.panels import Arrival, join_from_panel
from venire.annotation.stored_items import stored_items
from venire.imports.judgments import import_judgments
from venire.problems import InputError
from venire.studies.loading.services import load_study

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


def test_an_answer_on_its_way_survives_the_removal_of_another_question(load):
    in_hand = next_assignment(join(load(questions=[APPEAL, KIND])))
    study = load(questions=[KIND])
    annotator = study.pools.get(name="us").annotators.get()
    assert submit(annotator, in_hand, appeal=5, kind="art").answers == {"kind": "art"}


def test_an_answer_on_its_way_survives_a_translation_for_another_pool(load):
    in_hand = next_assignment(annotator := join(load(items=1)))
    load(items=[{"item": "i0", "prompt": "Prompt 0", "prompt.zh-Hans": "提示"}])
    assert submit(annotator, in_hand).status == "counted"


def test_a_translation_is_refused_only_for_the_items_that_its_pool_has_seen(load):
    keys = {"pools": [*pools(), {"name": "kr", "language": "ko"}], "language_fallback": True}
    rate(join(study := load(items=3, **keys)))
    [seen] = rate(join(study, "kr"), 1)
    rows = [{"item": f"i{n}", "prompt": f"Prompt {n}", "prompt.ko": "프롬프트"} for n in range(3)]
    with pytest.raises(InputError) as raised:
        load(items=rows, **keys)
    assert [f"item {seen!r} has" in problem.message for problem in raised.value.problems] == [True]
    rows[int(seen[1])]["prompt.ko"] = ""
    assert sum("ko" in item.texts["prompt"] for item in load(items=rows, **keys).items.all()) == 2


AGE = {"name": "age", "type": "likert", "text": "How old?", "labels": ["young", "old"]}


@pytest.mark.parametrize("step", [Step.SCREENING, Step.QUESTIONNAIRE])
@pytest.mark.parametrize("edit", [{"points": 7}, {"labels": ["old", "young"]}, {"name": "years"}])
def test_an_answered_question_about_people_keeps_its_meaning(load, step, edit):
    load(**{str(step): [AGE | edit]})
    record_answers(join(load(**{str(step): [AGE]})), step, {"age": 2})
    with pytest.raises(InputError, match="question 'age' has answers, so it cannot be"):
        load(**{str(step): [AGE | edit]})


def test_the_verdicts_of_an_answered_hazard_cannot_change_places(load):
    hazard = {"name": "harm", "type": "hazard", "text": "Safe?", "categories": ["a", "b"]}
    study = load(questions=[hazard | {"verdicts": ["fine", "bad"]}])
    rate(join(study), 1, **{"harm": "bad", "harm.category": "a", "harm.severity": 2})
    with pytest.raises(InputError, match="asked after the opposite answers"):
        load(questions=[hazard | {"verdicts": ["bad", "fine"]}])


def test_a_pool_that_has_rated_keeps_its_language(load):
    rate(join(load(), "cn"), 1)
    with pytest.raises(InputError, match="'cn' has rated in zh-Hans"):
        load(pools=[{"name": "us"}, {"name": "cn"}])


def test_a_pool_keeps_its_payments_after_its_people_are_erased(load):
    pool = load(pools=pools(panel=PROLIFIC)).pools.get(name="cn")
    rate(annotator := join_from_panel(pool, "prolific", Arrival("p1", {})))
    finish(annotator, Annotator.Outcome.COMPLETE)
    erase(annotator)
    with pytest.raises(InputError, match=r"pool 'cn' .* cannot be removed"):
        load(pools=pools()[:1])


def test_an_answered_check_keeps_its_item(load):
    checks = [{"kind": "attention", "item": "i0", "expect": {"appeal": 3}}]
    assert "i0" in rate(join(load(items=2, checks=checks)))
    with pytest.raises(InputError, match="'i0' has ratings, so it cannot be removed"):
        load(items=[{"item": "i1", "prompt": "Prompt 1"}])


def test_a_refusal_names_five_rated_items_and_counts_the_rest(load):
    rate(join(load(items=13)), 13)
    with pytest.raises(InputError) as refused:
        load(items=[{"item": f"i{n}", "prompt": "Another"} for n in range(7)])
    messages = [problem.message for problem in refused.value.problems]
    assert [message.split("'")[1] for message in messages if "'" in message] == [
        f"i{n}" for n in (*range(5), *range(7, 12))
    ]
    assert messages[5::6] == [
        "2 more rated items cannot change either",
        "1 more rated item cannot be removed either",
    ]


def test_stored_items_are_what_django_reads(load):
    def fields(items):
        return [vars(item) | {"_state": None} for item in items]

    study = load(items=[{"item": "a", "prompt": '"提示"', "group": "g", "note": "]"}], images=True)
    assert fields(stored_items(study)) == fields(Item.objects.all())


def test_imported_judgments_outlive_a_translation_and_bind_their_question_and_item(load):
    row = {"item": "i0", "judge": "j", "question": "appeal", "value": 4.0}
    import_judgments(study := load(items=1), pd.DataFrame([row]), "j.csv")
    rows = [{"item": "i0", "prompt": "Prompt 0", "prompt.zh-Hans": "提示"}]
    load(items=rows)
    assert study.judges.get().judgments.get().is_current
    with pytest.raises(InputError, match="'appeal' has imported judgments"):
        load(items=rows, questions=[APPEAL | {"points": 7}])
    with pytest.raises(InputError, match="imported judgments of 1 item"):
        load(items=[{"item": "i1", "prompt": "Other"}])


def test_a_judge_loses_only_the_judgments_of_what_it_now_reads_differently(load, tmp_path):
    judges = [{"name": tag, "model": "openai/m", "language": tag} for tag in ("en", "zh-Hans")]
    study = load(items=1, judges=judges)
    for judge in study.judges.all():
        judge.judgments.create(
            item=study.items.get(), question="appeal", status="answered", value=3
        )
    rows = [{"item": "i0", "prompt": "Prompt 0", "prompt.zh-Hans": "提示"}]
    loaded = load_study(write_study(tmp_path / "study", rows, judges=judges))
    assert loaded.notices[0].startswith("Judge 'zh-Hans' loses its judgments of 1 item")
    assert study.judges.get(judgments__is_current=True).name == "en"


def test_only_a_pairwise_question_can_be_about_one_side(load):
    rows = [{"item": "a", "prompt": "?", "response": "One", "response_b": "Two"}]
    with pytest.raises(InputError, match="change sides at random"):
        load(items=rows, form="comparison", questions=[APPEAL | {"text": "Is Response A good?"}])
