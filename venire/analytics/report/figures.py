"""One row of the results table, and how it is printed."""

from collections.abc import Callable
from decimal import ROUND_FLOOR, Context
from functools import lru_cache
from typing import NamedTuple

from venire.stats.metrics import (
    FALSE_DISCOVERY_RATE,
    LABEL_METRICS,
    MAX_WORTH,
    NULLS,
    SHARES,
    VARIANCE_SHARES,
)

DECIMALS = {f"{who}{metric}" for who in ("", "human_") for metric in LABEL_METRICS[2:]}
PERCENTAGES = SHARES - DECIMALS | {
    *VARIANCE_SHARES,
    "alt_test_winning_rate",
    "control_winning_rate",
    "control_pluralistic_accuracy",
}


class Figure(NamedTuple):
    metric: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    note: str = ""
    q: float | None = None
    #: False for a figure that does not apply, as against one that is undefined for a reason.
    computed: bool = True

    @property
    def defined(self) -> bool:
        return self.value is not None

    @property
    def size(self) -> float:
        return abs(self.value or 0)

    @property
    def null(self) -> float:
        """The value that means "no effect"."""
        return NULLS.get(self.metric, 0.0)

    @property
    def direction(self) -> int:
        """On which side of "no effect" the figure is claimed to lie, or else 0."""
        if self.value is None or self.q is None or self.q > FALSE_DISCOVERY_RATE:
            return 0
        return (self.value > self.null) - (self.value < self.null)

    @property
    def unsigned(self) -> "Figure":
        """A difference turned round if need be, for a sentence that says its direction in words."""
        if self.value is None or self.value >= 0:
            return self
        low, high = (None if end is None else -end for end in (self.high, self.low))
        return self._replace(value=-self.value, low=low, high=high)

    @property
    def inverted(self) -> "Figure":
        """A ratio the other way round."""
        value, low, high = (1 / x if x else None for x in (self.value, self.high, self.low))
        return self._replace(value=value, low=low, high=high)

    @property
    def extent(self) -> list[float]:
        return [end for end in (self.low, self.value, self.high) if end is not None]

    @property
    def remark(self) -> str:
        """The note, less what the report shows in other ways."""
        return _remark(self.note)

    @property
    def number(self) -> str:
        return "—" if self.value is None else self._print(self.value)

    @property
    def has_interval(self) -> bool:
        return self.low is not None and self.high is not None

    @property
    def interval(self) -> str:
        if self.low is None or self.high is None:
            return ""
        return f"[{self._print(self.low)}, {self._print(self.high)}]"

    @property
    def compact(self) -> str:
        return f"{self.number} {self.interval}".strip() if self.defined else "undefined"

    def __str__(self) -> str:
        if not self.defined:
            return f"undefined ({self.remark or 'not computed'})"
        return f"{self.number} {self.interval or '(no interval)'}"

    def _print(self, value: float) -> str:
        return FORMATS.get(self.metric, _decimal)(value)


def _decimal(value: float) -> str:
    """Rounding must not hide on which side of zero an interval ends."""
    size = abs(value)
    places = 3 if 0.0005 <= size < 0.005 else 0 if size >= 1000 else 2
    return f"{value:z,.{places}f}".replace("-", "−")


def _percentage(value: float) -> str:
    """Rounding must not turn "almost all" into "all", nor "a few" into "none"."""
    if 1e-9 < value < 0.01 or 0.99 < value < 1 - 1e-9:
        return f"{min(max(value, 0.001), 0.999):.1%}"
    return f"{value:.0%}"


def _worth(value: float) -> str:
    if value < 2:
        return _decimal(value)
    return f"{MAX_WORTH}+" if value >= MAX_WORTH else f"{value:.1f}"


def _threshold(value: float) -> str:
    """Rounding up would lose the items that lie on it."""
    return f"{Context(3, ROUND_FLOOR).create_decimal(str(value)).normalize():f}"


FORMATS: dict[str, Callable[[float], str]] = {
    **dict.fromkeys(PERCENTAGES, _percentage),
    **dict.fromkeys(["raters", "contested_items", "n"], "{:,.0f}".format),
    **dict.fromkeys(["permutation_p", "q"], lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}"),
    "tied_for_best": lambda value: "yes" if value else "no",
    "annotators_worth": _worth,
    "threshold": _threshold,
}


@lru_cache(maxsize=4096)
def _remark(note: str) -> str:
    return "; ".join(c for c in note.split("; ") if c != "simulated" and not c.startswith("q "))
