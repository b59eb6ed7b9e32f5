"""Array operations that work alike on one judge's numbers and on a stack with a row for each judge.

One judge's figure is a float, and a stack's is a column. Either broadcasts against the numbers
that it came from, and against a pool's, so one formula serves both.
"""

from functools import cached_property
from typing import Any

import numpy as np
import scipy

#: A float, or a column with a row for each judge.
Value = Any


class NotAlikeError(Exception):
    """Some judge of a stack is a special case, so its judges must be computed one by one."""


def is_special(condition: Value) -> bool:
    """Returns whether a special case applies. A stack that holds one is taken apart instead."""
    rows = np.ravel(condition)
    if len(rows) > 1 and rows.any():
        raise NotAlikeError
    return bool(rows[0])


def as_value(by_row: np.ndarray) -> Value:
    """Returns the result of a reduction over the last axis as a `Value`."""
    return by_row[:, None] if np.ndim(by_row) else float(by_row)


def take(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Returns each row's values at these positions."""
    return values.take(positions, axis=-1)


def distinct_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the distinct values in order, which one each value is, and how often each occurs.

    Where few are distinct, `return_inverse` takes several times the time and memory.
    """
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, distinct.searchsorted(values), counts


def are_distinct(numbers: np.ndarray) -> bool:
    """Returns whether no number repeats. Sorting shows that much sooner than hashing does."""
    return bool(np.diff(np.sort(numbers)).all())


def sum_by(codes: np.ndarray, values: np.ndarray, length: int = 0) -> np.ndarray:
    """Returns each row's sums by code."""
    if values.ndim == 1:
        return np.bincount(codes, values, length)
    return np.array([np.bincount(codes, row, length) for row in values])


class SumsBy:
    """`sum_by` for codes that many stacks are summed by. A sparse product is twice as fast."""

    def __init__(self, codes: np.ndarray, length: int) -> None:
        self.codes, self.length = codes, length

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if values.size == len(self.codes):
            sums = np.bincount(self.codes, values.ravel(), self.length)
            return sums.reshape(*values.shape[:-1], len(sums))
        return np.ascontiguousarray((self._matrix @ values.T).T)

    @cached_property
    def _matrix(self) -> "scipy.sparse.csc_array":
        size = len(self.codes)
        entries = np.ones(size), self.codes, np.arange(size + 1)
        return scipy.sparse.csc_array(entries, (self.length, size))


def label_shares(labels: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Returns the share that each of `count` labels has of each row."""
    if labels.ndim > 1:
        return np.array([label_shares(row, count, weights) for row in labels])
    counts = np.bincount(labels.astype(int), weights, minlength=count)
    return counts / counts.sum()
