"""Every figure for every system: over all its items, and by task, language and modality."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, groupby

import numpy as np
import pandas as pd

from venire.stats.benchmark.correctness import calibration_error, matches_exactly
from venire.stats.benchmark.differences import SUFFIX, rating_differences, reference_differences
from venire.stats.benchmark.overlap import Overlap
from venire.stats.benchmark.ratings import Answers, rating_scores, read_answers
from venire.stats.benchmark.responses import FACETS, Responses, Score, read_responses
from venire.stats.benchmark.sampled import with_sample
from venire.stats.errors import DataError
from venire.stats.inputs import check_table
from venire.stats.results import Figure, Recorder
from venire.stats.scale import Scale
from venire.stats.systems import SYSTEM
from venire.stats.uncertainty.estimate import undefined
from venire.stats.uncertainty.intervals import false_discovery_rates
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Resampler, Sample

KEYS = (SYSTEM, *FACETS, "question", "label", "metric", "pool")
BENCHMARK_COLUMNS = (*KEYS, "value", "low", "high", "n", "note", "signature", "versus", "q")
# Overlap with references means most within one task and language, so that pair is there too.
BREAKDOWNS = ((), ("task",), ("language",), ("modality",), ("task", "language"))
REFERENCE_METRICS = ("bleu", "chrf", "cider", "exact_match")
MAX_PARTS = 5000
# A breakdown gets no differences if it would bring the pairs of systems to more than this.
MAX_PAIRS = 500

Part = tuple[tuple[str, ...], np.ndarray]
"""A system and a value for each facet ("" for all), with the rows of its items."""


# Items without ratings hold NaN, and are in no sample.
@np.errstate(all="ignore")
def score_systems(
    items: pd.DataFrame | None,
    ratings: pd.DataFrame | None = None,
    judgments: pd.DataFrame | None = None,
    *,
    scales: Mapping[str, Scale] | None = None,
    level: str | None = None,
    resamples: int = 1000,
    seed: int = 0,
    korean: str | None = None,
) -> pd.DataFrame:
    """Scores each system's responses against references, and by each pool's ratings.

    Args:
        items: Has the columns item, system and response, and may have reference, confidence, task,
            language and modality. Items that name no system are left out. If the column in_sample
            marks the items that were drawn at random for rating, the judges stand in for the rest.
        ratings, judgments, scales, level, resamples, seed: As for `analyze`.
        korean: The tokeniser for Korean, `ko-mecab` or `char`. By default the first, if installed.

    Returns a row for each figure, and for each paired difference between two systems, with its 95%
    interval. docs/systems.md describes the columns.

    >>> items = pd.DataFrame({"item": [1, 2], "system": "a", "response": ["Paris.", "Bern"]})
    >>> scores = score_systems(items.assign(reference=["paris", "Rome"]))
    >>> scores.query("metric == 'exact_match'")["value"].item()
    0.5
    """
    responses, resampler = read_responses(check_table(items, "items")), Resampler(resamples, seed)
    if not (parts := _parts(responses.labels)):
        return pd.DataFrame([], columns=list(BENCHMARK_COLUMNS))
    rated = read_answers(check_table(ratings, "ratings"), responses.items, scales or {}, level)
    has_sample = (responses.in_sample == 0).any()
    judged = check_table(judgments if has_sample else None, "judgments")
    answers, overlap = with_sample(rated, responses, judged), Overlap(responses, korean)

    @lru_cache(maxsize=MAX_PAIRS)
    def reference_scores(rows: tuple[int, ...]) -> list[Score]:
        return list(_reference_scores(responses, overlap, np.array(rows, int), resampler))

    table = []
    for keys, rows in parts:
        scores = [*reference_scores(tuple(r for r in rows if responses.references[r]))]
        for each in answers:
            scores += rating_scores(each, responses, rows, resampler)
        table += [_row(keys, score, _figure(score)) for score in scores]
    for pairs in _pairs_by_breakdown(parts):
        table += _difference_rows(pairs, answers, reference_scores, responses, resampler)
    return pd.DataFrame(table, columns=list(BENCHMARK_COLUMNS))


def _pairs_by_breakdown(parts: Sequence[Part]) -> Iterator[list[tuple[Part, Part]]]:
    """Yields each breakdown's pairs of systems within one task, language or modality."""
    room = MAX_PAIRS
    for _, breakdown in groupby(parts, lambda part: [bool(facet) for facet in part[0][1:]]):
        alike = [list(own) for _, own in groupby(breakdown, lambda part: part[0][1:])]
        if (count := sum(math.comb(len(own), 2) for own in alike)) <= room:
            room -= count
            yield [pair for own in alike for pair in combinations(own, 2)]


