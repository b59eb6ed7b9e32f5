"""How two pools differ, in plain words."""

import math
from collections import defaultdict
from collections.abc import Iterable

from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.results import Figure, Subject

VERDICT_COLUMNS = ("question", "pool", "versus", "slice", "verdict", "reason")
# Limits on the noise-corrected correlation between the pools.
DIFFERENT_BELOW = 0.9
ALIKE_ABOVE = 0.8
# Pools agree only if a gap between their means of this many standard deviations is ruled out.
LARGE_GAP = 0.5
# Scores can differ in three tests (mean, spread, permutation), which share the rate.
RATE_PER_TEST = FALSE_DISCOVERY_RATE / 3

WORDS = {
    "agree": "the pools agree",
    "differ_in_scale_use": "the pools differ only in how they use the scale",
    "rank_differently": "the pools rank items differently",
    "differ": "the pools differ",
    "cannot_tell": "the data cannot tell",
}


def reach_verdicts(figures: Iterable[Figure]) -> list[tuple[str, ...]]:
    """A verdict for each pair of pools. Each pair's `pools_differ` figure is filled in too."""
    by_subject: dict[Subject, dict[str, Figure]] = defaultdict(dict)
    for figure in figures:
        by_subject[figure.subject][figure.metric] = figure
    rows: list[tuple[str, ...]] = []
    for subject, pair in by_subject.items():
        if "pools_differ" not in pair:
            continue
        if "pearson" in pair:
            pools = (subject._replace(pool=name, versus="") for name in subject[1:3])
            sd = max(by_subject[pool]["sd"].value for pool in pools)
            verdict, reason = _on_scores(pair, sd)
        else:
            verdict, reason = _on_labels(pair)
        pair["pools_differ"].value = {"agree": 0, "cannot_tell": math.nan}.get(verdict, 1)
        pair["pools_differ"].notes = [f"{WORDS[verdict]}: {reason}"]
        rows.append((*subject[:3], subject.slice, verdict, reason))
    return rows


def _on_scores(pair: dict[str, Figure], sd: float) -> tuple[str, str]:
    corrected, test = pair["pearson_disattenuated"], pair["permutation_p"]
    # Where raters cannot be permuted, as with norms, the intervals decide alone.
    could_be_chance = test.q > FALSE_DISCOVERY_RATE
    shown = f"corrected for noise, their item means correlate {_with_interval(corrected)}"
    looks_different = corrected.value < DIFFERENT_BELOW and corrected.high < 1
    if looks_different and not could_be_chance:
        return "rank_differently", shown
    if not corrected.low >= ALIKE_ABOVE:
        if looks_different:
            shown += (
                ", but annotators dealt between the pools at random are often as far apart"
                f" (q = {test.q:.2f}), so it takes more annotators to tell pools from individuals"
            )
        return _undecided(test.q <= RATE_PER_TEST, corrected, shown)
    gap, spread = pair["mean_difference"], pair["spread_ratio"]
    subject, ways = gap.subject, []
    if gap.q <= RATE_PER_TEST:
        higher = subject.pool if gap.value > 0 else subject.versus
        ways.append(f"{higher} scores {abs(gap.value):.2f} higher on average")
    if spread.q <= RATE_PER_TEST:
        wider = subject.pool if spread.value > 1 else subject.versus
        ways.append(f"{wider} spreads its scores more widely")
    if ways:
        return "differ_in_scale_use", f"{shown}, but {' and '.join(ways)}"
    if (widest := max(-gap.low, gap.high)) <= LARGE_GAP * sd:
        return "agree", f"{shown}, and their overall means are within {widest:.2f} of each other"
    return "cannot_tell", f"{shown}, but the gap between their means is {_with_interval(gap)}"


def _on_labels(pair: dict[str, Figure]) -> tuple[str, str]:
    normalized, test = pair["xrr_normalized"], pair["permutation_p"]
    shown = f"agreement across them is {_with_interval(normalized)} of that within them"
    beyond_chance = test.q <= FALSE_DISCOVERY_RATE
    if normalized.low >= ALIKE_ABOVE and not (beyond_chance and normalized.value < DIFFERENT_BELOW):
        return "agree", shown
    return _undecided(beyond_chance, normalized, shown)


def _undecided(beyond_chance: bool, likeness: Figure, shown: str) -> tuple[str, str]:
    if math.isnan(likeness.low):
        shown = likeness.notes[-1]
    if beyond_chance:
        return "differ", f"random halves of their annotators are rarely so far apart, and {shown}"
    return "cannot_tell", shown


def _with_interval(figure: Figure) -> str:
    return f"{figure.value:.2f} (95% interval {figure.low:.2f} to {figure.high:.2f})"
