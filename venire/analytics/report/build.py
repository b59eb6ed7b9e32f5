"""A report's inputs, and running the statistics on them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from venire.stats import Analysis, Scale, analyze_in_full
from venire.stats.decisions import DECISION_COLUMNS
from venire.stats.judges.comparisons import COMPARISON_COLUMNS
from venire.stats.judges.confusion import CONFUSION_COLUMNS
from venire.stats.names import as_text
from venire.stats.results import RESULT_COLUMNS
from venire.tables.conversations import opening_of

REPORT_TABLES: dict[str, Sequence[str]] = {
    "results": RESULT_COLUMNS,
    "decisions": tuple(DECISION_COLUMNS),
    "comparisons": COMPARISON_COLUMNS,
    "confusion": CONFUSION_COLUMNS,
}
TEXT_COLUMNS = ("prompt", "response", "messages")


@dataclass(kw_only=True)
class ReportInput:
    """The tables and options of `venire.stats.analyze`, and how to present them."""

    title: str
    ratings: pd.DataFrame
    judgments: pd.DataFrame | None = None
    items: pd.DataFrame | None = None
    raters: pd.DataFrame | None = None
    judges: pd.DataFrame | None = None
    norms: pd.DataFrame | None = None
    scales: Mapping[str, Scale] = field(default_factory=dict)
    level: str | None = None
    by: Sequence[str] = ()
    compare: Sequence[str] = ()
    resamples: int = 1000
    seed: int = 0
    epsilon: float = 0.1
    bar: float = 1
    recall: float = 0.9
    flagged: Mapping[str, float | str] = field(default_factory=dict)
    #: Questions that are asked only after certain answers, where their names do not show it.
    follow_ups: Collection[str] = ()
    question_texts: Mapping[str, str] = field(default_factory=dict)
    answer_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    #: Names in the study's order. A pool need not have ratings yet.
    pools: Sequence[str] = ()
    #: Each pool's place in the palette. Without it, a pool takes its place in the order.
    colours: Mapping[str, int] = field(default_factory=dict)
    #: Sentences to show above the findings, such as what was left out.
    notices: Sequence[str] = ()
    #: Sentences for the methods paragraph, on who took part but is not in the ratings.
    attrition: Sequence[str] = ()
    #: From an item's name to the bytes of its image, if it has one.
    image: Callable[[str], bytes | None] | None = None
    #: From an item's name to the address of its page, where the report is shown beside one.
    item_url: Callable[[str], str] = lambda _: ""

    def item_texts(self, item: str) -> tuple[str, str]:
        """Returns an item's prompt and response. A conversation's prompt is how it opens."""
        if item not in self._texts.index:
            return "", ""
        prompt, response, messages = (str(self._texts.at[item, name]) for name in TEXT_COLUMNS)
        return prompt or opening_of(messages), response

    @cached_property
    def _texts(self) -> pd.DataFrame:
        items = pd.DataFrame() if self.items is None else self.items
        table = items.reindex(columns=["item", *TEXT_COLUMNS])
        return pd.DataFrame({name: as_text(table[name]) for name in table}).set_index("item")


@dataclass(frozen=True)
class Report:
    inputs: ReportInput
    #: None while the study has nothing to analyse.
    analysis: Analysis | None

    @property
    def results(self) -> pd.DataFrame:
        return self.table("results")

    @property
    def decisions(self) -> pd.DataFrame:
        return self.table("decisions")

    def table(self, name: str) -> pd.DataFrame:
        """Returns one of `REPORT_TABLES`."""
        if self.analysis is None:
            return pd.DataFrame(columns=list(REPORT_TABLES[name]))
        return getattr(self.analysis, name)


def build_report(inputs: ReportInput) -> Report:
    """Analyses the inputs. Raises `venire.stats.DataError` if that cannot be done."""
    tables = (inputs.ratings, inputs.judgments, inputs.norms)
    if all(table is None or table.empty for table in tables):
        return Report(inputs, None)
    analysis = analyze_in_full(
        inputs.ratings,
        inputs.judgments,
        items=inputs.items,
        raters=inputs.raters,
        judges=inputs.judges,
        norms=inputs.norms,
        scales=inputs.scales,
        level=inputs.level,
        by=inputs.by,
        compare=inputs.compare,
        resamples=inputs.resamples,
        seed=inputs.seed,
        epsilon=inputs.epsilon,
        bar=inputs.bar,
        recall=inputs.recall,
        flagged=inputs.flagged,
        answer_labels=inputs.answer_labels,
    )
    return Report(inputs, analysis)


def none_if_empty(table: pd.DataFrame) -> pd.DataFrame | None:
    return None if table.empty else table
