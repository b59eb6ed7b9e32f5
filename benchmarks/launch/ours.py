"""Venire as `venire serve` runs it, and the requests that its rating page makes."""

import re
import secrets
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.launch.client import Client
from benchmarks.launch.databases import Database
from benchmarks.launch.rounds import ITEMS, QUOTA, Contender, started
from tests.support.installation import Installation
from tests.support.services import free_port
from tests.support.studies import write_study

_HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')


def load(folder: Path, database: Database, **study: object) -> Installation:
    own = Path(tempfile.mkdtemp(dir=folder))
    installation = Installation(own, DATABASE_URL=database.url, PYTHONPATH=str(Path.cwd()))
    study = {"items": ITEMS, "pools": [{"name": "us", "ratings_per_item": QUOTA}]} | study
    installation.run("load", write_study(own, **study))
    return installation


def entry_paths(database: Database) -> list[str]:
    return [f"/join/{key}/" for (key,) in database.run("SELECT entry_key FROM annotation_pool")]


@contextmanager
def serving(
    installation: Installation,
    database: Database,
    processes: int,
    *,
    script: bool = True,
    worker: bool = False,
) -> Iterator[Contender]:
    port = free_port()
    options = ["--worker" if worker else "--no-worker", "--port", port, "--processes", processes]
    command = [sys.executable, "-m", "venire", "serve", *options]
    with started(command, port, installation.folder, **installation.environment) as pid:
        yield Contender(
            "Venire" if script else "Venire without JavaScript",
            port,
            [pid, database.pid],
            partial(_with_script if script else _without_script, entry_paths(database)[0]),
            lambda: database.run("SELECT count(*) FROM annotation_rating")[0][0],
        )


async def join(client: Client, entry_path: str) -> str | None:
    """Returns the annotator's own address, or None if the study is full."""
    if fields := dict(_HIDDEN.findall((await client.get(entry_path)).text)):
        home = (await client.post(entry_path, fields)).headers["location"]
        if fields["_step"] == "consent":  # the instructions then have a page of their own
            await client.get(home)
            await client.post(home, {"_step": "instructions"}, _background(client))
        return home
    return None


def _background(client: Client) -> dict[str, str]:
    return {"Venire-Background": "1", "X-CSRFToken": client.cookies["csrftoken"]}


def attribute(page: str, name: str) -> str:
    found = re.search(f'data-{name}="([^"]*)"', page)
    return found[1] if found else ""


async def load_ahead(client: Client, screen: str) -> str:
    return (await client.get(attribute(screen, "next"))).text if screen else ""


async def send_answer(client: Client, home: str, screen: str, following: str) -> str:
    """Returns the screen after `following`, or nothing if a whole page comes next."""
    fields = {"_assignment": attribute(screen, "assignment"), "appeal": 3}
    fields |= {"_seconds": 4.2, "_submission": secrets.token_hex(10), "_age": 0}
    fields |= {"why": "The colours work well together."} if 'name="why"' in screen else {}
    fields |= {"_after": attribute(following, "number")} if following else {}
    reply = await client.post(home, fields, _background(client))
    if reply.status not in (201, 204):
        raise ConnectionError(f"an answer got the status {reply.status}")
    return reply.text if reply.status == 201 else await load_ahead(client, following)


async def _with_script(entry_path: str, client: Client) -> AsyncIterator[None]:
    home = await join(client, entry_path)
    screen = (await client.get(home)).text
    following = await load_ahead(client, screen)
    while True:
        screen, following = following, await send_answer(client, home, screen, following)
        yield


async def _without_script(entry_path: str, client: Client) -> AsyncIterator[None]:
    home = await join(client, entry_path)
    while True:
        fields = dict(_HIDDEN.findall((await client.get(home)).text))
        await client.post(home, fields | {"appeal": 3})
        yield