def _difference_rows(
    pairs: Sequence[tuple[Part, Part]],
    answers: Sequence[Answers],
    reference_scores: Callable[[tuple[int, ...]], list[Score]],
    responses: Responses,
    resampler: Resampler,
) -> list[tuple[object, ...]]:
    """Returns one breakdown's differences. Their tests are one family."""
    found = []
    for (keys, first), ((versus, *_), second) in pairs:
        scores = [*reference_differences(reference_scores, responses, (first, second), resampler)]
        for each in answers:
            scores += rating_differences(each, responses, (first, second), resampler)
        for score in scores:  # an estimate is large, and its figure is all that is needed
            found.append((keys, replace(score, estimate=undefined("")), _figure(score), versus))
    tested = [figure for _, _, figure, _ in found if not math.isnan(figure.p)]
    for figure, q in zip(
        tested, false_discovery_rates(np.array([each.p for each in tested])), strict=True
    ):
        figure.q = float(q)
    return [_row(*each) for each in found]


def _parts(labels: pd.DataFrame) -> list[Part]:
    """Groups the items by system and each breakdown. One without a task is in no task's part."""
    parts: list[Part] = []
    for facets in BREAKDOWNS:
        columns = [*facets, SYSTEM]
        labelled = labels[(labels[columns] != "").all(axis=1)]
        grouped = labelled.groupby(columns)
        if len(parts) + grouped.ngroups > MAX_PARTS:
            counts = ", ".join(f"{labels[name].nunique():,} of {name}" for name in labels)
            raise DataError(
                f"items: a benchmark has at most {MAX_PARTS:,} combinations of a system with a"
                f" task, language or modality, and here are more (different values: {counts})"
            )
        for values, rows in grouped:
            named = dict(zip(columns, map(str, values), strict=True))
            parts.append((tuple(named.get(name, "") for name in labels), rows.index.to_numpy()))
    return parts


def _reference_scores(
    responses: Responses, overlap: Overlap, rows: np.ndarray, resampler: Resampler
) -> Iterator[Score]:
    """Yields the scores of the items at `rows`, which all have references."""
    if not len(rows):
        return
    texts = [responses.texts[row] for row in rows]
    if None in texts:
        name = responses.items[rows[texts.index(None)]]
        reason = f"item {name!r} has responses in several languages, and none in its `language`"
        yield from (Score(metric, undefined(reason, len(rows))) for metric in REFERENCE_METRICS)
        return
    sample = Sample(np.ones(len(rows), bool), responses.groups[rows], resampler)
    pairs = zip(texts, (responses.references[row] for row in rows), strict=True)
    right = ItemValues(np.array([matches_exactly(text or "", own) for text, own in pairs], float))
    scores = [*overlap.scores(rows, sample), Score("exact_match", sample.mean(right))]
    empty = f"empty responses, scored as wrong: {texts.count(''):,}" if "" in texts else ""
    for score in sorted(scores, key=lambda score: score.metric):
        yield replace(score, estimate=score.estimate.noting(empty))
    if error := calibration_error(right, responses, rows, resampler):
        yield Score("calibration_error", error)


def _figure(score: Score) -> Figure:
    # The metric's name decides how its interval is made. A corrected rate is no count of cases.
    metric = "ppi_mean" if score.is_predicted else score.metric
    metric = "mean_difference" if score.metric.endswith(SUFFIX) else metric
    figure = Recorder(simulated=score.simulated).add(metric, score.estimate)
    if score.doubt:
        figure.low = figure.high = figure.p = math.nan
        figure.notes.append(score.doubt)
    return figure


def _row(
    keys: tuple[str, ...], score: Score, figure: Figure, versus: str = ""
) -> tuple[object, ...]:
    low, high = np.clip([figure.low, figure.high], *score.span).tolist()
    about = (*keys, score.question, score.label, score.metric, score.pool)
    numbers = (figure.value, low, high, figure.items)
    return (*about, *numbers, figure.note, score.signature, versus, figure.q)
