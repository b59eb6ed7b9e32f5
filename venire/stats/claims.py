"""Decides which tests may be printed as claims. All sentences of a report form one family.

A sentence, such as "these judges track this pool more closely", rests on many tests. Simes' rule
gives it one p-value, and Holm's weighted procedure runs over the sentences. So a report has a
wholly false sentence at most 5% of the time. Benjamini and Hochberg's procedure over all tests
would not do: the many plainly true ones, such as that annotators agree, would relax it for the
rest.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from venire.stats.metrics import FAILURE_GAPS, FALSE_DISCOVERY_RATE, OF_ATTRIBUTES
from venire.stats.results import Figure
from venire.stats.uncertainty.intervals import false_discovery_rates

LEAN, TASTE, SCALE_USE, TABLES, SLICES = "lean", "taste", "scale use", "tables", "slices"
WITH_OWN_SENTENCE = (
    *("krippendorff_alpha", "annotators_worth", "gap_to_best", "mae_over_human", "bias"),
    *("compression", "tilt", "origin_orientation_gap", "position_bias", "length_bias_over_human"),
)
# Tests of all pools at once. Where pairs of pools are tested too, the pairs decide the sentence.
OVERALL = {
    **dict.fromkeys(["overall_taste_correlation", "taste_groups", "variance_pool_taste"], TASTE),
    "variance_pool_leniency": SCALE_USE,
}
SENTENCES = {
    **OVERALL,
    **dict.fromkeys(["orientation", "accuracy_tilt"], LEAN),
    **dict.fromkeys(["taste_correlation", "xrr_normalized", "contested_items"], TASTE),
    **dict.fromkeys(["mean_difference", "spread_ratio", "risk_ratio", "permutation_p"], SCALE_USE),
    **dict.fromkeys(["pearson", "cohen_kappa"], "correlates"),
    **dict.fromkeys(FAILURE_GAPS, "failures"),
    **dict.fromkeys(
        ["orientation_change", "mae_change", "accuracy_change", "compression_change"], "variants"
    ),
    **{metric: metric for metric in WITH_OWN_SENTENCE},
}
# Each sentence's part of the 5%, against 1 for the others. A lean is the smallest effect that
# studies are run to find.
WEIGHTS = {LEAN: 40, TASTE: 4, SCALE_USE: 2}
ABOUT_POOLS = {TASTE, SCALE_USE, "krippendorff_alpha", TABLES}
ABOUT_A_LEAN = ("orientation", "orientation_change", "origin_orientation", "origin_orientation_gap")


def adjust_p_values(figures: Iterable[Figure]) -> None:
    """Sets each tested figure's `q`. It is claimed if that is 0.05 or less.

    `q` is the larger of its sentence's adjusted p-value and its own false-discovery rate among
    the sentence's tests of the same metric.
    """
    tested = [figure for figure in figures if not math.isnan(figure.p)]
    p = _gated_p_values(tested)
    sentences: dict[tuple[str, str], list[int]] = defaultdict(list)
    metrics: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for index, figure in enumerate(tested):
        key = figure.subject.question, _sentence(figure)
        sentences[key].append(index)
        metrics[*key, _kind(figure)].append(index)
    deciding = (
        [row for row in rows if _kind(tested[row]) not in (*OVERALL, *OF_ATTRIBUTES)] or rows
        for rows in sentences.values()
    )
    simes = np.array([false_discovery_rates(p[rows]).min() for rows in deciding])
    weights = np.array([WEIGHTS.get(sentence, 1) for _, sentence in sentences])
    adjusted = dict(zip(sentences, holm(simes, weights), strict=True))
    for (question, sentence, _), rows in metrics.items():
        rates = np.maximum(false_discovery_rates(p[rows]), adjusted[question, sentence])
        for index, rate in zip(rows, rates.tolist(), strict=True):
            tested[index].q = rate


def claim_level(
    metric: str, tests: int, questions: int, with_judges: bool, certain: Iterable[str] = ()
) -> float:
    """Returns the p-value that is claimed even if no other sentence is, but for certain ones.

    `tests` is how many tests its sentence rests on, such as one for each judge. `certain` names
    metrics whose effects are so large that their sentences give their shares back.

    >>> round(claim_level("orientation", tests=5, questions=1, with_judges=True), 4)
    0.0067
    """
    sentences = {*SENTENCES.values(), TABLES} if with_judges else ABOUT_POOLS
    sentences = sentences - {SENTENCES[each] for each in certain} | {SENTENCES[metric]}
    total = questions * sum(WEIGHTS.get(sentence, 1) for sentence in sentences)
    return FALSE_DISCOVERY_RATE * WEIGHTS.get(SENTENCES[metric], 1) / total / tests


def holm(p_values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns Holm's (1979) adjusted p-values, with a weight for each test.

    >>> holm(np.array([0.01, 0.03, 0.5]), np.array([1, 3, 1])).round(3).tolist()
    [0.05, 0.05, 0.5]
    """
    order = np.argsort(p_values / weights, kind="stable")
    left = np.cumsum(weights[order][::-1])[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * left / weights[order])
    return np.minimum(adjusted, 1)


def _kind(figure: Figure) -> str:
    """Returns the metric without the name of an attribute."""
    return figure.metric.partition(".")[0]


def _sentence(figure: Figure) -> str:
    if figure.subject.slice:
        return SLICES
    if _kind(figure) in OF_ATTRIBUTES:
        return _kind(figure)
    if figure.metric == "pearson" and not figure.subject.judge:
        return TABLES
    return SENTENCES.get(figure.metric, TABLES)


def _gated_p_values(figures: list[Figure]) -> np.ndarray:
    """Returns the p-values, with a lean's raised to that of the pools' tastes differing."""
    one_taste = {f.subject: f.p for f in figures if f.metric == "taste_correlation"}
    return np.array(
        [
            max(figure.p, one_taste.get(figure.subject._replace(judge=""), 0))
            if figure.metric in ABOUT_A_LEAN
            else figure.p
            for figure in figures
        ]
    )
