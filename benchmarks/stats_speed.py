"""Speed and memory of the statistics. Run: python -m benchmarks.stats_speed

Times are the best of a few runs, in CPU seconds of one thread and in seconds on the clock.
"""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd

from venire.stats import TWO_CULTURES, Design, PoolDesign, analyze, simulate

EXAMPLE = Path(__file__).parent.parent / "examples" / "simulated-two-cultures"
RESAMPLES = 1000
TABLES = ("ratings", "judgments", "items", "judges")


def best_time(task: Callable[[], object], runs: int) -> tuple[float, float]:
    times = []
    for _ in range(runs):
        start = _cpu(), time.perf_counter()
        task()
        times.append((_cpu() - start[0], time.perf_counter() - start[1]))
    return min(cpu for cpu, _ in times), min(clock for _, clock in times)


def _cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def show(task: str, times: tuple[float, float], remark: str = "") -> None:
    print(f"| {task} | {times[0]:.3f} | {times[1]:.3f} | {remark} |", flush=True)


def alpha_side_by_side(ratings: pd.DataFrame) -> None:
    """`analyze` also computes the pool's other figures, and the raters' part of the interval."""
    wide = ratings.pivot(index="rater", columns="item", values="value").to_numpy()
    counts = (wide.T[..., None] == np.arange(1, 6)).sum(axis=1)
    draws = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    loops = {
        "ratings matrix": lambda rows: krippendorff.alpha(
            wide[:, rows], level_of_measurement="ordinal"
        ),
        "value counts": lambda rows: krippendorff.alpha(
            value_counts=counts[rows], level_of_measurement="ordinal"
        ),
    }
    ours = best_time(lambda: analyze(ratings, resamples=RESAMPLES), 10)
    show(f"α and every other figure of one pool, {len(ratings):,} ratings", ours)
    for name, loop in loops.items():
        theirs = best_time(lambda loop=loop: [loop(rows) for rows in draws], 2)
        remark = f"{theirs[0] / ours[0]:.0f} times as long"
        show(f"the `krippendorff` package in a loop, on the {name}", theirs, remark)


def whole_example() -> None:
    tables = {name: pd.read_csv(EXAMPLE / f"{name}.csv") for name in TABLES}
    show("`analyze` on the example", best_time(lambda: analyze(**tables), 3))
    command = [sys.executable, "-m", "venire", "analyze", "ratings.csv", "--format", "html"]
    command += ["--judges", "judgments.csv", "--items", "items.csv"]
    times = best_time(
        lambda: subprocess.run(command, cwd=EXAMPLE, check=True, capture_output=True), 3
    )
    show("`venire analyze --format html` on the example, start to end", times)


def write_study(design: Design, folder: Path) -> None:
    study = simulate(design)
    for name in TABLES:
        getattr(study, name).to_parquet(folder / name)


def time_study(folder: Path) -> tuple[tuple[float, float], float]:
    tables = {name: pd.read_parquet(folder / name) for name in TABLES}
    times = best_time(lambda: analyze(**tables), 1)
    return times, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000  # kB on Linux


def large_study(title: str, design: Design, smaller: float | None = None) -> float:
    """Fresh processes write and analyse it, so that the peak of memory is the analysis's own."""
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as processes,
    ):
        processes.submit(write_study, design, Path(folder)).result()
        times, megabytes = processes.submit(time_study, Path(folder)).result()
    growth = f", {times[0] / smaller:.1f} times the row above" if smaller else ""
    show(title, times, f"{megabytes:,.0f} MB{growth}")
    return times[0]


def main() -> None:
    print("| task | CPU s | clock s | |\n|---|---|---|---|")
    alpha_side_by_side(pd.read_csv(EXAMPLE / "ratings.csv").query("pool == 'us'"))
    whole_example()
    for judges, title in (((), "two pools"), (TWO_CULTURES.judges, "two pools, six judges")):
        smaller = None
        for items in (10_000, 100_000):
            pools = tuple(replace(pool, annotators=items // 20) for pool in TWO_CULTURES.pools)
            design = replace(TWO_CULTURES, items=items, pools=pools, judges=judges)
            smaller = large_study(f"{10 * items:,} ratings, {title}", design, smaller)
    pools = tuple(PoolDesign(name=f"p{number}", annotators=500) for number in range(20))
    large_study("1,000,000 ratings, 20 pools", Design(items=10_000, pools=pools))


if __name__ == "__main__":
    main()
