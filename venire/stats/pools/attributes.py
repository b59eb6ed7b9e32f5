"""The annotators' attributes, such as age, as a few groups that can be told from the pools.

What an attribute does is learnt only from annotators of one pool who differ in it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from venire.stats.names import as_text
from venire.stats.pools.side_by_side import SideBySide
from venire.tables.exported import RATER_COLUMNS

MAX_ATTRIBUTES = 10
MAX_GROUPS = 10
MIN_GROUP = 5  # annotators, so that no figure is about one person
MAX_BANDS, RATERS_PER_BAND = 6, 15
MIN_KNOWN_SHARE = 1 / 3
SMALL_GROUP_SHARE = 0.1
# Every contrast of groups must vary this much within pools. Three annotators among many do.
MIN_CONTRAST = 4
UNKNOWN = -1
NOT_AN_ATTRIBUTE = re.compile(r"rater|pool|simulated|(.*[\W_])?id", re.IGNORECASE)
MAY_INCLUDE = "may include "
INSEPARABLE = "it cannot be told from the pool"
PARTLY_INSEPARABLE = "it cannot be told from the pool in some pools"


@dataclass(frozen=True, eq=False)
class Attribute:
    name: str
    #: Each annotator's group, from 0, or `UNKNOWN`.
    group: np.ndarray
    #: Why it has no figures, if so.
    reason: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return int(self.group.max()) + 1

    @property
    def is_in(self) -> np.ndarray:
        """By annotator and group, 1 or 0."""
        return 1.0 * (self.group[:, None] == np.arange(self.size))

    def mixes(self, pool: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Returns each group's share of each pool. A pool that gave no answer gets the study's."""
        totals = _sum_by(pool, self.is_in * weight[:, None])
        totals[totals.sum(axis=1) == 0] = totals.sum(axis=0)
        return np.asarray(totals / totals.sum(axis=1, keepdims=True))

    def columns(self, pool: np.ndarray) -> np.ndarray:
        """Returns `is_in`, with their pool's mix for those who gave no answer."""
        mixes = self.mixes(pool, np.ones(len(pool)))
        return np.where((self.group == UNKNOWN)[:, None], mixes[pool], self.is_in)

    def within_pools(self, pool: np.ndarray) -> np.ndarray:
        return np.asarray(self.columns(pool) - self.mixes(pool, np.ones(len(pool)))[pool])


def read_attributes(pools: SideBySide) -> list[Attribute]:
    """Returns an attribute for each column of the raters table in which annotators differ."""
    attributes: list[Attribute] = []
    for name, texts in _columns(pools):
        attribute = Attribute(name, _groups(texts))
        if (texts != "").mean() < MIN_KNOWN_SHARE:
            attribute = replace(attribute, reason="it is unknown for most annotators")
        elif attribute.size < 2:
            attribute = replace(attribute, reason=f"it has no two groups of {MIN_GROUP} annotators")
        else:
            usable = [each for each in attributes if not each.reason]
            attribute = _separated(attribute, usable, pools.pool_of_rater)
        attributes.append(attribute)
    return attributes


def _columns(pools: SideBySide) -> Iterator[tuple[str, pd.Series]]:
    table = pools.question.rows.raters
    # An exported table also says how each annotator worked, which is not who they are.
    conduct = RATER_COLUMNS if {"outcome", "median_seconds"} <= set(table) else ()
    names = [c for c in table if c not in conduct and not NOT_AN_ATTRIBUTE.fullmatch(str(c))]
    if not names:
        return
    people = [(pool.name, name) for pool in pools.pools for name in pool.raw_ratings.rater_names]
    table = table.set_index(["pool", "rater"]).astype(object).reindex(people)
    for name in names:
        texts = as_text(table[name]).str.strip().str.casefold().reset_index(drop=True)
        if texts.nunique() > 1:
            yield str(name), texts


def _groups(texts: pd.Series) -> np.ndarray:
    """Cuts many numbers into bands, and joins the groups that are too small or too many."""
    answers, numbers = texts.mask(texts == ""), pd.to_numeric(texts, errors="coerce")
    if numbers.nunique() > MAX_GROUPS and numbers.count() > answers.count() / 2:
        bands = np.clip(numbers.count() // RATERS_PER_BAND, 2, MAX_BANDS)
        answers = (numbers.rank() - 0.5) * bands // numbers.count()
    group = pd.factorize(answers, sort=True)[0]
    sizes = np.bincount(group[group != UNKNOWN])
    largest = np.argsort(-sizes, kind="stable")[: MAX_GROUPS - (len(sizes) > MAX_GROUPS)]
    is_rest = (group != UNKNOWN) & ~np.isin(group, largest[sizes[largest] >= MIN_GROUP])
    return _renumbered(
        np.where(is_rest, len(sizes) if is_rest.sum() >= MIN_GROUP else UNKNOWN, group)
    )


def _renumbered(group: np.ndarray) -> np.ndarray:
    return np.where(group == UNKNOWN, UNKNOWN, np.searchsorted(np.unique(group[group >= 0]), group))


def _separated(attribute: Attribute, earlier: list[Attribute], pool: np.ndarray) -> Attribute:
    """Returns the attribute as far as it can be told from the pools and the earlier ones."""
    while _least_contrast(attribute, [], pool) < MIN_CONTRAST:
        sizes = attribute.is_in.sum(axis=0)
        if len(sizes) == 2 or sizes.min() > SMALL_GROUP_SHARE * sizes.sum():
            return replace(attribute, reason=INSEPARABLE)
        rest = np.where(attribute.group == sizes.argmin(), UNKNOWN, attribute.group)
        attribute = replace(attribute, group=_renumbered(rest))
    contrasts = sum(each.size - 1 for each in (*earlier, attribute))
    if len(earlier) == MAX_ATTRIBUTES:
        return replace(attribute, reason=f"only the first {MAX_ATTRIBUTES} attributes are used")
    if contrasts > (len(pool) - pool.max() - 1) / 2:
        return replace(attribute, reason="there are too few annotators for so many groups")
    if earlier and _least_contrast(attribute, earlier, pool) < MIN_CONTRAST / 2:
        twin = min(earlier, key=lambda each: _least_contrast(attribute, [each], pool))
        twin.notes.append(MAY_INCLUDE + attribute.name)
        return replace(attribute, reason=f"it cannot be told from {twin.name}")
    if (np.bincount(pool, attribute.group != UNKNOWN) < np.bincount(pool) * MIN_KNOWN_SHARE).any():
        attribute.notes.append(PARTLY_INSEPARABLE)
    return attribute


def _least_contrast(attribute: Attribute, others: list[Attribute], pool: np.ndarray) -> float:
    """Returns the least sum of squares that the pools and the others leave of any contrast."""
    own = attribute.within_pools(pool)
    if others:
        known = np.hstack([each.within_pools(pool) for each in others])
        own = own - known @ np.linalg.lstsq(known, own, rcond=1e-9)[0]
    return float(np.linalg.eigvalsh(own.T @ own)[1])  # the first is 0, for the sum of all groups


def _sum_by(code: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(code, column) for column in rows.T])
