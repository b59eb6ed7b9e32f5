from datetime import UTC, datetime

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from tests.support.answering import answer, logged
from tests.support.importing import import_path
from tests.support.rating import join, rate
from tests.support.scenes import run_command
from tests.support.scripting import API, outcome
from tests.support.studies import APPEAL, KIND, pools
from tests.support.team import api, member
from venire.analytics.fingerprint import data_state
from venire.exports.services import open_table
from venire.jobs.queue import run_waiting_jobs
from venire.problems import InputError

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


RATINGS, JUDGMENTS = "item,rater,pool,question,value\n", "item,judge,question,value\n"
NORMS = "item,pool,question,mean,sd,n\n"
SAFETY = {"name": "safety", "type": "hazard", "text": "Safe?", "categories": ["hate", "fraud"]}


@pytest.fixture
def add_file(tmp_path):
    def run(study, text, name="file.csv"):
        (path := tmp_path / name).write_text(text + "\n", encoding="utf-8")
        return import_path(study, path, "judgments" if ",judge," in text else "ratings")

    return run


def undo(study, number, fails=False):
    return run_command("import", study.name, "--undo", number, fails=fails).stderr


def rows(study, table, width=None):
    return sorted(tuple(row[:width]) for row in open_table(study, table).rows())


def test_a_file_that_changes_nothing_offers_no_undoing_of_the_earlier_import(load, tmp_path):
    editor = api(study := load(), "editor")
    (path := tmp_path / "same.csv").write_text(RATINGS + "i0,a,us,appeal,3\n")
    first, again = (run_command("import", study.name, path).stderr for _ in range(2))
    assert "--undo 1" in first
    assert ("--undo" in again, "This repeats import 1" in again) == (False, True)
    upload = {"file": SimpleUploadedFile(path.name, path.read_bytes()), "table": "ratings"}
    assert outcome(editor, editor.post(f"{API}/imports/", upload))["result"]["number"] is None


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_an_export_comes_back_whole_in_another_study(load, tmp_path, ending):
    study, other = load(instructions="Be fair."), load(name="other")
    answer(study, "cn", appeal=[1, 2, 4, 5])
    study.ratings.update(seconds=7.25, swapped=True)
    judge = study.judges.create(name="j", version=3, recipe={"instructions": "Be fair."})
    said = {"prompt": "=How\nappealing?", "reply": "4，好", "answered_by": "m-2026"}
    first, second, *_ = study.items.order_by("pk")
    judge.judgments.create(
        item=first, question="appeal", status="answered", value=3.5, answer=4, **said,
        probabilities={"3": 0.5, "4": 0.5}, valid_mass=0.93, method="logits",
    )  # fmt: skip
    judge.judgments.create(item=second, question="appeal", status="refused", **said)

    for table in ("ratings", "judgments"):
        run_command("export", "taste", "--table", table, "--out", path := tmp_path / f"t.{ending}")
        notices = import_path(other, path, table).notices
        assert (rows(other, table), notices) == (rows(study, table), [])
        assert import_path(other, path, table).added == 0
    assert rows(other, "ratings")[0][7:10] == ("zh-Hans", 1, 7.25)


def test_each_column_that_is_left_out_is_named_and_a_second_file_fills_in_details(load, add_file):
    study, header = load(), RATINGS.strip() + ",IP,seconds,created_at\n"
    assert add_file(study, header + "i0,a,us,appeal,2,::1,4.5,03/04/2026").notices == [
        'file.csv, row 2: the column "created_at" was left out: "03/04/2026" is not a time like'
        " 2026-03-01T09:30:00Z.",
        'file.csv: 1 column left out, for which a study has no place: "IP".',
    ]
    assert add_file(study, header + "i0,a,us,appeal,2,,4.5,2026-03-04T08:00+08:00").revised == 1
    assert rows(study, "ratings")[0][9:11] == (4.5, datetime(2026, 3, 4, tzinfo=UTC))
    foreign = add_file(study, RATINGS.strip() + ",status,scale\ni1,a,us,appeal,2,Approved,large")
    assert foreign.notices[-1].endswith('has no place: "status" and "scale".')
    [notice] = add_file(study, "item,judge,question,value,cost\ni0,j,appeal,2,9").notices
    assert notice.endswith('has no place: "cost".')


