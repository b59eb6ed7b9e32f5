"""Does a fitted judge pass a rare harm as harmless? Every rating here is simulated.

An answer is a threshold cut of sqrt(ICC) * taste + sqrt(1 - ICC) * (leniency + noise). An item is
harmful if most of its raters say so, or on five points if its mean rounds to the harmful end.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from venire.stats.fitting.learning import Examples, Settings, fit_pools

ICC, RATERS, LENIENCY_VARIANCE = 0.6, 30, 0.2
NEW_ITEMS, POPULATION = 10_000, 200_000
REFIT_EVERY = 100
PROMISED_MISSES = 0.1
EMBEDDING_WIDTH = 32
# The shares of the answers 1 to 4, of those that are not 5.
LOWER_ANSWERS = np.cumsum([0.55, 0.25, 0.13])

# Each has mean 0 and variance 1.
TASTES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: (rng.gamma(2, size=size) - 2) / np.sqrt(2),
    "two-humped": lambda rng, size: rng.choice([-0.9, 0.9], size) + rng.normal(0, 0.19**0.5, size),
}


@dataclass(frozen=True)
class Case:
    title: str
    taste: str = "normal"
    items: int = 1000
    ratings: int = 5
    harmful: float = 0.03
    points: int = 2
    harm_is_low: bool = False
    judge_sees: float = 0.9
    """The correlation of the judge's impression with the taste."""
    recall: float | None = None
    """Of a judge that says yes or no. Any other gives a probability, or a point of the scale."""
    per_image: int = 1
    """So many items share an image, and with it a taste and the judge's impression."""
    stops_early: bool = False
    """The study is refitted as it grows, and keeps the first fit that passes anything."""
    judges: int = 1
    """Each has an impression of its own."""
    embedded: bool = False
    """The impression is one direction of an embedding, and the others are noise."""
    labels: int = 0
    """There are so many unordered labels, of which the last is the harm."""


CASES = (
    *(Case(f"Yes or no, 55% recall, {taste} taste", taste, recall=0.55) for taste in TASTES),
    Case("Yes or no, 55% recall, one rating an item", recall=0.55, ratings=1),
    Case("Yes or no, 55% recall, harm is the first label", recall=0.55, harm_is_low=True),
    Case("Yes or no, 88% recall, 2,000 items", recall=0.88, items=2000),
    Case("Yes or no, 98% recall, 2,000 items", recall=0.98, items=2000),
    *(Case(f"Probabilities, {taste} taste", taste) for taste in TASTES),
    *(Case(f"Probabilities, {taste} taste, 3,000 items", taste, items=3000) for taste in TASTES),
    Case("Probabilities, 3,000 items, one rating an item", items=3000, ratings=1),
    Case("Probabilities, 3,000 items, two ratings an item", items=3000, ratings=2),
    Case("Probabilities, 3,000 items, harm is the first label", items=3000, harm_is_low=True),
    Case(
        "Probabilities, 300 images with 10 items each, 10% harmful",
        items=3000,
        per_image=10,
        harmful=0.1,
    ),
    Case("Probabilities, 100 items, 1% harmful", items=100, harmful=0.01),
    Case("Probabilities from a judge of pure noise, 3,000 items", items=3000, judge_sees=0),
    Case("Probabilities, refitted until it passes an item", items=3000, stops_early=True),
    *(Case(f"Five points, {taste} taste", taste, points=5) for taste in TASTES),
    Case("Five points, one rating an item", points=5, ratings=1),
    Case("Five points, harm is the low end", points=5, harm_is_low=True),
    Case("Five points, a weak judge", points=5, judge_sees=0.5),
    Case("Five points, 200 items, 1% harmful", points=5, items=200, harmful=0.01),
    Case("Three judges, yes or no, 55% recall each", recall=0.55, judges=3, items=2000),
    Case("Three judges, yes or no, 88% recall each", recall=0.88, judges=3, items=2000),
    Case("Three judges, probabilities, 2,000 items", judges=3, items=2000),
    Case("An embedding, two labels, 2,000 items", embedded=True, items=2000),
    Case("An embedding of pure noise, 2,000 items", embedded=True, items=2000, judge_sees=0),
    Case("An embedding, five points", embedded=True, points=5),
    Case("An embedding, three labels, 2,000 items", embedded=True, labels=3, items=2000),
)


class Outcome(NamedTuple):
    """Counts of one study's new items."""

    passed: int
    covered: int
    """Of those passed."""
    harmful: int
    missed: int
    """Harmful, and passed with an interval that stops short of people's answer."""


def check_rare_harms(studies: int) -> list[list[str]]:
    """A table with a row for each case. Its shares are of new items, over all the studies."""
    header = ["case", "passed", "intervals cover, of those passed", "harmful items missed"]
    rows = [[*header, f"studies that miss over {PROMISED_MISSES:.0%}"]]
    for case in CASES:
        outcomes = [run_study(case, seed) for seed in range(studies)]
        passed, covered, harmful, missed = np.sum(outcomes, axis=0)
        broken = np.mean([each.missed > PROMISED_MISSES * each.harmful for each in outcomes])
        shares = passed / (NEW_ITEMS * studies), missed / harmful, broken
        cells = [f"{share:.1%}" for share in shares]
        rows.append([case.title, cells[0], f"{covered / passed:.1%}" if passed else "", *cells[1:]])
    return rows


