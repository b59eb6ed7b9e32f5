"""One worker against a loopback server that takes 500 ms a call.

    python -m benchmarks.judges_throughput [--items N] [--in-flight N]

The rate is taken at the server, from the first call to the last reply. DATABASE_URL picks the
database; it should be an empty one.
"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.support.installation import Installation
from tests.support.model_server import completion, running_model_server
from tests.support.studies import write_study

SECONDS_A_CALL = 0.5
TARGET = 0.9


def main(items: int, in_flight: int) -> int:
    top = {"4": 0.5, "5": 0.2, "3": 0.1} | {f"word{n}": 0.01 for n in range(17)}
    reply, arrivals = completion("4", [top], usage=(60, 1)), []

    def answer(body: object) -> object:
        arrivals.append(time.monotonic())
        time.sleep(SECONDS_A_CALL)
        return reply

    with tempfile.TemporaryDirectory() as folder, running_model_server() as server:
        server.answer = answer
        venire = Installation(Path(folder), OPENAI_BASE_URL=server.url, OPENAI_API_KEY="none")
        keys = {
            "judges": [{"name": "j", "model": "openai/m", "concurrency": in_flight}],
            "prices": {"openai/m": {"input": 1, "output": 1}},
            "budget": 100,
        }
        venire.run("load", write_study(Path(folder), items=items, **keys))
        venire.run("judge", "taste")
        stored = len(venire.export("--table", "judgments"))
    rate = items / (arrivals[-1] + SECONDS_A_CALL - arrivals[0])
    ideal = in_flight / SECONDS_A_CALL
    print(f"{len(arrivals):,} calls, {stored:,} judgments: {rate:.1f} a second,", end=" ")
    print(f"{rate / ideal:.1%} of the ideal {ideal:.0f}.")
    return int(rate / ideal < TARGET or not stored == len(arrivals) == items)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=3840)
    parser.add_argument("--in-flight", type=int, default=64)
    raise SystemExit(main(**vars(parser.parse_args())))
