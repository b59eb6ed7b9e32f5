"""Decides which figures one question gets, for each pool, pair of pools and judge."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from venire.stats.judges import variants
from venire.stats.judges.alt_test import alternative_annotator_test
from venire.stats.judges.calibration import calibrate
from venire.stats.judges.failures import compare_failures, describe_coverage
from venire.stats.judges.fit import compare_with_pool, describe_judges, warn_of_other_scales
from venire.stats.judges.lean import compare_lean, compare_origins
from venire.stats.judges.prediction_powered import prediction_powered_mean
from venire.stats.judges.ranking import compare_with_best
from venire.stats.judges.stack import JudgeStack, compute_together, stack_judges
from venire.stats.judges.worth import describe_worth
from venire.stats.pairwise import describe_length, describe_orders, longer_side
from venire.stats.pool import Pool
from venire.stats.pools.between import compare_pools
from venire.stats.pools.contested import CONTESTED_COLUMNS, find_contested
from venire.stats.pools.overall import compare_all_pools
from venire.stats.pools.permutation import permutation_test
from venire.stats.pools.within import describe_pool
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder, Recorders
from venire.stats.scale import Scale


def recorder_for(out: Recorder, pools: Iterable[Pool], *judges: Judge) -> Recorder:
    """Returns a recorder for these pools and the first judge. A second one is its baseline."""
    for key, pool in zip(("pool", "versus"), pools, strict=False):
        out = out.about(simulated=pool.simulated, caveat=pool.caveat, **{key: pool.name})
    if judges:
        caveat = f"minus {judges[1].name}" if len(judges) > 1 else ""
        simulated = any(judge.simulated for judge in judges)
        out = out.about(simulated=simulated, caveat=caveat, judge=judges[0].name)
    return out


def warn_about_question(out: Recorder, question: Question, declared: Scale | None) -> None:
    if question.dependence.notice:
        out.warn("dependence", question.dependence.notice)
    if len(question.pools) == 1:
        out.warn("one_pool", "There is only one pool, so no pools can be compared.")
    if not (declared and declared.values):
        warn_of_other_scales(out, question)


def record_figures(out: Recorder, question: Question, epsilon: float) -> None:
    """Records every figure of one question, or of one slice of it."""
    for pool in question.pools:
        describe_pool(recorder_for(out, [pool]), question, pool)
    _record_pairs(out, question)
    with stack_judges(question) as stacks:
        drafts: dict[Judge, Recorder] = {}
        for stack in stacks:
            drafts |= compute_together(stack, partial(_draft_figures, out, epsilon))
        for judge in question.judges:
            out.keep(drafts[judge])
            if judge.baseline:
                _record_variant(out, question, judge)
        for pool in question.pools:
            compare_with_best(recorder_for(out, [pool]), question, pool, stacks)
    if question.coding.has_means:
        for pair in question.pairs:
            compare_origins(recorder_for(out, pair), question, *pair)
    _record_length_bias(out, question)
    compare_all_pools(out, question)


def _record_pairs(out: Recorder, question: Question) -> None:
    contested = []
    for pair in question.pairs:
        scoped = recorder_for(out, pair)
        compare_pools(scoped, question, *pair)
        unbiased = [pool.first_round for pool in pair]
        test = permutation_test(scoped, question, *unbiased)
        contested += find_contested(scoped, question, *unbiased)
        scoped.add_exact("pools_differ", np.nan, test.items)
    if contested:
        out.add_details("contested", pd.DataFrame(contested, columns=CONTESTED_COLUMNS))


def _draft_figures(out: Recorder, epsilon: float, stack: JudgeStack) -> list[Recorder]:
    """Returns a draft with each judge's figures."""
    question = stack.question
    drafts = {judge: recorder_for(out.draft(), [], judge) for judge in stack.judges}

    def about(*pools: Pool) -> Recorders:
        return Recorders(recorder_for(draft, pools) for draft in drafts.values())

    describe_judges(about(), question, stack)
    for one, judge in zip(about(), drafts, strict=True):
        describe_coverage(one, question, None, judge)
        describe_orders(one, question, judge)
    for pool in question.pools:
        scoped = about(pool)
        for one, judge in zip(scoped, drafts, strict=True):
            describe_coverage(one, question, pool, judge)
        compare_with_pool(scoped, question, pool, stack)
        describe_worth(scoped, question, pool.first_round, stack)
        for one, judge in zip(scoped, drafts, strict=True):
            compare_failures(one, question, pool, judge)
        alternative_annotator_test(scoped, question, pool, stack, epsilon)
        if question.coding.has_means:
            for one, judge in zip(scoped, drafts, strict=True):
                prediction_powered_mean(one, question, pool, judge)
            calibrate(scoped, question, pool, stack)
    for pair in question.pairs:
        compare_lean(about(*pair), question, *pair, stack)
    return list(drafts.values())


def _record_length_bias(out: Recorder, question: Question) -> None:
    if (longer := longer_side(question)) is None:
        return
    for pool in question.pools:
        describe_length(recorder_for(out, [pool]), question, longer, pool, None)
    for judge in question.judges:
        describe_length(recorder_for(out, [], judge), question, longer, None, judge)
        for pool in question.pools:
            describe_length(recorder_for(out, [pool], judge), question, longer, pool, judge)


def _record_variant(out: Recorder, question: Question, judge: Judge) -> None:
    baseline = next((each for each in question.judges if each.name == judge.baseline), None)
    if baseline is None:
        message = f"{judge.name} cannot be compared with {judge.baseline}, which has no judgments."
        recorder_for(out, [], judge).warn("no_overlap", message)
        return
    both = judge, baseline
    variants.change_in_answers(recorder_for(out, [], *both), question, *both)
    for pool in question.pools:
        variants.change_in_fit(recorder_for(out, [pool], *both), question, pool, *both)
    for pair in question.pairs:
        variants.change_in_lean(recorder_for(out, pair, *both), question, *pair, *both)
