"""Recall, precision and F1 of the flagged label, for a judge and for one annotator."""

from dataclasses import dataclass

import numpy as np

from venire.stats.judges.score_curves import record_areas, record_threshold
from venire.stats.pool import Pool, Ratings
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder
from venire.stats.uncertainty import intervals
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import ItemValues, apply
from venire.stats.uncertainty.resampling import Sample

RARE_BELOW = 0.2  # a label's share of a pool's ratings


@dataclass(frozen=True, eq=False)
class Flagging:
    """How one pool and one judge give one of a question's labels."""

    question: Question
    pool: Pool
    judge: Judge
    label: int

    @property
    def text(self) -> str:
        return self.question.coding.texts[self.label]

    @property
    def truth(self) -> ItemValues:
        """1 where the majority gives the label. A tie that one rating's absence makes is 0.5."""
        return apply(
            lambda top: np.select([np.isnan(top), top < 0], [np.nan, 0.5], top == self.label),
            self.pool.raw_ratings.majority,
        )

    @property
    def decided(self) -> np.ndarray:
        """Marks the judged items on which the pool has a majority."""
        return self.pool.rated & self.judge.answered & (self.pool.raw_ratings.majority.values >= 0)

    @property
    def flags(self) -> np.ndarray:
        """Marks the items that the judge gives the label. A score just halfway does not."""
        return self.judge.label == self.label

    @property
    def scores(self) -> np.ndarray:
        """The judge's probability of the label, of two. It is 0 or 1 for a bare answer."""
        coding, judge = self.question.coding, self.judge
        second = (judge.score.values - coding.low) / (coding.high - coding.low)
        scores = second if self.label else 1 - second
        if judge.probabilities is None:
            return scores
        stated = judge.probabilities[:, self.label]
        return np.where(np.isnan(stated), scores, stated)

    @property
    def none_flagged(self) -> str:
        return f"the majority of {self.pool.name} calls no judged item {self.text}"


def describe_flagging(out: Recorder, flagging: Flagging, wanted_recall: float) -> None:
    """Records every figure of a judge on a question with two labels."""
    question, judged = flagging.question, flagging.pool.rated & flagging.judge.answered
    sample = question.sample(flagging.decided, "no judged item has a majority")
    ties, even = judged.sum() - sample.size, (flagging.decided & (flagging.judge.label < 0)).sum()
    out = out.about(caveat=f"of {flagging.text}")
    against_majority = out.about(caveat=f"{ties:,} ties left out" if ties else "")
    answers = against_majority.about(caveat=f"{even:,} even scores unflagged" if even else "")
    for metric, estimate in recall_precision_f1(flagging, sample).items():
        answers.add(metric, estimate)
    record_areas(against_majority, sample, flagging.truth, flagging.scores)
    record_threshold(against_majority, sample, flagging.truth, flagging.scores, wanted_recall)
    for metric, estimate in annotator_figures(flagging, judged).items():
        out.add(metric, estimate)


def recall_precision_f1(flagging: Flagging, sample: Sample) -> dict[str, Estimate]:
    """Returns the three against the pool's majority, each with the items that it counts."""
    truth, flags = flagging.truth, flagging.flags
    positive, flagged = sample.chosen & (truth.values == 1), sample.chosen & flags
    hits, wanted, given = map(sample.mean, (truth * flags, truth, ItemValues(1.0 * flags)))
    if not positive.any():
        hits = undefined(flagging.none_flagged if sample.size else sample.if_empty)
    silent = undefined(f"{flagging.judge.name} calls none of these items {flagging.text}")
    return {
        "recall": (hits / wanted).on_items(int(positive.sum())),
        "precision": (hits / given if flagged.any() else silent).on_items(int(flagged.sum())),
        "f1": combine(_f1, hits, wanted, given).on_items(int((positive | flagged).sum())),
    }


def _f1(hits: np.ndarray, wanted: np.ndarray, given: np.ndarray) -> np.ndarray:
    return 2 * hits / (wanted + given)


class _AgainstOthers:
    """Each rating against the majority of its item's other ratings. Ties are left out."""

    def __init__(self, flagging: Flagging, chosen: np.ndarray) -> None:
        pool = flagging.pool.first_round
        ratings: Ratings = pool.raw_ratings
        others = ratings.majority.without[ratings.index]
        self.index = ratings.index
        self.counted, self.wanted = others >= 0, others == flagging.label
        self.given = self.counted & (ratings.label == flagging.label)
        self.sample = flagging.question.sample(chosen & (pool.count > 1), pool.why_no_pairs)
        self.why_none = flagging.none_flagged if self.sample.size else self.sample.if_empty

    def mean(self, per_rating: np.ndarray) -> Estimate:
        return self.sample.mean(self.index.average(1.0 * per_rating))

    def items_with(self, per_rating: np.ndarray) -> int:
        return int(np.count_nonzero(self.index.sum_by_item(per_rating)[self.sample.chosen]))


def annotator_figures(flagging: Flagging, chosen: np.ndarray) -> dict[str, Estimate]:
    """Returns the same figures for one annotator, whose curves have only one point."""
    key = annotator_figures, flagging.pool, flagging.label, np.packbits(chosen).tobytes()
    return flagging.question.memo.get(key, lambda: _figures_of(_AgainstOthers(flagging, chosen)))


def _figures_of(each: _AgainstOthers) -> dict[str, Estimate]:
    marks = each.wanted & each.given, each.wanted, each.given, each.counted
    hits, wanted, given, counted = map(each.mean, marks)
    if not (positives := each.items_with(each.wanted)):
        hits = undefined(each.why_none)
    parts = hits, wanted, given, counted
    figures = {
        "human_recall": hits / wanted,
        "human_precision": hits / given,
        "human_f1": combine(_f1, hits, wanted, given),
        "human_roc_auc": combine(lambda h, w, g, n: (h / w + 1 - (g - h) / (n - w)) / 2, *parts),
        "human_average_precision": combine(lambda h, w, g, n: h / w * h / g + (w - h) / n, *parts),
    }
    return {metric: estimate.on_items(positives) for metric, estimate in figures.items()}


def compare_rare_recall(out: Recorder, question: Question, pool: Pool, judge: Judge) -> None:
    """Records the judge's recall of a rare label minus an annotator's, against the same people.

    Of several rare labels, it is the one on which the judge is most surely behind.
    """
    labels = pool.first_round.raw_ratings.label
    shares = np.bincount(labels) / len(labels)
    rare = np.flatnonzero((shares > 0) & (shares < RARE_BELOW))
    if gaps := [_recall_gap(Flagging(question, pool, judge, int(label))) for label in rare]:
        out.add("rare_recall_over_human", min(gaps, key=_highest_plausible))


def _recall_gap(flagging: Flagging) -> Estimate:
    each = _AgainstOthers(flagging, flagging.judge.answered)
    if not (positives := each.items_with(each.wanted)):
        return undefined(each.why_none)
    lead = each.wanted * (1.0 * flagging.flags[each.index.item] - each.given)
    gap = each.mean(lead) / each.mean(each.wanted)
    return gap.on_items(positives).noting(f"of {flagging.text}")


def _highest_plausible(gap: Estimate) -> float:
    if gap.reason or intervals.why_no_interval(gap):
        return np.inf
    return intervals.standard_errors(gap).interval(gap.value)[1]
