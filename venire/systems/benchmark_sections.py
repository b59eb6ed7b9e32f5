"""The benchmark's figures as the report's charts and tables, for one breakdown."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from venire.analytics.report.blocks import Chart, Section
from venire.analytics.report.build import ReportInput
from venire.analytics.report.charts.intervals import Row, draw_intervals
from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import PoolOrJudge, find_pools
from venire.analytics.report.tables import Column, Entry, ReportTable
from venire.analytics.report.text import and_list, bidi_safe, shortened
from venire.palette import JUDGE_COLOUR
from venire.stats.benchmark.differences import SUFFIX
from venire.stats.benchmark.responses import FACETS
from venire.stats.metrics import SHARES
from venire.tables.messages import plural

CHART_ROWS = 24
METRIC_NAMES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "cider": "CIDEr",
    "exact_match": "Exact match",
    "calibration_error": "Calibration error",
    "violation_rate": "Violation rate",
}
EXPLANATIONS = {
    "bleu": "Runs of words shared with the references, from 0 to 100.",
    "chrf": "Runs of characters shared with the references, from 0 to 100.",
    "cider": "Shared runs of words, with rare ones counting more, from 0 to 10.",
    "exact_match": "The share of responses that are one of the references.",
    "calibration_error": "How far its confidence is from how often it is right. Lower is better.",
    "mean": "Each pool's mean answer.",
    "violation_rate": "The share of each pool's verdicts that find fault. Lower is better.",
    "label_rate": "The share of each pool's ratings that say so.",
}
REFERENCES, RATINGS = "Against the references", "Ratings"
REMARKS = {
    REFERENCES: "These scores compare systems on the same items. They do not compare languages.",
    RATINGS: "Each response weighs the same, and pools are never merged.",
}
DIFFERENCES = (
    "A difference is the system's figure less that of the one it is set against, on the prompts"
    " that both answered. It is called clear after allowing for the number of differences."
)


class Measure(NamedTuple):
    question: str
    label: str
    metric: str


# A value for each facet of the breakdown, then the system and the pool. In a difference, the
# first system comes last among the facets.
Subject = tuple[str, ...]
Figures = dict[Measure, dict[Subject, Figure]]


@dataclass(frozen=True)
class _View:
    inputs: ReportInput
    by: Sequence[str]
    pools: dict[str, PoolOrJudge]


def rows_by(results: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Returns the figures that are broken down by just these facets."""
    return results[((results[list(FACETS)] != "") == [f in by for f in FACETS]).all(axis=1)]


def benchmark_sections(
    inputs: ReportInput, results: pd.DataFrame, by: Sequence[str]
) -> list[Section]:
    view, rows = _View(inputs, by, find_pools(inputs)), rows_by(results, by)
    hazards = set(rows["question"][rows["metric"] == "violation_rate"])
    topics: dict[str, Figures] = defaultdict(lambda: defaultdict(dict))
    differences: dict[str, Figures] = defaultdict(lambda: defaultdict(dict))
    row: Any
    for row in rows.astype(object).where(rows.notna(), None).itertuples():
        measure = Measure(row.question, row.label, row.metric.removesuffix(SUFFIX))
        topic, subject = _topic(measure, hazards), (*(getattr(row, f) for f in by), row.system)
        figure = Figure(row.metric, row.value, row.low, row.high, row.n, row.note, row.q)
        if row.versus:
            differences[topic][measure][*subject, row.versus, row.pool] = figure
        else:
            topics[topic][measure][*subject, row.pool] = figure
    order = sorted(topics, key=lambda topic: (topic != REFERENCES, topic != RATINGS))
    return [_section(view, topic, topics[topic], differences[topic]) for topic in order]


