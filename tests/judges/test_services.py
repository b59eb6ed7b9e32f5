import pytest

from tests.support.answering import logged
from tests.support.scripting import API, outcome, post
from tests.support.team import api, member

pytestmark = pytest.mark.django_db


def test_judges_are_estimated_run_stopped_and_cancelled(load, model_server):
    judges = [{"name": name, "model": f"openai/{name}"} for name in ("gpt-a", "gpt-b", "other")]
    study = load(judges=judges)
    editor = api(study, "editor")
    estimate = outcome(editor, post(editor, "judge-estimate", judge="gpt*"))["result"]["judges"]
    assert [(row["judge"], row["calls"]) for row in estimate] == [("gpt-a", 4), ("gpt-b", 4)]
    assert "Appealing?" in member(study, "editor").get("/studies/taste/judges/all/estimate/").text
    assert not model_server.requests

    post(editor, "judge-runs", judge="gpt*")
    post(editor, "judge-runs", judge="gpt-a", action="stop")
    post(editor, "judge-runs", judge="gpt-b", action="cancel")
    post(editor, "judge-runs", judge="other", action="retry")
    runs = editor.get(f"{API}/judge-runs/").json()["results"]
    assert [run["state"] for run in runs] == ["stopped", "cancelled", "waiting"]
    assert [detail for _, detail in logged(study)] == ["gpt-a, gpt-b", "gpt-a", "gpt-b", "other"]
    assert post(editor, "judge-runs", judge="none").status_code == 400