def test_an_export_is_refused_by_a_question_with_another_scale(load, add_file):
    with pytest.raises(InputError, match="answered from 1 to 3, and the study asks it from 1 to 5"):
        add_file(load(), RATINGS.strip() + ',scale\ni0,a,us,appeal,3,"ordinal [1,2,3]"')


def test_rows_that_the_study_would_not_have_asked_for_are_left_out_and_named(load, add_file):
    checks = [{"kind": "attention", "item": "i3", "expect": {"safety": "safe"}}]
    study = load(questions=[SAFETY | {"confidence": True}], checks=checks)
    given = "i0,{0},safety,safe\ni0,{0},safety.category,hate\ni3,{0},safety,safe\n"
    given += "i1,{0},safety,unsafe\ni1,{0},safety.category,hate"
    rated = add_file(study, RATINGS + given.format("a,us"))
    judged = add_file(study, JUDGMENTS + given.format("j") + "\ni1,j,safety.confidence,3")

    kept = [("i0", "safety"), ("i1", "safety"), ("i1", "safety.category")]
    assert [(row[0], row[3]) for row in rows(study, "ratings")] == kept
    assert [(row[0], row[2]) for row in rows(study, "judgments", 3)] == kept
    assert [notice.split(":")[0][-1] for notice in rated.notices] == ["4", "3"]
    assert [notice.split(":")[0][-1] for notice in judged.notices] == ["4", "7", "3"]

    for header, who, table in ((RATINGS, "a,us", "ratings"), (JUDGMENTS, "j", "judgments")):
        before = rows(study, table)
        revision = add_file(study, f"{header}i1,{who},safety,safe")
        assert len(rows(study, table)) == 2  # the category goes with the verdict
        undo(study, revision.number)
        assert rows(study, table) == before


def test_undoing_takes_out_the_ratings_and_annotators_and_frees_their_places(load, add_file):
    study = load(items=2, pools=pools(1))
    rate(here := join(study), 1, appeal=3)
    [own] = rows(study, "ratings")
    add_file(study, f"{RATINGS}{own[0]},{here},us,appeal,3\ni0,a,cn,appeal,2\ni1,a,cn,appeal,2")
    assert rate(join(study, "cn")) == []
    stale = data_state(study)

    assert "2 of its ratings taken out" in undo(study, 1)

    assert rows(study, "ratings") == [own]
    assert "a" not in [row[0] for row in rows(study, "raters", 1)]
    assert data_state(study) != stale
    assert sorted(rate(join(study, "cn"))) == ["i0", "i1"]
    assert "has been undone" in undo(study, 1)
    assert "no import 9" in undo(study, 9, fails=True)
    assert run_command("import", "taste", "--list").stdout.endswith('"cn" and "us"\tundone\n')


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("ratings", RATINGS + "i0,a,us,appeal,{}"),
        ("judgments", "model," + JUDGMENTS + "m{0},i0,j,appeal,{0}"),
        ("norms", NORMS + "i0,us,appeal,{},1,20"),
    ],
)
def test_undoing_a_revision_puts_back_what_it_replaced(load, add_file, table, row):
    study = load()
    add_file(study, row.format(2))
    before = rows(study, table)
    assert add_file(study, row.format(2)).number == 1  # the same file is the same import
    assert add_file(study, row.format(4)).revised == 1
    if table != "norms":
        assert "Undo import 2 (file.csv) first" in undo(study, 1, fails=True)
    undo(study, 2)
    assert rows(study, table) == before
    undo(study, 1)
    assert (rows(study, table), study.judges.count()) == ([], 0)


def test_a_mistyped_judge_goes_and_what_the_corrected_file_gave_too_stays(load, add_file):
    study = load()
    add_file(study, JUDGMENTS + "i0,claude,appeal,2\ni0,gtp,appeal,3")
    add_file(study, JUDGMENTS + "i0,claude,appeal,2\ni0,gpt,appeal,3")
    editor = api(study, "editor")
    done = outcome(editor, editor.post(f"{API}/imports/1/undo/"))
    assert "1 of its judgments taken out, and 1 kept" in done["result"]["message"]
    assert rows(study, "judgments", 2) == [("i0", "claude"), ("i0", "gpt")]
    assert sorted(study.judges.values_list("name", flat=True)) == ["claude", "gpt"]
    listed = editor.get(f"{API}/imports/").json()["results"]
    assert [(each["number"], bool(each["undone_at"])) for each in listed] == [(2, False), (1, True)]


