"""Simulated studies that break the analysis's assumptions. They share no code with Venire.

An answer is a threshold cut of √ICC × taste + √(1 − ICC) × (leniency + noise).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

EVEN = (0.08, 0.24, 0.36, 0.24, 0.08)
CEILING_60 = (0.02, 0.04, 0.1, 0.24, 0.6)
CEILING_75 = (0.01, 0.03, 0.06, 0.15, 0.75)
EXTREME = (0.35, 0.1, 0.1, 0.1, 0.35)
MIDDLE = (0.02, 0.13, 0.7, 0.13, 0.02)
SHAPES = ("normal", "skewed", "two-humped")


def flags(share: float) -> tuple[float, float]:
    return 1 - share, share


@dataclass(frozen=True)
class Pool:
    """`shares` are those of each answer. `leniency` and `own_taste` are parts of the noise."""

    name: str
    shares: tuple[float, ...] = EVEN
    icc: float = 0.6
    raters: int = 30
    per_item: int = 5
    leniency: float = 0.2
    own_taste: float = 0.0
    #: The share of ratings that are random draws from the pool's answers.
    lapses: float = 0.0
    #: The standard deviation of the log of an item's noise. All pools find the same items unclear.
    ambiguity: float = 0.0


def draw(shape: str, size: int | tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """Numbers with mean 0 and variance 1. The skewed ones have a skewness of 1.4."""
    if shape == "skewed":
        return (random.gamma(2, size=size) - 2) / np.sqrt(2)
    if shape == "two-humped":
        return 0.9 * random.choice([-1, 1], size) + np.sqrt(0.19) * random.normal(size=size)
    return random.normal(size=size)


@cache
def cuts(shape: str, correlation: float, icc: float, shares: tuple[float, ...]) -> np.ndarray:
    """The thresholds that give these shares of answers in the population."""
    random = np.random.default_rng(0)
    taste = World(400_000, shape, correlation, random, pools=1).tastes[0]
    return np.quantile(blur(taste, np.sqrt(icc), random), np.cumsum(shares)[:-1])


def blur(signal: np.ndarray, accuracy: float, random: np.random.Generator) -> np.ndarray:
    return accuracy * signal + np.sqrt(1 - accuracy**2) * random.normal(size=signal.shape)


class World:
    """The items of one study, and each pool's hidden taste for them."""

    def __init__(
        self,
        items: int,
        shape: str,
        correlation: float,
        random: np.random.Generator,
        *,
        pools: int = 2,
        source: Callable[[], np.ndarray] | None = None,
    ) -> None:
        """`source` draws a number for each item, where items are not independent."""
        self.shape, self.correlation, self.random = shape, correlation, random
        self.size = items
        self.source = source or (lambda: draw(shape, items, random))
        self.common = self.source()
        self.tastes = [self.taste(1 - correlation) for _ in range(pools)]

    @property
    def names(self) -> np.ndarray:
        return np.char.add("i", np.arange(self.size).astype(str))

    @cached_property
    def unclearness(self) -> np.ndarray:
        return self.random.normal(size=self.size)

    def taste(self, own: float) -> np.ndarray:
        return np.sqrt(1 - own) * self.common + np.sqrt(own) * self.source()

    def blend(self, lean: float) -> np.ndarray:
        """The first two tastes, with the weight `lean` on the first."""
        spread = np.sqrt(1 - 2 * lean * (1 - lean) * (1 - self.correlation))
        return (lean * self.tastes[0] + (1 - lean) * self.tastes[1]) / spread

    def ratings(self, *pools: Pool, question: str = "q") -> pd.DataFrame:
        tables = [self._rate(pool, index) for index, pool in enumerate(pools)]
        return pd.concat(tables, ignore_index=True).assign(question=question, simulated=True)

    def _rate(self, pool: Pool, index: int) -> pd.DataFrame:
        random, taste = self.random, self.tastes[index]
        first = random.integers(pool.raters, size=(self.size, 1))
        if pool.raters > 1000:  # a population: nobody rates twice
            rater = (first + np.arange(pool.per_item)) % pool.raters
        else:
            rater = random.random((self.size, pool.raters)).argsort(axis=1)[:, : pool.per_item]
        noise = np.sqrt(pool.leniency) * random.normal(size=pool.raters)[rater]
        noise += np.sqrt(1 - pool.leniency - pool.own_taste) * random.normal(size=rater.shape)
        if pool.own_taste:
            weights = random.normal(size=(pool.raters, 3))[rater]
            noise += np.sqrt(pool.own_taste / 3) * np.einsum("ikf,fi->ik", weights, self._traits())
        if pool.ambiguity:
            noise *= np.exp(pool.ambiguity * self.unclearness - pool.ambiguity**2)[:, None]
        hidden = np.sqrt(pool.icc) * taste[:, None] + np.sqrt(1 - pool.icc) * noise
        lapse = random.random(rater.shape) < pool.lapses
        hidden[lapse] = random.choice(hidden.ravel(), lapse.sum())
        answers = np.searchsorted(cuts(self.shape, self.correlation, pool.icc, pool.shares), hidden)
        return pd.DataFrame(
            {
                "item": np.repeat(self.names, pool.per_item),
                "rater": np.char.add("r", rater.ravel().astype(str)),
                "pool": pool.name,
                "value": answers.ravel() + (len(pool.shares) > 2),
            }
        )

    def _traits(self) -> np.ndarray:
        """Each rater has a weight of their own on what the tastes share, on how they part, and on
        something else."""
        traits = np.array([sum(self.tastes[:2]), self.tastes[0] - self.tastes[-1], self.source()])
        return traits / np.maximum(traits.std(axis=1, keepdims=True), 1e-9)

    def judge(self, name: str, scores: np.ndarray, question: str = "q") -> pd.DataFrame:
        """A score of NaN is a failure."""
        columns = {"item": self.names, "judge": name, "question": question, "value": scores}
        return pd.DataFrame(columns).assign(simulated=True)


def on_scale(opinion: np.ndarray, pool: Pool, *, whole: bool = False) -> np.ndarray:
    """A judge's standardised opinion as an answer to the pool's question."""
    if len(pool.shares) == 2:
        return 1.0 * (opinion > 1.3) if whole else 1 / (1 + np.exp(3 - 1.5 * opinion))
    scores = np.clip(3.2 + 0.7 * opinion, 1, 5)
    return scores.round() if whole else scores
