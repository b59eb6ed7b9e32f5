"""The points of a numeric scale that nobody declared.

A judge's answer is the point nearest its number. So the points must take in what judges said too,
or an answer that no rater gave would be read as one that they did.
"""

from dataclasses import dataclass

import numpy as np

MAX_POINTS = 21  # more distinct numbers than this, undeclared, are taken as continuous
MAX_DECIMALS = 3
SHORT_SCALE = 10  # whole answers from 0 to this are taken to go in steps of one


@dataclass(frozen=True)
class Said:
    """`named` are answers or have probabilities; `unnamed` holds each judge's bare scores."""

    named: np.ndarray
    unnamed: list[np.ndarray]

    @property
    def numbers(self) -> np.ndarray:
        return np.concatenate([self.named, *self.unnamed])

    def answers(self, decimals: int) -> np.ndarray:
        """Bare scores are answers, not expected values, if none is finer than the ratings."""
        plain = [scores for scores in self.unnamed if _is_round(scores, decimals)]
        return np.concatenate([self.named, *plain])


def nominal_points(rated: np.ndarray, said: Said) -> np.ndarray:
    """Between two answers, a judge's number is a probability. Beyond them it is another answer."""
    numbers = said.numbers
    beyond = numbers[np.abs(numbers - numbers.clip(rated[0], rated[-1])) > 1e-6]
    return np.union1d(rated, np.concatenate([said.answers(0), beyond.round()]))


def ordered_points(rated: np.ndarray, said: Said) -> np.ndarray | None:
    """Evenly spaced points if a few suffice, else the rated ones if judges keep to those."""
    if len(rated) > MAX_POINTS:
        return None
    decimals = next((each for each in range(MAX_DECIMALS) if _is_round(rated, each)), MAX_DECIMALS)
    # Ratings of 0, 0.5 and 1 show the scale's step, so a judge's 0.3 is a score and no new point.
    shows_step = len(rated) > 2 and np.ptp(np.diff(rated)) < 1e-9
    answers = np.union1d(rated, said.named if shows_step else said.answers(decimals))
    if (points := _even_points(answers, said.numbers)) is not None:
        return points
    slack = np.diff(rated).min() / 2 if len(rated) > 1 else 0
    stray = np.min([np.abs(said.numbers - point) for point in rated], axis=0) > slack
    return rated if len(answers) == len(rated) and not stray.any() else None


def _even_points(answers: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
    """Add the points that nobody chose: those in between, and those that scores reach."""
    decimals = next((each for each in range(MAX_DECIMALS + 1) if _is_round(answers, each)), None)
    if decimals is None:
        return None
    ticks = np.round(answers * 10**decimals).astype(int)
    is_short = decimals == 0 and 0 <= ticks[0] <= ticks[-1] <= SHORT_SCALE
    step = 1 if is_short else np.gcd.reduce(np.diff(ticks)) or 1
    steps = np.round((np.concatenate([ticks, scores * 10**decimals]) - ticks[0]) / step)
    if np.ptp(steps) >= MAX_POINTS:
        return None
    points = (ticks[0] + step * np.arange(steps.min(), steps.max() + 1)) / 10**decimals
    return points if np.isin(answers, points).all() else None


def _is_round(numbers: np.ndarray, decimals: int) -> bool:
    return bool((numbers.round(decimals) == numbers).all())
