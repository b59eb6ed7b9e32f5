"""What loading and importing cost in time and memory, on SQLite and with no server.

    python -m benchmarks.edit_costs quota OLD [--items 20000]
    python -m benchmarks.edit_costs growth [--items 3000]

`quota` has today's Venire and the one in the folder OLD take turns to raise a study's quota.
`growth` runs each command on a study, and on one with ten times the items and ratings.
Every figure includes the command's start.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.edits import ratings_file, study_file
from tests.support.installation import Installation


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:5.1f} s, {self.cpu:5.1f} s of CPU, {self.megabytes:4.0f} MB"


def cost_of(installation: Installation, *arguments: object) -> Cost:
    start, process = time.perf_counter(), installation.start(*arguments)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.log.read_text())
    kilobyte = 1024 if sys.platform == "darwin" else 1
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / kilobyte / 1024)


def installed(scratch: Path, checkout: Path) -> Installation:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    installation = Installation(folder, DATABASE_URL="", PYTHONPATH=str(checkout.resolve()))
    installation.run("token")  # makes the tables
    return installation


def compare_quota(scratch: Path, old: Path, items: int, rounds: int) -> None:
    versions = {"today": installed(scratch, Path.cwd()), "old": installed(scratch, old)}
    seconds: dict[str, list[float]] = {name: [] for name in versions}
    for quota in range(3, 4 + rounds):
        for name, installation in versions.items():
            cost = cost_of(installation, "load", study_file(installation.folder, items, quota))
            print(f"{name:<5} {'created' if quota == 3 else 'raised':<7} {cost}", flush=True)
            seconds[name] += [cost.seconds] * (quota > 3)
    ratio = median(seconds["old"]) / median(seconds["today"])
    print(f"Raising the quota of {items:,} items is {ratio:.1f} times as fast as with {old}.")


def costs_at(scratch: Path, items: int) -> dict[str, Cost]:
    own = installed(scratch, Path.cwd())
    return {
        "study created": cost_of(own, "load", study_file(own.folder, items, quota=3)),
        "quota raised": cost_of(own, "load", study_file(own.folder, items, quota=5)),
        "ratings imported": cost_of(own, "import", "taste", ratings_file(own.folder, items)),
        "import undone": cost_of(own, "import", "taste", "--undo", 1),
    }


def show_growth(scratch: Path, items: int) -> None:
    small, large = costs_at(scratch, items), costs_at(scratch, 10 * items)
    print(f"{items:,} items | {10 * items:,} items | how many times the CPU and the memory")
    for name, cost in small.items():
        cpu, memory = large[name].cpu / cost.cpu, large[name].megabytes / cost.megabytes
        print(f"{name:<17} {cost} | {large[name]} | {cpu:.1f} and {memory:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    quota = commands.add_parser("quota")
    quota.add_argument("old", type=Path, help="a checkout of the Venire to compare with")
    quota.add_argument("--items", type=int, default=20_000)
    quota.add_argument("--rounds", type=int, default=1)
    commands.add_parser("growth").add_argument("--items", type=int, default=3000)
    given = parser.parse_args()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # at a terminal, `venire load` would ask first
    with tempfile.TemporaryDirectory() as folder:
        if given.command == "quota":
            compare_quota(Path(folder), given.old, given.items, given.rounds)
        else:
            show_growth(Path(folder), given.items)
