"""Tables for charts: item means, answer distributions and rater profiles."""

import numpy as np
import pandas as pd

from venire.stats.correlation import MIN_ITEMS
from venire.stats.pool import Pool, Ratings
from venire.stats.question import Question
from venire.stats.results import Recorder
from venire.stats.scale import Coding

ITEM_MEAN_COLUMNS = ("question", "item", "pool", "judge", "mean", "sd", "n", "majority")
DISTRIBUTION_COLUMNS = ("question", "pool", "judge", "answer", "count", "share")
PROFILE_COLUMNS = ("question", "pool", "rater", "n", "mean", "leniency", "agreement", "note")
BINS = 10


def record_tables(out: Recorder, question: Question) -> None:
    coding, nothing = question.coding, np.full(len(question.items), np.nan)
    means: list[tuple] = []
    distributions: list[tuple] = []
    profiles: list[tuple] = []
    for pool in question.pools:
        ratings, majority = pool.ratings, np.full(len(question.items), -1)
        if ratings is not None:
            distributions += _distribution(coding, pool.name, "", ratings.value)
            profiles += _rater_profiles(coding, pool)
            if coding.points is not None:
                majority = ratings.majority.values
        spread = np.sqrt(pool.variance.values)
        means.append((pool.name, "", pool.mean.values, spread, pool.count, majority))
    for judge in question.judges:
        answers = judge.score.values
        means.append(("", judge.name, answers, nothing, judge.answered, judge.label))
        if coding.points is not None:
            answers = np.where(judge.label >= 0, coding.points[judge.label], answers)
        if len(answers := answers[judge.answered]):
            distributions += _distribution(coding, "", judge.name, answers)
    out.add_details("distributions", pd.DataFrame(distributions, columns=DISTRIBUTION_COLUMNS))
    out.add_details("rater_profiles", pd.DataFrame(profiles, columns=PROFILE_COLUMNS))
    if means:
        out.add_details("item_means", _item_means(question, *zip(*means, strict=True)))


def _item_means(question: Question, pools: tuple, judges: tuple, *columns: tuple) -> pd.DataFrame:
    """Returns the table from each source's names, and its means, spreads, counts and labels."""
    coding, texts = question.coding, pd.Index([*question.coding.texts, ""])
    rated = [np.flatnonzero(count) for count in columns[2]]
    source = np.repeat(np.arange(len(rated)), [len(items) for items in rated])
    mean, sd, count, label = (np.concatenate(list(map(np.take, c, rated))) for c in columns)
    values: list = [coding.question, question.items[np.concatenate(rated)]]
    values += [pd.Index(pools)[source], pd.Index(judges)[source]]
    values += [mean, sd] if coding.has_means else [np.nan, np.nan]
    values += [count.astype(int), texts[label.astype(int)]]
    return pd.DataFrame(dict(zip(ITEM_MEAN_COLUMNS, values, strict=True)), copy=False)


def _distribution(coding: Coding, pool: str, judge: str, answers: np.ndarray) -> list[tuple]:
    """Counts the answers at each point or in each bin. One just halfway counts as the lower."""
    if coding.points is None:
        edges = np.linspace(coding.low, coding.high, BINS + 1)
        texts = [f"{edges[each]:.4g}–{edges[each + 1]:.4g}" for each in range(BINS)]
        borders = edges[1:-1]
    else:
        texts, borders = coding.texts, (coding.points[1:] + coding.points[:-1]) / 2
    counts = np.bincount(np.searchsorted(borders, answers), minlength=len(texts))
    rows = zip(texts, counts.tolist(), strict=True)
    return [(coding.question, pool, judge, text, n, n / len(answers)) for text, n in rows]


def _rater_profiles(coding: Coding, pool: Pool) -> list[tuple]:
    ratings = pool.raw_ratings
    *numbers, notes = np.broadcast_arrays(*_profile(coding, ratings))
    if pool.simulated:
        notes = np.array([f"simulated; {note}".removesuffix("; ") for note in notes])
    columns = (each.tolist() for each in (ratings.rater_names, *numbers, notes))
    return [(coding.question, pool.name, *row) for row in sorted(zip(*columns, strict=True))]


def _profile(coding: Coding, ratings: Ratings) -> list:
    """Returns each rater's count, mean, leniency, agreement with their own pool, and note."""
    rater, others = ratings.index.rater, ratings.index.others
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
