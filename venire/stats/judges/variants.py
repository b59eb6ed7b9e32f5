"""What a condition changed: a judge beside its baseline, on the same items."""

from dataclasses import replace

from venire.stats.correlation import pearson
from venire.stats.judges.fit import compression, mae, top_two_share
from venire.stats.judges.lean import accuracy, tilt
from venire.stats.pool import Pool
from venire.stats.pools.reliability import pool_scores
from venire.stats.pools.taste import orientation
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder
from venire.stats.uncertainty.item_values import ItemValues


def change_in_answers(out: Recorder, question: Question, judge: Judge, baseline: Judge) -> None:
    """Records how often the likeliest answer is another, and the change in high scores."""
    sample = question.sample(judge.answered & baseline.answered)
    if question.coding.points is not None:
        flips = sample.mean(ItemValues(1.0 * (judge.label != baseline.label)))
        replace(out, caveats=(f"against {baseline.name}",)).add("verdict_flip_rate", flips)
    if question.coding.has_top_two:
        now, before = (top_two_share(question.coding, each, sample) for each in (judge, baseline))
        out.add("top_two_share_change", now - before)


def change_in_fit(
    out: Recorder, question: Question, pool: Pool, judge: Judge, baseline: Judge
) -> None:
    coding = question.coding
    sample = question.sample(pool.rated & judge.answered & baseline.answered)
    if coding.has_means:
        means = pool_scores(pool, sample)
        now, before = judge.scores_on(sample), baseline.scores_on(sample)
        out.add("mae_change", mae(now, means) - mae(before, means))
        out.add("bias_change", now.mean - before.mean)
        out.add("pearson_change", pearson(means, now) - pearson(means, before))
        out.add("compression_change", compression(now, means) - compression(before, means))
    if coding.points is not None and pool.ratings is not None:
        hits, earlier = (accuracy(coding, sample, pool, each) for each in (judge, baseline))
        out.add("accuracy_change", hits - earlier)


def change_in_lean(
    out: Recorder, question: Question, first: Pool, second: Pool, judge: Judge, baseline: Judge
) -> None:
    if question.coding.has_means:
        sample = question.sample(first.rated & second.rated & judge.answered & baseline.answered)
        pools = pool_scores(first, sample), pool_scores(second, sample)
        now, before = judge.scores_on(sample), baseline.scores_on(sample)
        out.add("tilt_change", tilt(now, *pools) - tilt(before, *pools))
        out.add("orientation_change", orientation(now, *pools) - orientation(before, *pools))
