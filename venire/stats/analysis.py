"""The whole analysis: tables in, tables out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Integral

import numpy as np
import pandas as pd

from venire.stats import descriptives, variants
from venire.stats.between import compare_pools
from venire.stats.calibration import MAP_COLUMNS, calibrate
from venire.stats.contested import CONTESTED_COLUMNS, contested_items
from venire.stats.errors import DataError
from venire.stats.inputs import ANSWERED, Tables, check_tables
from venire.stats.judge_fit import compare_judge, describe_judge
from venire.stats.origins import compare_origins
from venire.stats.permutation import permutation_test
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question, build_question
from venire.stats.resampling import Resampler
from venire.stats.results import (
    WARNING_COLUMNS,
    Sheet,
    hold_false_discoveries,
    results_table,
    tests_table,
)
from venire.stats.scale import Coding, Scale, infer_coding
from venire.stats.slices import check_slices, split
from venire.stats.stand_in import alternative_annotator_test, prediction_powered_mean
from venire.stats.tilt import compare_lean
from venire.stats.verdict import reach_verdicts
from venire.stats.within import describe_pool

MAX_RESAMPLES = 20_000
DETAIL_COLUMNS = {
    "contested": CONTESTED_COLUMNS,
    "item_means": descriptives.ITEM_MEAN_COLUMNS,
    "distributions": descriptives.DISTRIBUTION_COLUMNS,
    "rater_profiles": descriptives.PROFILE_COLUMNS,
    "calibration_maps": MAP_COLUMNS,
}

Details = Iterator[tuple[str, pd.DataFrame]]


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every table of one analysis. docs/library.md describes their columns."""

    results: pd.DataFrame
    tests: pd.DataFrame
    verdicts: pd.DataFrame
    warnings: pd.DataFrame
    contested: pd.DataFrame
    item_means: pd.DataFrame
    distributions: pd.DataFrame
    rater_profiles: pd.DataFrame
    calibration_maps: pd.DataFrame
    scales: dict[str, Scale]
    simulated: bool


def analyze(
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
    resamples: int = 1000,
    seed: int = 0,
    epsilon: float = 0.1,
) -> pd.DataFrame:
    """Every figure with its 95% interval, one a row. The arguments are `analyze_in_full`'s."""
    return analyze_in_full(
        ratings,
        judgments,
        items=items,
        raters=raters,
        judges=judges,
        norms=norms,
        scales=scales,
        level=level,
        by=by,
        resamples=resamples,
        seed=seed,
        epsilon=epsilon,
    ).results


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
    resamples: int = 1000,
    seed: int = 0,
    epsilon: float = 0.1,
) -> Analysis:
    """The figures, with the verdicts, warnings and tables that a report needs.

    `scales` gives a question's level and answers, and `level` serves questions without one.
    `by` names columns to slice by. `epsilon` is the alternative annotator test's allowance.
    Raises `DataError` when the input cannot be analysed.
    """
    columns = (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))
    _check_settings(level, resamples, seed, epsilon)
    tables = check_tables(ratings, judgments, items, raters, judges, norms)
    check_slices(tables, columns)
    resampler, sheet = Resampler(resamples, seed), Sheet()
    details, scales_used = defaultdict(list), {}
    # Items without ratings hold NaN throughout; `Sheet.add` gives every undefined figure a reason.
    with np.errstate(all="ignore"):
        for name, rows in _by_question(tables):
            page = sheet.about(question=name)
            rows = _choose_sources(page, rows)
            coding = _coding(name, rows, (scales or {}).get(name), level)
            scales_used[name] = coding.scale
            question = build_question(rows, coding, resampler)
            if len(question.pools) == 1:
                page.warn("one_pool", "There is only one pool, so no pools can be compared.")
            for kind, table in (*_examine(page, question, epsilon), *_describe(question)):
                details[kind].append(table)
            for column in columns:
                for value, part in split(rows, column):
                    sliced = build_question(part, coding, resampler)
                    list(_examine(page.about(slice=f"{column}={value}"), sliced, epsilon))
    hold_false_discoveries(sheet.figures)
    verdicts = reach_verdicts(sheet.figures)
    return Analysis(
        results=results_table(sheet.figures),
        tests=tests_table(sheet.figures),
        verdicts=verdicts,
        warnings=pd.DataFrame(sheet.warnings, columns=list(WARNING_COLUMNS)),
        **{kind: _stack(details[kind], names) for kind, names in DETAIL_COLUMNS.items()},
        scales=scales_used,
        simulated=any(figure.simulated for figure in sheet.figures),
    )


def _check_settings(level: str | None, resamples: int, seed: int, epsilon: float) -> None:
    if level is not None:
        Scale(level)
    if not isinstance(resamples, Integral) or not 0 <= resamples <= MAX_RESAMPLES:
        raise DataError(f"resamples must be a whole number from 0 to {MAX_RESAMPLES:,}")
    if not isinstance(seed, Integral) or seed < 0:
        raise DataError("the seed must be a whole number, 0 or more")
    if not 0 <= epsilon < 1:
        raise DataError("epsilon must be at least 0 and under 1")


