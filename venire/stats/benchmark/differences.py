"""Differences between two systems on the prompts that both answered."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from venire.stats.benchmark.ratings import Answers, RatedItems
from venire.stats.benchmark.responses import Responses, Score
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.resampling import Resampler
from venire.stats.uncertainty.unseen import with_unseen_cases

SUFFIX = "_difference"
Pair = tuple[np.ndarray, np.ndarray]
"""The rows of two systems' items."""


def rating_differences(
    answers: Answers, responses: Responses, pair: Pair, resampler: Resampler
) -> Iterator[Score]:
    """Yields the first system's figures less the second's. Prompts and raters pair up."""
    predictions = answers.predictions
    counts = predictions.population if predictions else answers.rated(len(responses.items))
    first, second = _on_common_prompts(pair, counts, responses)
    rated = RatedItems(answers, responses, np.concatenate([first, second]), resampler)
    is_first = np.arange(len(rated.rows)) < len(first)
    if not (rated.is_rated[is_first].any() and rated.is_rated[~is_first].any()):
        return
    for key in answers.headlines:
        change = _less(rated.mean(key, is_first), rated.mean(key, ~is_first))
        change = with_unseen_cases(change, answers.step(key), resampler)
        score = rated.score(key, change)
        yield replace(score, metric=score.metric + SUFFIX, span=(-np.inf, np.inf))


def reference_differences(
    scores_of: Callable[[tuple[int, ...]], Sequence[Score]],
    responses: Responses,
    pair: Pair,
    resampler: Resampler,
) -> Iterator[Score]:
    """Yields the same for scores against references. Equal sets of prompts share resamples."""
    has_reference = np.array([bool(each) for each in responses.references])
    rows = _on_common_prompts(pair, has_reference, responses)
    first, second = ({s.metric: s for s in scores_of(tuple(own))} for own in rows)
    for metric, score in first.items():
        if metric == "calibration_error" or metric not in second:  # its bias would not cancel
            continue
        change = _less(score.estimate, second[metric].estimate)
        if metric == "exact_match":
            change = with_unseen_cases(change, 1, resampler)
        if not change.reason:
            yield Score(metric + SUFFIX, change)


def _less(first: Estimate, second: Estimate) -> Estimate:
    return replace(first - second, items=first.items + second.items)


def _on_common_prompts(pair: Pair, counts: np.ndarray, responses: Responses) -> Pair:
    """Keeps the rows that count, in the groups in which both systems have such a row."""
    first, second = (rows[counts[rows]] for rows in pair)
    ours, theirs = responses.groups[first], responses.groups[second]
    return first[np.isin(ours, theirs)], second[np.isin(theirs, ours)]
