"""No pool opens untranslated, unless the fallback was chosen."""

import pytest

from tests.support.forms import agree, inputs_of, plan_id_on, send, send_back
from tests.support.states import open_study, pause_study
from tests.support.studies import APPEAL, pools, write_study
from tests.support.team import api, member
from venire.accounts.credentials import get_or_create_owner
from venire.annotation.models import Study
from venire.jobs.queue import run_waiting_jobs
from venire.problems import InputError
from venire.studies.loading.services import load_study
from venire.studies.study_files import editable_document
from venire.studies.translations import stored_gaps

pytestmark = pytest.mark.django_db

SETUP, API = "/studies/taste/setup/", "/api/v1/studies/taste/"
JSON = "application/json"
KOREAN = {"name": "kr", "language": "ko"}
HELLO = {"item": "a", "prompt": "Hello", "prompt.zh-Hans": "你好"}
REWORDED = APPEAL | {"text": APPEAL["text"] | {"en": "Tasty?"}}


def gaps(name="taste"):
    return [
        (g.language, g.place, g.state, *g.items) for g in stored_gaps(Study.objects.get(name=name))
    ]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (
            {"items": [HELLO, {"item": "b", "prompt": "Bye"}]},
            'items.prompt.zh-Hans of 1 item ("b")',
        ),
        ({"items": [HELLO | {"prompt.zh-Hans": ""}]}, "the column `prompt.zh-Hans` is empty"),
        ({"items": [{"item": "a", "prompt.zh": "你好"}]}, "missing in en: items.prompt.en"),
        ({"items": [HELLO], "pools": [*pools(), KOREAN]}, "questions.appeal.text, items.prompt.ko"),
        ({"items": [HELLO], "pools": [pools()[1], KOREAN]}, "items.prompt.ko"),
        ({"instructions": {"en": "Be frank."}}, "missing in zh-Hans: instructions"),
        ({"care": {"content_warning": {"en": "Gore."}}}, "care.content_warning"),
        ({"form": "safety", "pools": [{"name": "it", "language": "it"}]}, "missing in it"),
    ],
)
def test_a_study_with_a_missing_translation_opens_only_with_the_fallback(load, keys, cause):
    with pytest.raises(InputError) as raised:
        load(**keys)
    assert cause in str(raised.value)
    assert not Study.objects.exists()
    assert load(**keys, language_fallback=True).state == "open"


def test_the_plain_column_can_be_in_a_pools_own_language(load):
    rows = [{"item": "a", "prompt": "你好", "prompt.en": "Hello", "response": "For everyone"}]
    assert stored_gaps(load(items=rows)) == []


def test_consent_must_be_translated_even_with_the_fallback(load):
    with pytest.raises(
        InputError, match=r"line \d+: Pool 'cn' .* consent\.text\. Translate them\.$"
    ):
        load(consent={"text": {"en": "We keep it."}}, language_fallback=True)


def test_a_study_made_in_the_browser_does_not_fall_back_by_itself(client):
    client.force_login(get_or_create_owner())
    send_back(client, "/new/", title="Taste", form="own", pool0="cn", language0="zh-Hans")
    Study.objects.get().items.create(name="a")
    refused = client.post(SETUP + "state/", {"state": "pilot"}, follow=True)
    assert "missing in zh-Hans: questions.rating.text" in refused.text
    agree(client, send(client, client.get(SETUP + "translations/"), fallback="on"), fallback="on")
    client.post(SETUP + "state/", {"state": "pilot"})
    assert Study.objects.get().state == "pilot"


@pytest.mark.parametrize(
    "edit", [{"questions": [REWORDED]}, {"items": [HELLO | {"prompt": "Goodbye"}]}]
)
def test_rewording_only_the_english_of_a_running_study_is_refused(load, tmp_path, edit):
    load(items=[HELLO])
    path = write_study(tmp_path / "study", **{"items": [HELLO]} | edit)
    with pytest.raises(InputError, match="outdated in zh-Hans"):
        load_study(path)
    load_study(path, keep_translations=True)
    assert gaps() == []


def test_an_outdated_translation_is_remembered_until_it_is_mended_or_the_edit_undone(load):
    pause_study(study := load())
    editor, original = api(study, "owner"), editable_document(study.spec)

    def put(**keys):
        assert editor.put(API + "study-file/", original | keys, JSON).status_code == 200

    put(questions=[REWORDED])
    put(questions=[REWORDED], title="Something else")
    editor.post(API + "clone/", {"name": "again"}, JSON)
    run_waiting_jobs()
    assert gaps() == gaps("again") == [("zh-Hans", "questions.appeal.text", "outdated")]
    with pytest.raises(InputError, match="outdated in zh-Hans"):
        open_study(study)
    put(questions=[APPEAL | {"text": APPEAL["text"] | {"en": "appealing"}}])
    assert gaps() == []
    put(questions=[APPEAL | {"text": {"en": "Tasty?", "zh-Hans": "好吃吗？"}}])
    open_study(study)


def test_every_text_that_a_new_language_lacks_has_a_box_that_fills_it(load):
    english = {"en": "Words"}
    hazard = {"name": "harm", "type": "hazard", "text": english, "help": english}
    study = load(
        title=english,
        instructions=english,
        consent={"text": english},
        care={"content_warning": english},
        questions=[
            {"name": "appeal", "type": "likert", "text": english, "labels": {2: english}},
            hazard | {"categories": {"a": english, "b": english}, "confidence": True},
        ],
        questionnaire="standard",
        checks=[{"kind": "practice", "item": "i0", "feedback": english}],
        pools=pools()[:1],
    )
    editor = member(study, "editor")
    page = send(editor, editor.get(SETUP + "edit/pools/"), key__name="fr", key__language="fr")
    assert not plan_id_on(page)
    boxes = {name: "Mots" for name in inputs_of(page) if name.startswith("translation:")}
    agree(editor, send(editor, page, **boxes))
    spec = Study.objects.get().spec
    assert (spec.pools[1].name, spec.consent.text["fr"], gaps()) == ("fr", "Mots", [])
    questions = (*spec.questions, *spec.questionnaire)
    assert all({"fr", ""} & {*text} for each in questions for text in each.texts() if text)


def test_two_people_translate_at_once_and_neither_loses_a_word(load):
    study = load(title={"en": "Taste"}, instructions={"en": "Rate."}, language_fallback=True)
    first, second = member(study, "editor"), member(study, "editor")
    title, instructions = "translation:zh-Hans:title", "translation:zh-Hans:instructions"
    opened = second.get(SETUP + "translations/")
    send_back(first, SETUP + "translations/", **{title: "口味"})
    page = send(second, opened, **{title: "品味", instructions: "请评分。"})
    assert ("口味" in page.text, inputs_of(page)[title]) == (True, "品味")
    agree(second, send(second, page, **{title: ""}))
    spec = Study.objects.get().spec
    assert (spec.title["zh-Hans"], spec.instructions["zh-Hans"]) == ("口味", "请评分。")
