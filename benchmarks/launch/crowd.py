"""A panel arrives within a minute, and everyone answers every five seconds until the study is full.

python -m benchmarks.launch.crowd postgresql 1000 [--images] [--panel]
python -m benchmarks.launch.crowd sqlite 200 [--images] [--panel]

Each annotator has a connection of their own, and asks for what a browser with an empty cache does:
the entry page, styles and scripts, each item, its image if it has one, and the last page.
With `--panel`, they come from Prolific, give their consent, and type a comment with each rating.

As the last of them arrive, a researcher imports 96,000 ratings into another study and then asks for
its report. They also ask for the report on the crowd's own study. Work that fails is an error.
"""

import argparse
import asyncio
import random
import re
import resource
import secrets
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.launch import ours
from benchmarks.launch.client import Client
from benchmarks.launch.databases import PROCESSES, Database, databases
from benchmarks.launch.researcher import Researcher
from benchmarks.launch.rounds import ITEMS, Contender, cpu_seconds
from tests.support.services import wait_until
from tests.support.studies import APPEAL, PROLIFIC, pools

ARRIVAL_SECONDS, ANSWER_SECONDS = 60, 5
ITEMS_EACH = 19  # on average, so that the whole crowd is at work together for a minute
RESEARCHER_SECONDS = 55  # so that their work meets the peak, when the last people join
PERIOD_SECONDS = 20
PANEL_STUDY = {
    "consent": {"version": "1", "text": "Do you agree to take part?"},
    "questions": [APPEAL, {"name": "why", "type": "text", "text": "Why?"}],
}


async def annotate(client: Client, entry_path: str, delay: float, answered: list[int]) -> None:
    await asyncio.sleep(delay)
    if not (home := await ours.join(client, entry_path)):
        raise ConnectionError("the study was full before everyone had come")
    screen, following, cached = "", "", set()

    async def load_files_of(page: str) -> None:
        for path in set(re.findall(r'="(/static/[^"]+|/rate/\w+/images/[^"]+)"', page)) - cached:
            cached.add(path)
            await client.get(path)

    while True:
        if not screen:
            reply = await client.get(home)
            if reply.status == 302:
                await client.get(reply.headers["location"])
                return
            if wait := ours.attribute(reply.text, "refresh"):  # others hold the last places
                await asyncio.sleep(int(wait))
                continue
            await load_files_of(screen := reply.text)
            due = time.monotonic() + ANSWER_SECONDS
            following = await ours.load_ahead(client, screen)
        await load_files_of(following)
        await asyncio.sleep(due - time.monotonic())
        due = time.monotonic() + ANSWER_SECONDS  # the next screen shows at once, whatever the reply
        after_that = await ours.send_answer(client, home, screen, following)
        answered.append(int(ours.attribute(screen, "assignment")))
        screen, following = following, after_that


async def launch(
    clients: list[Client], paths: list[str], answered: list[int], others: list[Awaitable[None]]
) -> list[object]:
    """Returns the errors. Nothing is tried twice."""
    dice = random.Random(0)
    people = (
        annotate(client, path, dice.uniform(0, ARRIVAL_SECONDS), answered)
        for client, path in zip(clients, paths, strict=True)
    )
    endings = await asyncio.gather(*others, *people, return_exceptions=True)
    return [error for error in endings if error]


def are_quotas_exact(database: Database, quota: int, answered: list[int]) -> bool:
    counts = (
        "SELECT status, count(*) FROM annotation_rating"
        " WHERE study_id = (SELECT id FROM annotation_study WHERE name = 'taste')"
        " GROUP BY slot_id, status"
    )
    stored = database.run(
        "SELECT given.id FROM annotation_rating rating JOIN annotation_assignment given"
        " ON given.annotator_id = rating.annotator_id AND given.slot_id = rating.slot_id"
    )
    is_full = database.run(counts) == [("counted", quota)] * (2 * ITEMS)
    return is_full and sorted(answered) == sorted(key for (key,) in stored)


