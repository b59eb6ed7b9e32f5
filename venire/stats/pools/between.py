"""Correlations, gaps, risk ratios and cross-replication reliability between two pools."""

from dataclasses import replace

import numpy as np

from venire.stats.correlation import pearson, spearman, standardise
from venire.stats.memo import memoized
from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.pool import Pool, Ratings
from venire.stats.pools.alpha import krippendorff_alpha, mean_square
from venire.stats.pools.reliability import disattenuated, pool_scores
from venire.stats.pools.taste import taste_correlation
from venire.stats.question import Question
from venire.stats.results import Figure, Recorder
from venire.stats.scale import Coding
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.intervals import LOG
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample

RARE = 0.25
MIN_LABEL_SHARE = 0.01  # a label that is rarer in both pools has no say in the verdict
MIN_ALPHA = 0.05  # under this, normalising xRR would mostly divide by noise


def compare_pools(out: Recorder, question: Question, first: Pool, second: Pool) -> None:
    sample = question.sample(first.rated & second.rated)
    if sample.size == 0:
        out.warn("no_overlap", f"{first.name} and {second.name} rated no item in common.")
    coding, unbiased = question.coding, (first.first_round, second.first_round)
    if coding.has_means:
        _compare_means(out, sample, first, second)
        if len(coding.texts) == 2:
            out.add("risk_ratio", _log_risk_ratio(coding, sample, *unbiased), LOG)
    elif sample.size:
        _compare_labels(out, coding, sample, *unbiased)
    level = "interval" if coding.has_means else "nominal"
    xrr = cross_replication(sample, first, second, coding.has_means)
    out.add("xrr", xrr)
    if unbiased != (first, second):
        first, second = unbiased
        xrr = cross_replication(sample, first, second, coding.has_means)
    alphas = [krippendorff_alpha(pool, sample, level) for pool in (first, second)]
    normalized = combine(standardise, xrr, *alphas)
    for pool, alpha in zip((first, second), alphas, strict=True):
        if alpha.value < MIN_ALPHA:
            normalized = undefined(f"α within {pool.name} is under {MIN_ALPHA}", sample.size)
    out.add("xrr_normalized", normalized)


def _compare_means(out: Recorder, sample: Sample, first: Pool, second: Pool) -> None:
    a, b = pool_scores(first, sample), pool_scores(second, sample)
    out.add("pearson", pearson(a, b))
    out.add("spearman", spearman(a, b))
    a, b = a.first_round, b.first_round
    reliabilities = a.true_variance / a.variance, b.true_variance / b.variance
    out.add("pearson_ceiling", combine(lambda x, y: np.sqrt(x) * np.sqrt(y), *reliabilities))
    corrected = disattenuated(a, b)
    if abs(corrected.value) > 1:
        corrected = corrected.noting("past 1 in size, as a corrected correlation can be by chance")
    out.add("pearson_disattenuated", corrected)
    out.add("taste_correlation", taste_correlation(a, b))
    out.add("mean_difference", a.mean - b.mean)
    out.add("spread_ratio", combine(np.sqrt, a.true_variance / b.true_variance))


def _log_risk_ratio(coding: Coding, sample: Sample, first: Pool, second: Pool) -> Estimate:
    """Returns the log risk ratio of the second answer, or of the first if that is rare.

    Shares of 3% and 5% are far apart, and 97% and 95% are not.
    """
    shares = [(pool.mean - coding.low) / (coding.high - coding.low) for pool in (first, second)]
    answer = int(not sample.of(shares[0] + shares[1]).sum() > 2 * (1 - RARE) * sample.size)
    a, b = (sample.mean(share if answer else 1 - share) for share in shares)
    return _log_ratio({first: a, second: b}, coding.texts[answer])


def _log_ratio(shares: dict[Pool, Estimate], answer: str) -> Estimate:
    for pool, share in shares.items():
        if share.value < 1e-12:
            return undefined(f"nobody in {pool.name} answered {answer}", share.items)
    a, b = shares.values()
    return combine(LOG.forward, a / b).noting(f"of the answer {answer}")


