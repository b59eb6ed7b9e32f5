"""Which of a table's rows are wanted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.db.models import Q

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Filters:
    """A row must have one of the names in each column for which any are given."""

    pool: Sequence[str] = ()
    question: Sequence[str] = ()
    item: Sequence[str] = ()
    rater: Sequence[str] = ()
    judge: Sequence[str] = ()
    status: Sequence[str] = ()
    since: datetime | None = None
    """Inclusive, where `until` is not, so that adjoining spans share no row."""
    until: datetime | None = None

    def given(self) -> dict[str, Any]:
        return {name: wanted for name, wanted in vars(self).items() if wanted}

    def condition(self, **lookups: str) -> Q:
        """`lookups` says where a record keeps each column."""
        ways = {column: f"{lookup}__in" for column, lookup in lookups.items()}
        ways |= {"since": "created_at__gte", "until": "created_at__lt"}
        return Q(**{ways[name]: wanted for name, wanted in self.given().items() if name in ways})

    def rows_of(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        for column, names in self.given().items():
            frame = frame[frame[column].isin(names)]
        return frame

    def __str__(self) -> str:
        return "; ".join(
            f"{name} {wanted.isoformat() if isinstance(wanted, datetime) else ', '.join(wanted)}"
            for name, wanted in self.given().items()
        )


NO_FILTERS = Filters()