def describe(waits: list[float]) -> str:
    if len(waits) < 2:
        return "hardly any requests"
    cuts = [1000 * cut for cut in statistics.quantiles(waits, n=100, method="inclusive")]
    return (
        f"{len(waits):,} requests, median {cuts[49]:.0f} ms, p95 {cuts[94]:.0f} ms,"
        f" p99 {cuts[98]:.0f} ms, worst {1000 * max(waits):.0f} ms"
    )


def cpu_by_part(server: Contender) -> Counter[str]:
    web, database = server.pids
    children = psutil.Process(web).children()
    worker = cpu_seconds([child.pid for child in children if "worker" in child.cmdline()])
    parts = {"web": cpu_seconds([web]) - worker, "database": cpu_seconds([database])}
    return Counter(parts | {"worker": worker})


def main(engine: str, annotators: int, images: bool, panel: bool, imported: int) -> bool:
    quota, answered = round(annotators * ITEMS_EACH / (2 * ITEMS)), []
    with tempfile.TemporaryDirectory() as name, databases(engine, folder := Path(name)) as empty:
        study = {"pools": pools(quota), "images": images}
        if panel:
            study |= PANEL_STUDY | {"pools": pools(quota, panel=PROLIFIC)}
        installation = ours.load(folder, database := next(empty), **study)
        paths = list(islice(cycle(ours.entry_paths(database)), annotators))
        if panel:
            paths = [f"{path}?PROLIFIC_PID={secrets.token_hex(12)}" for path in paths]
        researcher = Researcher.of(installation, imported) if imported else None
        with ours.serving(installation, database, PROCESSES[engine], worker=True) as server:
            clients = [Client(server.port) for _ in range(annotators)]
            wait_until(lambda: database.run("SELECT 1 FROM operations_heartbeat"), 300, pause=0.5)
            asyncio.run(Client(server.port).get("/healthz"))
            start, before = time.monotonic(), cpu_by_part(server)
            others = [researcher.work(server.port, RESEARCHER_SECONDS)] if researcher else []
            errors = asyncio.run(launch(clients, paths, answered, others))
            used = cpu_by_part(server) - before
        is_exact = are_quotas_exact(database, quota, answered)
    requests = [
        each for client in clients for each in zip(client.starts, client.waits, strict=True)
    ]
    print(
        f"{database.version}, web processes: {PROCESSES[engine]}, annotators: {annotators:,}\n"
        f"{len(answered):,} ratings in {max(requests)[0] - start:.0f} s. CPU:",
        ", ".join(f"{part} {seconds:.0f} s" for part, seconds in used.items()),
        f"\nWaits: {describe([wait for _, wait in requests])}",
    )
    periods = range(0, int(max(requests)[0] - start) + 1, PERIOD_SECONDS)
    spans = {"  The crowd": [(start + at, start + at + PERIOD_SECONDS) for at in periods]}
    spans |= {work: [span] for work, span in researcher.spans.items()} if researcher else {}
    for what, times in spans.items():
        for first, last in times:
            meanwhile = describe([wait for at, wait in requests if first <= at < last])
            print(f"{what}, from {first - start:.0f} s to {last - start:.0f} s: {meanwhile}")
    print(
        f"Errors: {len(errors)} {errors[:3]}\n"
        f"Each item has {quota} ratings a pool, and they are the acknowledged ones: {is_exact}"
    )
    return is_exact and not errors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("engine", choices=PROCESSES)
    parser.add_argument("annotators", type=int)
    parser.add_argument("--images", action="store_true")
    parser.add_argument("--panel", action="store_true")
    parser.add_argument("--imported", type=int, default=96_000, help="0 leaves the researcher out")
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))  # a socket for each annotator
    sys.exit(not main(**vars(parser.parse_args())))
