"""Looks up what the analysis found on one question."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from venire.analytics.report.build import ReportInput
from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.text import bidi_safe, printable, shortened
from venire.stats import Analysis, Scale
from venire.stats.names import positions_in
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
        tables: Mapping[str, pd.DataFrame],
        pools: dict[str, PoolOrJudge],
        judges: dict[str, PoolOrJudge],
        *,
        is_wide: bool = False,
    ) -> None:
        self.name, self.inputs, self.analysis = name, inputs, analysis
        #: Whether it is laid out for a page with very many figures.
        self.is_wide = is_wide
        # A pairwise question with criteria has figures of its own, but no answers.
        self.scale = analysis.scales.get(name, Scale("nominal"))
        self._tables, self._pools, self._judges = tables, pools, judges
        labels = inputs.answer_labels.get(name, {})
        self._labels = {answer_text(answer): label for answer, label in labels.items()}
        self._figures = _figures_by_names(tables["results"], tables["tests"])
        self._metrics = set(tables["results"]["metric"].unique())
        self.verdicts = {
            self._subject(pool, versus, "", part): (verdict, printable(reason))
            for pool, versus, part, verdict, reason in _rows(
                tables["verdicts"], "pool", "versus", "slice", "verdict", "reason"
            )
        }
        self.warnings = [
            AnalysisWarning(self._subject(*keys), code, printable(message))
            for *keys, code, message in _rows(tables["warnings"], *SUBJECT, "code", "message")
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
        return [pool for pool in self._pools.values() if self.metrics(Subject(pool))]

    @cached_property
    def judges(self) -> list[PoolOrJudge]:
        return [judge for judge in self._judges.values() if self.metrics(Subject(judge=judge))]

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
        first, second = pool.name if pool else "", versus.name if versus else ""
        found = self._figures.get((first, second, judge.name if judge else "", part))
        return (found and found.get(metric)) or Figure(metric, computed=False)

    def figures(self, subject: Subject) -> Mapping[str, Figure]:
        """Returns all the figures on a subject, by their metrics."""
        names = [party.name if party else "" for party in subject[:3]]
        return self._figures.get((*names, subject.slice), {})

    def metrics(self, subject: Subject) -> list[str]:
        return list(self.figures(subject))

    def has(self, metric: str) -> bool:
        return metric in self._metrics

    def figure_or(self, metric: str, otherwise: str, *subject: Any, **keys: Any) -> Figure:
        """Returns a figure that needs means, or else its counterpart for unordered labels."""
        figure = self.figure(metric, *subject, **keys)
        return figure if figure.computed else self.figure(otherwise, *subject, **keys)

    def subjects(self, *keys: str) -> list[Subject]:
        """Returns the subjects that have exactly these keys, with pools in the study's order."""
        return list(self._subjects_by_shape.get(tuple(key in keys for key in SUBJECT), ()))

    @cached_property
    def _subjects_by_shape(self) -> dict[tuple[bool, ...], list[Subject]]:
        order, found = {name: index for index, name in enumerate(self._pools)}, defaultdict(list)
        for names in sorted(self._figures, key=lambda names: [order[n] for n in names[:2] if n]):
            found[tuple(map(bool, names))].append(self._subject(*names))
        return found

    def table(self, name: str) -> pd.DataFrame:
        """Returns this question's rows of one of the analysis's tables."""
        return self._tables[name]

    @cached_property
    def item_means(self) -> dict[str, pd.Series]:
        """Each pool's means by item, by the pool's name."""
        table = self.table("item_means").set_index("item")
        return {str(pool): means for pool, means in table.groupby("pool")["mean"]}

    @cached_property
    def _contested_rows(self) -> dict[Any, Any]:
        return self.table("contested").groupby(["pool", "versus"]).indices

    def contested(self, pool: PoolOrJudge, versus: PoolOrJudge) -> pd.DataFrame:
        """Returns the rows of the items that are contested between two pools."""
        return self.table("contested").take(self._contested_rows.get((pool.name, versus.name), []))

    @property
    def flagged(self) -> str:
        """The label of the harmful answer, if the question has two."""
        return self.answer_label(self.analysis.flagged.get(self.name, ""))

    @cached_property
    def misses(self) -> dict[tuple[str, ...], list[Any]]:
        """The rows of each judge's worst misses, by the names of the pool and the judge."""
        found: dict[tuple[str, ...], list[Any]] = defaultdict(list)
        for row in records(self.table("misses")):
            found[row["pool"], row["judge"]].append(row)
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


def tables_by_question(analysis: Analysis, names: Sequence[str]) -> list[dict[str, pd.DataFrame]]:
    """Returns each question's rows of the analysis's tables, in one pass over each table."""
    parts: list[dict[str, pd.DataFrame]] = [{} for _ in names]
    for field in fields(analysis):
        if isinstance(table := getattr(analysis, field.name), pd.DataFrame):
            places = table.groupby(positions_in(pd.Index(names), table["question"])).indices
            for number, part in enumerate(parts):
                part[field.name] = table.take(np.asarray(places.get(number, []), int))
    return parts


def _figures_by_names(
    results: pd.DataFrame, tests: pd.DataFrame
) -> dict[tuple[str, ...], dict[str, Figure]]:
    """Returns figures by their subject's names, which hash much faster than it, and by metric."""
    q_values = dict(zip(_rows(tests, "metric", *SUBJECT), _numbers(tests["q"]), strict=True))
    keys, notes = list(_rows(results, "metric", *SUBJECT)), results["note"].tolist()
    printed = {note: printable(note) for note in set(notes)}
    figures = map(
        Figure,
        [key[0] for key in keys],
        *(_numbers(results[column]) for column in ("value", "low", "high")),
        results["n"].tolist(),
        map(printed.get, notes),
        map(q_values.get, keys),
    )
    found: dict[tuple[str, ...], dict[str, Figure]] = defaultdict(dict)
    for key, figure in zip(keys, figures, strict=True):
        found[key[1:]][figure.metric] = figure
    return found


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Returns the rows as dictionaries. `to_dict` reads text cell by cell, which is slow."""
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in _rows(table, *names)]


def _rows(table: pd.DataFrame, *columns: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(table[column].tolist() for column in columns), strict=True)


def _numbers(column: pd.Series) -> list[float | None]:
    numbers = column.to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, None).tolist()  # type: ignore[call-overload]
