import html
import re

import pytest

from tests.support.studies import APPEAL, KIND, pools
from tests.support.visitor import Visitor
from venire.annotation.models import Annotator

pytestmark = pytest.mark.django_db(transaction=True)


def test_from_the_link_to_the_finish_page(load, link):
    study, visitor = (
        load(items=2, questions=[APPEAL, KIND], instructions="Look closely."),
        Visitor(),
    )
    entry = visitor.open(link(study))
    assert "Look closely." in entry.text
    assert not Annotator.objects.exists()
    first = visitor.submit(entry)
    assert "Item 1 of up to 2" in first.text
    second = visitor.submit(first, appeal=5, kind="food")
    last = visitor.submit(second, appeal=1, kind="toy")
    assert "Items you rated: 2" in last.text
    assert list(study.ratings.order_by("pk").values_list("answers", "language")) == [
        ({"appeal": 5, "kind": "food"}, "en"),
        ({"appeal": 1, "kind": "toy"}, "en"),
    ]


def test_the_pool_decides_the_language_whatever_the_browser_asks_for(load, link):
    study = load(items=[{"item": "a", "prompt": "Noodles", "prompt.zh-Hans": "面条"}])
    chinese = Visitor({"Accept-Language": "en"}).join(link(study, "cn")).text
    english = Visitor({"Accept-Language": "zh-CN"}).join(link(study, "us")).text
    assert all(text in chinese for text in ('lang="zh-Hans"', "面条", "吸引人吗？", "下一项"))
    assert all(text in english for text in ('lang="en"', "Noodles", "Appealing?", "Next"))


def test_an_invalid_form_stores_nothing_and_keeps_what_was_chosen(load, link):
    study, visitor = load(questions=[APPEAL, KIND]), Visitor()
    item = visitor.join(link(study))
    for bad in ({}, {"appeal": 6}, {"appeal": "4.5"}, {"appeal": "\0"}):
        page = visitor.submit(item, kind="art", **bad)
        assert 'href="#field-appeal"' in page.text, bad
        assert re.search(r'value="art"[^>]* checked', page.text), bad
    assert not study.ratings.exists()


def test_double_clicks_give_one_annotator_and_one_rating(load, link):
    study, visitor = load(), Visitor()
    entry = visitor.open(link(study))
    visitor.submit(entry)
    item = visitor.submit(entry)
    assert (
        visitor.submit(item, appeal=2).forms[0][1]["_assignment"]
        == (visitor.submit(item, appeal=2).forms[0][1]["_assignment"])
    )
    assert (Annotator.objects.count(), study.ratings.count()) == (1, 1)


def test_the_link_resumes_and_a_shared_browser_can_hold_two_people(load, link):
    study, visitor = load(), Visitor()
    first = visitor.submit(visitor.join(link(study)), appeal=1)
    assert "Item 2 of" in visitor.join(link(study)).text
    assert visitor.join(link(study, "cn")).url == first.url
    second = visitor.submit(visitor.submit(visitor.open(link(study)), _someone_else=1))
    visitor.submit(first, appeal=2)
    visitor.submit(second, appeal=3)
    assert sorted(Annotator.objects.values_list("rated_count", flat=True)) == [1, 2]


def test_text_shows_as_typed(load, link):
    prompt = "<script>alert(1)</script> {{ x }} {% now %} \u202eabc"
    page = Visitor().join(link(load(items=[{"item": "a", "prompt": prompt}])))
    assert "<script>alert" not in page.text
    assert prompt in html.unescape(page.text)


def test_someone_who_must_wait_is_not_told_that_it_is_over(load, link):
    study = load(items=1, pools=pools(1))
    Visitor().join(link(study))
    waiting = (visitor := Visitor()).join(link(study))
    assert "Please wait" in waiting.text
    assert 'http-equiv="refresh"' in waiting.text
    assert "This study is full" in visitor.submit(waiting).text


def test_a_closed_study_lets_nobody_new_in(load, link):
    study, visitor = load(), Visitor()
    entry = visitor.open(link(study))
    study.state = "closed"
    study.save()
    assert "closed" in visitor.submit(entry).text
    assert not Annotator.objects.exists()


def test_without_cookies_the_page_says_so_in_the_pool_s_language(load, link):
    entry = Visitor().open(link(load(), "cn"))
    assert "Cookie" in (page := Visitor().submit(entry)).text
    assert "无法确认" in page.text


@pytest.mark.parametrize(
    ("prompt", "direction"),
    [("iPhone تحفے میں دینا مناسب ہے؟", "rtl"), ("سلام is a greeting.", "ltr")],
)
def test_a_prompt_in_two_scripts_runs_the_way_that_most_of_it_does(load, link, prompt, direction):
    page = Visitor().join(link(load(items=[{"item": "a", "prompt": prompt}])))
    assert f'dir="{direction}">{prompt}' in page.text


def in_background(load, link, **study):
    """A script's visitor, who has the first screen and has loaded the second ahead."""
    study, visitor = load(**study), Visitor({"Venire-Background": "1"})
    first = visitor.join(link(study))
    assert "Item 2 of" in visitor.open(f"{first.url}after/1/").text
    return study, visitor, first


def test_the_reply_to_an_answer_brings_the_screen_after_the_one_loaded_ahead(load, link):
    study, visitor, first = in_background(load, link, items=4)
    replies = [visitor.submit(first, appeal=2, _after=2, _submission="a") for _ in range(2)]
    assert [(reply.status, "Item 3 of" in reply.text) for reply in replies] == [(201, True)] * 2
    given = Annotator.objects.get().assignments.order_by("number")
    assert [assignment.state for assignment in given] == ["done", "leased", "leased"]
    assert list(study.ratings.values_list("answers", "status")) == [({"appeal": 2}, "counted")]


@pytest.mark.parametrize(("after", "status"), [(2, 201), (99, 204), ("x", 204), ("nan", 204)])
def test_an_answer_is_kept_when_no_screen_follows(load, link, after, status):
    study, visitor, first = in_background(load, link, items=2)
    reply = visitor.submit(first, appeal=2, _after=after)
    assert (reply.status, reply.text) == (status, "")
    assert Annotator.objects.get().rated_count == 1
    assert study.ratings.get().answers == {"appeal": 2}


def test_an_answer_is_kept_when_the_study_was_paused_meanwhile(load, link):
    study, visitor, first = in_background(load, link, items=4)
    study.state = "paused"
    study.save()
    reply = visitor.submit(first, appeal=2, _after=2)
    assert (reply.status, reply.text, Annotator.objects.get().rated_count) == (201, "", 1)
    assert study.ratings.get().answers == {"appeal": 2}
