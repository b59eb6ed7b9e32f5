"""Simulated studies of many pools, whose annotators have ages. They share no code with Venire."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.validity.worlds import EVEN, draw

AGES = np.array(["young", "middle", "old"])


@dataclass(frozen=True)
class Cultures:
    """An opinion is a sum of independent parts, and each number here is one part's variance.

    A sequence has an entry for each pool, and repeats if it is too short.
    """

    pools: int = 12
    items: int = 150
    raters: int = 15
    per_item: int = 3
    shape: str = "normal"
    item: float = 0.55
    #: The taste of a bloc of pools, which pools belong to which, and a pool's own taste.
    bloc_taste: float = 0
    blocs: Sequence[int] = (0,)
    pool_taste: float = 0
    pool_leniency: float = 0
    #: Age counts −1, 0 or 1, so these are the variances that the old and the young add.
    age_taste: float = 0
    age_leniency: float = 0
    #: The shares of the three ages. None leaves the ages unknown.
    ages: Sequence[Sequence[float]] | None = None
    #: How much more widely the old spread their answers, and the young less.
    age_spread: float = 0
    annotator: float = 0.1
    annotator_taste: float = 0
    noise: Sequence[float] = (0.35,)
    #: The standard deviation of the log of an item's noise.
    ambiguity: float = 0
    #: The shares of the answers. None leaves opinions as they are.
    shares: Sequence[Sequence[float]] | None = (EVEN,)

    def study(self, random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Returns the ratings, and the annotators' ages."""
        common, of_age, *traits = draw(self.shape, (5, self.items), random)
        of_blocs = draw(self.shape, (max(self.blocs) + 1, self.items), random)
        unclear = np.exp(self.ambiguity * random.normal(size=(self.items, 1)) - self.ambiguity**2)
        ratings, raters = [], []
        for pool, (name, leniency) in enumerate(zip(self.names, self._leniencies, strict=True)):
            who = random.random((self.items, self.raters)).argsort(axis=1)[:, : self.per_item]
            age = random.choice([-1, 0, 1], self.raters, p=_of(self.ages or [None], pool))
            taste = (
                np.sqrt(self.item) * common
                + np.sqrt(self.bloc_taste) * of_blocs[_of(self.blocs, pool)]
            )
            taste += np.sqrt(self.pool_taste) * random.normal(size=self.items)
            with_age = np.sqrt(self.age_taste) * of_age + np.sqrt(self.age_leniency)
            opinion = taste[:, None] + leniency + age[who] * with_age[:, None]
            opinion += np.sqrt(self.annotator) * random.normal(size=self.raters)[who]
            weights = np.sqrt(self.annotator_taste / 3) * random.normal(size=(self.raters, 3))
            opinion += np.einsum("ikf,fi->ik", weights[who], traits)
            opinion += np.sqrt(_of(self.noise, pool)) * unclear * random.normal(size=who.shape)
            opinion *= 1 + self.age_spread * age[who]
            columns = {"item": np.repeat(range(self.items), self.per_item), "rater": who.ravel()}
            values = self._answers(opinion.ravel(), pool)
            ratings.append(pd.DataFrame(columns | {"pool": name, "value": values}))
            raters.append(
                pd.DataFrame({"rater": range(self.raters), "pool": name, "age": AGES[age + 1]})
            )
        table = pd.concat(ratings, ignore_index=True).assign(question="q", simulated=True)
        return table, pd.concat(raters) if self.ages else None

    @property
    def names(self) -> list[str]:
        return [f"p{number:02}" for number in range(self.pools)]

    @property
    def _leniencies(self) -> np.ndarray:
        steps = np.linspace(-1, 1, self.pools)
        return np.sqrt(self.pool_leniency) * steps / steps.std(ddof=1)

    def _answers(self, opinions: np.ndarray, pool: int) -> np.ndarray:
        """Cuts opinions where a normal one would give the pool's shares of answers."""
        if self.shares is None:
            return opinions
        variance = self.item + self.bloc_taste + self.pool_taste + self.annotator
        variance += self.annotator_taste + _of(self.noise, pool)
        cuts = np.sqrt(variance) * ndtri(np.cumsum(_of(self.shares, pool))[:-1])
        return np.searchsorted(cuts, opinions) + 1

    def true_shares(self) -> dict[str, float]:
        """The shares of the variance of uncut opinions, where there are no blocs."""
        mixes = np.array([_of(self.ages or [(0, 1, 0)], pool) for pool in range(self.pools)])
        means, squares = mixes @ [-1, 0, 1], mixes @ [1, 0, 1]
        together = np.outer(means, means)[~np.eye(self.pools, dtype=bool)].mean()
        parts = {
            "variance_item": self.item + self.age_taste * together,
            "variance_pool_leniency": self.pool_leniency,
            "variance_pool_taste": self.pool_taste,
            "variance_attribute_leniency": self.age_leniency * (squares.mean() - together),
            "variance_attribute_taste": self.age_taste * (squares.mean() - together),
            "variance_annotator": self.annotator,
            "variance_noise": self.annotator_taste + np.mean(self.noise),
        }
        return {metric: part / sum(parts.values()) for metric, part in parts.items()}


def _of(values: Sequence[Any], pool: int) -> Any:
    return values[pool % len(values)]
