"""Progress on standard error: bars in a terminal, an occasional line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TaskID

from venire.platform.cli.console import say

SECONDS_BETWEEN_LINES = 10


@contextmanager
def showing_progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function to call with a label, the number done and the number in all."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    tasks: dict[str, TaskID] = {}
    last_line: dict[str, float] = {}

    def show(label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if label not in tasks:
            tasks[label], last_line[label] = bars.add_task(escape(label)), now
        has_moved = done != bars.tasks[tasks[label]].completed
        bars.update(tasks[label], completed=done, total=total)
        if (
            bars.disable
            and has_moved
            and done < total
            and now - last_line[label] > SECONDS_BETWEEN_LINES
        ):
            last_line[label] = now
            say(f"{label}: {done:,} of {total:,}")

    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        yield show
