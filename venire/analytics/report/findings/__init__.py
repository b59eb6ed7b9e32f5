"""What the figures say, in sentences. A claim needs an interval or a test that supports it."""

from dataclasses import replace

from venire.analytics.report.blocks import Finding
from venire.analytics.report.findings.annotator import closeness, stand_ins
from venire.analytics.report.findings.judges import bias, compression, tracking, variants
from venire.analytics.report.findings.pairwise import criteria, length, position
from venire.analytics.report.findings.pools import agreement, verdict, verdict_by_slice
from venire.analytics.report.findings.taste import orientation, origin, tilt_without_taste
from venire.analytics.report.findings.worth import best, selective_failures, worth
from venire.analytics.report.question import Question
from venire.analytics.report.warnings import KINDS

# Most important first: a report on many questions opens with only the first few on each.
FINDERS = (
    criteria,
    verdict,
    orientation,
    agreement,
    worth,
    best,
    selective_failures,
    tilt_without_taste,
    origin,
    position,
    length,
    closeness,
    bias,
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
    worth: "How good are the judges?",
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
    return [kind.badge for code, kind in KINDS.items() if code in codes and kind.badge]
