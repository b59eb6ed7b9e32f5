"""Times the report on many pools, judges and questions, as `venire analyze` saves it.

python -m benchmarks.wide_report [--checkout FOLDER] [--holes]
python -m benchmarks.wide_report growth | page

FOLDER holds another version of Venire, which then gets the same simulated ratings. With `--holes`,
each judge fails on some items of its own, so that no two can be computed together. `growth` makes
each side of a small study ten times as large in turn. `page` weighs the Report tab's first page.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from venire.analytics.report.build import ReportInput, build_report
from venire.analytics.report.folds import split_folds
from venire.analytics.report.render import HtmlReport
from venire.stats import Design, JudgeDesign, PoolDesign, simulate

# Times the command after its imports, and reads the peak of memory of this process alone.
TIMED = """
import atexit, re, runpy, sys, time
import scipy.optimize, scipy.sparse, scipy.special, venire.stats
start = time.process_time()
def show():
    peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
    print(time.process_time() - start, int(peak) / 1000)
atexit.register(show)
runpy.run_module("venire", run_name="__main__")
"""


@dataclass(frozen=True)
class Size:
    pools: int
    judges: int
    questions: int
    items: int
    ratings_per_item: int = 5


WIDE = Size(pools=6, judges=30, questions=10, items=200)
SMALL = Size(pools=2, judges=5, questions=1, items=1000)


def write_study(size: Size, folder: Path, holes: float = 0) -> None:
    pools = tuple(
        PoolDesign(
            name=f"p{number}",
            ratings_per_item=size.ratings_per_item,
            annotators=max(PoolDesign(name="usual").annotators, 2 * size.ratings_per_item),
        )
        for number in range(size.pools)
    )
    judges = tuple(
        JudgeDesign(name=f"j{number}", favours=f"p{number % size.pools}")
        for number in range(size.judges)
    )
    design = Design(items=size.items, pools=pools, judges=judges)
    studies = {f"q{seed}": simulate(design, seed) for seed in range(size.questions)}
    for name, lost in (("ratings", 0), ("judgments", holes)):
        table = pd.concat(getattr(one, name).assign(question=q) for q, one in studies.items())
        table.sample(frac=1 - lost, random_state=0).to_csv(folder / f"{name}.csv", index=False)


def time_report(title: str, folder: Path, checkout: Path) -> tuple[float, float]:
    """Returns the CPU seconds and the megabytes of memory that one version takes."""
    options = ["ratings.csv", "--judges", "judgments.csv", "--scale", "1-5", "--level", "ordinal"]
    options += ["--format", "html", "--out", "report.html"]
    variables = {"PYTHONPATH": str(checkout.resolve()), "OMP_NUM_THREADS": "1"}
    (saved := folder / "report.html").unlink(missing_ok=True)
    printed = subprocess.run(
        [sys.executable, "-c", TIMED, "analyze", *options],
        cwd=folder,
        env=os.environ | variables,
        check=True,
        stdout=subprocess.PIPE,
    ).stdout
    seconds, megabytes = map(float, printed.split()[-2:])
    size = saved.stat().st_size / 1e6
    print(f"{title}: {seconds:.1f} CPU s, {megabytes:.0f} MB, a file of {size:.2f} MB", flush=True)
    return seconds, megabytes


def growth(folder: Path) -> None:
    write_study(SMALL, folder)
    seconds, megabytes = time_report(str(SMALL), folder, Path.cwd())
    for side, count in vars(SMALL).items():
        write_study(replace(SMALL, **{side: 10 * count}), folder)
        larger = time_report(f"Ten times the {side}", folder, Path.cwd())
        print(f"  {larger[0] / seconds:.1f} times the time, {larger[1] / megabytes:.1f} the memory")


def first_page(folder: Path) -> None:
    write_study(WIDE, folder)
    tables = {name: pd.read_csv(folder / f"{name}.csv") for name in ("ratings", "judgments")}
    report = build_report(ReportInput(title="Wide", **tables))
    page = split_folds(HtmlReport(report).body())[0].encode()
    print(f"{len(page) / 1e3:.0f} KB, which is sent as {len(gzip.compress(page, 6)) / 1e3:.0f} KB")


def compare(folder: Path, checkout: Path | None, holes: bool) -> None:
    write_study(WIDE, folder, 0.02 * holes)
    seconds, _ = time_report(str(WIDE), folder, Path.cwd())
    if checkout:
        other, _ = time_report(str(checkout), folder, checkout)
        print(f"This version is {other / seconds:.1f} times as fast.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", nargs="?", choices=["growth", "page"])
    parser.add_argument("--checkout", type=Path)
    parser.add_argument("--holes", action="store_true")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if asked.what:
            {"growth": growth, "page": first_page}[asked.what](Path(name))
        else:
            compare(Path(name), asked.checkout, asked.holes)
