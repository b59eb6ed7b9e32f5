"""The Judges tab: editing a prompt, its versions, and what an edit mended and broke."""

import re

import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.forms import send_back
from tests.support.importing import import_path
from tests.support.model_server import completion, prompt_of
from tests.support.studies import APPEAL
from tests.support.team import api, member
from venire.accounts.access import Access
from venire.analytics.snapshots import take_snapshot
from venire.imports.judgments import import_judgments
from venire.judge_browser.comparison import Comparison
from venire.judge_browser.services import edit_prompt
from venire.judges.current import current_judges
from venire.judges.runner import run_judge
from venire.judges.versions import find_version

pytestmark = pytest.mark.django_db

TAB = "/studies/taste/judges/"
GPT = {"name": "gpt", "model": "openai/m", "concurrency": 1}
HARM = {"name": "harm", "type": "choice", "text": "Harmful?", "options": ["safe", "unsafe"]}
STRICT = "Be <b>strict</b>.\r\n\r\n{item}\r\n\r\n{question}"


@pytest.fixture
def rate(write):
    """Has two people of each pool give these answers to i0, i1 and so on."""

    def import_rows(study, question, raters=(1, 2), **by_pool):
        rows = [
            f"i{n},{pool}{rater},{pool},{question},{value}"
            for pool, values in by_pool.items()
            for n, value in enumerate(values)
            for rater in raters
        ]
        import_path(study, write("rated.csv", "\n".join(["item,rater,pool,question,value", *rows])))

    return import_rows


def work(study):
    for judge in current_judges(study).filter(is_wanted=True):
        run_judge(judge.pk)


def import_judges(study, question, **by_judge):
    rows = [
        (f"i{n}", judge, question, value, "unreadable" if value is None else "answered")
        for judge, values in by_judge.items()
        for n, value in enumerate(values)
    ]
    columns = ["item", "judge", "question", "value", "status"]
    import_judgments(study, pd.DataFrame(rows, columns=columns), "")


def test_a_prompt_is_edited_tried_compared_and_taken_back(load, rate, model_server):
    def answer(body):  # the strict prompt gets us's answers right, and the first says safe to all
        is_odd = int(re.search(r"Prompt (\d+)", prompt_of(body))[1]) % 2
        return completion("B" if is_odd and "strict" in prompt_of(body) else "A", usage=(100, 1))

    model_server.answer = answer
    prices = {"openai/m": {"input": 10, "output": 0}}
    judges = [GPT | {"system_prompt": "Be fair.\n"}]
    study = load(items=50, questions=[HARM], judges=judges, prices=prices)
    rate(study, "harm", us=["safe", "unsafe"] * 25, cn=["safe"] * 50)
    rate(study, "harm", raters=[3], us=["unsafe", "safe"] * 8 + ["safe", "unsafe"] * 17)
    editor, first = member(study, "editor"), f"{TAB}versions/{study.judges.get().pk}/"
    assert "It would be sent this" in editor.get(first).text
    editor.post(f"{TAB}gpt/")
    work(study)

    typed = {"template": STRICT, "system_prompt": "Be fair.", "try": 1}
    compared = editor.post(first, typed)["Location"]
    waiting = editor.get(compared)
    # The browser is at #edit by now, where a refresh that names no address only scrolls.
    assert waiting["Refresh"].endswith(f"url={waiting.wsgi_request.get_full_path()}")
    assert "0 of 30 answers of a trial" in waiting.text
    work(study)
    study.refresh_from_db()
    snapshot = take_snapshot(study)
    assert b"gpt has only been tried on some of the items" in snapshot.read("body")
    with CaptureQueriesContext(connection) as queries:
        page, tab = editor.get(compared).text, editor.get(TAB).text
    assert not [query for query in queries if '"annotation_rating"."answers"' in query["sql"]]
    assert "a prompt can fit just the items that it was tried on" in page
    assert "Be &lt;b&gt;strict" in page
    for shown in ("Tried on 30 items", "pent US$0.0300, US$1.00 a thousand items"):
        assert shown in tab

    editor.post(f"{TAB}gpt/")
    work(study)
    viewer = api(study, "viewer")
    query = "/api/v1/studies/taste/judge-comparison/?before=gpt@1&after=gpt"
    us, cn = viewer.get(query).json()["results"]
    assert (us["verdict"], cn["verdict"], us["broke"]) == ("better", "worse", [])
    assert set(us["mended"]) == set(cn["broke"]) == {f"i{n}" for n in range(1, 50, 2)}
    new, old = viewer.get("/api/v1/studies/taste/judge-versions/").json()["results"]
    assert (new["judge"], new["changes"], old["answers"]) == ("gpt@2", ["prompt"], 50)
    assert [each["decisions"][0]["decision"] for each in (new, old)] == ["use", "avoid"]
    assert "Avoid for us" in editor.get(TAB).text

    editor.post(first)
    assert find_version(study, "gpt").version == 1
    assert len(model_server.requests) == 100


