"""Runs the analysis: tables in, tables out."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from venire.stats import descriptives
from venire.stats.claims import adjust_p_values
from venire.stats.criteria import compare_criteria, criteria_by_question
from venire.stats.decisions import decide
from venire.stats.dependence import with_shared_columns
from venire.stats.errors import DataError
from venire.stats.inputs import ANSWERED, Tables, check_tables, only_pools
from venire.stats.judge_evidence import flagged_label, record_judge_tables, record_label_figures
from venire.stats.judges.calibration import MAP_COLUMNS
from venire.stats.judges.comparisons import COMPARISON_COLUMNS
from venire.stats.judges.confusion import CONFUSION_COLUMNS
from venire.stats.judges.misses import MISS_COLUMNS
from venire.stats.judges.ranking import mark_ties
from venire.stats.metrics import MAX_WORTH
from venire.stats.pools.contested import CONTESTED_COLUMNS, keep_claimed
from venire.stats.pools.groups import drop_unclaimed_groups
from venire.stats.pools.verdict import VERDICT_COLUMNS, decide_verdicts
from venire.stats.question import build_question
from venire.stats.question_figures import record_figures, warn_about_question
from venire.stats.results import WARNING_COLUMNS, Recorder, results_table, tests_table
from venire.stats.scale import Coding, Scale
from venire.stats.scale_inference import infer_coding
from venire.stats.slices import check_slices, split
from venire.stats.systems import record_self_agreement
from venire.stats.uncertainty.resampling import Resampler

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# With a longer buffer, NumPy copies a stack's rows end to end, and a product takes twice as long.
BUFFER_SIZE = 1024
DETAIL_COLUMNS = {
    "contested": CONTESTED_COLUMNS,
    "item_means": descriptives.ITEM_MEAN_COLUMNS,
    "distributions": descriptives.DISTRIBUTION_COLUMNS,
    "rater_profiles": descriptives.PROFILE_COLUMNS,
    "comparisons": COMPARISON_COLUMNS,
    "confusion": CONFUSION_COLUMNS,
    "misses": MISS_COLUMNS,
}


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every table of one analysis. docs/api.md describes their columns."""

    results: pd.DataFrame
    decisions: pd.DataFrame
    tests: pd.DataFrame
    verdicts: pd.DataFrame
    warnings: pd.DataFrame
    contested: pd.DataFrame
    item_means: pd.DataFrame
    distributions: pd.DataFrame
    rater_profiles: pd.DataFrame
    calibration_maps: pd.DataFrame
    comparisons: pd.DataFrame
    confusion: pd.DataFrame
    misses: pd.DataFrame
    scales: dict[str, Scale]
    #: The harmful answer of each question that has two.
    flagged: dict[str, str]
    simulated: bool


