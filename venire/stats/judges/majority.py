"""Accuracy and Cohen's κ against a pool's majority label."""

from dataclasses import replace

import numpy as np

from venire.stats.memo import memoized
from venire.stats.pool import Ratings
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues, apply
from venire.stats.uncertainty.resampling import Sample
from venire.stats.uncertainty.rows import Value, as_value, is_special, label_shares, take

ALL_TIED = "every item is a tie"


def judge_against_majority(
    sample: Sample, ratings: Ratings, label: np.ndarray, points: int
) -> tuple[Estimate, Estimate]:
    """Returns accuracy and Cohen's κ. Ties, the pool's or the judge's, are left out and counted.

    The judges of a stack must have their ties on the same items.
    """
    majority, has_label = ratings.majority, np.atleast_2d(label)[0] >= 0
    used = sample.chosen & (majority.values >= 0) & has_label
    if not used.any():
        nothing = undefined(ALL_TIED if sample.size else sample.if_empty)
        return nothing, nothing
    own, theirs = (label_shares(each[..., used], points) for each in (label, majority.values))
    counted = apply(lambda top, has: _if_known(top, (top >= 0) & has), majority, has_label)
    hit = counted * apply(np.equal, majority, label)
    expected = apply(lambda top: take(own, _as_positions(top)), majority) + theirs[label]
    chance = as_value(np.vecdot(own, theirs))
    accuracy, kappa = _accuracy_and_kappa(sample, [counted, hit, counted * expected], chance)
    figures = _smooth_influence(accuracy, ratings, np.where(sample.chosen, label, -1)), kappa
    ties = f"{sample.size - used.sum():,} ties left out" if used.sum() < sample.size else ""
    accuracy, kappa = (each.on_items(int(used.sum())).noting(ties) for each in figures)
    return accuracy, kappa


def _smooth_influence(accuracy: Estimate, ratings: Ratings, label: np.ndarray) -> Estimate:
    """Replaces each rating's shift by its regression on whether it sides with the judge.

    A majority turns on few ratings, so raw shifts are too noisy to show what raters add.
    """
    index = ratings.index
    sides = ratings.share_of(take(label, index.item))
    pull = np.where(index.others > 0, sides.without[index] - take(sides.values, index.item), 0)
    shifts, size = accuracy.influence[index], np.vecdot(pull, pull)[..., None]
    fitted = pull * np.vecdot(pull, shifts)[..., None] / size
    smoothed = {index: np.where((index.others > 0) & (size > 0), fitted, shifts)}
    return replace(accuracy, influence=accuracy.influence | smoothed)


@memoized
def rater_against_majority(
    sample: Sample, ratings: Ratings, points: int
) -> tuple[Estimate, Estimate]:
    """Returns accuracy and Cohen's κ of a rater against the majority of an item's others."""
    index, label = ratings.index, ratings.label
    others = _as_positions(ratings.majority.without[index])
    used = sample.chosen[index.item] & (others >= 0)
    if not used.any():
        nothing = undefined(ALL_TIED if sample.size else sample.if_empty)
        return nothing, nothing
    weight = 1 / index.per_item[index.item[used]]
    own, theirs = (label_shares(each[used], points, weight) for each in (label, others))
    counted, hit, expected = (
        index.average(used * each) for each in (1.0, label == others, own[others] + theirs[label])
    )
    counted_without, hit_without = leave_one_out_matches(ratings)
    # Each rating's chance agreement is taken to stay as it is, whichever others are there.
    chance = own @ theirs
    expected_without = (expected - 2 * chance * counted).without[
        index
    ] + 2 * chance * counted_without
    parts = [
        ItemValues(each.values, {index: without})
        for each, without in (
            (counted, counted_without),
            (hit, hit_without),
            (expected, expected_without),
        )
    ]
    return _accuracy_and_kappa(sample, parts, chance)


def leave_one_out_matches(ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
    """Returns, with each rating gone, the shares of the rest who face a majority and match it."""
    index = ratings.index
    items, _, counts = ratings.tally
    most = np.zeros(index.item_count, int)
    np.maximum.at(most, items, counts)
    behind = most[index.item] - (ratings.matches + 1)
    # How many labels are then 0, 1 and 2 ratings short of what was the highest count.
    short = [
        np.bincount(items, most[items] - counts == gap, index.item_count)[index.item]
        - (behind == gap)
        + (behind == gap - 1)
        for gap in range(3)
    ]
    lead_shrinks = short[0] == 0
    top = most[index.item] - lead_shrinks
    leaders = np.where(lead_shrinks, short[1], short[0])
    runners_up = np.where(lead_shrinks, short[2], short[1])
    hits = top * ((leaders == 1) & (runners_up == 0))
    counted = np.select([leaders == 1, leaders == 2], [index.others - top + hits, 2 * top], 0)
    rest = np.where(index.others > 1, index.others, np.nan)
    return counted / rest, hits / rest


def _accuracy_and_kappa(
    sample: Sample, parts: list[ItemValues], chance: Value
) -> tuple[Estimate, Estimate]:
    """Returns accuracy and κ. Chance agreement varies to first order, through `expected`."""
    counted, hit, expected = (
        _rescaled_for_ties(sample.mean(part), sample, parts[0]) for part in parts
    )
    accuracy = hit / counted
    if is_special(chance > 1 - 1e-12):
        return accuracy, undefined("no variance: both always give the same answer", hit.items)
    return accuracy, combine(
        lambda accuracy, expected: (accuracy - (expected - chance)) / (1 - (expected - chance)),
        accuracy,
        expected / counted,
    )


def _rescaled_for_ties(mean: Estimate, sample: Sample, counted: ItemValues) -> Estimate:
    """Scales shifts up where leaving a rating out makes more ties, and so leaves fewer items."""
    influence = dict(mean.influence)
    for index, without in counted.without.items():
        used = sample.chosen[index.item] & ~np.isnan(without)
        before, after = counted.values[index.item[used]].sum(), without[used].sum()
        influence[index] = mean.influence[index] * (before / after if before > after > 0 else 1)
    return replace(mean, influence=influence)


def _as_positions(labels: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(labels), -1, labels).astype(int)


def _if_known(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(labels), np.nan, values)
