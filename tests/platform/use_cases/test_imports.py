import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.answering import logged
from tests.support.scripting import API, outcome
from tests.support.team import api, member
from venire.platform.jobs import run_waiting_jobs

pytestmark = pytest.mark.django_db


def test_an_upload_is_imported_with_its_reading_options_and_then_removed(load):
    study = load()
    editor = member(study, "editor")
    content = "图片,工人,appeal\ni0,甲,4\ni1,甲,99\ni2,甲,2\n".encode("gb18030")
    options = {"columns": "item=图片\r\nrater=工人", "pool": "cn", "missing": "99"}
    options |= {"encoding": "gb18030", "table": "ratings", "questions": "appeal"}
    upload = SimpleUploadedFile("评分" * 100 + ".csv", content)
    job = editor.post("/studies/taste/import/", {"file": upload, **options})
    run_waiting_jobs()
    assert "Imported ratings: 2 added" in editor.get(job.url, follow=True).text
    assert sorted(rating.answers["appeal"] for rating in study.ratings.all()) == [2, 4]
    assert default_storage.listdir("imports") == ([], [])
    assert editor.post("/studies/taste/import/", {"table": "ratings"}).status_code == 400


def test_a_faulty_upload_names_its_file_and_row_and_stores_nothing(load):
    study = load()
    editor = api(study, "editor")

    def send(rows):
        upload = SimpleUploadedFile("mine.csv", b"item,judge,question,value\n" + rows)
        return outcome(
            editor, editor.post(f"{API}/imports/", {"file": upload, "table": "judgments"})
        )

    [problem] = send(b"i0,j,appeal,3\nnope,j,appeal,3\n")["problems"]
    assert (problem["file"], problem["place"]) == ("mine.csv", "row 3")
    assert (study.judges.count(), default_storage.listdir("imports")[1]) == (0, [])
    assert send(b"i0,j,appeal,3\n")["result"]["added"] == 1
    assert logged(study) == [
        ("imported judgments", "mine.csv: 1 added, 0 revised, 0 already there")
    ]
