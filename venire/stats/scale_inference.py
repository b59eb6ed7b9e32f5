"""Works out a question's coding from its declared scale and its answers.

A judge's answer is the point nearest its number. So the points of an undeclared scale must take in
what judges judges too, or an answer that no rater gave would be read as one that they did.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire.stats.errors import DataError
from venire.stats.names import as_text
from venire.stats.scale import (
    MAX_MAGNITUDE,
    MAX_POINTS,
    Coding,
    Scale,
    answer_text,
    as_labels,
    as_numbers,
)

MAX_LABELS = 1000
PROBABILITY_KEY = re.compile(r'"([^"]{1,30})"\s*:')
MAX_DECIMALS = 3
SHORT_SCALE = 10  # whole answers from 0 to this are taken to go in steps of one
NO_JUDGMENTS, NO_NORMS = pd.DataFrame(columns=["judge", "value"]), pd.Series(dtype=float)


@dataclass(frozen=True)
class JudgeNumbers:
    """What judges gave: `named` answers or keys of probabilities, and each one's bare scores."""

    named: np.ndarray
    unnamed: list[np.ndarray]

    @property
    def numbers(self) -> np.ndarray:
        return np.concatenate([self.named, *self.unnamed])

    def answers(self, decimals: int) -> np.ndarray:
        """Returns the answers. Bare scores count if none is finer than the ratings."""
        plain = [scores for scores in self.unnamed if _is_round(scores, decimals)]
        return np.concatenate([self.named, *plain])


def infer_coding(
    question: str,
    scale: Scale | None,
    level: str | None,
    rated: pd.Series,
    judged: pd.DataFrame = NO_JUDGMENTS,
    norm_means: pd.Series = NO_NORMS,
) -> Coding:
    """Returns the declared scale, completed from the ratings and the judgments with a score."""
    declared = scale.values if scale else None
    level = scale.level if scale else level
    answers = pd.Series(declared) if declared else pd.Series(rated.unique())
    if answers.empty and norm_means.empty:
        answers = pd.Series(judged["value"].unique())
    numbers = as_numbers(answers)
    if np.isnan(numbers).any() or (declared and isinstance(declared[0], str)):
        if declared:
            return _label_coding(question, level or "nominal", tuple(as_labels(answers)))
        return _unordered_coding(question, level, answers, judged["value"])
    return _number_coding(question, level or "ordinal", bool(declared), numbers, judged, norm_means)


def _number_coding(
    question: str,
    level: str,
    declared: bool,
    numbers: np.ndarray,
    judged: pd.DataFrame,
    norm_means: pd.Series,
) -> Coding:
    if declared:
        given = [as_numbers(judged[column]) for column in ("value", "answer") if column in judged]
        scores = np.concatenate([*given, norm_means.to_numpy(float)])
        scores = scores[np.abs(scores) <= MAX_MAGNITUDE]  # `encode` refuses the rest
        coding = _declared_coding(question, level, np.unique(numbers), scores)
    elif len(norm_means) and level == "nominal":
        raise DataError(f"{question!r} has norms, which are means, so its level cannot be nominal")
    elif len(norm_means) or not len(numbers):
        known = np.concatenate([numbers, norm_means.to_numpy(float)]).tolist() or [0.0]
        coding = Coding(question, level, None, None, min(known), max(known))
    else:
        coding = _observed_coding(question, level, np.unique(numbers), judged)
    if level == "ratio" and coding.low < 0:
        raise DataError(f"{question!r} has negative answers, which a ratio scale cannot have")
    return coding


def _declared_coding(question: str, level: str, points: np.ndarray, scores: np.ndarray) -> Coding:
    low, high = points[0], points[-1]
    outside = scores[np.abs(scores - scores.clip(low, high)) > 1e-6 * (high - low)]
    if len(outside):
        raise DataError(
            f"{len(outside):,} judgments or norms of {question!r} are off its scale "
            f"({low:g} to {high:g}); the first is {outside[0]:g}"
        )
    return Coding(question, level, points, None, low, high)


