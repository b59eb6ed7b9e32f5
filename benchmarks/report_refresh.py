"""The time and peak memory of one refresh of a large study's stored report.

    python -m benchmarks.report_refresh [RATINGS ...] [--old CHECKOUT]
    DATABASE_URL=postgres://... python -m benchmarks.report_refresh 100000

The study is that of `large_study`, with one annotator in twenty excluded from one pool. By default
it has 100,000 ratings and then a million, to show the growth. Each refresh has a new process.
`--old` also runs a checkout of 0.1.0, on SQLite. A PostgreSQL database must be empty, and its
server's CPU time is not counted. The exit status is 1 if today's code misses a target.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

TARGET_SECONDS, TARGET_MB = 15, 600
EXCLUDED_SHARE = 20  # one annotator in this many
TODAY = Path(__file__).resolve().parent.parent
# Where 0.1.0 kept what has moved since.
OLD_MODULES = {
    "venire.annotation.people.annotators": "venire.annotation.annotators",
    "venire.analytics.snapshots": "venire.analytics.snapshots.taking",
}


def _module(name: str) -> Any:
    return import_module(name if Path.cwd() == TODAY else OLD_MODULES.get(name, name))


def fill(ratings: int) -> None:
    large_study = _module("benchmarks.large_study")
    large_study.start_django()
    large_study.migrate()
    study = large_study.fill_study(f"large-{ratings}", ratings)
    exclude = _module("venire.annotation.people.annotators").exclude
    for annotator in list(study.pools.first().annotators.order_by("pk"))[::EXCLUDED_SHARE]:
        exclude(annotator, reason="simulated carelessness")


def refresh(ratings: int) -> None:
    """Prints the seconds by the wall clock and of CPU, and the process's peak in megabytes."""
    _module("benchmarks.large_study").start_django()
    study = _module("venire.annotation.models").Study.objects.get(name=f"large-{ratings}")
    take_snapshot = _module("venire.analytics.snapshots").take_snapshot
    wall, cpu = time.perf_counter(), time.process_time()
    if error := take_snapshot(study).error:
        sys.exit(error)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak]))


def measure(checkout: Path, ratings: int) -> list[float]:
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"VENIRE_HOME": home, "PYTHONPATH": str(checkout)}
        for step in ("fill", "refresh"):
            command = [sys.executable, "-P", __file__, str(ratings), "--step", step]
            printed = subprocess.check_output(command, cwd=checkout, env=variables)
    return json.loads(printed)


def compare(sizes: list[int], old: Path | None) -> bool:
    is_met = True
    print(f"{'code':6} {'ratings':>10} {'wall s':>7} {'CPU s':>7} {'peak MB':>8}  growth")
    for name, checkout in {"today": TODAY, **({"0.1.0": old.resolve()} if old else {})}.items():
        before: list[float] = []
        for ratings in sizes:
            wall, cpu, peak = figures = measure(checkout, ratings)
            growth = before and f"CPU ×{cpu / before[1]:.1f}, memory ×{peak / before[2]:.1f}"
            print(f"{name:6} {ratings:10,} {wall:7.1f} {cpu:7.1f} {peak:8.0f}  {growth or ''}")
            is_met &= checkout != TODAY or (wall <= TARGET_SECONDS and peak <= TARGET_MB)
            before = figures
    print(
        f"The target of {TARGET_SECONDS} s and {TARGET_MB} MB is {'met' if is_met else 'missed'}."
    )
    return is_met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("ratings", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--old", type=Path, help="a checkout of 0.1.0")
    parser.add_argument("--step", choices=["fill", "refresh"], help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.old and os.environ.get("DATABASE_URL"):
        parser.error("--old needs SQLite, because two versions cannot share a database")
    if given.step:
        {"fill": fill, "refresh": refresh}[given.step](given.ratings[0])
    else:
        sys.exit(not compare(given.ratings, given.old))
