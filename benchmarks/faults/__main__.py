"""Breaks the services of docker-compose.yml, one after another, while people and judges work.

    python -m benchmarks.faults [--faults 100] [--sqlite]

It ends with status 1 unless every acknowledged rating is stored exactly once, every judge has
finished by itself, and people went on rating while Redis was down. Filling the disk needs root.
"""

import argparse
import json
import signal
import sys
from pathlib import Path

from benchmarks.faults.run import FaultRun


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--annotators", type=int, default=40)
    parser.add_argument("--sqlite", action="store_true", help="the default installation instead")
    parser.add_argument("--logs", type=Path, help="a folder to keep the services' logs in")
    options = parser.parse_args()
    if options.logs:
        options.logs.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with FaultRun(
        options.faults, options.annotators, sqlite=options.sqlite, logs=options.logs
    ) as run:
        with run.annotators:
            run.do_harm()
        result = run.result()
    print(json.dumps(result, indent=2))
    sys.exit(any(result["must be zero"].values()))


if __name__ == "__main__":
    main()
