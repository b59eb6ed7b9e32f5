"""A judge's abstentions, and whether the items that it left unscored are like the rest."""

from dataclasses import replace

import numpy as np

from venire.stats.inputs import ENSEMBLE
from venire.stats.memo import memoized
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.intervals import MIN_UNITS, NORMAL_QUANTILE
from venire.stats.uncertainty.item_values import ItemValues


def compare_failures(out: Recorder, question: Question, pool: Pool, judge: Judge) -> None:
    """Records the share of rated items with a score, and how the others differ from them."""
    if (judged := judge.answered[pool.rated]).all():
        return
    out.add_exact("judged_share", judged.mean(), len(judged))
    # Files often leave a failure out, so an item that the judge has no row for counts too.
    if min((~judged).sum(), judged.sum()) < MIN_UNITS:
        return
    for metric, values in _item_features(question, pool, judge).items():
        known = pool.rated & values.known
        if (known & ~judge.answered).any() and (known & judge.answered).any():
            out.add(metric, _gap(question, known, judge.answered, values))


def _item_features(question: Question, pool: Pool, judge: Judge) -> dict[str, ItemValues]:
    """Returns people's answer, their disagreement, and the other judges' error on each item."""
    others = [each for each in question.judges if each is not judge]
    if question.coding.has_means:
        features = {"failure_mean_gap": pool.mean, "failure_spread_gap": pool.variance}
        errors = [np.abs(other.score.values - pool.mean.values) for other in others]
    else:
        ratings = pool.raw_ratings
        features = {
            "failure_mean_gap": ratings.share_of(np.bincount(ratings.label).argmax()),
            "failure_spread_gap": 1 - ratings.index.average_pairs(ratings.matches),
        }
        items = np.arange(len(question.items))
        errors = [
            np.where(other.answered, 1 - ratings.count(items, other.label) / pool.count, np.nan)
            for other in others
        ]
    if errors:
        typical = np.nansum(errors, axis=0) / np.isfinite(errors).sum(axis=0)
        features["failure_error_gap"] = ItemValues(typical)
    return features


def _gap(
    question: Question, known: np.ndarray, answered: np.ndarray, values: ItemValues
) -> Estimate:
    sample = question.sample(known)
    gap = sample.mean(values, ~answered) - sample.mean(values, answered)
    # A few failed items can be alike by luck, so they are taken to vary as much as all items do.
    by_chance = sample.of(values).var() * (1 / np.bincount(answered[known])).sum()
    resampled = gap.replicates[np.isfinite(gap.replicates)]
    unseen = np.sqrt(max(by_chance - (resampled.var() if len(resampled) else 0), 0))
    return replace(gap, must_reach=gap.value - np.sign(gap.value) * NORMAL_QUANTILE * unseen)


@memoized
def _ensembles(question: Question) -> set[str]:
    judges = question.rows.judges
    return set(judges["judge"][judges["model"] == ENSEMBLE]) if "model" in judges else set()


def describe_coverage(out: Recorder, question: Question, pool: Pool | None, judge: Judge) -> None:
    """Records the share that a judge answered of its items, or of those that the pool rated."""
    if judge.name in _ensembles(question) or judge.abstained.any():
        asked = judge.asked if pool is None else judge.asked & pool.rated
        share = question.sample(asked).mean(ItemValues(1.0 * judge.answered))
        out.add("coverage", share.noting(f"{judge.abstained[asked].sum():,} abstained"))
    if pool is None and judge.abstained.any():
        rate = judge.abstained[judge.asked].mean()
        message = f"{judge.name} abstained on {rate:.1%} of its items."
        out.warn("abstentions", f"{message} Its figures are on the rest, which may be easier.")
