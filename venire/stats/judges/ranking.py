"""Which judges cannot be told from the best one for a pool. Two judges meet on common items."""

import math
from collections import defaultdict

import numpy as np

from venire.stats.judges.stack import JudgeStack, compute_together
from venire.stats.judges.worth import pool_correlation
from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question
from venire.stats.results import Figure, Recorder, Recorders
from venire.stats.uncertainty import intervals
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.resampling import Sample

MIN_LEADER_SHARE = 0.5  # of the items that the busiest judge answered
# A judge with fewer items than that takes the lead only if it is plainly ahead.
PLAIN_LEAD_TAIL = 0.001
MIN_TRIAL_ITEMS = 50  # a prompt may have been tuned to fewer


def compare_with_best(
    out: Recorder, question: Question, pool: Pool, stacks: list[JudgeStack]
) -> None:
    """Records each judge's correlation with the pool, minus the leader's on the same items."""
    answered = {judge: int((judge.answered & pool.rated).sum()) for judge in question.judges}
    contenders = [judge for judge in answered if answered[judge]]
    if len(contenders) < 2:
        return

    leader = _leader(question, pool, stacks, {judge: answered[judge] for judge in contenders})
    out = out.about(simulated=any(judge.simulated for judge in question.judges))

    def draft_gaps(stack: JudgeStack) -> Recorders:
        drafts = Recorders(out.about(judge=judge.name).draft() for judge in stack.judges)
        gap = _gap(question, pool, stack, leader)
        drafts.add("gap_to_best", gap.noting(f"minus {leader.name}"))
        return drafts

    gaps: dict[Judge, Recorder] = {}
    for stack in stacks:
        gaps |= compute_together(stack, draft_gaps)
    for judge in question.judges:
        scoped = out.about(judge=judge.name)
        if judge is leader:
            scoped.add_exact("gap_to_best", 0, answered[judge], "the leader")
        else:
            [figure] = gaps[judge].figures
            # The leader was picked by its figure, so every pair of contenders was a possible test.
            figure.p = min(figure.p * max(len(contenders) / 2, 1), 1)
            out.keep(gaps[judge])
        scoped.add_exact("tied_for_best", 1 if judge is leader else math.nan, answered[judge])


def _gap(question: Question, pool: Pool, judge: Judge | JudgeStack, other: Judge) -> Estimate:
    sample = question.sample(pool.rated & judge.answered & other.answered)
    own, theirs = (pool_correlation(question, sample, pool, each) for each in (judge, other))
    return own - theirs


def _leader(
    question: Question, pool: Pool, stacks: list[JudgeStack], answered: dict[Judge, int]
) -> Judge:
    """Lets each judge in turn challenge the leader, from the one that `answered` most."""
    stack_of = {judge: stack for stack in stacks for judge in stack.judges}
    known: dict[Sample, dict[Judge, float]] = defaultdict(dict)

    def correlation(judge: Judge, sample: Sample) -> float:
        def of_stack(stack: JudgeStack) -> list[float]:
            value = pool_correlation(question, sample, pool, stack).value
            return np.broadcast_to(np.ravel(value), len(stack.judges)).tolist()

        if judge not in known[sample]:
            known[sample] |= compute_together(stack_of[judge], of_stack)
        return known[sample][judge]

    leader, *others = sorted(answered, key=lambda judge: -answered[judge])
    enough = MIN_LEADER_SHARE * answered[leader]
    for judge in others:
        sample = question.sample(pool.rated & judge.answered & leader.answered)
        if correlation(judge, sample) - correlation(leader, sample) > 1e-12 and (
            answered[judge] >= enough or _is_plain(_gap(question, pool, judge, leader))
        ):
            leader = judge
    return leader


def _is_plain(lead: Estimate) -> bool:
    if lead.items < MIN_TRIAL_ITEMS or intervals.why_no_interval(lead):
        return False
    return intervals.standard_errors(lead).interval(lead.value, PLAIN_LEAD_TAIL)[0] > 0


def mark_ties(figures: list[Figure]) -> None:
    """Fills in `tied_for_best`, once the gaps have their `q`."""
    gaps = {figure.subject: figure for figure in figures if figure.metric == "gap_to_best"}
    for figure in figures:
        if figure.metric == "tied_for_best" and math.isnan(figure.value):
            gap = gaps[figure.subject]
            if math.isnan(gap.q):
                figure.notes = gap.notes[-1:]
            else:
                figure.value = float(gap.q > FALSE_DISCOVERY_RATE or gap.value > 0)
