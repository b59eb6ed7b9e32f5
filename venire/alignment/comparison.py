"""Compares an aligned judge with the old one on items that the search never saw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire.alignment.answers import ErrorMeasure, PoolAnswers
from venire.analytics.report.figures import Figure as PrintedFigure
from venire.spec.questions import Answers
from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.results import Figure, Recorder
from venire.stats.uncertainty.intervals import false_discovery_rates
from venire.stats.uncertainty.resampling import Resampler, Sample
from venire.stats.uncertainty.unseen import with_unseen_cases

RESAMPLES = 2000
# Leaving out the hard items looks like a gain, so a judge may fail on few more than the old one.
MORE_FAILURES_ALLOWED = 0.02
COLUMNS = (
    *("question", "pool", "judge", "baseline", "verdict", "error", "baseline_error"),
    *("constant_error", "change", "low", "high", "n", "failures", "baseline_failures", "simulated"),
)
HEADLINES = {
    "gain": "{judge} is closer to {pool} than {baseline} is.",
    "no_better_than_constant": "{judge} is closer to {pool} than {baseline} is, but not clearly"
    " closer than always giving one answer. It may have learned only the pool's usual answer.",
    "fails_more": "No gain is claimed, because {judge} fails on more items than {baseline}.",
    "no_gain": "There is no clear gain: {judge} cannot be told from {baseline} for {pool}.",
    "worse": "{judge} is further from {pool} than {baseline} is. Keep to {baseline}.",
}

Said = Mapping[str, Answers]


@dataclass(frozen=True)
class Comparison:
    """Errors on the items that both judges answered. A negative change is a gain."""

    answers: PoolAnswers
    errors: tuple[float, float, float]
    """Those of the new judge, the old one and the best constant."""
    change: Figure
    change_from_constant: Figure
    failures: tuple[int, int]
    tested: int

    @property
    def verdict(self) -> str:
        is_clear = self.change.q <= FALSE_DISCOVERY_RATE
        if is_clear and self.change.value > 0:
            return "worse"
        if self.failures[0] - self.failures[1] > MORE_FAILURES_ALLOWED * self.tested:
            return "fails_more"
        if not is_clear:
            return "no_gain"
        return "gain" if self.change_from_constant.high < 0 else "no_better_than_constant"

    def describe(self, pool: str, judge: str, baseline: str) -> str:
        """Says the verdict, and then the figures."""
        change, (new, old, constant) = self.change, self.errors
        said = [HEADLINES[self.verdict].format(pool=pool, judge=judge, baseline=baseline)]
        if change.items:
            error = "mean distance from the pool's mean"
            if not self.answers.is_scale:
                error = "share of missed answers, with rare answers weighing more,"
            low, high = (None if math.isnan(end) else end for end in (change.low, change.high))
            printed = PrintedFigure("mae_change", change.value, low, high)
            said.append(
                f"On {change.items:,} items that the search never saw, its {error} is {new:.2f}"
                f" against {old:.2f}, a change of {printed}. Always giving one answer scores"
                f" {constant:.2f}."
            )
        if self.verdict == "no_gain" and change.p <= FALSE_DISCOVERY_RATE:
            said.append("With several questions tried, chance could give that much.")
        if any(self.failures):
            said.append(
                f"Of {self.tested:,} items it gave no answer on {self.failures[0]:,}, and"
                f" {baseline} on {self.failures[1]:,}."
            )
        return " ".join(said + ["The ratings are simulated."] * self.answers.simulated)


def compare(answers: PoolAnswers, group_of: Mapping[str, int], new: Said, old: Said) -> Comparison:
    """Compares what the two judges said of the same items. Pass the results to `correct_tests`."""
    items = list(new)
    groups = np.array([group_of[item] for item in items])
    measure = ErrorMeasure(answers, items, groups)
    complete = [np.array([len(s[i]) == len(answers.fields) for i in items]) for s in (new, old)]
    resampler = Resampler(RESAMPLES, 0)
    constant = measure.best_constant()  # chosen with hindsight, so that no constant can beat it
    errors = [measure.errors(said) for said in (new, old, dict.fromkeys(items, constant))]
    with np.errstate(all="ignore"):
        sample = Sample(complete[0] & complete[1], groups, resampler, "no answers")
        ours, theirs, control = map(sample.mean, errors)
        changes = (with_unseen_cases(ours - e, measure.step, resampler) for e in (theirs, control))
        change, from_constant = (Recorder().add("mae_change", each) for each in changes)
    failures = int((~complete[0]).sum()), int((~complete[1]).sum())
    values = ours.value, theirs.value, control.value
    return Comparison(answers, values, change, from_constant, failures, len(items))


def correct_tests(comparisons: Sequence[Comparison]) -> None:
    """Allows for the number of questions, since each is another chance of a lucky gain."""
    p_values = np.nan_to_num([each.change.p for each in comparisons], nan=1)
    for each, q in zip(comparisons, false_discovery_rates(p_values), strict=True):
        each.change.q = float(q)


def comparison_table(
    comparisons: Sequence[Comparison], pool: str, judge: str, baseline: str
) -> pd.DataFrame:
    rows = [
        (
            *(each.answers.question, pool, judge, baseline, each.verdict, *each.errors),
            *(each.change.value, each.change.low, each.change.high, each.change.items),
            *(*each.failures, each.answers.simulated),
        )
        for each in comparisons
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS))