def _by_question(tables: Tables) -> Iterator[tuple[str, Tables]]:
    sources = {"ratings": tables.ratings, "judgments": tables.judgments, "norms": tables.norms}
    for name in sorted({name for table in sources.values() for name in table["question"].unique()}):
        rows = {kind: table[table["question"] == name] for kind, table in sources.items()}
        yield name, replace(tables, **rows)


def _choose_sources(sheet: Sheet, rows: Tables) -> Tables:
    """A pool is read from its ratings, or from its norms if it has at most one rater."""
    ratings, norms = rows.ratings, rows.norms
    for pool in sorted(norms["pool"].unique()):
        raters = ratings["rater"][ratings["pool"] == pool].nunique()
        if raters > 1:
            norms = norms[norms["pool"] != pool]
            message = f"{pool} has ratings, so its norms are left out."
        elif raters == 1:
            ratings = ratings[ratings["pool"] != pool]
            message = f"{pool} has norms, so the ratings of its single rater are left out."
        else:
            continue
        sheet.about(pool=pool).warn("left_out", message)
    return replace(rows, ratings=ratings, norms=norms)


def _coding(name: str, rows: Tables, scale: Scale | None, level: str | None) -> Coding:
    judged = rows.judgments["value"][rows.judgments["status"] == ANSWERED]
    coding = infer_coding(name, scale, level, rows.ratings["value"], judged, rows.norms["mean"])
    if len(rows.norms) and not coding.has_means:
        raise DataError(f"norms: {name!r} has unordered labels, which have no mean")
    return coding


def _about(sheet: Sheet, pools: Iterable[Pool], *judges: Judge) -> Sheet:
    """A sheet keyed by these pools and the first judge; a second judge is its baseline."""
    for key, pool in zip(("pool", "versus"), pools, strict=False):
        sheet = sheet.about(simulated=pool.simulated, caveat=pool.caveat, **{key: pool.name})
    if judges:
        caveat = f"minus {judges[1].name}" if len(judges) > 1 else ""
        simulated = any(judge.simulated for judge in judges)
        sheet = sheet.about(simulated=simulated, caveat=caveat, judge=judges[0].name)
    return sheet


def _examine(sheet: Sheet, question: Question, epsilon: float) -> Details:
    """Write every figure of one question to the sheet, and yield the tables made on the way."""
    pairs = list(combinations(question.pools, 2))
    for pool in question.pools:
        describe_pool(_about(sheet, [pool]), question, pool)
    for pair in pairs:
        page = _about(sheet, pair)
        compare_pools(page, question, *pair)
        test = permutation_test(page, question, *pair)
        yield "contested", contested_items(page, question, *pair)
        page.add_exact("pools_differ", np.nan, test.items)
    for judge in question.judges:
        yield from _examine_judge(sheet, question, judge, epsilon)
        if judge.baseline:
            _examine_variant(sheet, question, judge)
    if question.coding.has_means:
        for pair in pairs:
            compare_origins(_about(sheet, pair), question, *pair)


def _examine_judge(sheet: Sheet, question: Question, judge: Judge, epsilon: float) -> Details:
    describe_judge(_about(sheet, [], judge), question, judge)
    for pool in question.pools:
        page = _about(sheet, [pool], judge)
        compare_judge(page, question, pool, judge)
        alternative_annotator_test(page, question, pool, judge, epsilon)
        if question.coding.has_means:
            prediction_powered_mean(page, question, pool, judge)
            maps = calibrate(page, question, pool, judge)
            yield "calibration_maps", pd.DataFrame(maps, columns=list(MAP_COLUMNS))
    for pair in combinations(question.pools, 2):
        compare_lean(_about(sheet, pair, judge), question, *pair, judge)


def _examine_variant(sheet: Sheet, question: Question, judge: Judge) -> None:
    baseline = next((each for each in question.judges if each.name == judge.baseline), None)
    if baseline is None:
        message = f"{judge.name} cannot be compared with {judge.baseline}, which has no judgments."
        _about(sheet, [], judge).warn("no_overlap", message)
        return
    both = judge, baseline
    variants.change_in_answers(_about(sheet, [], *both), question, *both)
    for pool in question.pools:
        variants.change_in_fit(_about(sheet, [pool], *both), question, pool, *both)
    for pair in combinations(question.pools, 2):
        variants.change_in_lean(_about(sheet, pair, *both), question, *pair, *both)


def _describe(question: Question) -> Details:
    yield from (("item_means", table) for table in descriptives.item_means(question))
    yield from (("distributions", table) for table in descriptives.distributions(question))
    yield from (("rater_profiles", table) for table in descriptives.rater_profiles(question))


def _stack(tables: list[pd.DataFrame], columns: tuple[str, ...]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=list(columns))
