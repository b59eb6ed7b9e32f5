from collections.abc import Callable, Iterator
from functools import partial

from venire.annotation.people.withdrawal import finish_withdrawals


def chores() -> Iterator[tuple[float, Callable[[], object]]]:
    yield 5, partial(finish_withdrawals, wait=True)