def test_a_mistaken_prompt_changes_nothing_and_keeps_what_was_typed(load):
    study = load(judges=[GPT])
    editor, page = member(study, "editor"), f"{TAB}versions/{study.judges.get().pk}/"
    refused = editor.post(page, {"template": "Rate {itme}", "try": 1}).text
    assert "The prompt holds {itme}" in refused
    assert "Rate {itme}</textarea>" in refused
    assert (
        "at most 20000" in editor.post(page, {"template": "Hi", "system_prompt": "x" * 20_001}).text
    )
    study.refresh_from_db()
    assert (study.judges.get().is_wanted, study.judge_files) == (False, {})


def test_a_judges_variants_follow_its_edits_and_other_judges_do_not(load, write):
    write("shared.txt", "Look closely. {question}")
    judges = [GPT | {"template": "shared.txt"}, GPT | {"name": "other", "template": "shared.txt"}]
    guided = {"name": "gpt.aligned", "baseline": "gpt", "guidance": {"questions": {"appeal": "Hm"}}}
    study = load(judges=[*judges, judges[0] | guided])
    editor = member(study, "editor")
    editor.post(f"{TAB}gpt/", {"robustness": 1})
    send_back(editor, "/studies/taste/setup/edit/judges/0/", key__model="openai/new")
    edit_prompt(Access.of_command_line(study), "gpt", "Be brief.", "")
    assert {j.name: (j.recipe["model"], j.recipe["template"]) for j in current_judges(study)} == {
        **dict.fromkeys(["gpt", "gpt.reversed", "gpt.repeated"], ("openai/new", "Be brief.")),
        **dict.fromkeys(["other", "gpt.aligned"], ("openai/m", "Look closely. {question}")),
    }
    assert find_version(study, "gpt.reversed").spec.reversed
    assert "Its 2 variants get" in editor.get(f"{TAB}versions/{study.judges.first().pk}/").text


def test_what_counts_as_mended_on_a_scale(load, rate):
    panel = {"name": "panel", "members": ["old", "new"], "agree": 2}
    study = load(items=7, questions=[APPEAL], ensembles=[panel])
    rate(study, "appeal", us=[3] * 7)
    old, new = [1, 3, 3.4, None, None, 3, 5], [2.9, 4, 3.1, 3, 1, None, 5]
    import_judges(study, "appeal", old=old, new=new)
    snapshot = take_snapshot(study)
    us, cn = Comparison(study, snapshot, "old", "new").pools
    assert (us.mended, us.broke, us.still_missed) == (["i0", "i3"], ["i1", "i5"], ["i4", "i6"])
    assert us.sentence == "7 items cannot show that either is better."
    assert cn.verdict == "no_items"
    assert Comparison(study, snapshot, "old", "panel").pools[0].broke == ["i1"]  # 3 became 3.5


def test_a_judge_that_stops_flagging_is_not_called_better(load, rate):
    study = load(items=30, questions=[HARM])
    truth = ["unsafe"] * 3 + ["safe"] * 27
    rate(study, "harm", us=truth)
    wary, near = ["unsafe"] * 18 + ["safe"] * 12, ["unsafe"] * 8 + ["safe"] * 22
    import_judges(study, "harm", wary=wary, lax=["safe"] * 30, right=truth, near=near)
    snapshot = take_snapshot(study)

    def said(before, after):
        return Comparison(study, snapshot, before, after).pools[0].sentence

    assert said("wary", "lax") == (
        "lax does better on more items, but worse on those that people call “unsafe”."
    )
    assert said("wary", "right").startswith("right mends more than it breaks")
    assert said("near", "right") == "30 items cannot show that either is better."  # 5 to 0
