"""Collects figures and warnings, and turns them into tables."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from venire.stats.metrics import FALSE_DISCOVERY_RATE, NULLS, RANGES, RATES, SHARES
from venire.stats.uncertainty import intervals
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.intervals import StandardErrors, Transform

KEY_COLUMNS = ("question", "metric", "pool", "versus", "judge", "slice")
RESULT_COLUMNS = (*KEY_COLUMNS, "value", "low", "high", "n", "note")
WARNING_COLUMNS = ("question", "pool", "versus", "judge", "slice", "code", "message")
# Numerical derivatives leave so wide an interval where none is, as between like pools.
ROUNDING_ERRORS = dict.fromkeys(
    [
        *("orientation", "orientation_change", "origin_orientation", "origin_orientation_gap"),
        *("tilt_calibration", "tilt_orientation", "cohen_kappa"),
    ],
    1e-8,
)


class Subject(NamedTuple):
    """What a figure is about."""

    question: str = ""
    pool: str = ""
    versus: str = ""
    judge: str = ""
    slice: str = ""


@dataclass(slots=True)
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


@dataclass(slots=True)
class Recorder:
    """Collects figures about one subject. Recorders made by `about` share its lists."""

    subject: Subject = field(default_factory=Subject)
    simulated: bool = False
    caveats: tuple[str, ...] = ()
    figures: list[Figure] = field(default_factory=list)
    warnings: list[tuple[str, ...]] = field(default_factory=list)
    details: dict[str, list[pd.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    #: Rows of the table of calibration maps. They come too few at a time for frames of their own.
    knots: list[tuple] = field(default_factory=list)

    def about(self, *, simulated: bool = False, caveat: str = "", **keys: str) -> "Recorder":
        scope = self.subject._replace(**keys), self.simulated or simulated, (*self.caveats, caveat)
        return Recorder(*scope, self.figures, self.warnings, self.details, self.knots)

    def draft(self) -> "Recorder":
        """Returns a recorder whose figures, warnings and knots count only once they are kept."""
        return Recorder(self.subject, self.simulated, self.caveats, details=self.details)

    def keep(self, draft: "Recorder") -> None:
        self.figures.extend(draft.figures)
        self.warnings.extend(draft.warnings)
        self.knots.extend(() if self.subject.slice else draft.knots)

    def add(self, metric: str, estimate: Estimate, scale: Transform | None = None) -> Figure:
        """Records an estimate with its interval. With `scale`, the estimate is on that scale."""
        Recorders([self]).add(metric, estimate, scale)
        return self.figures[-1]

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


class Recorders(list[Recorder]):
    """A recorder for each judge of a stack."""

    def add(
        self,
        metric: str,
        estimate: Estimate,
        scale: Transform | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        """Records each judge's row of an estimate, and note. A single row holds for all of them."""
        rows = _summarise(metric, estimate, scale)
        items = int(estimate.items)
        for number, out in enumerate(self):
            value, said, low, high, p, errors = rows[number % len(rows)]
            if not math.isnan(value):  # an undefined figure gives only its reason
                said = (*estimate.notes, *notes[number : number + 1], *out.caveats, *said)
            about = out.subject, metric, float(value), items, list(said), out.simulated
            out.figures.append(Figure(*about, low, high, p, errors=errors))


class _Summary(NamedTuple):
    value: float
    notes: tuple[str, ...]
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    errors: StandardErrors | None = None


def _summarise(metric: str, estimate: Estimate, scale: Transform | None) -> list[_Summary]:
    """Returns the value, interval and test of each row of an estimate."""
    if estimate.reason:
        return [_Summary(math.nan, (estimate.reason,))]
    forward, back = scale or (float, float)
    floor, ceiling = map(forward, RANGES[metric]) if metric in RANGES else (-math.inf, math.inf)
    values, biases = np.ravel(estimate.value).tolist(), np.ravel(estimate.upward_bias).tolist()
    reasons = intervals.why_no_intervals(estimate)
    all_errors = [] if all(reasons) else intervals.standard_errors_by_row(estimate)

    quantiles = intervals.t_quantiles(all_errors)
    null = forward(NULLS[metric]) if metric in NULLS else None

    def summary(row: int) -> _Summary:
        if not math.isfinite(values[row]):
            return _Summary(math.nan, ("the answers vary too little to compute it",))
        value = min(max(values[row], floor), ceiling)
        if reasons[row]:
            return _Summary(back(value), (reasons[row],))
        errors, notes = all_errors[row], []
        low, high = errors.around(value, quantiles[row])
        if metric in SHARES and min(value, 1 - value) < 1e-12:
            # No resample shows an outcome that was never seen, so use the exact binomial bound.
            unseen = 1 - intervals.TAIL ** (1 / estimate.units)
            low, high = value - unseen, value + unseen
        elif high - low <= max(1e-12 * abs(value), ROUNDING_ERRORS.get(metric, 1e-12)):
            notes.append("the same in every resample")
        elif metric in RATES:
            low, high = intervals.rate_interval(value, errors)
        elif metric in SHARES and metric not in NULLS and not estimate.influence:
            low, high = intervals.share_interval(estimate, row)
        low, high = max(low - biases[row % len(biases)], floor), min(high, ceiling)
        p = math.nan if null is None else errors.p_value(value, null)
        return _Summary(back(value), tuple(notes), back(low), back(high), p, errors)

    return [summary(row) for row in range(len(values))]


def results_table(figures: Iterable[Figure]) -> pd.DataFrame:
    rows = [(*row.keys, row.value, row.low, row.high, row.items, row.note) for row in figures]
    return pd.DataFrame(rows, columns=list(RESULT_COLUMNS))


def tests_table(figures: Iterable[Figure]) -> pd.DataFrame:
    rows = [(*row.keys, row.p, row.q) for row in figures if not math.isnan(row.p)]
    return pd.DataFrame(rows, columns=[*KEY_COLUMNS, "p", "q"]).astype({"p": float, "q": float})
