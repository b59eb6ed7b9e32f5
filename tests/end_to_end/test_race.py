import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support.studies import pools, write_study

ITEMS, QUOTA, ANNOTATORS = 30, 5, 32


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_racing_annotators_fill_every_quota_exactly(installation, request, database):
    if database == "postgresql":
        installation.environment["DATABASE_URL"] = request.getfixturevalue("postgres_url")
    installation.run("load", write_study(installation.folder, items=ITEMS, pools=pools(QUOTA)))
    servers = [installation.serve(), installation.serve()]
    links = [
        link.replace(servers[-1].url, server.url)
        for link in installation.links().values()
        for server in servers
    ]
    racers = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.support.racer", links[n % 4], str(n % 8 < 4)],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for n in range(ANNOTATORS)
    ]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * ANNOTATORS
    for racer in racers:
        racer.stdin.close()
    seen = [racer.stdout.read().splitlines() for racer in racers]

    assert [racer.wait() for racer in racers] == [0] * ANNOTATORS
    assert all(len(prompts) == len(set(prompts)) for prompts in seen)
    assert sum(map(len, seen)) == 2 * ITEMS * QUOTA
    assert Counter(
        (r["item"], r["pool"], r["status"]) for r in installation.export("--status=all")
    ) == {(f"i{n}", pool, "counted"): QUOTA for n in range(ITEMS) for pool in ("us", "cn")}
    assert not any("ERROR" in server.log.read_text() for server in servers)