def _compare_labels(out: Recorder, coding: Coding, sample: Sample, *pools: Pool) -> None:
    """Records the risk ratio of the label that differs most surely, else the least certain."""
    trial = Recorder()  # only one of its figures is kept
    common = {label for pool in pools for label in _common_labels(sample, pool.raw_ratings)}
    for label in sorted(common):
        both = {pool: sample.mean(pool.raw_ratings.share_of(label)) for pool in pools}
        trial.add("risk_ratio", _log_ratio(both, coding.texts[label]), LOG)
    for figure in trial.figures:
        figure.p = min(figure.p * len(trial.figures), 1)  # Bonferroni

    def priority(figure: Figure) -> tuple[float, float]:
        widest_ratio = np.nan_to_num(
            np.maximum(figure.high, 1 / np.float64(figure.low)), nan=np.inf
        )
        return -figure.p if figure.p <= FALSE_DISCOVERY_RATE else -1, widest_ratio

    if trial.figures:
        kept = max(trial.figures, key=priority)
        out.figures.append(replace(kept, subject=out.subject, simulated=out.simulated))


def _common_labels(sample: Sample, ratings: Ratings) -> list[int]:
    counts = np.bincount(ratings.label[sample.chosen[ratings.index.item]])
    return np.flatnonzero(counts >= MIN_LABEL_SHARE * counts.sum()).tolist()


def cross_replication(sample: Sample, first: Pool, second: Pool, has_means: bool) -> Estimate:
    """Returns xRR (Wong, Paritosh and Aroyo 2021), in its form for unequal numbers of ratings."""
    if sample.size < 2:
        return undefined("only one item in common" if sample.size else sample.if_empty, sample.size)
    distances = _squared_distances if has_means else _mismatches
    same_item, any_items = distances(sample, first, second)
    if not any_items.value > 1e-20:
        return undefined("no variance: every answer is the same", sample.size)
    observed = sample.mean(same_item, first.count + second.count)
    return combine(lambda observed, expected: 1 - observed / expected, observed, any_items)


def _squared_distances(sample: Sample, first: Pool, second: Pool) -> tuple[ItemValues, Estimate]:
    centre = sample.of(first.mean).mean()
    gap = centre - sample.of(second.mean).mean()
    a, b = first.mean - centre, second.mean - centre
    a_square = mean_square(a, first.variance, first.count)
    b_square = mean_square(b, second.variance, second.count)
    any_items = combine(
        lambda xx, x, yy, y: xx + yy - 2 * x * y + gap * (gap + 2 * (x - y)),
        *_moments(sample, first),
        *_moments(sample, second),
    )
    return a_square + b_square - 2 * a * b, any_items


@memoized
def _moments(sample: Sample, pool: Pool) -> tuple[Estimate, Estimate]:
    """Returns the mean square and the mean of a pool's ratings, less its mean over the items."""
    centred = pool.mean - sample.of(pool.mean).mean()
    square = mean_square(centred, pool.variance, pool.count)
    return sample.mean(square, pool.count), sample.mean(centred, pool.count)


def _mismatches(sample: Sample, first: Pool, second: Pool) -> tuple[ItemValues, Estimate]:
    same_item, any_items = [], []
    for own, other in ((first, second), (second, first)):
        mine, theirs = own.raw_ratings, other.raw_ratings
        item = mine.index.item
        matching = theirs.count(item, mine.label) / other.count[item]
        same_item.append(mine.index.average(1 - matching))
        used = theirs.label[sample.chosen[theirs.index.item]]
        shares = np.bincount(used, minlength=mine.label.max() + 1) / len(used)
        any_items.append(sample.mean(mine.index.average(1 - shares[mine.label]), own.count))
    centre = any_items[0].value
    both = ItemValues(same_item[0].values, same_item[0].without | same_item[1].without)
    return both, combine(lambda a, b: a + b - centre, *any_items)
