"""Which of two pools a judge is closer to, and whether that is taste or use of the scale.

Positive figures point to the first pool.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import scipy

from venire.stats.correlation import Scores
from venire.stats.judges.fit import bias, mae
from venire.stats.judges.majority import judge_against_majority
from venire.stats.judges.stack import JudgeStack, with_label
from venire.stats.memo import memoized
from venire.stats.pool import Pool
from venire.stats.pools.reliability import PoolScores, pool_scores
from venire.stats.pools.taste import orientation
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder, Recorders
from venire.stats.scale import Coding
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.resampling import Sample

THESE_JUDGES = "holds for these judges, not for all models of an origin"


def compare_lean(
    out: Recorders, question: Question, first: Pool, second: Pool, stack: JudgeStack
) -> None:
    """Records each judge's tilt and orientation, and how much of the tilt is orientation."""
    sample = question.sample(first.rated & second.rated & stack.answered)
    if not question.coding.has_means:
        for some, alike in stack.split(out, with_label):
            hits = [accuracy(question.coding, sample, pool, alike) for pool in (first, second)]
            some.add("accuracy_tilt", hits[0] - hits[1])
        return
    scores, a, b = stack.scores_on(sample), pool_scores(first, sample), pool_scores(second, sample)
    whole, leaning = tilt(scores, a, b), orientation(scores, a, b)
    explained = leaning
    if not leaning.reason:  # the tilt that would go if the judge followed both pools equally
        explained = _mae_reduction(scores, a, leaning, 0.5)
        explained -= _mae_reduction(scores, b, leaning, -0.5)
    out.add("tilt", whole)
    out.add("tilt_stretched", _stretched_tilt(question.coding, scores, a, b))
    out.add("orientation", leaning)
    out.add("tilt_calibration", whole - explained)
    out.add("tilt_orientation", explained)


def tilt(judge: Scores, first: Scores, second: Scores) -> Estimate:
    """Returns a judge's MAE against the second pool, minus that against the first."""
    return mae(judge, second) - mae(judge, first)


def accuracy(coding: Coding, sample: Sample, pool: Pool, judge: Judge | JudgeStack) -> Estimate:
    return judge_against_majority(sample, pool.raw_ratings, judge.label, len(coding.texts))[0]


def _mae_reduction(judge: Scores, pool: PoolScores, leaning: Estimate, part: float) -> Estimate:
    """Returns how much the MAE would rise with this part of `leaning` taken off the correlation."""
    part *= pool.fitted.curve.shape[0]  # from the scale of taste to that of the item means

    def reduction(
        leaning: np.ndarray, own: np.ndarray, real: np.ndarray, *moments: np.ndarray
    ) -> np.ndarray:
        return _normal_mae(real - part * leaning, *moments) - own

    return combine(reduction, leaning, *_own_normal_mae(judge, pool))


@memoized
def _own_normal_mae(judge: Scores, pool: PoolScores) -> tuple[Estimate, ...]:
    """Returns `_normal_mae` at the judge's real correlation, and then its arguments."""
    moments = bias(judge, pool), judge.variance, pool.variance, pool.true_variance
    arguments = pool.disattenuated_with(judge), *moments
    return combine(_normal_mae, *arguments), *arguments


def _normal_mae(correlation: np.ndarray, bias: np.ndarray, *variances: np.ndarray) -> np.ndarray:
    """Returns the MAE that a judge would have if its errors were normal."""
    of_judge, of_pool, signal = variances
    total = of_judge + of_pool
    variance = total - correlation * (2 * np.sqrt(of_judge * signal))
    # The root of a perfect judge's rounding error would look like a real error.
    width = np.sqrt(2 * np.maximum(variance * (variance > 1e-12 * total), 1e-300))
    ratio = bias / width
    return width / np.sqrt(np.pi) * np.exp(-(ratio**2)) + bias * scipy.special.erf(ratio)


def _stretched_tilt(coding: Coding, judge: Scores, first: Scores, second: Scores) -> Estimate:
    """Returns the tilt once the judge's lowest and highest scores are moved to the scale's ends."""
    sample = judge.sample
    if sample.size == 0:
        return undefined(sample.if_empty)
    if judge.is_constant:
        return undefined(f"no variance: {judge.owner} scores every item alike", sample.size)
    stretched = _stretched(judge, coding.low, coding.high)
    ends = f"stretched from {coding.low:g} to {coding.high:g}"
    return tilt(stretched, first, second).noting(ends, "stretching does not remove leniency")


@memoized
def _stretched(judge: Scores, low: float, high: float) -> Scores:
    scores = judge.sample.of(judge.values)
    least, most = scores.min(axis=-1, keepdims=True), scores.max(axis=-1, keepdims=True)
    return judge.with_values(low + (judge.values - least) * ((high - low) / (most - least)))


def compare_origins(out: Recorder, question: Question, first: Pool, second: Pool) -> None:
    """Records the mean lean of the judges of each origin, and the gap between the pools' own."""
    by_origin = defaultdict(list)
    for judge in question.judges:
        if judge.origin and not (judge.baseline or judge.persona) and judge.answered.any():
            by_origin[judge.origin].append(judge)
    for origin, panel in sorted(by_origin.items()):
        [leans] = _mean_leans(question, first, second, panel)
        for metric, estimate in leans.items():
            _about(out, panel).about(judge=f"origin={origin}").add(metric, estimate)
    judges = [judge for panel in by_origin.values() for judge in panel]
    home, away = (
        [judge for judge in judges if judge.origin.casefold() == pool.name.casefold()]
        for pool in (first, second)
    )
    if home and away:
        at_home, abroad = _mean_leans(question, first, second, home, away)
        for metric in at_home:
            _about(out, home + away).add(f"{metric}_gap", at_home[metric] - abroad[metric])


def _about(out: Recorder, judges: list[Judge]) -> Recorder:
    names = ", ".join(judge.name for judge in judges)
    simulated = any(judge.simulated for judge in judges)
    return out.about(simulated=simulated, caveat=f"over {names}").about(caveat=THESE_JUDGES)


def _mean_leans(
    question: Question, first: Pool, second: Pool, *panels: list[Judge]
) -> Iterator[dict[str, Estimate]]:
    """Yields each panel's mean tilt and orientation, on the items that every judge answered."""
    answered = np.all([judge.answered for panel in panels for judge in panel], axis=0)
    sample = question.sample(first.rated & second.rated & answered)
    pools = pool_scores(first, sample), pool_scores(second, sample)
    for panel in panels:
        scores = [judge.scores_on(sample) for judge in panel]
        yield {
            "origin_tilt": _average([tilt(each, *pools) for each in scores]),
            "origin_orientation": _average([orientation(each, *pools) for each in scores]),
        }


def _average(estimates: list[Estimate]) -> Estimate:
    return combine(lambda *parts: np.mean(parts, axis=0), *estimates)