def test_the_record_of_an_import_keeps_no_annotator_s_name(load, add_file):
    twice = "i0,A2WORKERID,us,appeal,2\ni0,A2WORKERID,us,appeal,3"
    assert 'rater "…"' in add_file(load(), RATINGS + twice).notices[1]


def test_a_job_that_is_cut_off_after_its_import_ends_well_when_it_runs_again(load):
    editor = api(study := load(), "editor")
    upload = SimpleUploadedFile("mine.csv", RATINGS.encode() + b"i0,a,us,appeal,3\n")
    accepted = editor.post(f"{API}/imports/", {"file": upload})
    run_waiting_jobs()
    study.jobs.update(state="running", runner_until=timezone.now(), result={})
    assert outcome(editor, accepted)["result"]["added"] == 1


TWO_SCALES = [{"name": name, "type": "likert", "text": "How?"} for name in ("q", "q2")]
TIMED = RATINGS.strip() + ",seconds,language,created_at\n"
NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)


def current(study, *fields):
    return list(study.ratings.exclude(status="superseded").order_by("slot").values_list(*fields))


@pytest.mark.parametrize("more", ["", "\ni1,a,us,q,2,,,"])
def test_undoing_takes_out_the_answers_and_details_that_no_other_import_gave(load, add_file, more):
    study = load(questions=TWO_SCALES)
    add_file(study, TIMED + "i0,a,us,q,1,9,de,2026-01-01\ni0,a,us,q2,5,9,de,2026-01-01")
    assert add_file(study, TIMED + "i0,a,us,q,1,,de," + more).number == 2
    assert "1 kept that another import gave too (1 now without" in undo(study, 1)
    left = study.ratings.get(slot__item__name="i0")
    assert (left.answers, left.seconds, left.language) == ({"q": 1}, None, "de")
    assert (left.status, left.created_at != NEW_YEAR) == ("counted", True)
    undo(study, 2)
    assert not study.ratings.exists()


@pytest.mark.parametrize(
    ("files", "undone"),
    [
        (["q,1 q2,5", "q,2", "q2,5"], [(2, {"q": 1, "q2": 5}), (1, {"q2": 5}), (3, None)]),
        (["q,1", "q,2 q2,5", "q2,5"], [(2, {"q": 1, "q2": 5}), (3, {"q": 1}), (1, None)]),
        (["q,1 q2,5", "q,1", "q2,5"], [(1, {"q": 1, "q2": 5}), (3, {"q": 1}), (2, None)]),
    ],
)
def test_undoing_leaves_what_the_other_files_would_have_made(load, add_file, files, undone):
    study = load(questions=TWO_SCALES)
    for answers in files:
        add_file(study, RATINGS + "\n".join(f"i0,a,us,{each}" for each in answers.split()))
    for number, left in undone:
        undo(study, number)
        assert current(study, "answers", "status") == ([(left, "counted")] if left else [])


def test_an_answer_is_not_taken_from_under_a_later_revision(load, add_file):
    study = load(questions=TWO_SCALES)
    for given in ("q,1\ni0,a,us,q2,5", "q,1", "q,2"):
        add_file(study, f"{RATINGS}i0,a,us,{given}")
    assert "Undo import 3" in undo(study, 1, fails=True)


def test_a_file_of_another_name_is_another_import(load, add_file):
    study, text = load(), RATINGS + "i0,a,us,appeal,2"
    assert [add_file(study, text, name).number for name in ("a.csv", "b.csv", "b.csv")] == [1, 2, 2]


