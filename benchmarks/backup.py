"""Moves a study of simulated ratings from SQLite to PostgreSQL, and compares the exports.

python -m benchmarks.backup [RATINGS]
"""

import filecmp
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.services import running_postgres


def measured(label: str, *arguments: object, **variables: str) -> None:
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)],
        env=os.environ | {"DATABASE_URL": "", "VENIRE_S3_URL": "", "REDIS_URL": ""} | variables,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed")
    wall, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    print(f"{label}: {wall:.0f} s, {cpu:.0f} s of its own CPU, {usage.ru_maxrss / 1024:.0f} MB")


def main(ratings: str = "1000000") -> None:
    with tempfile.TemporaryDirectory() as scratch, running_postgres(fsync=True) as url:
        backup, before, after = (Path(scratch, name) for name in ("b.zip", "a.csv", "b.csv"))
        old = {"VENIRE_HOME": f"{scratch}/old"}
        new = {"VENIRE_HOME": f"{scratch}/new", "DATABASE_URL": f"{url}postgres"}
        measured("fill", "benchmarks.large_study", ratings, **old)
        measured("backup from SQLite", "venire", "backup", backup, **old)
        measured("restore into PostgreSQL", "venire", "restore", backup, **new)
        for file, variables in ((before, old), (after, new)):
            measured(
                "export", "venire", "export", "large", "--status=all", "--out", file, **variables
            )
        print(f"The backup has {backup.stat().st_size / 1e6:.0f} MB.")
        if not filecmp.cmp(before, after, shallow=False):
            sys.exit("The exports differ.")
        print("The exports are identical.")


if __name__ == "__main__":
    main(*sys.argv[1:])
