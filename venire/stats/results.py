"""Collects figures and warnings, and turns them into tables."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from venire.stats.metrics import FALSE_DISCOVERY_RATE, NULLS, RANGES, RATES, SHARES
from venire.stats.uncertainty import intervals
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.intervals import StandardErrors, Transform

KEY_COLUMNS = ("question", "metric", "pool", "versus", "judge", "slice")
RESULT_COLUMNS = (*KEY_COLUMNS, "value", "low", "high", "n", "note")
WARNING_COLUMNS = ("question", "pool", "versus", "judge", "slice", "code", "message")


class Subject(NamedTuple):
    """What a figure is about."""

    question: str = ""
    pool: str = ""
    versus: str = ""
    judge: str = ""
    slice: str = ""


@dataclass
class Figure:
    subject: Subject
    metric: str
    value: float
    items: int
    notes: list[str]
    simulated: bool
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    q: float = math.nan
    #: On the scale that the interval was made on. None if there is no interval.
    errors: StandardErrors | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.subject.question, self.metric, *self.subject[1:])

    @property
    def is_claimed(self) -> bool:
        return self.q <= FALSE_DISCOVERY_RATE

    @property
    def note(self) -> str:
        tested = "" if math.isnan(self.q) else "q < 0.001" if self.q < 1e-3 else f"q = {self.q:.3f}"
        clauses = ["simulated" if self.simulated else "", *self.notes, tested]
        return "; ".join(dict.fromkeys(filter(None, clauses)))


@dataclass(frozen=True)
class Recorder:
    """Collects figures about one subject. Recorders made by `about` share its lists."""

    subject: Subject = field(default_factory=Subject)
    simulated: bool = False
    caveats: tuple[str, ...] = ()
    figures: list[Figure] = field(default_factory=list)
    warnings: list[tuple[str, ...]] = field(default_factory=list)
    details: dict[str, list[pd.DataFrame]] = field(default_factory=lambda: defaultdict(list))

    def about(self, *, simulated: bool = False, caveat: str = "", **keys: str) -> "Recorder":
        return replace(
            self,
            subject=self.subject._replace(**keys),
            simulated=self.simulated or simulated,
            caveats=(*self.caveats, caveat),
        )

    def add(self, metric: str, estimate: Estimate, scale: Transform | None = None) -> Figure:
        """Records an estimate with its interval. With `scale`, the estimate is on that scale."""
        if estimate.reason or not math.isfinite(estimate.value):
            reason = estimate.reason or "the answers vary too little to compute it"
            return self.add_exact(metric, math.nan, estimate.items, reason)
        forward, back = scale or (float, float)
        floor, ceiling = map(forward, RANGES[metric]) if metric in RANGES else (-math.inf, math.inf)
        value = min(max(estimate.value, floor), ceiling)
        figure = self.add_exact(metric, back(value), estimate.items, *estimate.notes, *self.caveats)
        if reason := intervals.why_no_interval(estimate):
            figure.notes.append(reason)
            return figure
        figure.errors = errors = intervals.standard_errors(estimate)
        low, high = errors.interval(value)
        if metric in SHARES and min(value, 1 - value) < 1e-12:
            # No resample shows an outcome that was never seen, so use the exact binomial bound.
            unseen = 1 - intervals.TAIL ** (1 / estimate.units)
            low, high = value - unseen, value + unseen
        elif high - low <= 1e-12 * abs(value):
            figure.notes.append("the same in every resample")
        elif metric in RATES:
            low, high = intervals.rate_interval(value, errors)
        elif metric in SHARES and metric not in NULLS and not estimate.influence:
            low, high = intervals.share_interval(estimate)
        figure.low, figure.high = (
            back(max(low - estimate.upward_bias, floor)),
            back(min(high, ceiling)),
        )
        if metric in NULLS:
            figure.p = errors.p_value(value, forward(NULLS[metric]))
        return figure

    def add_exact(self, metric: str, value: float, items: int, *notes: str) -> Figure:
        """Records a count or a test's outcome, which has no interval."""
        figure = Figure(self.subject, metric, float(value), int(items), list(notes), self.simulated)
        self.figures.append(figure)
        return figure

    def add_details(self, table: str, rows: pd.DataFrame) -> None:
        """Records rows for a table of `Analysis`. Those tables leave slices out."""
        if len(rows) and not self.subject.slice:
            self.details[table].append(rows)

    def warn(self, code: str, message: str) -> None:
        self.warnings.append((*self.subject, code, message))


def results_table(figures: Iterable[Figure]) -> pd.DataFrame:
    rows = [(*row.keys, row.value, row.low, row.high, row.items, row.note) for row in figures]
    return pd.DataFrame(rows, columns=list(RESULT_COLUMNS))


def tests_table(figures: Iterable[Figure]) -> pd.DataFrame:
    rows = [(*row.keys, row.p, row.q) for row in figures if not math.isnan(row.p)]
    return pd.DataFrame(rows, columns=[*KEY_COLUMNS, "p", "q"]).astype({"p": float, "q": float})
