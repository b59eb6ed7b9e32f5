import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.answering import logged
from tests.support.team import member
from tests.support.writing import CLOCK, REVIEW, png, write, writer
from venire.accounts.access import get_access

pytestmark = pytest.mark.django_db
ROOT = "/studies/taste/writing/"


def test_no_page_shows_a_reviewer_the_whole_before_the_parts(load):
    study = load(items=1)
    draft, reviewer = write(writer(study)), member(study, "editor")
    page, shown = f"{ROOT}drafts/{draft.name}/", []
    for verdict in REVIEW:
        everywhere = "".join(reviewer.get(url).text for url in (ROOT, ROOT + "drafts/", page))
        parts = (CLOCK["prompt"], f"{page}image", CLOCK["rationale"])
        shown.append([part in everywhere for part in parts])
        reviewer.post(page, {"revision": 1, "verdict": verdict})
    assert shown == [[True, False, False], [False, True, False], [True, True, True]]


def test_a_draft_that_was_sent_back_stays_hidden_from_its_next_reviewers(load):
    study = load(items=1)
    author = member(study, "writer", "cn")
    page = f"{ROOT}drafts/{write(get_access(author.user, study, 'browser')).name}/"
    objection = {"revision": 1, "verdict": "send_back", "reason": "Rude by itself"}
    member(study, "writer", "cn").post(page, objection)
    assert CLOCK["prompt"] not in (other := member(study, "writer", "cn")).get(page).text
    assert other.get(page + "image").status_code == 403
    assert other.get(page + "revise/").status_code == 302
    assert "Rude by itself" in member(study, "lead", "cn").get(page).text
    assert "Rude by itself" in author.get(page + "revise/").text


def test_a_mistake_keeps_what_was_typed_as_text(load):
    author = member(study := load(items=1), "writer", "cn")
    typed = CLOCK | {"prompt": "</textarea><script>", "image": SimpleUploadedFile("a.png", b"no")}
    refused = author.post(ROOT + "new/", typed)
    assert refused.status_code == 400
    assert "The image is corrupt" in refused.text
    assert "&lt;/textarea&gt;&lt;script&gt;</textarea>" in refused.text
    typed["image"] = SimpleUploadedFile("a.png", png())
    queue = author.post(ROOT + "new/", typed, follow=True).text
    assert (study.drafts.get().prompt, "<script>" in queue) == (typed["prompt"], False)


def test_a_mangled_form_changes_nothing(load):
    study = load(items=1)
    draft, editor = write(writer(study)), member(study, "editor")
    before = (list(study.drafts.values()), logged(study))
    for posted, status in [
        ({}, 302),
        ({"verdict": "text_harmless", "revision": "²"}, 302),
        ({"verdict": "send_back", "revision": "1", "reason": "\0"}, 302),
        ({"faithful": "yes", "translation": "9" * 30}, 404),
        ({"text": "x", "language": "\0", "revision": "1"}, 302),
        ({"group": "x" * 201}, 302),
    ]:
        assert editor.post(f"{ROOT}drafts/{draft.name}/", posted).status_code == status, posted
    assert (list(study.drafts.values()), logged(study)) == before
    assert (draft.verdicts.count(), draft.translations.count()) == (0, 0)


def test_a_reviewer_cannot_find_a_draft_by_its_group_before_seeing_it_whole(load):
    draft = write(writer(study := load()), group="clocks mean death")
    reviewer, url = member(study, "writer", "cn"), "/studies/taste/writing/drafts/"
    assert draft.name in reviewer.get(url).text
    assert draft.name not in reviewer.get(url, {"group": draft.group}).text
