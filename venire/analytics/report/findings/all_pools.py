"""Findings about all pools at once: whether they differ, and which go together."""

from collections import defaultdict

from venire.analytics.report.blocks import Finding
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.phrases import chance_note
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.text import and_list
from venire.stats.pools.verdict import ALIKE_ABOVE, DIFFERENT_BELOW

NAMED = 8


def taste_groups(question: Question) -> list[list[PoolOrJudge]]:
    """Returns the pools of each group, from group 1 on."""
    groups = defaultdict(list)
    for pool in question.pools:
        if number := question.figure("taste_group", pool).value:
            groups[number].append(pool)
    return [groups[number] for number in sorted(groups)]


def in_place_of_pairs(question: Question) -> Finding | None:
    return None if question.pairs else _overall(question)


def beside_pairs(question: Question) -> Finding | None:
    """Adds to the pairs' verdicts only what is claimed. An average could hide one unlike pair."""
    is_claimed = question.figure("overall_taste_correlation").direction or taste_groups(question)
    return _overall(question) if question.pairs and is_claimed else None


def _overall(question: Question) -> Finding | None:
    overall, groups = question.figure("overall_taste_correlation"), taste_groups(question)
    if not overall.computed:
        return None
    aside, what = "noise and use of the scale", "tastes"
    if not question.has_means:  # labels cannot show whether it is taste
        aside, what = "noise", "answers"
    evidence = (
        f"With {aside} set aside, two pools' {what} match at {overall} on average, where 1 is "
        f"perfect (overall taste correlation).{chance_note(overall)}"
        if overall.defined
        else f"The reason: {overall.remark}."
    )
    if groups:
        headline = _groups_headline(question, groups)
        evidence = f"{_members(question, groups)} {evidence}"
    else:
        headline = _headline(question, overall)
        if overall.direction and question.figure("taste_groups").defined:
            evidence += " No group of them is shown to go together more than the rest."
    if question.figure("variance_pool_leniency").direction:
        habit = "how high they score" if question.has_scores else "how often they give each answer"
        headline += f" The pools {'also ' * bool(groups or overall.direction)}differ in {habit}."
    return Finding(headline, evidence, question.pools)


def _headline(question: Question, overall: Figure) -> str:
    pools = f"the {len(question.pools)} pools"
    if overall.direction and (overall.value or 0) >= DIFFERENT_BELOW:
        return f"Overall, {pools} differ a little on particular items."
    if overall.direction:
        how = "rank the items differently" if question.has_means else "answer differently"
        return f"Overall, {pools} {how}."
    if (overall.low or 0) >= ALIKE_ABOVE:
        return f"On average, {pools} have much the same taste."
    return f"The data cannot tell whether {pools} differ in taste."


def _groups_headline(question: Question, groups: list[list[PoolOrJudge]]) -> str:
    total, placed = len(question.pools), sum(map(len, groups))
    who = f"The {total} pools" if placed == total else f"{placed} of the {total} pools"
    what = "taste" if question.has_means else "their answers"
    if len(groups) == 1:
        return f"{who} go together in {what}."
    return f"{who} fall into {len(groups)} groups by {what}."


def _members(question: Question, groups: list[list[PoolOrJudge]]) -> str:
    def names(pools: list[PoolOrJudge]) -> str:
        return and_list(list(map(str, pools)), NAMED)

    words = [f"Group {number} is {names(pools)}." for number, pools in enumerate(groups, 1)]
    if len(groups) == 1:
        words = [f"They are {names(groups[0])}."]
    if rest := [pool for pool in question.pools if not any(pool in group for group in groups)]:
        words.append(f"No group is shown for {names(rest)}.")
    within, between = (question.figure(f"taste_{side}_groups") for side in ("within", "between"))
    words.append(f"Pools match at {within} within a group, and at {between} with other pools.")
    return " ".join(words)
