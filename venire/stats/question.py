"""Everything judges on one question, as arrays over one shared order of items."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from venire.stats.correlation import Scores
from venire.stats.dependence import Dependence
from venire.stats.errors import DataError
from venire.stats.inputs import ABSTAINED, ANSWERED, Tables, as_text, rows_by
from venire.stats.memo import Memo, memoized
from venire.stats.names import factorize_names, positions_in
from venire.stats.pool import MEAN_DECIMALS, Pool, Ratings
from venire.stats.pools.tie_breaks import first_round
from venire.stats.scale import Coding
from venire.stats.uncertainty.item_values import ItemValues, RatingIndex
from venire.stats.uncertainty.resampling import Resampler, Sample

MAX_PAIRED_POOLS = 8  # more pools than this are compared all at once, and not pair by pair


@dataclass(frozen=True, eq=False)
class Judge:
    """A judge's answers by item. `score` is NaN and `label` is -1 where it gave none."""

    name: str
    score: ItemValues
    label: np.ndarray
    probabilities: np.ndarray | None
    asked: np.ndarray
    abstained: np.ndarray
    failures: dict[str, int]
    simulated: bool
    origin: str = ""
    persona: str = ""
    baseline: str = ""

    @cached_property
    def answered(self) -> np.ndarray:
        return self.score.known

    @memoized
    def scores_on(self, sample: Sample) -> Scores:
        return Scores(sample, self.score, self.name)


@dataclass(frozen=True, eq=False)
class Question:
    coding: Coding
    items: pd.Index
    dependence: Dependence
    pools: list[Pool]
    judges: list[Judge]
    resampler: Resampler
    rows: Tables
    #: Whether each pair of pools is compared in full.
    is_paired: bool
    #: The length of the longest array over items or over one pool's ratings.
    array_length: int

    @cached_property
    def memo(self) -> Memo:
        return Memo.for_arrays_of(self.array_length)

    @property
    def pairs(self) -> list[tuple[Pool, Pool]]:
        return list(combinations(self.pools, 2)) if self.is_paired else []

    def free_memory(self) -> None:
        """Drops the long arrays that earlier figures shared. They are computed again on demand."""
        self.memo.clear()
        for pool in {*self.pools, *(pool.first_round for pool in self.pools)}:
            pool.free_memory()

    def sample(self, chosen: np.ndarray, if_empty: str = "no items in common") -> Sample:
        """Returns the sample of these items. Most judges answer the same, so samples are kept."""
        return self.memo.get(
            (np.packbits(chosen).tobytes(), if_empty),
            lambda: self.dependence.sample(chosen.copy(), self.resampler, if_empty, self.memo),
        )


def build_question(
    tables: Tables, coding: Coding, resampler: Resampler, *, is_paired: bool | None = None
) -> Question:
    """Turns one question's rows into arrays. Nothing built here depends on the rows' order."""
    rated, *others = (factorize_names(table["item"])[1] for table in tables.with_answers.values())
    items = rated.append(others).unique().sort_values()
    dependence = tables.links.dependence(items)
    pools = [
        _rated_pool(name, rows, items, dependence.groups, coding)
        for name, rows in rows_by(tables.ratings, "pool")
    ]
    norms = rows_by(tables.norms, "pool")
    pools += [_norms_pool(name, rows, items, coding) for name, rows in norms]
    columns = (tables.judges[column] for column in ("judge", "origin", "persona", "baseline"))
    traits = {name: described for name, *described in zip(*columns, strict=True)}
    judges = [
        _judge(name, rows, items, coding, traits.get(name, []))
        for name, rows in rows_by(tables.judgments, "judge")
    ]
    pools.sort(key=lambda pool: pool.name)
    if is_paired is None:
        is_paired = len(pools) <= MAX_PAIRED_POOLS
    length = max([len(items), *(int(pool.count.sum()) for pool in pools)])
    return Question(coding, items, dependence, pools, judges, resampler, tables, is_paired, length)