# Items without ratings hold NaN throughout; `Recorder.add` gives every undefined figure a reason.
@np.errstate(all="ignore")
def analyze_in_full(
    ratings: pd.DataFrame | None,
    judgments: pd.DataFrame | None = None,
    *,
    items: pd.DataFrame | None = None,
    raters: pd.DataFrame | None = None,
    judges: pd.DataFrame | None = None,
    norms: pd.DataFrame | None = None,
    scales: Mapping[str, Scale] | None = None,
    level: str | None = None,
    by: Iterable[str] = (),
    compare: Iterable[str] = (),
    resamples: int = 1000,
    seed: int = 0,
    epsilon: float = 0.1,
    bar: float = 1,
    recall: float = 0.9,
    flagged: Mapping[str, float | str] | None = None,
    answer_labels: Mapping[str, Mapping[Any, str]] | None = None,
) -> Analysis:
    """Compares pools with each other and judges with pools, on every question.

    Args:
        ratings: Has the columns item, rater, pool, question and value. None if there are norms.
        judgments: Has item, judge, question and value, and may have answer, probabilities, status.
        items: Has item, and any columns that relate items (such as group) or slice them.
        raters: Has rater and pool, and their attributes, such as age.
        judges: Has judge, and may have origin, persona, baseline and cost (a thousand items').
        norms: Has item, pool, question, mean, sd and n, for pools without single ratings.
        scales: Each question's level and possible answers. Others are inferred from the answers.
        level: The level of questions without a scale. By default numbers are ordinal.
        by: Columns of items, raters or ratings. Every figure is repeated for each of their values.
        compare: Only these pools are analysed, and each pair of them in full. Otherwise more than
            8 pools get a matrix in place of the figures on each pair.
        resamples: For the intervals and the permutation test. 0 gives the values alone.
        seed: For the resamples, permutations and folds.
        epsilon: The allowance of the alternative annotator test.
        bar: How many annotators a judge must be worth to be used.
        recall: The recall that a threshold on a judge's scores is chosen for.
        flagged: The harmful answer of a question with two, by question. By default, the second.
        answer_labels: By question and answer, what the reasons for decisions call that answer.

    Returns the results table with the decisions, tests, verdicts, warnings and tables for charts.
    Raises `DataError` if the input cannot be analysed.

    >>> from venire.stats import Design, simulate
    >>> study = simulate(Design(items=200, correlation=0))
    >>> analyze_in_full(study.ratings).verdicts[["pool", "versus", "verdict"]]
      pool versus           verdict
    0    a      b  rank_differently
    """
    np.setbufsize(BUFFER_SIZE)  # `errstate` puts it back
    tables = check_tables(
        ratings, judgments=judgments, items=items, raters=raters, judges=judges, norms=norms
    )
    declared = scales or {}
    _check_settings(declared, level, epsilon)
    _check_rules(tables, bar, recall, (flagged or {}).keys() - declared.keys())
    by = (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))
    compared = {compare} if isinstance(compare, str) else set(compare)
    tables, is_paired = only_pools(tables, compared), True if compared else None
    rated = tables.ratings if len(tables.ratings) else tables.norms
    tables = replace(tables, items=with_shared_columns(tables.items, rated))
    check_slices(tables, by)
    resampler, out, used_scales = Resampler(resamples, seed), Recorder(), {}
    harmful = {}
    for name, rows in _by_question(tables):
        scoped = out.about(question=name)
        rows = _choose_sources(scoped, rows)
        coding = _coding(name, rows, declared.get(name), level)
        question = build_question(rows, coding, resampler, is_paired=is_paired)
        used_scales[name] = question.coding.scale
        warn_about_question(scoped, question, declared.get(name))
        record_figures(scoped, question, epsilon)
        record_self_agreement(scoped, question)
        descriptives.record_tables(scoped, question)
        if (label := flagged_label(question.coding, flagged or {})) is not None:
            harmful[name] = question.coding.texts[label]
        record_label_figures(scoped, question, label, recall, tables)
        record_judge_tables(scoped, question, label)
        question.memo.clear()
        for key, part in split(rows, by):
            sliced = build_question(part, coding, resampler, is_paired=question.is_paired)
            record_figures(scoped.about(slice=key), sliced, epsilon)
            record_label_figures(scoped.about(slice=key), sliced, label, recall, None)
            sliced.memo.clear()
    if criteria_by_question(used_scales):
        compare_criteria(out, tables, used_scales, resampler)
        for key, part in split(tables, by):
            compare_criteria(out.about(slice=key), part, used_scales, resampler)
    return _conclude(out, used_scales, harmful, answer_labels or {}, bar, tables.judges)


def _same_arguments_as(
    source: Callable[Arguments, object],
) -> Callable[[Callable[..., Result]], Callable[Arguments, Result]]:
    """Shows `help()` and type checkers the arguments that a function passes on to `source`."""

    def decorate(function: Any) -> Any:
        parameters = list(inspect.signature(source).parameters.values())
        function.__signature__ = inspect.signature(function).replace(parameters=parameters)
        return function

    return decorate


@_same_arguments_as(analyze_in_full)
def analyze(*tables: Any, **options: Any) -> pd.DataFrame:
    """Returns the results table of `analyze_in_full`, whose arguments it takes.

    A row is one figure: its question, metric, pool, versus, judge and slice, then its value, the
    low and high ends of its 95% interval, the number of items n, and a note.

    >>> ratings = pd.DataFrame({"item": [*"aabbcc"], "rater": [*"xyxyxy"], "pool": "us"})
    >>> results = analyze(ratings.assign(question="appeal", value=[1, 2, 3, 3, 5, 4]))
    >>> results.query("metric == 'krippendorff_alpha'")[["pool", "value", "n"]].round(2)
      pool  value  n
    0   us    0.9  3
    """
    return analyze_in_full(*tables, **options).results


