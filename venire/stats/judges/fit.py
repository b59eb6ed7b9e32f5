"""How close a judge is to one pool, and how close one more of its raters would be."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from venire.stats.correlation import MIN_ITEMS, Scores, is_constant, pearson, spearman, standardise
from venire.stats.judges.majority import judge_against_majority, rater_against_majority
from venire.stats.judges.stack import JudgeStack, with_label
from venire.stats.memo import memoized
from venire.stats.pool import Pool, Ratings
from venire.stats.pools.leniency import leniency_margin
from venire.stats.pools.reliability import pool_scores
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder, Recorders
from venire.stats.scale import Coding
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample
from venire.stats.uncertainty.rows import take


@memoized
def mae(judge: Scores, pool: Scores) -> Estimate:
    """Returns the mean absolute error of a judge's scores against a pool's item means."""
    return pool.sample.mean(abs(judge.values - pool.values))


@memoized
def bias(judge: Scores, pool: Scores) -> Estimate:
    return judge.mean - pool.mean


def compression(judge: Scores, pool: Scores) -> Estimate:
    """Returns the standard deviation of a judge's scores over that of a pool's item means."""
    if pool.why_flat:
        return undefined(pool.why_flat, pool.sample.size)
    return combine(lambda ratio: np.sqrt(np.maximum(ratio, 0)), judge.variance / pool.variance)


def top_two_share(coding: Coding, judge: Judge | JudgeStack, sample: Sample) -> Estimate:
    """Returns the share of answers on the two highest points. Halfway to the third is out."""
    assert coding.points is not None
    on_top = np.where(
        judge.label >= 0,
        judge.label >= len(coding.points) - 2,
        judge.score.values > coding.points[-2],
    )
    return sample.mean(ItemValues(1.0 * on_top)).noting(coding.top_two_note)


def describe_judges(out: Recorders, question: Question, stack: JudgeStack) -> None:
    for some, alike in stack.split(out, attrgetter("asked")):
        _describe_failures(some, question, alike.judges)
    name = stack.judges[0].name  # one that answers nothing, or always alike, is alone in its stack
    sample = question.sample(stack.answered, f"{name} answered no item")
    if question.coding.has_means:
        out.add("mean", sample.mean(stack.score))
    if question.coding.has_top_two:
        out.add("top_two_share", top_two_share(question.coding, stack, sample))
    if sample.size > 1 and is_constant(sample.of(stack.score)):
        out[0].warn("no_variance", f"{name} gives every item the same answer.")


def _describe_failures(out: Recorders, question: Question, judges: Sequence[Judge]) -> None:
    """Records the failure rates of judges who were asked about the same items."""
    failed = ItemValues(1.0 * ~np.array([each.answered | each.abstained for each in judges]))
    counts = [", ".join(f"{n:,} {why}" for why, n in each.failures.items()) for each in judges]
    out.add("failure_rate", question.sample(judges[0].asked).mean(failed), notes=counts)
    for one, judge, listed in zip(out, judges, counts, strict=True):
        if listed:
            rate = one.figures[-1].value
            message = f"{judge.name} gave no score on {rate:.1%} of its items ({listed})."
            one.warn("judge_failures", f"{message} Those items are left out of its figures.")


def warn_of_other_scales(out: Recorder, question: Question) -> None:
    """Warns of a judge whose scores seem to be on another scale, such as 0 to 100 beside 1 to 5."""
    if question.coding.labels is not None or not question.pools:
        return
    given = [p.ratings.value if p.ratings else p.mean.values for p in question.pools]
    low, high = np.nanmin(np.concatenate(given)), np.nanmax(np.concatenate(given))
    reach = max(high - low, 1) / 2
    for judge in question.judges:
        if not len(scores := judge.score.values[judge.answered]):
            continue
        least, most = scores.min(), scores.max()
        is_far = least < low - reach or most > high + reach
        if low < high and (is_far or least < most <= low or high <= least < most):
            out.about(judge=judge.name).warn(
                "other_scale",
                f"{judge.name} scores from {least:.4g} to {most:.4g}, and people from {low:.4g} "
                f"to {high:.4g}. If that is another scale, its errors and bias mean nothing "
                "until its scores are converted.",
            )


def compare_with_pool(out: Recorders, question: Question, pool: Pool, stack: JudgeStack) -> None:
    coding, ratings = question.coding, pool.ratings
    sample = question.sample(pool.rated & stack.answered)
    if sample.size == 0:
        for one, judge in zip(out, stack.judges, strict=True):
            one.warn("no_overlap", f"{judge.name} scored no item that {pool.name} rated.")
    if coding.has_means:
        scores, means = stack.scores_on(sample), pool_scores(pool, sample)
        out.add("mae", mae(scores, means))
        out.add("bias", bias(scores, means))
        out.add("pearson", pearson(means, scores))
        out.add("spearman", spearman(means, scores))
        out.add("pearson_disattenuated", means.disattenuated_with(scores))
        out.add("compression", compression(scores, means))
        out.add("control_mae", _control_mae(sample, pool))
    if ratings is None:
        return
    paired = question.sample(
        sample.chosen & (pool.count > 1), pool.why_no_pairs if sample.size else sample.if_empty
    )
    if coding.points is not None:
        points = len(coding.points)
        for some, alike in stack.split(out, with_label):
            accuracy, kappa = judge_against_majority(sample, ratings, alike.label, points)
            some.add("cohen_kappa", kappa)
            some.add("accuracy", accuracy)
        out.add("control_accuracy", _control_accuracy(question, sample, ratings))
        accuracy, kappa = rater_against_majority(paired, ratings, points)
        out.add("human_kappa", kappa)
        out.add("human_accuracy", accuracy)
    if coding.has_means:
        _compare_with_annotator(out, paired, ratings, stack.score)


def _median(values: np.ndarray) -> float:
    """Returns the constant with the least absolute error."""
    return float(np.median(values)) if len(values) else 0.0


@memoized
def _control_mae(sample: Sample, pool: Pool) -> Estimate:
    middle = _median(sample.of(pool.mean))
    return sample.mean(abs(pool.mean - middle)).noting(f"always {middle:.3g}")


@memoized
def _control_accuracy(question: Question, sample: Sample, ratings: Ratings) -> Estimate:
    """Returns the accuracy of always giving the commonest of the majorities' answers."""
    coding = question.coding
    majorities = sample.of(ratings.majority).astype(int)
    label = int(np.bincount(majorities[majorities >= 0], minlength=1).argmax())
    always = np.full(len(sample.chosen), label)
    accuracy = judge_against_majority(sample, ratings, always, len(coding.texts))[0]
    return accuracy.noting(f"always {coding.texts[label]}")


