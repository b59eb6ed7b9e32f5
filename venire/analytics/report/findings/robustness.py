"""The finding on how often a judge's verdict changes when it is asked in another way."""

import re
from typing import NamedTuple

from venire.analytics.report.blocks import Finding
from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.stats.pairwise import is_pairwise

# By what a grid adds to a variant's name. None of these should change an answer.
CONDITIONS = {
    "reversed": "the options are reversed",
    "reworded": "the question is reworded",
    "repeated": "it is only asked again",
}
NAMED_VARIANTS = 3


class Flips(NamedTuple):
    """How often a variant's verdict is not its baseline's."""

    variant: PoolOrJudge
    baseline: PoolOrJudge
    condition: str
    """A key of `CONDITIONS`, or empty if the name does not say."""
    rate: Figure


def flips(question: Question) -> Finding | None:
    """Reports the variant that flips most, beside the flips of an unchanged second run."""
    found = sorted(variant_flips(question), key=lambda each: -each.rate.size)
    found = [each for each in found if each.condition] or found
    if not found:
        return None
    worst, *others = [each for each in found if each.condition != "repeated"] or found
    repeats = (f for f in found if f.condition == "repeated" and f.baseline == worst.baseline)
    chance = next(repeats, None)
    headline = flips_in_words(question, worst)
    evidence = f"{worst.variant} differs from {worst.baseline} on {worst.rate} of {worst.rate.n:,}"
    evidence += " items (verdict flip rate)"
    evidence += f", the most of {len(others) + 1} variants." if others else "."
    if named := [f"{each.rate} for {each.variant}" for each in others[: NAMED_VARIANTS - 1]]:
        evidence += f" It is {' and '.join(named)}."
    if chance is None and worst.rate.size:
        evidence += (
            " A judge that samples also changes some verdicts by chance, and there is no unchanged"
            " second run to show how many."
        )
    elif chance and chance is not worst:
        evidence += f" When {worst.baseline} is only asked again, it is {chance.rate}."
        if worst.rate.size and (worst.rate.low or 0) <= (chance.rate.high or 0):
            headline += f", and on {chance.rate.number} when it is only asked again"
            evidence += " So these items do not show more flips than chance gives."
    return Finding(f"{headline}.", evidence, [worst.variant, worst.baseline], compares=False)


def flips_in_words(question: Question, worst: Flips) -> str:
    variant, baseline, condition, rate = worst
    values = question.scale.values or ()
    answer = "verdict" if values and isinstance(values[0], str) else "score"
    if not condition:
        if not rate.size:
            return f"{variant} gives the same {answer} as {baseline} on all {rate.n:,} items"
        return f"{variant} gives another {answer} than {baseline} on {rate.number} of items"
    when = CONDITIONS[condition]
    if condition == "reversed" and is_pairwise(question.scale):
        when = "the responses change places"
    if not rate.size:
        return f"{baseline} keeps its {answer} on all {rate.n:,} items when {when}"
    return f"{baseline} changes its {answer} on {rate.number} of items when {when}"


def variant_flips(question: Question) -> list[Flips]:
    """Returns how often each variant that is meant to answer like its baseline does not."""
    table, judges = question.inputs.judges, {judge.name: judge for judge in question.judges}
    if table is None or "baseline" not in table:
        return []
    found = []
    rows = table.reindex(columns=["judge", "baseline", "persona"]).astype("str").fillna("")
    for name, base, persona in rows.itertuples(index=False):
        if name not in judges or base not in judges:
            continue
        rate = question.figure("verdict_flip_rate", judge=judges[name])
        match = re.fullmatch(rf"{re.escape(base)}\.({'|'.join(CONDITIONS)})(-\d+)?", name)
        condition = match[1] if match else ""
        # A persona is meant to answer otherwise. A judge that sees both orders of two responses
        # cannot notice a reversal, and `pairwise.position` says how far the order sways it.
        sees_both = question.figure("flip_rate", judge=judges[base]).computed
        if (
            rate.interval
            and (condition or not persona)
            and (condition, sees_both) != ("reversed", True)
        ):
            found.append(Flips(judges[name], judges[base], condition, rate))
    return found
