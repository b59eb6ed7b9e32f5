"""Keeps what many figures of one question share, such as a pool's variance on the same items."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from operator import attrgetter
from typing import Any, TypeVar, cast

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

MAX_RESULTS = 1000
MIN_RESULTS = 4
MAX_NUMBERS = 2_000_000  # in one array of each kept result, all taken together
_SIZE = attrgetter("size")


class Memo:
    """Keeps the `size` results that were last used. Nobody may change a result in place."""

    def __init__(self, size: int = 0) -> None:
        self.size = size
        self._results: OrderedDict[Hashable, Any] = OrderedDict()

    @classmethod
    def for_arrays_of(cls, length: int) -> "Memo":
        """Returns a memo that keeps fewer results the longer their arrays are."""
        return cls(min(max(MAX_NUMBERS // max(length, 1), MIN_RESULTS), MAX_RESULTS))

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        results = self._results
        result = results[key] = results.pop(key) if key in results else compute()
        if len(results) > self.size:
            results.popitem(last=False)
        return cast(Result, result)

    def clear(self) -> None:
        """Frees the results now. They refer to the memo, so they would wait for a collection."""
        self._results.clear()


def memoized(function: Function) -> Function:
    """Keeps a function's results in the smallest `memo` that its arguments have.

    That is the one for the longest arrays, such as those of a stack of judges.
    """

    @wraps(function)
    def kept(*arguments: Any) -> Any:
        memo = min((each.memo for each in arguments if hasattr(each, "memo")), key=_SIZE)
        return memo.get((function, *arguments), lambda: function(*arguments))

    return cast(Function, kept)
