"""How many of a pool's annotators a judge is worth."""

import numpy as np

from venire.stats.correlation import MIN_ITEMS, pearson, standardise
from venire.stats.judges.stack import JudgeStack
from venire.stats.pool import Pool, Ratings
from venire.stats.pools.reliability import MIN_RELIABILITY, pool_scores
from venire.stats.question import Judge, Question
from venire.stats.results import Recorders
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.intervals import WORTH
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample
from venire.stats.uncertainty.rows import as_value, label_shares, take


def describe_worth(out: Recorders, question: Question, pool: Pool, stack: JudgeStack) -> None:
    """Records each judge's worth, ρ(1 − ρ₁) / (ρ₁(1 − ρ)): Spearman and Brown's formula, inverted.

    ρ is the judge's squared noise-corrected correlation, and ρ₁ one annotator's reliability.
    """
    sample = question.sample(pool.rated & stack.answered)
    by_kind = _of_scores if question.coding.has_means else _of_labels
    correlation, reliability = by_kind(sample, pool, stack)
    if reliability.value > 1 - 1e-9:
        reliability = undefined(f"the annotators of {pool.name} never disagree", sample.size)
    out.add("annotators_worth", combine(_transformed_worth, reliability, correlation), WORTH)


def _transformed_worth(reliability: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """Returns ±√(worth / (1 + worth)), with the sign of the correlation."""
    noise = np.maximum(1 - reliability, 1e-9)
    total = correlation**2 * noise + reliability * (1 - correlation**2)
    return correlation * np.sqrt(noise / np.maximum(total, noise / 4))


def pool_correlation(
    question: Question, sample: Sample, pool: Pool, judge: Judge | JudgeStack
) -> Estimate:
    """Returns a judge's plain correlation with a pool; 0 if it always gives the same answer."""
    if sample.size < MIN_ITEMS:
        return undefined(f"fewer than {MIN_ITEMS} items in common", sample.size)
    if judge.scores_on(sample).why_flat:
        return _zero(sample)
    if question.coding.has_means:
        return pearson(pool_scores(pool, sample), judge.scores_on(sample))
    labels = _Labels(sample, pool.raw_ratings)
    return combine(standardise, *labels.with_judge(judge), labels.variance)


def _zero(sample: Sample) -> Estimate:
    return sample.mean(ItemValues(np.zeros(len(sample.chosen))))


def _of_scores(sample: Sample, pool: Pool, stack: JudgeStack) -> tuple[Estimate, Estimate]:
    """Returns the judge's noise-corrected correlation, and one annotator's reliability."""
    people, scores = pool_scores(pool, sample), stack.scores_on(sample)
    variances = people.true_variance, people.within_variance
    reliability = combine(lambda true, noise: true / (true + noise), *variances)
    return _zero(sample) if scores.why_flat else people.disattenuated_with(scores), reliability


def _of_labels(sample: Sample, pool: Pool, stack: JudgeStack) -> tuple[Estimate, Estimate]:
    ratings, paired = pool.raw_ratings, sample.chosen & (pool.count > 1)
    if paired.sum() < MIN_ITEMS:
        reason = f"fewer than {MIN_ITEMS} judged items have two ratings"
        return (undefined(reason, sample.size),) * 2
    labels = _Labels(sample, ratings)
    agreement = sample.mean(ratings.index.average_pairs(ratings.matches), paired)
    signal = combine(lambda same, variance: same - 1 + variance, agreement, labels.variance)
    reliability, count = signal / labels.variance, pool.count[sample.chosen].mean()
    if not count * reliability.value / (1 + (count - 1) * reliability.value) >= MIN_RELIABILITY:
        reason = f"the labels of {pool.name} are almost all noise"
        return (undefined(reason, sample.size),) * 2
    if stack.scores_on(sample).why_flat:
        return _zero(sample), reliability
    return combine(standardise, *labels.with_judge(stack), signal), reliability


class _Labels:
    """Variances and covariances of unordered labels: the sums over a 0-or-1 score for each label.

    A covariance is then agreement less chance agreement. Chance varies to first order.
    """

    def __init__(self, sample: Sample, ratings: Ratings) -> None:
        self.sample, self.index, self.label = sample, ratings.index, ratings.label
        self.weights = (sample.chosen / self.index.per_item)[self.index.item] / sample.size
        shares = np.bincount(self.label, self.weights)
        self.variance = self._gini_simpson(self.index.average(shares[self.label]))

    def _gini_simpson(self, commonness: ItemValues) -> Estimate:
        chance = self.sample.mean(commonness)
        return combine(lambda each: 1 - (2 * each - chance.value), chance)

    def with_judge(self, judge: Judge | JudgeStack) -> tuple[Estimate, Estimate]:
        """Returns the judge's covariance with the pool, and its own variance."""
        width = max(self.label.max(), judge.label.max()) + 1
        theirs = np.bincount(self.label, self.weights, width)
        own = label_shares(judge.label[..., self.sample.chosen], width)
        is_hit = self.label == take(judge.label, self.index.item)
        hits = self.index.average(is_hit - take(own, self.label))
        covariance = self.sample.mean(hits - theirs[judge.label] + as_value(np.vecdot(own, theirs)))
        commonness = np.take_along_axis(own, judge.label, axis=-1)
        return covariance, self._gini_simpson(ItemValues(commonness))
