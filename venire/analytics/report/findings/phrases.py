"""Wording that several findings share."""

from collections.abc import Sequence

from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.text import and_list

NAMED_POOLS = 3


def judges_clause(judges: list[PoolOrJudge], question: Question, verb: str) -> str:
    """Returns `a follows`, `a and b follow`, `3 of 6 judges follow` or `All 6 judges follow`."""
    total = len(question.judges)
    one, verb = ("is", "are") if verb == "be" else (f"{verb}s", verb)
    if len(judges) <= 2:
        return f"{and_list([str(judge) for judge in judges])} {one if len(judges) == 1 else verb}"
    who = f"All {total}" if len(judges) == total else f"{len(judges)} of {total}"
    return f"{who} judges {verb}"


def every_pool(question: Question) -> str:
    pools = question.pools
    return {1: f"the {pools[0]} pool", 2: "both pools"}.get(len(pools), "every pool")


def name_pools(question: Question, pools: Sequence[PoolOrJudge]) -> str:
    """Returns `the a pool`, `the a and b pools`, `4 pools`, or `each pool` for all of several."""
    if len(pools) == len(question.pools) > 1:
        return "each pool"
    if len(pools) > NAMED_POOLS:
        return f"{len(pools)} pools"
    return f"the {and_list([str(pool) for pool in pools])} pool{'s' * (len(pools) > 1)}"


def correlation_key(figure: Figure) -> str:
    end = "−1 is the exact opposite" if (figure.value or 0) < 0 else "1 is perfect"
    return f"where 0 is chance and {end}"


def chance_note(figure: Figure) -> str:
    """Explains a figure whose interval leaves out "no effect" and that is still not claimed."""
    low, high = figure.low, figure.high
    if figure.direction or low is None or high is None or low <= figure.null <= high:
        return ""
    return " Among so many comparisons, that could be chance."
