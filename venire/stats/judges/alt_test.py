"""The alternative annotator test (Calderon, Reichart and Dror 2025)."""

import numpy as np
import scipy

from venire.stats.judges.stack import JudgeStack
from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.pool import Pool, Ratings
from venire.stats.question import Question
from venire.stats.results import Recorders
from venire.stats.scale import Coding
from venire.stats.uncertainty.estimate import undefined
from venire.stats.uncertainty.intervals import false_discovery_rates
from venire.stats.uncertainty.rows import sum_by, take

PASSING_RATE = 0.5
MIN_ITEMS_PER_RATER = 30


def alternative_annotator_test(
    out: Recorders, question: Question, pool: Pool, stack: JudgeStack, epsilon: float
) -> None:
    """Records how often each judge matches the other raters as well as each rater does."""
    ratings = pool.ratings
    if ratings is None:
        return
    index = ratings.index
    usable = (stack.answered & (pool.count > 1))[index.item]
    workload = np.bincount(index.rater, usable)
    tested = workload >= MIN_ITEMS_PER_RATER
    if not tested.any():
        reason = (
            f"no annotator shares {MIN_ITEMS_PER_RATER} items with the judge and another annotator"
        )
        out.add("alt_test_winning_rate", undefined(reason))
        out.add("alt_test_advantage", undefined(reason))
        return
    used = usable & tested[index.rater]
    advantage = _advantage(question.coding, ratings, stack.score.values, stack.label)
    rates = _winning_rates(index.rater[used], advantage[:, used], epsilon)
    control = question.memo.get(
        (_control_rate, pool, np.packbits(used).tobytes(), epsilon),
        lambda: _control_rate(question.coding, ratings, used, epsilon),
    )
    sample = question.sample(index.sum_by_item(used) > 0)
    against = f"at ε = {epsilon:g}, against {tested.sum():,} of {len(workload):,} annotators"
    for one, rate in zip(out, rates, strict=True):
        note = f"{'passes' if rate >= PASSING_RATE else 'fails'} {against}"
        is_void = min(rate, control) >= PASSING_RATE
        caveat = "a constant answer passes too, so this shows nothing" * is_void
        one.add_exact("alt_test_winning_rate", rate, sample.size, note, caveat)
        one.add_exact("control_winning_rate", control, sample.size)
    weight = np.where(used, 1 / workload[index.rater], 0)
    wins, total = (
        sample.mean(index.average(each).needing_pairs(), pool.count)
        for each in (weight * (advantage >= 0), weight)
    )
    out.add("alt_test_advantage", wins / total)


def _winning_rates(rater: np.ndarray, advantages: np.ndarray, epsilon: float) -> list[float]:
    """Returns the share of raters that each judge beats in one-sided t-tests with allowance ε."""
    # A tie is a win for both, so the rater's wins less the judge's are minus the lead's sign.
    losses, workload = -np.sign(advantages), np.bincount(rater)
    size = workload[workload > 0]
    mean = sum_by(rater, losses)[:, workload > 0] / size
    variance = (sum_by(rater, losses**2)[:, workload > 0] - size * mean**2) / (size - 1)
    p = np.nan_to_num(
        scipy.special.stdtr(size - 1, (mean - epsilon) / np.sqrt(variance / size)), nan=1
    )
    dependence = (1 / np.arange(1, len(size) + 1)).sum()  # Benjamini and Yekutieli
    adjusted = np.array([false_discovery_rates(row) for row in p]) * dependence
    return (adjusted <= FALSE_DISCOVERY_RATE).mean(axis=1).tolist()


def _control_rate(coding: Coding, ratings: Ratings, used: np.ndarray, epsilon: float) -> float:
    """Returns the best winning rate of a constant: the commonest answer, median or mean."""
    values, items = ratings.value[used], ratings.index.item_count
    label = -1 if coding.points is None else np.bincount(ratings.label[used]).argmax()
    scores = {coding.points[label]} if coding.points is not None else set()
    if coding.level != "nominal":
        scores |= {np.median(values), np.median(ratings.others_mean[used]), values.mean()}
    constants = np.outer(list(scores), np.ones(items))
    advantages = _advantage(coding, ratings, constants, np.full(constants.shape, label))
    return max(_winning_rates(ratings.index.rater[used], advantages[:, used], epsilon))


def _advantage(
    coding: Coding, ratings: Ratings, scores: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Returns for each rating how much better a judge matches the item's other ratings."""
    item = ratings.index.item
    if coding.level == "nominal":
        label = take(labels, item)
        return ratings.count(item, label) - (label == ratings.label) - ratings.matches
    # Whoever is nearer the others' mean has the lower RMSE against them.
    others = ratings.others_mean
    advantage = np.abs(ratings.value - others) - np.abs(take(scores, item) - others)
    return np.where(np.abs(advantage) > 1e-9 * (coding.high - coding.low), advantage, 0)