def _observed_coding(question: str, level: str, rated: np.ndarray, judged: pd.DataFrame) -> Coding:
    if np.abs(rated).max() > MAX_MAGNITUDE:  # `encode` refuses these
        return Coding(question, level, None, None, rated[0], rated[-1])
    points = (_nominal_points if level == "nominal" else _ordered_points)(
        rated, _judge_numbers(judged)
    )
    if points is None:
        return Coding(question, level, None, None, rated[0], rated[-1])
    _limit_labels(question, len(points))
    return Coding(question, level, points, None, points[0], points[-1])


def _judge_numbers(judged: pd.DataFrame) -> JudgeNumbers:
    scores = as_numbers(judged["value"])
    stated = as_numbers(judged["answer"]) if "answer" in judged else np.full(len(judged), np.nan)
    texts = as_text(judged["probabilities"]).tolist() if "probabilities" in judged else []
    keys = pd.Series(list(set(PROBABILITY_KEY.findall("".join(texts)))), dtype=object)
    named = np.concatenate([stated, as_numbers(keys)])
    bare = np.isnan(stated) & (np.abs(scores) <= MAX_MAGNITUDE)
    by_judge = pd.Series(scores[bare]).groupby(judged["judge"].to_numpy()[bare])
    return JudgeNumbers(
        np.unique(named[np.abs(named) <= MAX_MAGNITUDE]), [each.unique() for _, each in by_judge]
    )


def _unordered_coding(
    question: str, level: str | None, answers: pd.Series, judged: pd.Series
) -> Coding:
    example = answer_text(answers[np.isnan(as_numbers(answers))].iloc[0])
    if not all(isinstance(answer, str) for answer in answers):
        raise DataError(f"{question!r} mixes numbers and labels, such as {example!r:.62}")
    if level not in (None, "nominal"):
        raise DataError(
            f"{question!r} has labels, such as {example!r:.62}, in no known order, so its level "
            f"cannot be {level}; declare their order or use nominal"
        )
    # A judge may choose a label that no rater chose.
    labels = {*answers, *(answer for answer in judged.unique() if isinstance(answer, str))}
    return _label_coding(question, "nominal", tuple(sorted(labels)))


def _label_coding(question: str, level: str, labels: tuple[str, ...]) -> Coding:
    _limit_labels(question, len(labels))
    points = np.arange(len(labels), dtype=float) + (len(labels) > 2)
    return Coding(question, level, points, labels, points[0], points[-1])


def _limit_labels(question: str, count: int) -> None:
    if count > MAX_LABELS:
        raise DataError(
            f"{question!r} has {count:,} different labels and the limit is {MAX_LABELS:,}; "
            "leave out questions with free text"
        )


def _nominal_points(rated: np.ndarray, judges: JudgeNumbers) -> np.ndarray:
    """Returns the rated codes and the judges'. A fraction between two codes is a probability."""
    numbers = judges.numbers
    beyond = numbers[np.abs(numbers - numbers.clip(rated[0], rated[-1])) > 1e-6]
    return np.union1d(rated, np.concatenate([judges.answers(0), beyond.round()]))


def _ordered_points(rated: np.ndarray, judges: JudgeNumbers) -> np.ndarray | None:
    """Returns evenly spaced points if a few suffice, else the rated ones if judges keep to them."""
    if len(rated) > MAX_POINTS:
        return None
    decimals = next((each for each in range(MAX_DECIMALS) if _is_round(rated, each)), MAX_DECIMALS)
    # Ratings of 0, 0.5 and 1 show the scale's step, so a judge's 0.3 is a score and no new point.
    shows_step = len(rated) > 2 and np.ptp(np.diff(rated)) < 1e-9
    answers = np.union1d(rated, judges.named if shows_step else judges.answers(decimals))
    if (points := _even_points(answers, judges.numbers)) is not None:
        return points
    slack = np.diff(rated).min() / 2 if len(rated) > 1 else 0
    stray = np.min([np.abs(judges.numbers - point) for point in rated], axis=0) > slack
    return rated if len(answers) == len(rated) and not stray.any() else None


def _even_points(answers: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
    """Adds the points that nobody chose: those in between, and those that scores reach."""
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
