"""Findings that set a judge against one more annotator. A constant answer is the control."""

from venire.analytics.report.blocks import Finding
from venire.analytics.report.findings.comparable import (
    comparable_figures,
    follows,
    judges_for_every_pool,
    median_of_best,
    no_judge,
)
from venire.analytics.report.findings.phrases import chance_note, every_pool, judges_clause
from venire.analytics.report.question import Question, Subject
from venire.analytics.report.text import and_list
from venire.stats.judges.alt_test import PASSING_RATE
from venire.tables.messages import plural

NAMED = 4


def closeness(question: Question) -> Finding | None:
    """Compares a judge's error with an annotator's and a constant's. Alone it means little."""
    gaps = {
        s: gap
        for s, gap in comparable_figures(question, "mae_over_human").items()
        if gap.has_interval
    }
    if not gaps:
        return None
    void = {s for s in gaps if (question.figure("control_mae_over_human", *s).value or 0) < 0}
    lower = [s for s, gap in gaps.items() if gap.direction < 0]
    closer = [s for s in lower if s not in void and follows(question, s)]
    nearer = judges_for_every_pool(question, set(closer).__contains__)
    further = judges_for_every_pool(question, lambda s: s in gaps and gaps[s].direction > 0)
    named = [s for s in gaps if s.judge in nearer] or closer or [s for s in lower if s in void]
    named = named or [s for s in gaps if s.judge in further] or list(gaps)
    subject = median_of_best(question, {s: gaps[s] for s in named if s.pool == named[0].pool})
    than = "than one more annotator would."
    if nearer:
        headline = (
            f"{judges_clause(nearer, question, 'come')} closer to {every_pool(question)} {than}"
        )
    elif closer:
        judges = [s.judge for s in closer if s.judge and s.pool == subject.pool]
        headline = (
            f"{judges_clause(judges, question, 'come')} closer to the {subject.pool} pool {than}"
        )
    elif subject in void and subject in lower:
        headline = (
            f"A small error shows nothing in the {subject.pool} pool, where even a constant answer "
            "misses by less than an annotator."
        )
    elif further:
        who = judges_clause(further, question, "stay")
        headline = f"{who} further from {every_pool(question)} {than}"
    else:
        headline = f"{no_judge(question)} is shown to come closer to a pool {than}"
    mae, control, human = (
        question.figure(metric, *subject) for metric in ("mae", "control_mae", "human_mae")
    )
    gap = gaps[subject]
    evidence = (
        f"{'For example, ' * (len(gaps) > 1)}{subject.judge} misses the {subject.pool} pool's "
        f"average by {mae} on an item, the best constant answer by {control} and an annotator by "
        f"{human} (mean absolute error). Held against the same people as the annotator, the judge "
        f"misses by {gap.unsigned} {'less' if (gap.value or 0) < 0 else 'more'}.{chance_note(gap)}"
    )
    return Finding(headline, evidence, [*question.pools, *question.judges])


def _sort_through(
    question: Question, through: list[Subject]
) -> tuple[list[Subject], list[Subject], list[Subject]]:
    """Divides those that reach the bar: where a constant does too, the fit, and the too weak."""
    void, passed, weak = [], [], []
    for each in through:
        if question.figure("control_winning_rate", *each).size >= PASSING_RATE:
            void.append(each)
        elif _may_match_an_annotator(question, each):
            passed.append(each)
        else:
            weak.append(each)
    return void, passed, weak


def stand_ins(question: Question) -> Finding | None:
    """Says which judges pass the alternative annotator test."""
    rates = comparable_figures(question, "alt_test_winning_rate")
    if not rates:
        return None
    through = [subject for subject, rate in rates.items() if rate.size >= PASSING_RATE]
    void, passed, weak = _sort_through(question, through)
    named = passed or void or through or list(rates)
    subject = median_of_best(question, {s: rates[s] for s in named if s.pool == named[0].pool})
    pools = list(dict.fromkeys(s.pool for s in rates if s.pool))
    clauses = []
    for pool in pools:
        if judges := [str(s.judge) for s in passed if s.pool == pool]:
            who = and_list(judges) if len(judges) <= 2 else plural(len(judges), "judge")
            clauses.append(f"{who} in the {pool} pool")
    if clauses:
        headline = (
            f"A judge passes the test to stand in for an annotator: {and_list(clauses, NAMED)}."
        )
    elif void:
        headline = (
            f"The alternative annotator test shows nothing in the {subject.pool} pool, where even "
            "a constant answer gets through it."
        )
    elif through:
        headline = f"{no_judge(question)} is shown to be fit to stand in for an annotator."
    else:
        headline = f"{no_judge(question)} passes the test to stand in for an annotator."
    evidence = (
        f"In the alternative annotator test {subject.judge} wins against {rates[subject].number} "
        f"of the annotators tested in the {subject.pool} pool, and the best constant answer "
        f"against {question.figure('control_winning_rate', *subject).number}. The bar is 50%."
    )
    if weak:
        names = and_list(list(dict.fromkeys(str(s.judge) for s in weak)), NAMED)
        evidence += (
            f" Reaching it does not count for {names}: a judge must also follow the pool, and may "
            "not be shown to be worth less than one annotator."
        )
    return Finding(headline, evidence, [*pools, *question.judges])


def _may_match_an_annotator(question: Question, subject: Subject) -> bool:
    worth = question.figure("annotators_worth", *subject)
    return follows(question, subject) and (worth.high is None or worth.high >= 1)
