"""A question as a fit sees it: its answers as numbers, and those numbers as answers again."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from venire.spec.questions import Field, Form, Value
from venire.spec.text import translate
from venire.stats.fitting.predictor import Kind


@dataclass(frozen=True)
class Target:
    """Two labels count as 0 and 1, and ordered ones from 1 up, as in the report."""

    name: str
    text: str
    values: tuple[int, ...] | tuple[str, ...]
    is_ordered: bool
    mirror: tuple[int, ...] = ()
    """For a pair of responses, the place that each answer takes when they change sides."""
    flagged: int = 1
    """The place of the harmful one of two answers."""

    def __post_init__(self) -> None:
        if len(self.values) < 2 or self.flagged not in (0, 1):
            raise ValueError("a question needs two answers or more")

    @classmethod
    def of(cls, field: Field) -> "Target":
        values = field.values
        mirror = [values.index(field.mirrored(value)) for value in values if field.is_pairwise]
        return cls(
            field.name,
            translate(field.text, "en"),
            values,  # type: ignore[arg-type]
            field.level != "nominal",
            tuple(mirror),
            int(field.flagged != values[0]),
        )

    @property
    def kind(self) -> Kind:
        return "two labels" if len(self.values) == 2 else "scale" if self.is_ordered else "labels"

    @property
    def outputs(self) -> int:
        return len(self.values) if self.kind == "labels" else 1

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.values[0], str)

    @property
    def offset(self) -> int:
        """What turns a fit's number into the table's. A scale of two points is fitted as 0 to 1."""
        return int(self.values[0]) if self.is_numeric and self.kind == "two labels" else 0

    @cached_property
    def points(self) -> np.ndarray:
        """Each answer's row of numbers."""
        if self.kind == "labels":
            return np.eye(len(self.values))
        places = np.arange(len(self.values)) + (self.kind == "scale")
        return (np.array(self.values, float) - self.offset if self.is_numeric else 1.0 * places)[
            :, None
        ]

    @property
    def span(self) -> tuple[float, float]:
        return float(self.points.min()), float(self.points.max())

    @cached_property
    def _rows(self) -> dict[str, np.ndarray]:
        return dict(zip(map(str, self.values), self.points, strict=True))

    def numbers(
        self, value: Value | None, shares: Mapping[str, float] | None = None
    ) -> np.ndarray | None:
        """Returns an answer's row, or None for no answer and for "cannot judge".

        A label's probabilities say more than the label.
        """
        if not isinstance(value, str):
            is_number = value is not None and self.kind != "labels"
            return np.array([value - self.offset], float) if is_number else None  # type: ignore[operator]
        known = {label: p for label, p in (shares or {}).items() if label in self._rows}
        if mass := sum(known.values()):
            return np.sum([self._rows[label] * p for label, p in known.items()], axis=0) / mass
        return self._rows.get(value)

    def mirrored(self, rows: np.ndarray) -> np.ndarray:
        """Returns the rows of a pairwise question with the responses' sides swapped."""
        return rows[:, self.mirror] if self.kind == "labels" else 1 - rows

    def answer(self, row: np.ndarray, label: int) -> int | str:
        """Returns the answer that stands for a prediction: its label, or the nearest point."""
        return self.values[np.abs(self.points - row).argmin() if self.kind == "scale" else label]

    def probabilities(self, row: np.ndarray) -> dict[str, float] | None:
        if self.kind == "scale":
            return None
        chances = row if self.kind == "labels" else np.append(1 - row, row)
        return dict(zip(self._rows, chances.round(6).tolist(), strict=True))


def targets_of(form: Form) -> dict[str, Target]:
    """Returns the questions that can be fitted: all but free text and follow-ups."""
    fields = form.judged_fields.values()
    return {f.name: Target.of(f) for f in fields if len(f.options) > 1 and not f.conditions}
