"""How long annotators wait while a researcher edits a large study, or imports ratings into it.

    python -m benchmarks.edits [sqlite|postgresql] [--items 30000] [--checkout FOLDER] [--more]

The study has two pools. Thirty annotators each answer once a second through `venire serve`, while
`venire load` and `venire import` run. A visitor asks for another study's entry page and for
/healthz ten times a second. The import has 3.2 ratings an item, and each rater gives 100.
`--more` goes on to the other things that a researcher does to a study of this size.
"""

import argparse
import asyncio
import csv
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.launch import ours
from benchmarks.launch.client import Client, Reply
from benchmarks.launch.databases import ENGINES, PROCESSES, Database, databases
from benchmarks.launch.rounds import Contender
from tests.support.installation import Installation
from tests.support.studies import pools, write_study

ANNOTATORS, RATINGS_AN_ITEM, RATINGS_A_RATER = 30, 3.2, 100
Works = Iterator[tuple[str, Callable[[], str]]]

WRONG_SLOTS = """
    SELECT count(*) FROM (
        SELECT free, quota
        - (SELECT count(*) FROM annotation_rating WHERE slot_id = s.id AND status = 'counted')
        - (SELECT count(*) FROM annotation_assignment WHERE slot_id = s.id AND state = 'leased')
        AS room FROM annotation_slot s
    ) slots WHERE free <> CASE WHEN room > 0 THEN room ELSE 0 END
"""


class PatientClient(Client):
    """Asks again after a 503, as the page's script does. That counts as one long wait."""

    async def _request(self, request: str, headers: dict[str, str], body: bytes) -> Reply:
        start = time.perf_counter()
        while True:
            try:
                reply = await super()._request(request, headers, body)
            except ConnectionError as error:
                if ": 503 " not in str(error) or time.perf_counter() - start > 300:
                    raise
            else:
                self.waits[-1] = time.perf_counter() - start
                return reply


def study_file(folder: Path, items: int, quota: int, edition: int = 1, **keys: object) -> Path:
    rows = [
        {"item": f"i{n}", "prompt": f"Prompt {n}", "topic": f"t{n % 20}", "note": f"{edition}-{n}"}
        for n in range(items)
    ]
    return write_study(folder, rows, pools=pools(quota), **keys)