def _check_settings(scales: Mapping[str, Scale], level: str | None, epsilon: float) -> None:
    if level is not None:
        Scale(level)  # refuses an unknown level
    if not all(isinstance(scale, Scale) for scale in scales.values()):
        raise DataError('give each scale as a Scale, such as Scale("ordinal", (1, 2, 3))')
    if not 0 <= epsilon < 1:
        raise DataError("epsilon must be at least 0 and under 1")


def _check_rules(tables: Tables, bar: float, recall: float, flagged: Iterable[str]) -> None:
    if not 0 < bar < MAX_WORTH:
        raise DataError(f"the bar must be over 0 and under {MAX_WORTH} annotators")
    if not 0 < recall < 1:
        raise DataError("the wanted recall must be over 0 and under 1, such as 0.9")
    for name in flagged:
        if not any((table["question"] == name).any() for table in tables.with_answers.values()):
            raise DataError(f"there is no question {name!r}, of which an answer is flagged")


def _by_question(tables: Tables) -> Iterator[tuple[str, Tables]]:
    sources = tables.with_answers
    names = sorted({name for table in sources.values() for name in table["question"].unique()})
    for name in names:
        rows = {
            kind: table[table["question"] == name]
            for kind, table in sources.items()
            if len(table) and len(names) > 1
        }
        yield name, replace(tables, **rows)


def _choose_sources(out: Recorder, rows: Tables) -> Tables:
    """Drops each pool's norms, or its ratings if they come from a single rater."""
    ratings, norms = rows.ratings, rows.norms
    for pool in sorted(norms["pool"].unique()):
        raters = ratings["rater"][ratings["pool"] == pool].nunique()
        if raters > 1:
            norms = norms[norms["pool"] != pool]
            message = f"{pool} has ratings, so its norms are left out."
        elif raters == 1:
            ratings = ratings[ratings["pool"] != pool]
            message = f"{pool} has norms, so the ratings of its single annotator are left out."
        else:
            continue
        out.about(pool=pool).warn("left_out", message)
    return replace(rows, ratings=ratings, norms=norms)


def _coding(name: str, rows: Tables, scale: Scale | None, level: str | None) -> Coding:
    judged = rows.judgments[rows.judgments["status"] == ANSWERED]
    coding = infer_coding(name, scale, level, rows.ratings["value"], judged, rows.norms["mean"])
    if len(rows.norms) and not coding.has_means:
        raise DataError(f"norms: {name!r} has unordered labels, which have no mean")
    return coding


def _conclude(
    out: Recorder,
    scales: dict[str, Scale],
    flagged: dict[str, str],
    labels: Mapping[str, Mapping[Any, str]],
    bar: float,
    judges: pd.DataFrame,
) -> Analysis:
    """Adjusts the p-values, fills in the figures that depend on them, and builds the tables."""
    adjust_p_values(out.figures)
    mark_ties(out.figures)
    drop_unclaimed_groups(out.figures)
    details = {
        name: pd.concat(out.details[name] or [pd.DataFrame(columns=columns)], ignore_index=True)
        for name, columns in DETAIL_COLUMNS.items()
    }
    details["contested"] = keep_claimed(details["contested"], out.figures)
    verdicts = decide_verdicts(out.figures)
    decisions = decide(out.figures, flagged, labels, bar, judges)
    return Analysis(
        results=results_table(out.figures),
        decisions=decisions,
        tests=tests_table(out.figures),
        verdicts=pd.DataFrame(verdicts, columns=VERDICT_COLUMNS),
        warnings=pd.DataFrame(out.warnings, columns=WARNING_COLUMNS),
        calibration_maps=pd.DataFrame(out.knots, columns=MAP_COLUMNS),
        **details,
        scales=scales,
        flagged=flagged,
        simulated=any(figure.simulated for figure in out.figures),
    )
