"""The finding that a judge's failures are not random."""

from venire.analytics.report.blocks import Finding
from venire.analytics.report.findings.comparable import fails_selectively
from venire.analytics.report.findings.phrases import judges_clause
from venire.analytics.report.question import Question, Subject
from venire.stats.metrics import FAILURE_GAPS
from venire.tables.messages import plural


def selective_failures(question: Question) -> Finding | None:
    judges = [judge for judge in question.judges if fails_selectively(question, judge)]
    if not judges:
        return None
    subject, metric = next(
        (subject, metric)
        for metric in FAILURE_GAPS
        for subject in (Subject(pool, judge=judges[0]) for pool in question.pools)
        if question.figure(metric, *subject).direction
    )
    gap, side = question.figure(metric, *subject), f"the {subject.pool} pool"
    trait = {
        "failure_mean_gap": f"{side}'s mean answer"
        if question.has("mean")
        else f"the share of {side}'s commonest answer",
        "failure_spread_gap": f"the disagreement within {side}",
        "failure_error_gap": f"the other judges' error against {side}",
    }[metric]
    evidence = (
        f"Where {subject.judge} gave no score, {trait} is {gap.unsigned} "
        f"{'higher' if gap.direction > 0 else 'lower'} than on the rest."
    )
    if (own := question.figure("annotators_worth", *subject)).interval:
        evidence += f" On the {plural(own.n, 'item')} that it scored it is worth {own} annotators."
    evidence += (
        " Figures on a judge's own items may then flatter it, so it is not said to match an "
        "annotator, and it meets other judges on common items only."
    )
    headline = (
        f"{judges_clause(judges, question, 'give')} no score on items that are unlike the rest."
    )
    return Finding(headline, evidence, [*question.pools, *judges])
