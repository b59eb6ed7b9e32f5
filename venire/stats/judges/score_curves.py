"""What a judge's scores allow at any threshold: the ROC and precision-recall areas, and a cut."""

from dataclasses import replace

import numpy as np

from venire.stats.judges.calibration import FOLDS, fold_of_each_item
from venire.stats.results import Recorder
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample


def record_areas(out: Recorder, sample: Sample, truth: ItemValues, scores: np.ndarray) -> None:
    out.add("roc_auc", roc_auc(sample, truth, scores))
    out.add("average_precision", average_precision(sample, truth, scores))


class _Curve:
    """The counts of positive and negative items at each distinct score, lowest first."""

    def __init__(self, sample: Sample, truth: ItemValues, scores: np.ndarray) -> None:
        self.sample = sample
        self._position = np.unique(scores[sample.chosen], return_inverse=True)[1]
        self.positives = np.bincount(self._position, sample.of(truth))
        self.negatives = np.bincount(self._position, 1 - sample.of(truth))
        self.fewer = int(min(self.positives.sum(), self.negatives.sum()))

    @property
    def why_undefined(self) -> Estimate:
        reason = "the majority gives every judged item the same answer"
        return undefined(reason if self.sample.size else self.sample.if_empty)

    def by_item(self, by_score: np.ndarray) -> np.ndarray:
        values = np.zeros(len(self.sample.chosen))
        values[self.sample.chosen] = by_score[self._position]
        return values

    def estimate(self, value: float, influence: ItemValues) -> Estimate:
        """Returns a figure that varies as the mean of its items' influence does."""
        shift = self.sample.mean(influence)
        moved = combine(lambda each: each - shift.value + value, shift)
        return replace(moved, units=min(moved.units, self.fewer))


def roc_auc(sample: Sample, truth: ItemValues, scores: np.ndarray) -> Estimate:
    """Returns the chance that a positive item outscores a negative one, where a tie counts half."""
    curve = _Curve(sample, truth, scores)
    if not curve.fewer:
        return curve.why_undefined
    positives, negatives = (each / each.sum() for each in (curve.positives, curve.negatives))
    beaten = np.cumsum(negatives) - negatives / 2
    beaten_by = 1 - np.cumsum(positives) + positives / 2
    area, share = float(positives @ beaten), curve.positives.sum() / sample.size
    influence = truth * curve.by_item((beaten - area) / share)
    influence = influence + (1 - truth) * curve.by_item((beaten_by - area) / (1 - share))
    return curve.estimate(area, influence)


def average_precision(sample: Sample, truth: ItemValues, scores: np.ndarray) -> Estimate:
    """Returns the mean, over positive items, of the precision at that item's score."""
    curve = _Curve(sample, truth, scores)
    if not curve.fewer:
        return curve.why_undefined
    positives = curve.positives
    at_or_above = np.cumsum((positives + curve.negatives)[::-1])[::-1]
    precision = np.cumsum(positives[::-1])[::-1] / at_or_above
    area, share = float(positives @ precision / positives.sum()), positives.sum() / sample.size
    # An item also moves the precision of every positive item that it outscores.
    weights = positives / at_or_above
    influence = truth * curve.by_item((precision - area + np.cumsum(weights)) / share)
    influence = influence - curve.by_item(np.cumsum(weights * precision) / share)
    return curve.estimate(area, influence)


def record_threshold(
    out: Recorder, sample: Sample, truth: ItemValues, scores: np.ndarray, wanted: float
) -> None:
    """Records the score at which to flag for a wanted recall, and what it gives on other items."""
    own, positive = scores[sample.chosen], sample.of(truth) == 1
    if len(np.unique(own)) <= 2:
        return
    out = out.about(caveat=f"for a recall of {100 * wanted:g}%")
    folds = fold_of_each_item(sample)
    cuts = np.array([threshold_for(own[positive & (folds != k)], wanted) for k in range(FOLDS)])
    if np.isnan(cuts).any():
        reason = f"too few items with the label to promise a recall of {100 * wanted:g}%"
        out.add("threshold", undefined(reason, int(positive.sum())))
        return
    out.add_exact("threshold", threshold_for(own[positive], wanted), positive.sum(), *out.caveats)
    flags = np.zeros(len(scores))
    flags[sample.chosen] = own >= cuts[folds]
    hits, given = sample.mean(truth * flags), sample.mean(ItemValues(flags))
    out = out.about(caveat=f"cross-fitted in {FOLDS} folds")
    out.add("recall_at_threshold", (hits / sample.mean(truth)).on_items(int(positive.sum())))
    out.add("precision_at_threshold", (hits / given).on_items(int(flags.sum())))
    out.add("flagged_at_threshold", given)


def threshold_for(positives: np.ndarray, recall: float) -> float:
    """Returns the highest score that a new positive item reaches with at least this chance.

    A new item is as likely to take any rank among these, which is split conformal prediction.
    Returns NaN if there are too few.

    >>> threshold_for(np.arange(1.0, 30), 0.9)
    3.0
    """
    rank = int((1 - recall) * (len(positives) + 1) + 1e-9)
    return float(np.sort(positives)[rank - 1]) if rank else np.nan
