"""Judges who answered the same items, so that each figure is computed for all of them at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

import numpy as np

from venire.stats.correlation import Scores, is_constant
from venire.stats.memo import Memo, memoized
from venire.stats.question import Judge, Question
from venire.stats.results import Recorders
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample
from venire.stats.uncertainty.rows import NotAlikeError

Result = TypeVar("Result")

MAX_NUMBERS = 32_000  # in one array of a stack; larger ones fall out of the processor's cache


class JudgeStack:
    """The answers of some judges, with a row for each. `uncertainty.rows` computes on them."""

    def __init__(self, question: Question, judges: Sequence[Judge], memo: Memo) -> None:
        self.question, self.judges = question, judges
        self.answered = judges[0].answered
        # One judge's arrays are no longer than a pool's, so they can share the question's room.
        self.memo = memo if len(judges) > 1 else question.memo

    def part(self, rows: Iterable[int]) -> "JudgeStack":
        return JudgeStack(self.question, [self.judges[row] for row in rows], self.memo)

    @cached_property
    def score(self) -> ItemValues:
        return ItemValues(np.array([judge.score.values for judge in self.judges]))

    @cached_property
    def label(self) -> np.ndarray:
        return np.array([judge.label for judge in self.judges])

    @memoized
    def scores_on(self, sample: Sample) -> Scores:
        owner = self.judges[0].name  # named only in special cases, which are computed alone
        return Scores(sample, self.score, owner, own_memo=self.memo)

    def split(
        self, out: Recorders, items: Callable[[Judge], np.ndarray]
    ) -> Iterator[tuple[Recorders, "JudgeStack"]]:
        """Yields the judges that have the same `items`, with their recorders."""
        for rows, stack in self._parts(items):
            yield Recorders(out[row] for row in rows), stack

    @memoized
    def _parts(self, items: Callable[[Judge], np.ndarray]) -> list[tuple[list[int], "JudgeStack"]]:
        if len(parts := _alike(self.judges, items)) == 1:
            return [(parts[0], self)]
        return [(rows, self.part(rows)) for rows in parts]


@contextmanager
def stack_judges(question: Question) -> Iterator[list[JudgeStack]]:
    """Groups the judges that can share a stack. One that always answers alike is a special case."""
    varying: list[Judge] = []
    alone: list[list[Judge]] = []
    for judge in question.judges:
        if judge.answered.any() and not is_constant(judge.score.values[judge.answered]):
            varying.append(judge)
        else:
            alone.append([judge])
    most = max(MAX_NUMBERS // _row_length(question), 1)
    groups = alone + [
        [varying[row] for row in part]
        for rows in _alike(varying, lambda judge: judge.answered)
        for part in np.array_split(rows, -(-len(rows) // most))
    ]
    memo = Memo.for_arrays_of(max(map(len, groups), default=1) * _row_length(question))
    yield [JudgeStack(question, judges, memo) for judges in groups]
    memo.clear()


def compute_together(
    stack: JudgeStack, compute: Callable[[JudgeStack], Sequence[Result]]
) -> dict[Judge, Result]:
    """Returns each judge's result: from one stack if they are alike, and otherwise one by one."""
    try:
        results = compute(stack)
    except NotAlikeError:
        results = [compute(stack.part([row]))[0] for row in range(len(stack.judges))]
    return dict(zip(stack.judges, results, strict=True))


def with_label(judge: Judge) -> np.ndarray:
    """Returns the items on which a judge's answer is one point of the scale, and not a tie."""
    return judge.label >= 0


def _row_length(question: Question) -> int:
    return max(question.array_length, question.resampler.resamples, 1)


def _alike(judges: Sequence[Judge], items: Callable[[Judge], np.ndarray]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, judge in enumerate(judges):
        rows[np.packbits(items(judge)).tobytes()].append(row)
    return list(rows.values())