def _rated_pool(
    name: str, rows: pd.DataFrame, items: pd.Index, groups: np.ndarray, coding: Coding
) -> Pool:
    item = positions_in(items, rows["item"])
    value = coding.encode(rows["value"], "ratings", on_points=True)
    rater, names = factorize_names(rows["rater"])
    # Raters are ordered by what they answered, so that their names cannot reach any figure.
    fingerprint = np.zeros(len(names), np.uint64)
    np.add.at(fingerprint, rater, pd.util.hash_array(pd.util.hash_array(value) + item.astype("u8")))
    by_answers = np.argsort(fingerprint)
    rater = np.argsort(by_answers)[rater]
    order = np.argsort(item * len(names) + rater)
    item, rater, value = item[order], rater[order], value[order]
    index = RatingIndex(item, groups[item], rater, len(items))
    label = (
        np.full(len(value), -1) if coding.points is None else np.searchsorted(coding.points, value)
    )
    ratings = Ratings(index, value, label, names.to_numpy()[by_answers])
    details = name, bool(rows["simulated"].any()), (coding.low, coding.high)
    pool, kept = ratings.as_pool(*details), first_round(item, value, is_ordered=coding.has_means)
    if kept.all():
        return pool
    return replace(pool, without_tie_breaks=ratings.only(kept).as_pool(*details))


def _norms_pool(name: str, rows: pd.DataFrame, items: pd.Index, coding: Coding) -> Pool:
    norms = rows.set_index("item").reindex(items)
    count = norms["n"].fillna(0).to_numpy()
    mean = ItemValues(norms["mean"].to_numpy().round(MEAN_DECIMALS))
    variance = ItemValues(np.where(count > 1, norms["sd"].to_numpy() ** 2, np.nan))
    simulated = bool(rows["simulated"].any())
    return Pool(name, count, mean, variance, None, simulated, (coding.low, coding.high))


def _judge(
    name: str, rows: pd.DataFrame, items: pd.Index, coding: Coding, traits: list[str]
) -> Judge:
    position = positions_in(items, rows["item"])
    asked = np.zeros(len(items), bool)
    asked[position] = True
    abstained = np.zeros(len(items), bool)
    abstained[position] = is_abstention = (rows["status"] == ABSTAINED).to_numpy()
    is_answer = (rows["status"] == ANSWERED).to_numpy()
    answers, position = rows[is_answer], position[is_answer]
    score = np.full(len(items), np.nan)
    score[position] = coding.encode(answers["value"], "judgments", on_points=False)
    label, probabilities = np.full(len(items), -1), None
    if coding.points is not None:
        likeliest = score.copy()
        if "answer" in answers:
            stated = coding.lookup(answers["answer"])
            likeliest[position] = np.where(np.isnan(stated), score[position], stated)
        label = coding.nearest(likeliest)
        if "probabilities" in answers and coding.has_means:
            probabilities = np.full((len(items), len(coding.points)), np.nan)
            probabilities[position] = _read_probabilities(answers["probabilities"], coding, name)
    counts = rows["status"][~is_answer & ~is_abstention].value_counts().sort_index()
    failures = {str(status): int(count) for status, count in counts.items()}
    simulated = bool(rows["simulated"].any())
    return Judge(
        name,
        ItemValues(score),
        label,
        probabilities,
        asked,
        abstained,
        failures,
        simulated,
        *traits,
    )


def _read_probabilities(texts: pd.Series, coding: Coding, judge: str) -> np.ndarray:
    """Returns a row for each text and a column for each point, summing to 1; NaN if empty."""
    assert coding.points is not None
    of_row, different = factorize_names(as_text(texts))
    try:
        parsed = [json.loads(text or "{}") for text in different.tolist()]
        answers = pd.Series([answer for each in parsed for answer in each], dtype=object)
        masses = np.array([mass for each in parsed for mass in each.values()], float)
        if masses.ndim != 1 or not (np.isfinite(masses) & (masses >= 0)).all():
            raise ValueError
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise DataError(
            f"judgments: the probabilities of {judge!r} on {coding.question!r} must be JSON "
            'objects such as {"1": 0.2, "2": 0.8}'
        ) from error
    codes, distinct = pd.factorize(answers)
    # What is given to an answer off the scale is left out, not moved to the nearest point.
    numbers = pd.Index(coding.lookup(pd.Series(distinct)))
    column = pd.Index(coding.points).get_indexer(numbers)[codes]
    row = np.repeat(np.arange(len(parsed)), [len(each) for each in parsed])
    table = np.zeros((len(parsed), len(coding.points)))
    np.add.at(table, (row, column), masses * (column >= 0))
    return (table / table.sum(axis=1, keepdims=True))[of_row]
