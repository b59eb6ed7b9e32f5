"""Looks up what the analysis found on one question."""

import math
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from venire.analytics.report.build import ReportInput
from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.text import bidi_safe, printable, shortened
from venire.stats import Analysis, Scale
from venire.stats.scale import answer_text

SUBJECT = ["pool", "versus", "judge", "slice"]
EXCERPT_WIDTH = 140

Pair = tuple[PoolOrJudge, PoolOrJudge]


class Subject(NamedTuple):
    """What a figure is about."""

    pool: PoolOrJudge | None = None
    versus: PoolOrJudge | None = None
    judge: PoolOrJudge | None = None
    slice: str = ""

    @property
    def parties(self) -> list[PoolOrJudge]:
        return [party for party in (self.judge, self.pool, self.versus) if party]


class AnalysisWarning(NamedTuple):
    subject: Subject
    code: str
    message: str


class Question:
    def __init__(
        self,
        name: str,
        inputs: ReportInput,
        analysis: Analysis,
        pools: dict[str, PoolOrJudge],
        judges: dict[str, PoolOrJudge],
    ) -> None:
        self.name, self.inputs, self.analysis = name, inputs, analysis
        # A pairwise question with criteria has figures of its own, but no answers.
        self.scale = analysis.scales.get(name, Scale("nominal"))
        self._pools, self._judges = pools, judges
        labels = inputs.answer_labels.get(name, {})
        self._labels = {answer_text(answer): label for answer, label in labels.items()}
        tests = self._rows(analysis.tests, "metric", *SUBJECT, "q")
        q_values = {tuple(keys): _number(q) for *keys, q in tests}
        self._figures: dict[Subject, dict[str, Figure]] = {}
        columns = ("metric", *SUBJECT, "value", "low", "high", "n", "note")
        for metric, *keys, value, low, high, n, note in self._rows(analysis.results, *columns):
            ends, q = (_number(value), _number(low), _number(high)), q_values.get((metric, *keys))
            figure = Figure(metric, *ends, int(n), printable(note), q)
            self._figures.setdefault(self._subject(*keys), {})[metric] = figure
        self.verdicts = {
            self._subject(pool, versus, "", part): (verdict, printable(reason))
            for pool, versus, part, verdict, reason in self._rows(
                analysis.verdicts, "pool", "versus", "slice", "verdict", "reason"
            )
        }
        self.warnings = [
            AnalysisWarning(self._subject(*keys), code, printable(message))
            for *keys, code, message in self._rows(analysis.warnings, *SUBJECT, "code", "message")
        ]

    @property
    def text(self) -> str:
        text = bidi_safe(self.inputs.question_texts.get(self.name) or self.name)
        return text if self.name in self.analysis.scales else f"{text} (all criteria)"

    @property
    def is_follow_up(self) -> bool:
        """Whether it is asked only after another question, as `safety.severity` is."""
        parent = self.name.rpartition(".")[0]
        return self.name in self.inputs.follow_ups or parent in self.analysis.scales

    @cached_property
    def alpha_level(self) -> str:
        """The level that α was computed at: norms allow only the interval level."""
        notes = " ".join(self.figure("krippendorff_alpha", pool).note for pool in self.pools)
        level = self.scale.level
        if level == "interval" or "interval level" not in notes:
            return level
        return f"{level}; interval for norms" if f"{level} level" in notes else "interval"

    @property
    def alpha_name(self) -> str:
        return f"Krippendorff's α ({self.alpha_level})"

    @cached_property
    def pools(self) -> list[PoolOrJudge]:
        return [pool for pool in self._pools.values() if Subject(pool) in self._figures]

    @cached_property
    def judges(self) -> list[PoolOrJudge]:
        return [judge for judge in self._judges.values() if Subject(judge=judge) in self._figures]

    @cached_property
    def pairs(self) -> list[Pair]:
        """Pairs of pools, the least alike first: only the first few get charts of their own."""

        def likeness(pair: Pair) -> float:
            figures = (self.figure(m, *pair) for m in ("taste_correlation", "pearson", "xrr"))
            return next((each.value for each in figures if each.value is not None), math.inf)

        subjects = [s for s in self.subjects("pool", "versus") if s in self.verdicts]
        return sorted([(s.pool, s.versus) for s in subjects if s.pool and s.versus], key=likeness)

    @cached_property
    def has_means(self) -> bool:
        return self.has("mean")

    @property
    def has_scores(self) -> bool:
        """Whether answers are higher or lower, and not one of two or a label."""
        return self.has_means and len(self.scale.values or ()) != 2

    @cached_property
    def span(self) -> list[float]:
        """The ends of the scale on which means lie, where they are known."""
        values = self.scale.values or ()
        if len(values) == 2 and isinstance(values[0], str):
            return [0, 1]
        if values and isinstance(values[0], str):
            return [1, len(values)]
        return [float(value) for value in values]

    def figure(
        self,
        metric: str,
        pool: PoolOrJudge | None = None,
        versus: PoolOrJudge | None = None,
        judge: PoolOrJudge | None = None,
        part: str = "",
    ) -> Figure:
        found = self._figures.get(Subject(pool, versus, judge, part), {}).get(metric)
        return found or Figure(metric, computed=False)

    def metrics(self, subject: Subject) -> list[str]:
        return list(self._figures.get(subject, ()))

    def has(self, metric: str) -> bool:
        return any(metric in figures for figures in self._figures.values())

    def figure_or(self, metric: str, otherwise: str, *subject: Any, **keys: Any) -> Figure:
        """Returns a figure that needs means, or else its counterpart for unordered labels."""
        figure = self.figure(metric, *subject, **keys)
        return figure if figure.computed else self.figure(otherwise, *subject, **keys)

    def subjects(self, *keys: str) -> list[Subject]:
        """Returns the subjects that have exactly these keys, with pools in the study's order."""
        order = {pool: index for index, pool in enumerate(self._pools.values())}
        shape = [key in keys for key in SUBJECT]
        found = [subject for subject in self._figures if list(map(bool, subject)) == shape]
        return sorted(found, key=lambda s: [order[p] for p in (s.pool, s.versus) if p])

    def table(self, name: str) -> pd.DataFrame:
        """Returns this question's rows of one of the analysis's tables."""
        table: pd.DataFrame = getattr(self.analysis, name)
        return table[table["question"] == self.name]

    @property
    def flagged(self) -> str:
        """The label of the harmful answer, if the question has two."""
        return self.answer_label(self.analysis.flagged.get(self.name, ""))

    @cached_property
    def misses(self) -> dict[tuple[str, str], list[Any]]:
        """The rows of each judge's worst misses, by the names of the pool and the judge."""
        found = defaultdict(list)
        for row in self.table("misses").itertuples():
            found[str(row.pool), str(row.judge)].append(row)
        return found

    def excerpt(self, item: str) -> str:
        """Returns the start and end of an item's prompt and response."""
        texts = filter(None, self.inputs.item_texts(item))
        return shortened(bidi_safe(" — ".join(texts)), EXCERPT_WIDTH)

    def pool(self, name: str) -> PoolOrJudge:
        return self._pools[name]

    def answer_label(self, answer: str) -> str:
        return bidi_safe(self._labels.get(answer, answer))

    def _subject(self, pool: str, versus: str, judge: str, part: str) -> Subject:
        # Figures by origin name a group of judges, such as "origin=us".
        known = self._judges.get(judge) or self._group_of_judges(judge) if judge else None
        return Subject(self._pools.get(pool), self._pools.get(versus), known, part)

    def _group_of_judges(self, name: str) -> PoolOrJudge:
        table, origin = self.inputs.judges, name.removeprefix("origin=")
        members = set() if table is None else set(table["judge"][table["origin"] == origin])
        judges = [judge for judge in self._judges.values() if judge.name in members]
        return PoolOrJudge(name, simulated=sum(judge.simulated for judge in judges))

    def _rows(self, table: pd.DataFrame, *columns: str) -> list[tuple[Any, ...]]:
        rows = table[table["question"] == self.name]
        return list(zip(*(rows[column].tolist() for column in columns), strict=True))


def _number(value: float) -> float | None:
    return value if math.isfinite(value) else None
