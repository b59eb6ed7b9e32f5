"""Everything judges on one question, as arrays over one shared order of items."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, combinations

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from venire.stats.correlation import Scores
from venire.stats.dependence import Dependence
from venire.stats.errors import DataError
from venire.stats.inputs import ABSTAINED, ANSWERED, Tables, rows_by
from venire.stats.memo import Memo, memoized
from venire.stats.names import as_text, factorize_names, positions_in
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
    judges = _judges(tables, items, coding) if len(tables.judgments) else []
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


def _judges(tables: Tables, items: pd.Index, coding: Coding) -> list[Judge]:
    """Reads all judges at once, into arrays with a row for each."""
    rows = tables.judgments
    judge, names = factorize_names(rows["judge"], sort=True)
    item, shape = positions_in(items, rows["item"]), (len(names), len(items))
    is_answer, is_abstention = ((rows["status"] == s).to_numpy() for s in (ANSWERED, ABSTAINED))
    asked, abstained = np.zeros((2, *shape), bool)
    asked[judge, item], abstained[judge, item] = True, is_abstention
    is_simulated = np.bincount(judge, rows["simulated"]) > 0
    failures: list[Counter[str]] = [Counter() for _ in names]
    has_failed = ~is_answer & ~is_abstention
    for row, status in sorted(zip(judge[has_failed], rows["status"][has_failed], strict=True)):
        failures[row][status] += 1
    judge, item = judge[is_answer], item[is_answer]
    score, label = np.full(shape, np.nan), np.full(shape, -1)
    score[judge, item] = coding.encode(rows["value"][is_answer], "judgments", on_points=False)
    probabilities: list[np.ndarray | None] = [None] * len(names)
    if coding.points is not None:
        likeliest = score.copy()
        if "answer" in rows:
            stated = coding.lookup(rows["answer"][is_answer])
            likeliest[judge, item] = np.where(np.isnan(stated), score[judge, item], stated)
        label = coding.nearest(likeliest)
        if "probabilities" in rows and coding.has_means:
            texts = as_text(rows["probabilities"][is_answer]).array
            for row, name in enumerate(names):
                own = np.flatnonzero(judge == row)
                probabilities[row] = table = np.full((len(items), len(coding.points)), np.nan)
                table[item[own]] = _read_probabilities(texts.take(own), coding, name)
    columns = (tables.judges[column] for column in ("judge", "origin", "persona", "baseline"))
    traits = {name: described for name, *described in zip(*columns, strict=True)}
    return [
        Judge(
            name,
            ItemValues(score[row]),
            label[row],
            probabilities[row],
            asked[row],
            abstained[row],
            failures[row],
            bool(is_simulated[row]),
            *traits.get(name, ()),
        )
        for row, name in enumerate(names)
    ]


def _read_probabilities(texts: ExtensionArray, coding: Coding, judge: str) -> np.ndarray:
    """Returns a row for each text and a column for each point, summing to 1; NaN if empty."""
    assert coding.points is not None
    of_row, different = texts.factorize()
    try:
        parsed = [json.loads(text or "{}") for text in different.to_numpy()]
        masses = np.array([mass for each in parsed for mass in each.values()], float)
        if masses.ndim != 1 or not (np.isfinite(masses) & (masses >= 0)).all():
            raise ValueError
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise DataError(
            f"judgments: the probabilities of {judge!r} on {coding.question!r} must be JSON "
            'objects such as {"1": 0.2, "2": 0.8}'
        ) from error
    codes, answers = pd.factorize(np.array(list(chain.from_iterable(parsed)), object))
    # What is given to an answer off the scale is left out, not moved to the nearest point.
    column = _points_of(coding, tuple(answers))[codes]
    row = np.repeat(np.arange(len(parsed)), list(map(len, parsed)))
    table = np.zeros((len(parsed), len(coding.points)))
    np.add.at(table, (row, column), masses * (column >= 0))
    return (table / table.sum(axis=1, keepdims=True))[of_row]


@lru_cache(maxsize=1)  # judges name the same answers
def _points_of(coding: Coding, answers: tuple[str, ...]) -> np.ndarray:
    """Returns each answer's position on the scale, or -1."""
    assert coding.points is not None
    numbers = coding.lookup(pd.Series(answers, dtype=object))
    return pd.Index(coding.points).get_indexer(pd.Index(numbers))
