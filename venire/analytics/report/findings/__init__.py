"""What the figures say, in sentences. A claim needs an interval or a test that supports it."""

from dataclasses import replace

from venire.analytics.report.blocks import Finding
from venire.analytics.report.findings import (
    all_pools,
    failures,
    judges,
    pairwise,
    pools,
    robustness,
    stand_in,
    taste,
    variance,
)
from venire.analytics.report.question import Question
from venire.analytics.report.warnings import KINDS

# Most important first: a report on many questions opens with only the first few on each.
FINDERS = (
    pairwise.criteria,
    pools.verdict,
    all_pools.in_place_of_pairs,
    taste.orientation,
    variance.pool_or_attribute,
    pools.agreement,
    all_pools.beside_pairs,
    failures.selective_failures,
    taste.tilt_without_taste,
    taste.origin,
    robustness.flips,
    pairwise.position,
    pairwise.length,
    stand_in.closeness,
    judges.bias,
    judges.compression,
    judges.tracking,
    stand_in.stand_ins,
    judges.variants,
    pools.verdict_by_slice,
    variance.shares,
)

ASKS = {
    pools.verdict: "Do the pools differ?",
    all_pools.in_place_of_pairs: "Do the pools differ?",
    variance.pool_or_attribute: "Is it the pool, or who is in it?",
    taste.orientation: "Whose taste do the judges have?",
    pools.agreement: "Do annotators agree with each other?",
}


def findings(question: Question) -> list[Finding]:
    return [
        replace(finding, warnings=_badges(question, finding), asks=ASKS.get(finder, ""))
        for finder in FINDERS
        if (finding := finder(question))
    ]


def _badges(question: Question, finding: Finding) -> list[str]:
    """Returns the short names of the warnings that bear on a finding."""
    about = set(finding.about)
    codes = {
        code
        for subject, code, _ in question.warnings
        if not subject.slice and (finding.compares or not subject.versus)
        if about.issuperset(subject.parties)
    }
    return [kind.badge for code, kind in KINDS.items() if code in codes and kind.badge]