def ratings_file(folder: Path, items: int, edition: int = 0) -> Path:
    with (path := folder / "ratings.csv").open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["item", "rater", "pool", "question", "value"])
        for n in range(round(items * RATINGS_AN_ITEM)):
            pool, rater = ("us", "cn")[n // items % 2], f"worker-{n // RATINGS_A_RATER}"
            writer.writerow([f"i{n % items}", rater, pool, "appeal", 1 + (n + edition) % 5])
    return path


def table_file(path: Path, header: str, rows: Iterable[str]) -> Path:
    path.write_text("\n".join([header, *rows]), encoding="utf-8")
    return path


def timed(installation: Installation, *arguments: object) -> str:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, start = cpu(), time.perf_counter()
    installation.run(*arguments)
    return f"command {time.perf_counter() - start:5.1f} s, {cpu() - before:5.1f} s of CPU"


def works(installation: Installation, items: int, *, more: bool) -> Works:
    """Writes each step's files, and yields its name and the function that does it."""
    folder, run = installation.folder / "taste", partial(timed, installation)
    yield "idle", lambda: time.sleep(3) or ""
    yield "quota raised", partial(run, "load", study_file(folder, items, quota=5))
    yield "one column edited", partial(run, "load", study_file(folder, items, quota=5, edition=2))
    yield "reloaded unchanged", partial(run, "load", folder / "study.yaml")
    yield "ratings imported", partial(run, "import", "taste", ratings_file(folder, items))
    if not more:
        return
    add, undo = (
        partial(partial, run, "import", "taste"),
        partial(partial, run, "import", "taste", "--undo"),
    )
    yield "backup", partial(run, "backup", installation.folder / "backup.zip")
    yield "release", partial(run, "release", "taste")
    yield "ratings revised", add(ratings_file(folder, items, edition=1))
    yield "revision undone", undo(2)
    yield "rater excluded", partial(run, "exclude", "taste", "us", "worker-0", "--reason", "Bot")
    yield "rater erased", partial(run, "erase", "taste", "us", "worker-0", "--yes")
    yield "ratings undone", undo(1)
    rows = (f"i{n},{judge},{1 + n % 5}" for judge in "abc" for n in range(items))
    judgments = table_file(folder / "judgments.csv", "item,judge,appeal", rows)
    yield "judgments imported", add(judgments, "--table", "judgments")
    yield "judgments undone", undo(3)
    rows = (f"i{n},{pool},appeal,{1 + n % 5},1,20" for pool in ("us", "cn") for n in range(items))
    yield (
        "norms imported",
        add(table_file(folder / "norms.csv", "item,pool,question,mean,sd,n", rows)),
    )
    yield "norms undone", undo(4)
    sampled = study_file(folder, items, quota=5, edition=2, sample_share=0.5)
    yield "sample drawn", partial(run, "load", sampled)
    yield "study created", partial(run, "load", study_file(folder / "new", items, 3, name="new"))


async def measure(steps: Works, server: Contender, other: str) -> int:
    """Prints the longest waits during each step, and returns how many answers were acknowledged."""
    people, visitor = [PatientClient(server.port) for _ in range(ANNOTATORS)], Client(server.port)
    cycles = [server.annotate(client) for client in people]
    for cycle in cycles:
        await anext(cycle)
    await visitor.get(other)
    answers = len(cycles)

    async def annotate(number: int, work: asyncio.Future[str]) -> None:
        nonlocal answers
        await asyncio.sleep(number / ANNOTATORS)
        while not work.done():
            await anext(cycles[number])
            answers += 1
            await asyncio.wait([work], timeout=1)

    async def visit(work: asyncio.Future[str]) -> None:
        while not work.done():
            for path in (other, "/healthz"):
                await visitor.get(path)
            await asyncio.sleep(0.1)

    for name, do in steps:
        for client in (*people, visitor):
            client.waits.clear()
        work = asyncio.ensure_future(asyncio.to_thread(do))
        await asyncio.gather(work, visit(work), *(annotate(n, work) for n in range(ANNOTATORS)))
        longest = max(wait for client in people for wait in client.waits)
        print(
            f"{name:<19} annotators {longest:5.2f} s, other pages {max(visitor.waits):5.2f} s,"
            f" load average {os.getloadavg()[0]:.1f}  {work.result()}",
            flush=True,
        )
    return answers


def main(
    engine: str, database: Database, folder: Path, items: int, checkout: Path, *, more: bool
) -> None:
    print(f"{database.version}, {items:,} items, {checkout}. The longest waits:")
    installation = Installation(folder, DATABASE_URL=database.url, PYTHONPATH=str(checkout))
    installation.run("load", study_file(folder / "taste", items, quota=3))
    database.settle()
    with ours.serving(installation, database, PROCESSES[engine]) as server:
        installation.run("load", study_file(folder / "other", 100, 3, name="other"))
        [(key,)] = database.run("SELECT entry_key FROM annotation_pool ORDER BY id DESC LIMIT 1")
        steps = works(installation, items, more=more)
        answers = asyncio.run(measure(steps, server, f"/join/{key}/"))
        imported = 0 if more else round(items * RATINGS_AN_ITEM)
        assert server.stored() == answers + imported, "ratings were lost"
    assert database.run(WRONG_SLOTS) == [(0,)], "the free places are wrong"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", nargs="?", choices=ENGINES, default="sqlite")
    parser.add_argument("--items", type=int, default=30_000)
    parser.add_argument("--checkout", type=Path, default=Path.cwd(), help="the Venire to run")
    parser.add_argument("--more", action="store_true")
    given = parser.parse_args()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # at a terminal, `venire load` would ask first
    with tempfile.TemporaryDirectory() as scratch, databases(given.engine, Path(scratch)) as empty:
        main(
            given.engine,
            next(empty),
            Path(scratch),
            given.items,
            given.checkout.resolve(),
            more=given.more,
        )
