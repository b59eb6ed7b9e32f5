"""Potato under gunicorn, as its own image runs it: one process, which keeps its state in files.

Its page was recorded in Chromium. Of the dozen and more requests that it makes for each item, the
two that save and move on are sent here.
"""

import json
import re
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.launch.client import Client
from benchmarks.launch.rounds import ITEMS, QUOTA, Contender, started
from tests.support.services import free_port

_QUESTION = {"annotation_type": "likert", "name": "appeal", "description": "Appealing?", "size": 5}
_CONFIG = {
    "annotation_task_name": "Taste",
    "task_dir": ".",
    "output_annotation_dir": "answers",
    "data_files": ["items.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "num_annotators_per_item": QUOTA,
    "require_password": False,
    "annotation_schemes": [_QUESTION | {"min_label": "1", "max_label": "5"}],
}


@contextmanager
def serving(venv: Path, folder: Path) -> Iterator[Contender]:
    version = next(venv.glob("lib/*/site-packages/potato_annotation-*")).stem.split("-")[1]
    items = (json.dumps({"id": f"i{n}", "text": f"Prompt {n}"}) for n in range(ITEMS))
    (folder / "items.jsonl").write_text("\n".join(items))
    (folder / "config.yaml").write_text(json.dumps(_CONFIG))

    def stored() -> int:
        states = (json.loads(path.read_text()) for path in folder.glob("answers/*/user_state.json"))
        return sum(any(v) for s in states for v in s["instance_id_to_label_to_value"].values())

    port = free_port()
    options = f"--bind 127.0.0.1:{port} --workers 1 --threads 8 --no-control-socket".split()
    command = [venv / "bin/gunicorn", *options, "potato.flask_server:create_app('config.yaml')"]
    with started(command, port, folder) as pid:
        yield Contender(f"Potato {version}", port, [pid], _annotate, stored)


async def _annotate(client: Client) -> AsyncIterator[None]:
    await client.post("/auth", {"action": "login", "email": secrets.token_hex(4)})
    page = await client.get("/annotate")
    while True:
        item = {"instance_id": re.search(r'"id": "(i\d+)"', page.text)[1]}
        answer = {"annotations": {"appeal:3": "3"}, "cleared_schemas": [], "span_annotations": []}
        await client.post_json("/updateinstance", item | answer | {"response_time_seconds": 4.2})
        page = await client.post_json("/annotate", item | {"action": "next_instance"})
        yield
