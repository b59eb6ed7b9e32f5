"""Computes every figure of a release from the bundle alone, for making and for verifying."""

from dataclasses import dataclass

import pandas as pd

from venire.analytics.report.build import Report, build_report
from venire.problems import InputError
from venire.releases.bundle import Bundle, figures_file
from venire.releases.table_files import read_csv
from venire.stats import DataError, analyze
from venire.stats.benchmark.scores import KEYS as BENCHMARK_KEYS
from venire.stats.follow_up import measure_gaps
from venire.stats.results import KEY_COLUMNS
from venire.systems.benchmark import benchmark_results

# Plain counts, which no estimator touches. They tell changed data from a corrected formula.
COUNTS = "answer_counts"

# The columns that name a row of each table. All its other columns are compared, but for WORDING.
KEYS = {
    COUNTS: ("question", "item", "pool", "status", "answer"),
    "item_means": ("question", "item", "pool", "judge"),
    "results": KEY_COLUMNS,
    "decisions": ("question", "pool", "judge"),
    "comparisons": ("question", "pool", "judge", "other", "metric"),
    "confusion": ("question", "pool", "judge", "majority", "answer"),
    "tests": KEY_COLUMNS,
    "verdicts": ("question", "pool", "versus", "slice"),
    "contested": ("question", "pool", "versus", "item"),
    "distributions": ("question", "pool", "judge", "answer"),
    "rater_profiles": ("question", "pool", "rater"),
    "calibration_maps": ("question", "pool", "judge", "method"),
    "with_excluded": KEY_COLUMNS,
    "gaps": ("question", "item", "pool", "versus"),
    "benchmark": (*BENCHMARK_KEYS, "versus"),
}
TEXT_COLUMNS = ("note", "reason", "signature")


@dataclass(frozen=True)
class ReleaseFigures:
    report: Report
    tables: dict[str, pd.DataFrame]
    """Without those that would have no row."""


def compute_figures(bundle: Bundle) -> ReleaseFigures:
    try:
        report = build_report(bundle.inputs)
        tables = {
            COUNTS: count_answers(bundle),
            **{name: getattr(report.analysis, name, None) for name in KEYS if name != COUNTS},
            "with_excluded": _with_excluded(bundle),
            "gaps": _gaps(bundle),
            "benchmark": _benchmark(bundle),
        }
    except DataError as error:
        raise InputError(str(error)) from error
    filled = {name: table for name, table in tables.items() if table is not None and len(table)}
    return ReleaseFigures(report, filled)


def count_answers(bundle: Bundle) -> pd.DataFrame:
    ratings = bundle.frame("ratings")
    ratings = ratings[ratings["question"].isin(list(bundle.scales))]
    keys = ["question", "item", "pool", "status"]
    counts = ratings.groupby([*keys, "value"]).size().reset_index(name="count")
    return counts.assign(value=bundle.answers(counts, "value")).rename(columns={"value": "answer"})


def _with_excluded(bundle: Bundle) -> pd.DataFrame | None:
    """Analyses the ratings with the excluded too, which the report quotes for comparison."""
    everyone = bundle.scores("counted", "excluded")
    if len(everyone) == len(bundle.inputs.ratings):
        return None
    compare = everyone["pool"].unique() if bundle.inputs.compare else ()
    return analyze(everyone, scales=bundle.scales, compare=compare, resamples=0)


def _gaps(bundle: Bundle) -> pd.DataFrame | None:
    picked = bundle.frame("picked_items")
    picked = picked[picked["question"].isin(list(bundle.scales))]
    if picked.empty:
        return None
    extra, tables = bundle.scores("extra"), []
    for question, selected in picked.groupby("question"):
        fresh, scale = extra[extra["question"] == question], bundle.scales[str(question)]
        gaps = measure_gaps(selected.drop(columns="question"), fresh, scale)
        tables.append(gaps.assign(question=question)[["question", *gaps.columns]])
    return pd.concat(tables, ignore_index=True)


def _benchmark(bundle: Bundle) -> pd.DataFrame | None:
    entry = bundle.manifest.figures.get("benchmark")
    if entry and "signature" in entry.columns:
        # The signatures say how Korean was tokenised, which depends on what was installed.
        released = read_csv(bundle.folder, figures_file("benchmark"), entry).to_pandas()
        return benchmark_results(bundle.inputs, like=released)
    try:
        return benchmark_results(bundle.inputs)
    except InputError:  # the study's Benchmark tab says why, and the rest can be released
        return None