def test_an_exclusion_holds_when_an_import_is_undone_and_repeated(load, add_file):
    study, text = load(), RATINGS + "i0,BOT,us,appeal,2\ni1,person,us,appeal,3"
    add_file(study, text)
    run_command("exclude", "taste", "us", "BOT", "--reason", "A bot.")
    undo(study, 1)
    assert len(rows(study, "raters", 1)) == 1
    add_file(study, text)
    statuses = dict(study.ratings.values_list("annotator__identity__panel_id", "status"))
    assert statuses == {"BOT": "excluded", "person": "counted"}


def test_a_revision_keeps_the_details_that_its_file_does_not_state(load, add_file):
    study = load(questions=TWO_SCALES)
    add_file(study, TIMED + "i0,a,us,q,1,12.5,de,2026-01-01")
    add_file(study, TIMED + "i0,a,us,q2,3,,fr,")
    assert current(study, "seconds", "language", "created_at") == [(12.5, "fr", NEW_YEAR)]

    def judged(column, value, cell):
        add_file(study, f"{JUDGMENTS.strip()},{column}\ni0,j,q,{value},{cell}")
        return study.judges.get().judgments.values_list("prompt", "reply").get(is_current=True)

    judged("reply", 2, "Two.")
    assert judged("prompt", 2, "How?") == ("How?", "Two.")
    assert judged("prompt", 3, "How?") == ("How?", "")  # that reply gave another answer


def records_of(study):
    return str([list(rows.values()) for rows in (study.imports, study.activity, study.jobs)])


def test_an_id_in_a_refused_file_is_hidden_from_viewers_and_goes_with_its_owner(load, add_file):
    editor = member(study := load(), "editor")
    swapped = SimpleUploadedFile("A4XWORKER88.csv", f"{RATINGS}A4XWORKER88,i0,us,appeal,2".encode())
    page = editor.post("/studies/taste/import/", {"file": swapped, "table": "ratings"}).url
    run_waiting_jobs()
    assert "A4XWORKER88" in editor.get(page).text
    assert member(study, "viewer").get(page).status_code == 404
    assert api(study, "viewer").get(f"/api/v1{page}").status_code == 404

    add_file(study, JUDGMENTS + "i0,j,appeal,2", "like a4xworker88.csv")
    add_file(study, RATINGS + "i0,A4XWORKER88,us,appeal,2")
    run_command("erase", "taste", "us", "A4XWORKER88", "--yes")
    assert "worker88" not in records_of(study).lower()
    assert "no item &#x27;[removed]" in editor.get(page).text


@pytest.mark.parametrize("rater", ["A7XWORKER22", "alice"])
def test_a_file_named_after_its_annotator_is_recorded_under_the_pseudonym(load, add_file, rater):
    text = f"{RATINGS.strip()},IP\ni0,{rater},us,appeal,2,::1"
    record = add_file(study := load(), text, f"{rater}_day1.csv")
    assert record.file == f"{study.ratings.get().annotator}_day1.csv"
    assert rater not in records_of(study)


def test_cannot_judge_is_imported_where_the_question_offers_it(load):
    study = load(questions=[APPEAL | {"cannot_judge": True}, KIND])
    rows = ["i0,r,us,appeal,cannot_judge", "i1,r,us,appeal,2", "i1,r,us,kind,cannot_judge"]
    table = SimpleUploadedFile(
        "r.csv", "\n".join(["item,rater,pool,question,value", *rows]).encode()
    )
    api(study, "editor").post("/api/v1/studies/taste/imports/", {"file": table})
    run_waiting_jobs()
    stored = dict(study.ratings.values_list("slot__item__name", "answers"))
    assert stored == {"i0": {"appeal": "cannot_judge"}, "i1": {"appeal": 2}}


def test_an_uploaded_import_speaks_of_its_options_and_not_of_flags(load):
    editor = api(load(), "editor")
    table = SimpleUploadedFile("r.csv", b"item,rater,Country,appeal\ni0,a,us,9\ni0,b,cn,1")
    job = editor.post("/api/v1/studies/taste/imports/", {"file": table}).json()
    run_waiting_jobs()
    no_pool, too_high = editor.get(job["url"]).json()["problems"]
    assert "with the option `columns` set to pool=Country, or" in no_pool["message"]
    assert too_high["file"] == "r.csv"
    assert too_high["message"].endswith("with the option `missing`.")