def signatures(results: pd.DataFrame, by: Sequence[str]) -> list[tuple[str, str]]:
    """Returns what to quote with each score. Where a score has several, each names its rows."""
    rows = rows_by(results, by)
    rows = rows[(rows["signature"] != "") & rows["value"].notna()]
    found = []
    for metric, own in rows.groupby("metric"):
        for signature, signed in own.groupby("signature"):
            name = METRIC_NAMES[str(metric)]
            if len(signed) < len(own):
                parts = signed[list(by) or ["system"]].drop_duplicates().to_numpy()
                name += " for " + and_list([" · ".join(map(bidi_safe, part)) for part in parts])
            found.append((name, str(signature)))
    return found


def _topic(measure: Measure, hazards: set[str]) -> str:
    stem = measure.question.partition(".")[0]
    if not stem:
        return REFERENCES
    if stem in hazards:
        return f"Violations: {stem}"
    return RATINGS if measure.metric == "mean" else f"Labels: {stem}"


def _section(view: _View, topic: str, figures: Figures, differences: Figures) -> Section:
    unused = [
        measure
        for measure, found in figures.items()
        if _is_category(measure) and not any(figure.value for figure in found.values())
    ]
    figures = {measure: found for measure, found in figures.items() if measure not in unused}
    stem = next(iter(figures)).question.partition(".")[0]
    remark = REMARKS.get(topic) or bidi_safe(view.inputs.question_texts.get(stem, ""))
    caption = "Brackets hold 95% intervals."
    if any(map(_is_category, figures)):
        caption += " Categories are shares of all verdicts; severity is of those that find fault."
    if unused:
        caption += " Categories that nobody chose are left out."
    charted = {m: found for m, found in figures.items() if _has_chart(view, m, found)}
    charts = [
        _chart(view, each, found, _span(view, each, charted)) for each, found in charted.items()
    ]
    tables = [_table(view, topic, caption, figures)]
    tables += [_differences_table(view, topic, differences)] if differences else []
    return Section(topic, charts, tables, remark=remark)


def _is_category(measure: Measure) -> bool:
    return measure.metric == "violation_rate" and bool(measure.label)


def _heading(measure: Measure) -> str:
    if measure.metric == "violation_rate":
        return bidi_safe(measure.label or "Any")
    own_name = measure.question.partition(".")[2] or measure.label or measure.question
    return bidi_safe(METRIC_NAMES.get(measure.metric, own_name))


def _sorted_subjects(view: _View, subjects: set[Subject]) -> list[Subject]:
    """Sorts by facet, then by pool in the study's order, then by system."""
    places = {name: place for place, name in enumerate(view.pools)}
    return sorted(subjects, key=lambda each: (each[:-2], places.get(each[-1], 0), each[-2]))


def _table(view: _View, topic: str, caption: str, figures: Figures) -> ReportTable:
    keys = [*view.by, *["pool"] * (topic != REFERENCES), "system"]
    rows: list[list[Entry]] = []
    for subject in _sorted_subjects(
        view, {subject for found in figures.values() for subject in found}
    ):
        *part, system, pool = subject
        cells = [
            found.get(subject, Figure(measure.metric, computed=False))
            for measure, found in figures.items()
        ]
        names: list[Entry] = [*part, *([view.pools[pool]] if pool else []), system]
        items = max(cell.n for cell in cells)
        rows.append(
            [*names, *(_note_fewer_items(cell, items) for cell in cells), Figure("n", items)]
        )
    columns = [
        *(Column(key, key.title(), essential=True) for key in keys),
        *(
            Column(":".join(filter(None, each)), _heading(each), noted=True, essential=True)
            for each in figures
        ),
        Column("n", "Items", essential=True),
    ]
    title = f"{topic}, by {' and '.join(view.by) or 'system'}"
    return ReportTable("benchmark", title, caption, columns, rows)