def _compare_with_annotator(
    out: Recorders, sample: Sample, ratings: Ratings, scores: ItemValues
) -> None:
    """Records each rater's error against the item's other ratings, and the judge's beside it."""
    out.add("human_mae", _human_mae(sample, ratings))
    out.add("human_pearson", _human_pearson(sample, ratings))
    out.add("mae_over_human", _mae_over_human(sample, ratings, scores))
    out.add("control_mae_over_human", _control_mae_over_human(sample, ratings))


@memoized
def _human_mae(sample: Sample, ratings: Ratings) -> Estimate:
    human = sample.mean(ratings.distance_to_others)
    return replace(human, must_reach=human.value * np.sqrt(leniency_margin(ratings, sample)[1]))


def _mae_over_human(sample: Sample, ratings: Ratings, scores: ItemValues) -> Estimate:
    """The scores face the same means. Raters sway this error much as they sway the plain MAE."""
    index, human = ratings.index, _human_mae(sample, ratings)
    assert human.must_reach is not None
    distances = np.abs(take(scores.values, index.item) - ratings.others_mean)
    errors = index.sum_by_item(distances) / index.per_item
    error = sample.mean(ItemValues(errors, abs(scores - ratings.mean).without))
    return replace(error - human, must_reach=error.value - human.must_reach)


@memoized
def _control_mae_over_human(sample: Sample, ratings: Ratings) -> Estimate:
    index = ratings.index
    middle = _median(ratings.others_mean[sample.chosen[index.item]])
    return _mae_over_human(sample, ratings, ItemValues(np.full(index.item_count, middle)))


@memoized
def _human_pearson(sample: Sample, ratings: Ratings) -> Estimate:
    """Returns Pearson's r between a rating and the mean of its item's other ratings."""
    index = ratings.index
    if sample.size < MIN_ITEMS:
        reason = f"fewer than {MIN_ITEMS} items in common" if sample.size else sample.if_empty
        return undefined(reason, sample.size)
    if is_constant(ratings.value[sample.chosen[index.item]]):
        return undefined("no variance: every answer is the same", sample.size)
    centre = sample.of(ratings.mean).mean()
    own = ratings.value - centre
    square = index.average(own**2).needing_pairs()
    product = index.average_pairs(own * (ratings.others_mean - centre) * index.others)
    others_square = (square + (index.per_item - 2) * product) / (index.per_item - 1)
    parts = product, square, others_square, index.average(own).needing_pairs()
    return combine(
        lambda xy, xx, yy, x: standardise(xy - x**2, xx - x**2, yy - x**2),
        *map(sample.mean, parts),
    )
