"""`venire.report`: the whole report from DataFrames, with no database and no settings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire.analytics.report.build import ReportInput, build_report, none_if_empty
from venire.analytics.report.render import render_report
from venire.analytics.report.text import and_list
from venire.notebook import ReportPage
from venire.stats import Analysis, DataError, Scale
from venire.stats.inputs import check_table
from venire.stats.names import as_text
from venire.tables.cells import CANNOT_JUDGE
from venire.tables.exported import stated_scales, with_relations
from venire.tables.judgments import JUDGE_COLUMNS
from venire.tables.messages import plural, quote, quote_all
from venire.tables.status import UNCOUNTED


@dataclass(frozen=True, repr=False, eq=False)
class FrameReport(ReportPage):
    """A report that displays itself in a notebook, with the tables behind it."""

    analysis: Analysis
    notices: Sequence[str]

    @property
    def results(self) -> pd.DataFrame:
        return self.analysis.results

    @property
    def decisions(self) -> pd.DataFrame:
        return self.analysis.decisions


def report(
    ratings: pd.DataFrame | None,
    judgments: pd.DataFrame | None = None,
    *,
    items: pd.DataFrame | None = None,
    raters: pd.DataFrame | None = None,
    judges: pd.DataFrame | None = None,
    norms: pd.DataFrame | None = None,
    scales: Mapping[str, Scale] | None = None,
    level: str | None = None,
    by: str | Sequence[str] = (),
    compare: Sequence[str] = (),
    resamples: int = 1000,
    seed: int = 0,
    epsilon: float = 0.1,
    bar: float = 1,
    recall: float = 0.9,
    flagged: Mapping[str, float | str] | None = None,
    title: str = "Ratings",
    full: bool = False,
) -> FrameReport:
    """Makes the report from the tables and settings that `venire.stats.analyze` takes.

    A study's own tables can be given as they are: their scales and groups are used, and rows that
    the study's report leaves out are left out here too. `full` keeps every chart and table of a
    report with over 20,000 figures. Raises `venire.stats.DataError`.
    """
    notices: list[str] = []
    ratings = _counted(ratings, "ratings", "status", UNCOUNTED, notices)
    judgments = _counted(judgments, "judgments", "in_report", ["false"], notices)
    stated = stated_scales(ratings.filter(["question", "scale"]).apply(as_text))
    if texts := [question for question, answers in stated.items() if answers is None]:
        notices.append(f"The free text of {quote_all(texts)} is in no figure.")
    ratings = _without(ratings, "ratings", "value", [CANNOT_JUDGE], notices)
    judgments = _without(judgments, "judgments", "value", [CANNOT_JUDGE], notices)
    ratings, judgments = (table[~table["question"].isin(texts)] for table in (ratings, judgments))
    known = {
        question: _scale(answers.level, answers.values, ratings[ratings["question"] == question])
        for question, answers in stated.items()
        if answers
    }
    inputs = ReportInput(
        title=title,
        ratings=ratings,
        judgments=none_if_empty(judgments),
        items=_with_relations(items, ratings, judgments),
        raters=raters,
        judges=_described_judges(judgments) if judges is None else judges,
        norms=norms,
        scales=known | dict(scales or {}),
        level=level,
        by=[by] if isinstance(by, str) else by,
        compare=[compare] if isinstance(compare, str) else list(compare),
        resamples=resamples,
        seed=seed,
        epsilon=epsilon,
        bar=bar,
        recall=recall,
        flagged=flagged or {},
    )
    built = build_report(inputs)
    if built.analysis is None:
        raise DataError("there are no ratings")
    inputs.notices = [*notices, *_guessed_scales(built.analysis, inputs.scales)]
    return FrameReport(
        title, render_report(built, "html", full=full), built.analysis, inputs.notices
    )


def _counted(
    table: pd.DataFrame | None, name: str, column: str, marks: Sequence[str], notices: list[str]
) -> pd.DataFrame:
    """Checks the rows that count. A revised rating would otherwise repeat its successor."""
    if not isinstance(table, pd.DataFrame) or list(table.columns).count(column) != 1:
        return check_table(table, name)
    kept = _without(table, name, column, marks, notices)
    try:
        return check_table(kept, name)
    except DataError as error:
        skipped = f" (rows left out for their {column} are not counted)" * (len(kept) < len(table))
        raise DataError(f"{error}{skipped}") from None


def _without(
    table: pd.DataFrame, name: str, column: str, cells: Sequence[str], notices: list[str]
) -> pd.DataFrame:
    """Leaves out the rows that have one of these cells, and adds a notice of them."""
    is_void = as_text(table[column]).str.lower().isin(cells).to_numpy()
    if len(found := as_text(table[column][is_void])):
        what = f"{column} {quote_all(found.unique())}"
        notices.append(f"Of the {name}, {plural(found, 'row')} with {what} left out.")
    return table[~is_void]


def _scale(level: str | None, values: Sequence[float | str], ratings: pd.DataFrame) -> Scale:
    """Returns a question's stated scale. Means, which lie between its points, make it interval."""
    numbers = pd.to_numeric(ratings["value"], errors="coerce")
    if not isinstance(values[0], str) and not numbers.isin(values).all():
        return Scale("interval")
    return Scale(level or "nominal", tuple(values))


def _with_relations(items: pd.DataFrame | None, *tables: pd.DataFrame) -> pd.DataFrame | None:
    if items is not None:
        items = check_table(items, "items").rename(columns=str)
        turns = [column for column in items.columns if column.lower().startswith("messages")]
        items = items.assign(**{column: items[column].map(_as_json) for column in turns})
    cells = (table.filter(["item", "related_by"]).apply(as_text) for table in tables)
    return with_relations(items, *cells)


def _as_json(cell: object) -> object:
    """Spells a conversation as a file has it, so that those which open alike are related."""
    if not isinstance(cell, list | np.ndarray):
        return cell
    return json.dumps(cell, default=lambda part: part.tolist() if hasattr(part, "tolist") else "")


def _described_judges(judgments: pd.DataFrame) -> pd.DataFrame | None:
    """Takes what the judgments say of their judges, such as which is a variant of which."""
    described = judgments.filter(["judge", *JUDGE_COLUMNS]).apply(as_text).drop_duplicates()
    is_usable = len(described.columns) > 1 and described["judge"].is_unique
    return none_if_empty(described) if is_usable else None


def _guessed_scales(analysis: Analysis, declared: Mapping[str, Scale]) -> list[str]:
    guessed = [
        f"{quote(question)} ({scale.level})"
        for question, scale in analysis.scales.items()
        if question not in declared
    ]
    advice = "Some figures depend on it, so give it in `scales`."
    return [f"The scale was guessed for {and_list(guessed)}. {advice}"] if guessed else []