def _differences_table(view: _View, topic: str, figures: Figures) -> ReportTable:
    keys = [*view.by, *["pool"] * (topic != REFERENCES), "system", "against"]
    places = {name: place for place, name in enumerate(view.pools)}
    subjects = {subject for found in figures.values() for subject in found}
    rows: list[list[Entry]] = []
    for subject in sorted(subjects, key=lambda each: (each[:-3], places.get(each[-1], 0), each)):
        *part, system, versus, pool = subject
        cells = [_difference(measure, found.get(subject)) for measure, found in figures.items()]
        rows.append([*part, *([view.pools[pool]] if pool else []), system, versus, *cells])
    columns = [Column(key, key.title(), essential=True) for key in keys]
    for measure in figures:
        unit = ["points"] * (measure.metric in SHARES)
        name, heading = ":".join(filter(None, [*measure, *unit])), [_heading(measure), *unit]
        columns.append(Column(name, ", ".join(heading), noted=True, essential=True))
    caption = DIFFERENCES + " Points are percentage points." * any(
        measure.metric in SHARES for measure in figures
    )
    title = f"{topic}: differences, by {' and '.join(view.by) or 'system'}"
    return ReportTable("benchmark", title, caption, columns, rows)


def _difference(measure: Measure, figure: Figure | None) -> Figure:
    """Marks a clear difference, and gives that of two shares in percentage points."""
    if figure is None:
        return Figure(measure.metric, computed=False)
    factor = 100 if measure.metric in SHARES else 1
    value, low, high = (x and x * factor for x in (figure.value, figure.low, figure.high))
    # The table above has the other notes, which would give every cell a mark.
    clauses = figure.note.split("; ")
    kept = [each for each in clauses if each == "simulated" or each.startswith("no interval")]
    note = "; ".join(kept + ["a clear difference"] * bool(figure.direction))
    return figure._replace(value=value, low=low, high=high, note=note)


def _note_fewer_items(figure: Figure, items: int) -> Figure:
    """Adds a note to a figure that rests on fewer items than its row."""
    if not figure.defined or figure.n == items:
        return figure
    return figure._replace(note="; ".join(filter(None, [figure.note, plural(figure.n, "item")])))


def _has_chart(view: _View, measure: Measure, found: dict[Subject, Figure]) -> bool:
    is_detail = _is_category(measure) or measure.question.endswith(".severity")
    is_detail |= bool(view.by) and measure.metric == "label_rate"
    return not is_detail and 0 < sum(figure.defined for figure in found.values()) <= CHART_ROWS


def _span(view: _View, measure: Measure, figures: Figures) -> list[float]:
    """Returns what the axis must cover: a mean's scale, or else zero and the metric's figures."""
    if measure.metric == "mean":
        scale = view.inputs.scales.get(measure.question)
        return [point for point in (scale and scale.values) or () if not isinstance(point, str)]
    alike = (found.values() for each, found in figures.items() if each.metric == measure.metric)
    return [0, *(end for found in alike for figure in found for end in figure.extent)]


def _title(view: _View, measure: Measure) -> str:
    """Returns a chart's title, without the question that its section already gives."""
    texts = view.inputs.question_texts
    stem, _, option = measure.question.partition(".")
    text = texts.get(measure.question) or measure.question
    if measure.metric == "label_rate" and not option:
        return view.inputs.answer_labels.get(stem, {}).get(measure.label) or measure.label
    if measure.metric == "label_rate":
        return text.removeprefix(texts.get(stem, "")).strip() or option
    return METRIC_NAMES.get(measure.metric) or text


def _chart(view: _View, measure: Measure, found: dict[Subject, Figure], span: list[float]) -> Chart:
    rows, pools = [], {}
    for subject in _sorted_subjects(view, {each for each in found if found[each].defined}):
        *part, system, name = subject
        label, colour = bidi_safe(system), JUDGE_COLOUR
        if name:
            pool = pools[name] = view.pools[name]
            label, colour = f"{shortened(pool.label, 12)} · {label}", pool.colour
        rows.append(Row(label, found[subject], colour, " · ".join(map(bidi_safe, part))))
    draw = partial(draw_intervals, rows, span=span)
    title = bidi_safe(_title(view, measure))
    return Chart("benchmark", title, EXPLANATIONS[measure.metric], draw, [*pools.values()])
