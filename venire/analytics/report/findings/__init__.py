"""What the figures say, in sentences. A claim needs an interval or a test that supports it."""

from dataclasses import replace

from venire.analytics.report.blocks import Finding
from venire.analytics.report.findings.judges import (
    closeness,
    compression,
    leniency,
    stand_ins,
    tracking,
    variants,
)
from venire.analytics.report.findings.pairwise import criteria, length, position
from venire.analytics.report.findings.pools import agreement, verdict, verdict_by_slice
from venire.analytics.report.findings.taste import orientation, origin, tilt_without_taste
from venire.analytics.report.question import Question

# Most important first: a report on many questions opens with only the first few on each.
FINDERS = (
    criteria,
    verdict,
    orientation,
    agreement,
    tilt_without_taste,
    origin,
    position,
    length,
    closeness,
    leniency,
    compression,
    tracking,
    stand_ins,
    variants,
    verdict_by_slice,
)

ASKS = {
    verdict: "Do the pools differ?",
    orientation: "Whose taste do the judges have?",
    agreement: "Do annotators agree with each other?",
    closeness: "How close are the judges?",
}

WARNING_NAMES = {
    "other_scale": "another scale",
    "few_raters": "too few annotators",
    "few_items": "few items",
    "single_ratings": "single ratings",
    "no_variance": "no variance",
    "no_overlap": "no overlap",
    "low_reliability": "noisy means",
    "rare_labels": "rare answers",
    "judge_failures": "failed judgments",
    "abstentions": "abstentions",
    "norms": "norms only",
}


def findings(question: Question) -> list[Finding]:
    return [
        replace(finding, warnings=_warnings(question, finding), asks=ASKS.get(finder, ""))
        for finder in FINDERS
        if (finding := finder(question))
    ]


def _warnings(question: Question, finding: Finding) -> list[str]:
    about = set(finding.about)
    caveats = [c for c in question.caveats if finding.compares or not c.subject.versus]
    codes = {
        caveat.code
        for caveat in caveats
        if not caveat.subject.slice and about.issuperset(caveat.subject.parties)
    }
    return [name for code, name in WARNING_NAMES.items() if code in codes]
