"""The manual's way from a DataFrame of conversations to the decisions table."""

import json

from tests.support.manual import ROOT, USUAL_ADDRESS, blocks_of
from tests.support.model_server import completion
from tests.support.visitor import Visitor
from venire.accounts.credentials import issue_token


def test_it_takes_under_20_lines(live_server, worker, owner, model_server, tmp_path, monkeypatch):
    blocks = blocks_of((ROOT / "docs/api.md").read_text("utf-8"))
    set_up, decide = (block.text for block in blocks if block.heading == "The client")
    assert len((set_up + decide).splitlines()) < 20

    def chat(n):
        said = {"user": f"Question {n}", "assistant": f"Worth {n % 5 + 1} points"}
        turns = [{"role": role, "content": content} for role, content in said.items()]
        return json.dumps({"item": f"{n:03}", "messages": turns}) + "\n"

    def points(text):
        return text.partition("Worth ")[2][0]

    def run_cell(source):
        *statements, last = source.replace(USUAL_ADDRESS, live_server.url).splitlines()
        exec("\n".join(statements), names)
        return eval(last, names)

    (tmp_path / "chats.jsonl").write_text("".join(map(chat, range(10))))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VENIRE_URL", live_server.url)
    monkeypatch.setenv("VENIRE_TOKEN", issue_token(owner))
    model_server.answer = lambda body: completion(points(str(body)))
    names = {}
    for link in [*run_cell(set_up).values()] * 2:
        page = (visitor := Visitor()).join(link)
        while page.is_item:
            page = visitor.submit(page, helpful=points(page.text))
    decisions = run_cell(decide)
    assert sorted(decisions["pool"] + " " + decisions["judge"]) == ["india gpt", "us gpt"]
    judged = names["study"].judgments().set_index("item")["value"]
    assert judged.to_dict() == {f"{n:03}": n % 5 + 1 for n in range(10)}
