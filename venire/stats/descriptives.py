"""Tables for charts: item means, answer distributions and rater profiles."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from venire.stats.correlation import MIN_ITEMS
from venire.stats.pool import Ratings
from venire.stats.question import Question
from venire.stats.scale import Coding

ITEM_MEAN_COLUMNS = ("question", "item", "pool", "judge", "mean", "sd", "n", "majority")
DISTRIBUTION_COLUMNS = ("question", "pool", "judge", "answer", "count", "share")
PROFILE_COLUMNS = ("question", "pool", "rater", "n", "mean", "leniency", "agreement", "note")
BINS = 10


def item_means(question: Question) -> Iterator[pd.DataFrame]:
    coding = question.coding
    texts = np.array([*coding.texts, ""], object)
    blank, no_label = np.full(len(question.items), np.nan), np.full(len(question.items), -1)

    def table(keys: tuple[str, str], *columns: np.ndarray) -> pd.DataFrame:
        mean, sd, count, label = columns
        has = count > 0
        values = [coding.question, question.items[has], *keys]
        values += [(each if coding.has_means else blank)[has] for each in (mean, sd)]
        values += [count[has].astype(int), texts[label[has].astype(int)]]
        return pd.DataFrame(dict(zip(ITEM_MEAN_COLUMNS, values, strict=True)))

    for pool in question.pools:
        ratings = pool.ratings
        label = ratings.majority.values if ratings and ratings.label is not None else no_label
        sd = np.sqrt(pool.variance.values)
        yield table((pool.name, ""), pool.mean.values, sd, pool.count, label)
    for judge in question.judges:
        yield table(("", judge.name), judge.score.values, blank, judge.answered, judge.label)


def distributions(question: Question) -> Iterator[pd.DataFrame]:
    coding = question.coding
    for pool in question.pools:
        if pool.ratings is not None:
            yield _distribution(coding, pool.name, "", pool.ratings.value)
    for judge in question.judges:
        if judge.answered.any():
            answers = judge.score.values
            if coding.points is not None:
                answers = np.where(judge.label >= 0, coding.points[judge.label], answers)
            yield _distribution(coding, "", judge.name, answers[judge.answered])


def _distribution(coding: Coding, pool: str, judge: str, answers: np.ndarray) -> pd.DataFrame:
    """An answer just halfway between two points counts towards the lower."""
    if coding.points is None:
        edges = np.linspace(coding.low, coding.high, BINS + 1)
        texts = [f"{edges[each]:.4g}–{edges[each + 1]:.4g}" for each in range(BINS)]
        borders = edges[1:-1]
    else:
        texts, borders = coding.texts, (coding.points[1:] + coding.points[:-1]) / 2
    counts = np.bincount(np.searchsorted(borders, answers), minlength=len(texts))
    values = [coding.question, pool, judge, texts, counts, counts / len(answers)]
    return pd.DataFrame(dict(zip(DISTRIBUTION_COLUMNS, values, strict=True)))


def rater_profiles(question: Question) -> Iterator[pd.DataFrame]:
    """Each rater against their own pool only."""
    for pool in question.pools:
        if pool.ratings is not None:
            values = [question.coding.question, pool.name, pool.ratings.rater_names]
            values += _profile(question.coding, pool.ratings)
            table = pd.DataFrame(dict(zip(PROFILE_COLUMNS, values, strict=True)))
            if pool.simulated:
                table["note"] = ("simulated; " + table["note"]).str.removesuffix("; ")
            yield table.sort_values("rater")


def _profile(coding: Coding, ratings: Ratings) -> list:
    rater, others = ratings.assignments.rater, ratings.assignments.others
    paired = others > 0
    count, shared = np.bincount(rater), np.bincount(rater, paired)

    def mean(per_rating: np.ndarray) -> np.ndarray:
        return np.bincount(rater, np.where(paired, per_rating, 0)) / shared

    own, rest = ratings.value, ratings.others_mean
    note = np.where(shared > 0, "", "shares no item with another annotator").astype(object)
    if coding.level == "nominal":
        agreement = mean(ratings.matches / others)
    else:
        x, y = own - mean(own)[rater], rest - mean(rest)[rater]
        flat = np.minimum(mean(x * x), mean(y * y)) <= (1e-9 * (coding.high - coding.low)) ** 2
        note[flat] = "no variance in their answers or in the others' means"
        note[(shared > 0) & (shared < MIN_ITEMS)] = f"shares fewer than {MIN_ITEMS} items"
        agreement = np.where(note == "", mean(x * y) / np.sqrt(mean(x * x) * mean(y * y)), np.nan)
    if not coding.has_means:
        note[note == ""] = "labels have no mean"
        return [count, np.nan, np.nan, agreement, note]
    return [count, np.bincount(rater, own) / count, mean(own - rest), agreement, note]
