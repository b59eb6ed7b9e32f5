"""A question's scale, and how its answers become numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from venire.stats.errors import DataError

LEVELS = ("nominal", "ordinal", "interval", "ratio")
MAX_POINTS = 21  # more distinct numbers than this, undeclared, are taken as continuous
MAX_MAGNITUDE = 1e15


@dataclass(frozen=True)
class Scale:
    """A level of measurement, one of `LEVELS`, and if declared every possible answer in order.

    >>> Scale("ordinal", ["bad", "fair", "good"]).values
    ('bad', 'fair', 'good')
    """

    level: str
    values: tuple[float | str, ...] | None = None

    def __post_init__(self) -> None:
        if self.level not in LEVELS:
            raise DataError(f"the level {self.level!r} is not one of {', '.join(LEVELS)}")
        if self.values is not None:
            object.__setattr__(self, "values", tuple(self.values))
            if not self.values or len(set(self.values)) < len(self.values):
                raise DataError(f"a scale's values must be one or more, each once: {self.values}")


def answer_text(answer: float | str) -> str:
    return answer if isinstance(answer, str) else f"{answer + 0.0:.15g}"


@dataclass(frozen=True, eq=False)
class Coding:
    """The number that stands for each answer. `points` is None on a continuous scale."""

    question: str
    level: str
    points: np.ndarray | None
    labels: tuple[str, ...] | None
    low: float
    high: float

    @property
    def has_means(self) -> bool:
        return self.level != "nominal" or self.points is None or len(self.points) <= 2

    @property
    def has_labels(self) -> bool:
        """Whether answers are categories: any two, or more without an order."""
        return self.points is not None and (len(self.points) == 2 or not self.has_means)

    @property
    def has_top_two(self) -> bool:
        return self.level != "nominal" and self.points is not None and len(self.points) > 2

    @property
    def top_two_note(self) -> str:
        return f"answers {' and '.join(self.texts[-2:])}"

    @property
    def scale(self) -> Scale:
        if self.labels is not None:
            return Scale(self.level, self.labels)
        return Scale(self.level, None if self.points is None else tuple(self.points.tolist()))

    @cached_property
    def texts(self) -> list[str]:
        return [answer_text(answer) for answer in self.scale.values or ()]

    def lookup(self, answers: pd.Series) -> np.ndarray:
        """Returns each answer's number; NaN where it has none."""
        if self.labels is None:
            return as_numbers(answers)
        assert self.points is not None
        position = pd.Index(self.labels).get_indexer(as_labels(answers))
        return np.where(position < 0, np.nan, self.points[position])

    def encode(self, answers: pd.Series, table: str, *, on_points: bool) -> np.ndarray:
        """Returns each answer's number, or refuses it. Expected values may lie between points."""
        numbers = self.lookup(answers)
        wrong = ~(np.abs(numbers) <= MAX_MAGNITUDE)
        if self.points is not None and (on_points or not self.has_means):
            wrong |= ~np.isin(numbers, self.points)
        if wrong.any():
            expected = ", ".join(self.texts[:MAX_POINTS]) or f"numbers up to {MAX_MAGNITUDE:g}"
            raise DataError(
                f"{table}: {wrong.sum():,} answers to {self.question!r} are off its scale "
                f"({expected}); the first is {answer_text(answers[wrong].iloc[0])!r:.62}"
            )
        return numbers

    def nearest(self, numbers: np.ndarray) -> np.ndarray:
        """Returns the nearest point's position; -1 for no number, or one just halfway."""
        assert self.points is not None
        halfway = (self.points[1:] + self.points[:-1]) / 2
        margin = 1e-9 * (self.high - self.low)
        below = np.searchsorted(halfway, numbers - margin)
        above = np.searchsorted(halfway, numbers + margin)
        return np.where(np.isnan(numbers) | (below != above), -1, below)


def as_numbers(answers: pd.Series) -> np.ndarray:
    return pd.to_numeric(answers, errors="coerce").to_numpy(float, na_value=np.nan)


def as_labels(answers: pd.Series) -> pd.Index:
    codes, distinct = pd.factorize(answers, use_na_sentinel=False)
    return pd.Index([answer_text(answer) for answer in distinct], dtype=object)[codes]
