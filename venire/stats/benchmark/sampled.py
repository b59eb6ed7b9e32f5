"""Keeps the ratings to the random sample, and lets the judges speak for the other items."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from venire.stats.benchmark.ratings import Answers, Key, Predictions
from venire.stats.benchmark.responses import Responses
from venire.stats.inputs import ANSWERED, rows_by
from venire.stats.judges.prediction_powered import MIN_RATED_ITEMS, cross_fitted_predictions
from venire.stats.scale import Coding
from venire.stats.systems import SYSTEM

# Chance gives a gap of this many standard errors once in a thousand times.
UNLIKELY = 3.3
NEARLY_ALL = 0.9
PARTLY_RATED = "about the rated responses only, which may not stand for the others"
OFF_SAMPLE = "ratings of items outside the random sample are left out"
NOT_RANDOM = "no interval: the sample is not yet fully rated, and the rated part may not be random"


def with_sample(
    answers: Sequence[Answers], responses: Responses, judgments: pd.DataFrame
) -> list[Answers]:
    """Returns the answers that figures rest on, with the judges' predictions where they help."""
    judgments = judgments.assign(row=responses.items.get_indexer(pd.Index(judgments["item"])))
    judged = dict(rows_by(judgments[judgments["row"] >= 0], "question"))
    by_pool = {
        pool: _of_pool([each for each in answers if each.pool == pool], responses, judged)
        for pool in {each.pool for each in answers}
    }
    return [next(by_pool[each.pool]) for each in answers]


def _of_pool(
    answers: Sequence[Answers], responses: Responses, judged: Mapping[str, pd.DataFrame]
) -> Iterator[Answers]:
    size, wanted = len(responses.items), responses.for_pool(answers[0].pool)
    rated = np.any([each.rated(size) for each in answers], axis=0)
    drawn, undrawn = (wanted & (responses.in_sample == mark) for mark in (1, 0))
    if not undrawn.any():
        is_partial = bool(rated[wanted].sum() < NEARLY_ALL * wanted.sum())
        yield from (replace(each, caveat=PARTLY_RATED * is_partial) for each in answers)
        return
    if _is_nearly_all(rated, drawn | undrawn):  # ratings came for everything after all
        yield from answers
        return
    # Venire gives out the sample in a random order, so any part of it is random too. But ratings
    # of other items came another way, by which those of the sample may have come.
    has_others, is_unfinished = bool((rated & undrawn).any()), not _is_nearly_all(rated, drawn)
    for given in answers:
        own = replace(given.only(drawn), caveat=OFF_SAMPLE * has_others)
        # A follow-up's mean is over the items that call for it, which only people can tell.
        if own.question in judged and _is_nearly_all(own.rated(size), rated & drawn):
            predictions = _predict(own, judged[own.question], responses, drawn | undrawn)
            own = replace(own, predictions=predictions)
        is_doubtful = has_others or _judges_see_a_gap(own, drawn & rated, drawn & ~rated)
        yield replace(own, doubt=NOT_RANDOM * (is_unfinished and is_doubtful))


def _is_nearly_all(part: np.ndarray, whole: np.ndarray) -> bool:
    """Whether so few are missing that, however chosen, they move a mean by under its error."""
    return bool((whole & ~part).sum() <= math.sqrt(whole.sum()) / 4)


def _differs(values: np.ndarray, one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two sets of items differ in their mean by more than chance explains."""
    if not (one.any() and other.any()):
        return False
    error = values[one | other].std() * math.sqrt(1 / one.sum() + 1 / other.sum())
    return bool(abs(values[one].mean() - values[other].mean()) > UNLIKELY * error + 1e-12)


def _judges_see_a_gap(answers: Answers, rated: np.ndarray, unrated: np.ndarray) -> bool:
    """Whether the judges score the sample's rated items otherwise than the rest of it."""
    scores = answers.predictions.consensus.values() if answers.predictions else ()
    return any(_differs(each, rated, unrated) for each in scores)


def _predict(
    answers: Answers, judged: pd.DataFrame, responses: Responses, population: np.ndarray
) -> Predictions | None:
    size = len(population)
    count = np.bincount(answers.item, minlength=size)
    rated = count > 0
    if len(np.unique(responses.groups[rated])) < MIN_RATED_ITEMS:
        return None
    # Whole groups are drawn, so each counts once.
    firsts = np.unique(responses.groups[population], return_index=True)[1]
    is_first = np.isin(np.arange(size), np.flatnonzero(population)[firsts])
    judges = []
    for _, rows in rows_by(judged[judged["status"] == ANSWERED], "judge"):
        # A judge that was run on the rated items only, or is not scored on some of them, has
        # gaps that follow the draw. Gaps that follow the items, such as refusals, do no harm.
        has_score = np.isin(np.arange(size), rows["row"])
        if not _differs(has_score, is_first & rated, is_first & ~rated):
            judges.append(rows)
    if not judges:
        return None
    systems = pd.factorize(responses.labels[SYSTEM])[0][population]
    values, consensus = {}, {}
    for key, numbers in answers.numbers.items():
        if key in answers.headlines and not answers.question.endswith(".severity"):
            scores = np.full((size, len(judges)), np.nan)
            for column, rows in enumerate(judges):
                scores[rows["row"], column] = _scores(rows, answers.coding, key)
            means = np.bincount(answers.item, numbers, size) / np.where(rated, count, np.nan)
            values[key] = np.zeros(size)
            values[key][population] = cross_fitted_predictions(
                scores[population], means[population], responses.groups[population], systems
            )
            consensus[key] = np.nansum(scores - np.nanmean(scores, axis=0), axis=1)
    simulated = any(rows["simulated"].any() for rows in judges)
    return Predictions(values, consensus, population, len(judges), simulated) if values else None


def _scores(rows: pd.DataFrame, coding: Coding, key: Key) -> np.ndarray:
    """Returns a judge's number for a mean, and for a rate how likely it takes the label to be."""
    numbers, (metric, label) = coding.lookup(rows["value"]), key
    if metric == "mean" or coding.points is None:
        return np.where(np.isfinite(numbers), numbers, np.nan)
    label = label or coding.texts[-1]
    point = dict(zip(coding.texts, coding.points, strict=True)).get(label, np.nan)
    is_graded = coding.labels is None and coding.has_means  # such as 0.7 between 0 and 1
    scores = numbers.copy() if is_graded else (numbers == point).astype(float)
    for row, text in enumerate(rows.get("probabilities", ())):
        with suppress(ValueError, TypeError, AttributeError, RecursionError, OverflowError):
            scores[row] = float(json.loads(text).get(label, 0))
    return np.where(np.isfinite(scores), scores, np.nan)
