"""The API's `load/`, in the ways that the client does not use it."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support import team
from tests.support.scripting import API, outcome
from tests.support.studies import KIND, pools
from venire.annotation.models import Study
from venire.studies.hooks import stored_files

pytestmark = pytest.mark.django_db
TABLE = {"items.csv": b"item,prompt\na,A"}


def send(client, files, **fields):
    sent = [SimpleUploadedFile(name, content) for name, content in files.items()]
    return client.post(f"{API}/load/", {"file": sent, **fields})


def test_a_table_alone_replaces_the_items_and_its_file_is_kept_while_the_job_waits(load):
    study = load(questions=[KIND])
    client = team.api(study, "editor")
    accepted = send(client, TABLE, update="true")
    assert [name.partition("/")[0] for name in stored_files(Study.objects.all())] == ["uploads"]
    result = outcome(client, accepted)["result"]
    assert (result["added"], result["removed"]) == (1, 4)
    assert client.get(f"{API}/").json()["answers"] == {"kind": ["food", "art", "toy"]}


def test_the_keys_keep_their_order_and_mistakes_are_refused_at_once(load):
    client = team.api(load(), "editor")
    question = KIND | {"options": {"terrible": "Terrible", "ok": "OK"}}
    keys = json.dumps({"venire": 1, "questions": [question], "pools": pools()})
    assert outcome(client, send(client, TABLE, study_file=keys, update="true"))["state"] == "done"
    assert client.get(f"{API}/").json()["answers"] == {"kind": ["terrible", "ok"]}
    for files, text, message in [
        ({}, keys, "Send a spreadsheet"),
        (TABLE, "[1]", "JSON object"),
        (TABLE, "{", "JSON object"),
        (TABLE, "[" * 100_000, "JSON object"),
        (TABLE | {"study.yaml": b"venire: 1"}, keys, "not both"),
    ]:
        assert message in send(client, files, study_file=text).json()["error"]["message"]
