"""Studies from before conversations and the newer languages go on as they were."""

import json
from contextlib import contextmanager
from importlib import import_module

import pytest
from django.apps import apps

from tests.support.conversations import first_screen
from tests.support.model_server import completion
from tests.support.studies import write_study
from venire.annotation.models import Study
from venire.judges.models import Judgment
from venire.spec.questions import Form
from venire.spec.strings import catalogues
from venire.spec.study.schema import StudySpec
from venire.studies.loading.services import load_study
from venire.studies.study_files import study_files, write_files

pytestmark = pytest.mark.django_db

migration = import_module("venire.studies.migrations.0002_new_columns_and_languages")


@contextmanager
def as_an_old_version():
    """What is stored in the block lacks the newer languages and keys, and is then upgraded."""
    everything = dict(catalogues())
    try:
        for tag in migration.NEW_LANGUAGES:
            del catalogues()[tag]
        yield
    finally:
        catalogues.cache_clear()
        assert catalogues() == everything
    for study in Study.objects.all():
        spec = json.loads(study.spec_json)
        del spec["metadata_columns"], spec["markdown"]
        Study.objects.filter(pk=study.pk).update(spec_json=json.dumps(spec))
    migration.update_studies(apps, None)
    StudySpec.from_json.cache_clear()
    Form.from_json.cache_clear()


def assert_no_call_is_made_again(run, model_server):
    paid = len(model_server.requests)
    Judgment.objects.all().delete()
    assert run(Study.objects.get(name="taste")).version == 1
    assert (len(model_server.requests), Judgment.objects.exists()) == (paid, True)


def test_columns_that_were_metadata_stay_so(tmp_path, run, model_server):
    cells = {"messages": "12", "image.zh-Hans": "none", "Prompt (French)": "Secret"}
    rows, judges = [{"item": "a", "prompt": "Hi"} | cells], [{"name": "j", "model": "openai/m"}]
    keys = {"items": rows, "judges": [judges[0] | {"context": ["messages"]}]}
    model_server.answer = lambda body: completion("3")
    with as_an_old_version():
        run(load_study(write_study(tmp_path / "a", **keys, metadata_columns=list(cells))).study)
    assert_no_call_is_made_again(run, model_server)
    assert load_study(write_study(tmp_path / "a", **keys)).plan.changes == []

    write_files(study_files(Study.objects.get()), tmp_path / "b")
    path = tmp_path / "b" / "study.yaml"
    path.write_text(path.read_text("utf-8").replace("name: taste", "name: copy"), "utf-8")
    [item] = load_study(path).study.items.all()
    assert (item.texts, item.metadata) == ({"prompt": {"": "Hi"}}, cells)


def test_ready_made_forms_gain_the_languages_that_nobody_answered_in(tmp_path, run, model_server):
    judges = [{"name": "j", "model": "openai/m", "language": "es-MX"}]
    keys = {"form": "safety", "questions": None, "items": 1, "questionnaire": "standard"}
    model_server.answer = lambda body: completion("B")
    with as_an_old_version():
        run(load_study(write_study(tmp_path / "a", **keys, judges=judges)).study)
        load_study(write_study(tmp_path / "b", **keys, name="unjudged"))
    assert_no_call_is_made_again(run, model_server)
    text = Study.objects.get(name="taste").current_form().form.fields["safety"].text
    assert ("ja" in text, "es" in text) == (True, False)

    again = load_study(write_study(tmp_path / "b", **keys, name="unjudged"))
    assert (again.plan.changes, again.study.forms.count()) == ([], 1)


def test_a_regional_pool_gets_forms_and_items_in_its_language(tmp_path):
    rows = [{"item": "a", "prompt": "Hello", "prompt (Portuguese)": "Olá"}]
    pools = [{"name": "br", "language": "pt-BR"}]
    loaded = load_study(write_study(tmp_path, rows, form="safety", questions=None, pools=pools))
    assert any("in pt-BR are model-translated" in notice for notice in loaded.notices)
    html = first_screen(loaded.study, "br")[1]
    assert all(words in html for words in ('lang="pt-BR"', "Olá", "Não seguro", "Avançar"))