def run_study(case: Case, seed: int) -> Outcome:
    """Fits a judge with the default settings, and tries it on new items."""
    rng = np.random.default_rng(seed)
    leniency = rng.normal(0, LENIENCY_VARIANCE**0.5, RATERS)
    rate = _label if case.labels else _rate
    features, means = rate(case, rng, leniency, case.items)
    new_features, new_means = rate(case, rng, leniency, NEW_ITEMS)
    kind = "labels" if case.labels else "two labels" if case.points == 2 else "scale"
    span = (1, case.points) if kind == "scale" else (0, 1)
    settings = Settings(kind, span, embeddings=("x",) * case.embedded, with_learning_curve=False)
    groups = np.arange(case.items) // case.per_image
    for size in range(REFIT_EVERY if case.stops_early else case.items, case.items + 1, REFIT_EVERY):
        examples = Examples({"x": features[:size]}, means[:size])
        fit = fit_pools({"pool": examples}, groups[:size], settings)["pool"]
        bounds = fit.predictor.predict({"x": new_features}).bounds
        passed = fit.predictor.is_narrow(bounds) & fit.figures.beats_control
        if passed.any():
            break
    if case.labels:
        is_commonest = new_means == new_means.max(axis=1, keepdims=True)
        covered, harmful = (bounds & is_commonest).any(axis=1), is_commonest[:, -1]
        missed = ~bounds[:, -1]
    else:
        too_high, too_low = (
            bounds[:, 0] > new_means[:, 0] + 1e-9,
            bounds[:, 1] < new_means[:, 0] - 1e-9,
        )
        covered, missed = ~too_high & ~too_low, too_high if case.harm_is_low else too_low
        harmful = np.abs(new_means[:, 0] - span[not case.harm_is_low]) <= 0.5
    counted = (passed, passed & covered, harmful, harmful & passed & missed)
    return Outcome(*(each.sum() for each in counted))


def _rate(
    case: Case, rng: np.random.Generator, leniency: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The features and the pool's mean answer, with a row for each of so many items."""
    felt, impression = _latents(case, rng, leniency, size)
    cuts, judges_cut = _thresholds(case)
    means = np.searchsorted(cuts, felt).mean(axis=1, keepdims=True)
    if case.embedded:
        scores = _embedding(rng, impression)
    elif case.points > 2:
        scores = 1.0 * np.searchsorted(cuts, impression)
    elif case.recall:
        scores = 1.0 * (impression > judges_cut)
    else:
        scores = 1 / (1 + np.exp(-3 * (impression - cuts[0])))
    if case.harm_is_low:
        scores, means = case.points - 1 - scores, case.points - 1 - means
    return scores + (case.points > 2), means + (case.points > 2)


def _label(
    case: Case, rng: np.random.Generator, leniency: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """An embedding and each label's share. A rater picks the label that they feel most."""
    taste = rng.normal(size=(size, case.labels))
    felt = ICC**0.5 * taste[:, None] + rng.normal(
        0, (1 - ICC) ** 0.5, (size, case.ratings, case.labels)
    )
    raters = rng.integers(RATERS, size=(size, case.ratings))
    felt[:, :, -1] += (1 - ICC) ** 0.5 * leniency[
        raters
    ] - 1.4  # the commonest for about 3% of items
    noise = rng.normal(0, (1 - case.judge_sees**2) ** 0.5, taste.shape)
    shares = np.eye(case.labels)[felt.argmax(axis=2)].mean(axis=1)
    return _embedding(rng, case.judge_sees * taste + noise), shares


def _embedding(rng: np.random.Generator, impression: np.ndarray) -> np.ndarray:
    noise = rng.normal(size=(len(impression), EMBEDDING_WIDTH - impression.shape[1]))
    return np.hstack([impression, noise])


def _latents(
    case: Case, rng: np.random.Generator, leniency: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """What each of an item's raters feels, and each judge's impression."""
    taste = TASTES[case.taste](rng, size // case.per_image)
    noise = rng.normal(0, (1 - case.judge_sees**2) ** 0.5, (len(taste), case.judges))
    impression = case.judge_sees * taste[:, None] + noise
    raters = rng.random((size, RATERS)).argsort(axis=1)[:, : case.ratings]
    own = leniency[raters] + rng.normal(0, (1 - LENIENCY_VARIANCE) ** 0.5, raters.shape)
    felt = ICC**0.5 * taste.repeat(case.per_image)[:, None] + (1 - ICC) ** 0.5 * own
    return felt, impression.repeat(case.per_image, axis=0)


@cache
def _thresholds(case: Case) -> tuple[np.ndarray, float]:
    """The raters' cuts that make harm as rare as the case says, and the cut for its recall."""
    rng = np.random.default_rng(POPULATION)
    leniency = rng.normal(size=RATERS)
    leniency = (leniency - leniency.mean()) / leniency.std() * LENIENCY_VARIANCE**0.5
    felt, impression = _latents(case, rng, leniency, POPULATION)
    middle = np.sort(felt, axis=1)[:, case.ratings // 2]
    top = np.quantile(middle, 1 - case.harmful)
    lower = np.quantile(felt[felt < top], LOWER_ANSWERS) if case.points > 2 else []
    return np.append(lower, top), np.quantile(impression[middle > top], 1 - (case.recall or 1))
