"""The client's notices and progress, as plain text that notebooks, terminals and logs all show."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from venire.progress import Progress

QUIET_SECONDS = 1.0  # quick work shows no progress
SECONDS_BETWEEN_LINES = 10


@dataclass(frozen=True)
class Console:
    quiet: bool

    def say(self, text: str, end: str = "\n") -> None:
        if not self.quiet:
            print(text, end=end, file=sys.stderr, flush=True)

    def notes(self, notices: Iterable[object]) -> None:
        for notice in notices:
            self.say(f"Note: {notice}")

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """Yields a callback that rewrites one line, or in a log adds a line now and then."""
        rewrites = sys.stderr.isatty() or "ipykernel" in sys.modules
        due, shown = time.monotonic() + QUIET_SECONDS, ""

        def show(step: str, done: int, total: int) -> None:
            nonlocal due, shown
            line = f"{step}: {done:,} of {total:,}" if total else step
            if time.monotonic() < due or line == shown:
                return
            if rewrites:
                self.say(f"\r{line:{len(shown)}}", end="")
            else:
                self.say(line)
                due = time.monotonic() + SECONDS_BETWEEN_LINES
            shown = line

        try:
            yield show
        finally:
            if rewrites and shown:
                self.say(f"\r{'':{len(shown)}}\r", end="")
