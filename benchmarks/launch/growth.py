"""Whether a cycle over HTTP costs more in a large study, or in a pool that is nearly full.

python -m benchmarks.launch.growth
"""

import asyncio
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.launch import ours
from benchmarks.launch.databases import ENGINES, PROCESSES, databases
from benchmarks.launch.rounds import ITEMS, compete

# The last hundredth of the third is as much work as the whole of the first.
STUDIES = ((ITEMS, 0), (1000 * ITEMS, 0), (100 * ITEMS, 0.99))
ROUNDS, CYCLES = 7, 22


def compare(engine: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        empty, contenders = stack.enter_context(databases(engine, folder)), []
        for items, share in STUDIES:
            installation = ours.load(folder, database := next(empty))
            if items > ITEMS:
                fill = [sys.executable, "-m", "benchmarks.launch.fill", str(items), str(share)]
                subprocess.run(fill, env=installation.environment, check=True)
                database.settle()
            contender = stack.enter_context(ours.serving(installation, database, PROCESSES[engine]))
            contender.name = f"{items:,} items, {share:.0%} full"
            contenders.append(contender)
        asyncio.run(compete(contenders, ROUNDS, CYCLES))
    print(f"{database.version}, web processes: {PROCESSES[engine]}")
    for contender in contenders:
        print(f"{contender}; cost {contender.cost / contenders[0].cost - 1:+.0%}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ENGINES:
        compare(name)
