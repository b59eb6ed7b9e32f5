"""What it costs to get an item and submit it, beside bare Django, Label Studio and Potato.

python -m benchmarks.launch.cycle [--peers FOLDER]

FOLDER holds one or both of two virtual environments: `label-studio` (pip install label-studio
pyuwsgi) and `potato` (pip install potato-annotation gunicorn).
"""

import argparse
import asyncio
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.launch import floor, label_studio, ours, potato
from benchmarks.launch.databases import ENGINES, PROCESSES, databases
from benchmarks.launch.rounds import compete


def compare(engine: str, peers: Path | None, rounds: int, cycles: int) -> None:
    processes = PROCESSES[engine]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        empty = stack.enter_context(databases(engine, folder))
        servers = []
        for script in (True, False):
            installation = ours.load(folder, database := next(empty))
            servers.append(ours.serving(installation, database, processes, script=script))
        servers.append(floor.serving(folder, next(empty), processes))
        if peers and (venv := peers.resolve() / "label-studio").is_dir():
            servers.append(label_studio.serving(venv, folder, next(empty), processes))
        if peers and (venv := peers.resolve() / "potato").is_dir() and processes == 1:
            servers.append(potato.serving(venv, folder))
        venire, *others = contenders = [stack.enter_context(server) for server in servers]
        asyncio.run(compete(contenders, rounds, cycles))
    print(f"{database.version}, web processes: {processes}\n{venire}")
    for other in others:
        cost, rate = venire.cost / other.cost, venire.rate / other.rate
        print(f"{other}; Venire has {cost:.3f} times its cost, {rate:.2f} times its rate")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--engine", choices=ENGINES, action="append")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cycles", type=int, default=16, help="for each annotator in a round")
    asked = parser.parse_args()
    if asked.peers and not any((asked.peers / n).is_dir() for n in ("label-studio", "potato")):
        parser.error(f"{asked.peers} holds neither peer")
    for name in asked.engine or ENGINES:
        compare(name, asked.peers, asked.rounds, asked.cycles)
