"""What to do for each pool, in plain words."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from venire.analytics.report.findings.comparable import follows
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question, Subject, records
from venire.analytics.report.text import and_list, printable
from venire.stats.decisions import ASSIST, AVOID, RESCALE, UNDECIDED, USE
from venire.stats.judges.worth_in_words import worth_text

NAMED = 4
EXPLAINED_POOLS = 8  # more than this share their sentences, and the grid has the rest
UNFINISHED = 0.85  # of the rated items
UNEVEN = 0.1  # between the shares of two pools' items
FOLLOW_UP = (
    "This is a follow-up, so a judge is measured only on the items where both its own earlier "
    "answer and an annotator's called for it."
)
HELPS = "can help with averages and triage."
KEEP_PEOPLE = "No judge is good enough. Keep people."


@dataclass(frozen=True)
class Decision:
    """A row of the decisions table."""

    pool: PoolOrJudge
    judge: PoolOrJudge
    decision: str
    best: bool
    worth: float
    low: float
    high: float
    reason: str
    recommended: bool
    n: int
    more_items: float
    cost: float
    #: Whether the judge is shown to beat a constant answer.
    follows: bool
    #: Whether it shares enough items with the leading judge to be compared with it.
    is_compared: bool

    @property
    def reason_with_name(self) -> str:
        return self.reason.replace("It ", f"{self.judge} ", 1)


@dataclass(frozen=True)
class Advice:
    pools: Sequence[PoolOrJudge]
    #: The decision that it rests on.
    decision: str
    headline: str
    detail: str = ""


def decisions_by_pool(question: Question) -> dict[PoolOrJudge, list[Decision]]:
    """Returns each pool's decisions, the judge of the highest worth first."""
    judges, found = {judge.name: judge for judge in question.judges}, defaultdict(list)
    table = question.table("decisions").sort_values("worth", ascending=False, kind="stable")
    for row in records(table.drop(columns=["question", "simulated"])):
        row |= {"pool": question.pool(row["pool"]), "judge": judges[row["judge"]]}
        row["reason"] = printable(row["reason"])
        subject = Subject(row["pool"], judge=row["judge"])
        row["follows"] = follows(question, subject)
        row["is_compared"] = question.figure("tied_for_best", *subject).defined
        found[row["pool"]].append(Decision(**row))
    return {pool: found[pool] for pool in question.pools if pool in found}


def advise(by_pool: dict[PoolOrJudge, list[Decision]], bar: float) -> list[Advice]:
    advice = [Advice([pool], *_advise_one(rows, bar)) for pool, rows in by_pool.items()]
    if len(advice) <= EXPLAINED_POOLS:
        return advice
    alike: dict[tuple[str, str], list[PoolOrJudge]] = defaultdict(list)
    for each in advice:
        alike[each.decision, each.headline].extend(each.pools)
    return [Advice(pools, *words) for words, pools in alike.items()]


def _advise_one(rows: list[Decision], bar: float) -> tuple[str, str, str]:
    if chosen := [row for row in rows if row.recommended]:
        names = and_list(sorted(str(row.judge) for row in chosen), NAMED, "or")
        return USE, f"Use {names}.", _why_these(chosen, rows)
    undecided = [row for row in rows if row.decision == UNDECIDED]
    helpers = [row for row in rows if row.decision == ASSIST or row.follows]
    help_offered = ""
    if helpers:
        names = and_list([str(row.judge) for row in helpers], NAMED)
        help_offered = f"{names} {HELPS}"
    if hopeful := [row for row in undecided if not math.isnan(row.low)]:
        is_likely = hopeful[0].worth >= bar
        headline = "Undecided." if is_likely else "No judge is shown to be good enough."
        if helpers == hopeful[:1]:
            help_offered = f"The judge {HELPS}"
        detail = f"{_how_unsure(hopeful[0], bar)} {help_offered}"
        return UNDECIDED, f"{headline} Keep people for now.", detail.strip()
    if undecided:
        first = next((row for row in undecided if row.follows), undecided[0])
        detail = first.reason.replace("Its worth", f"The worth of {first.judge}", 1)
        return UNDECIDED, "Undecided. Keep people for now.", f"{detail} {help_offered}".strip()
    if helpers:
        tied = [row for row in helpers if row.best] or helpers
        # The highest of several tied figures is partly luck, so the middle one is quoted.
        quoted = tied[len(tied) // 2]
        reason = quoted.reason if len(helpers) == 1 else quoted.reason_with_name
        return ASSIST, KEEP_PEOPLE, f"{help_offered} {reason}"
    detail = rows[0].reason_with_name if len(rows) == 1 else "None is shown to be of any help."
    return AVOID, KEEP_PEOPLE, detail


def _how_unsure(row: Decision, bar: float) -> str:
    if row.low >= bar or math.isnan(row.more_items):
        return row.reason_with_name
    ends = f"as low as {worth_text(row.low)}"
    if row.worth < bar:
        ends = f"as high as {worth_text(row.high)}"
    settle = "".join(row.reason[row.reason.rindex("About ") :].partition(".")[:2])
    seems = f"{row.judge} seems worth {worth_text(row.worth)} annotators"
    return f"{seems}, but that may be {ends}. {settle}"


def unfinished_note(question: Question, judges: Sequence[PoolOrJudge]) -> str:
    """Names the judges that have yet to judge many of the rated items."""
    if question.is_follow_up:
        return FOLLOW_UP
    names = []
    for judge in judges:
        shares = {p: question.figure("judged_share", p, judge=judge) for p in question.pools}
        pool = min(shares, key=lambda pool: shares[pool].size if shares[pool].computed else 1)
        share = shares[pool].size if shares[pool].computed else 1
        is_uneven = any(not f.computed or f.size > share + UNEVEN for f in shares.values())
        may_abstain = question.figure("coverage", judge=judge).computed
        failed = question.figure("failure_rate", judge=judge).size
        if share + failed < UNFINISHED and not may_abstain:
            names.append(f"{judge} ({share:.0%}{f' for {pool}' * is_uneven})")
    if not names:
        return ""
    return (
        f"Only some of the rated items were judged by {and_list(names, NAMED)}. Judging the rest, "
        "if you can, is the cheapest way to be surer."
    )


def _why_these(chosen: list[Decision], rows: list[Decision]) -> str:
    tied = [row for row in rows if row.best]
    usable = [row for row in tied if row.decision == USE and row.is_compared]
    first = chosen[0]
    if len(chosen) == 1:
        words = [first.reason, _price("It", first.cost)]
        rivals = sum(row.n > 0 for row in rows)
        if len(usable) > 1 and first in usable and all(first.cost <= row.cost for row in usable):
            words.append(f"It is the cheapest of {len(usable)} usable judges tied for best.")
        elif tied == [first] and rivals > 1:
            words.append(f"It is the best of the {rivals} judges.")
        return " ".join(filter(None, words))
    least = worth_text(min(row.low for row in chosen))
    words = ["They are tied for best."] * first.best
    if not all(row.is_compared for row in chosen):
        words = ["They have too few items in common to be compared."]
    words.append(f"Each is very likely worth {least} annotators or more.")
    if raw := [str(row.judge) for row in chosen if RESCALE in row.reason]:
        words.append(f"The scores of {and_list(raw, NAMED)} {RESCALE}")
    is_priced = all(row.cost == first.cost for row in chosen)
    words.append(_price("Each", first.cost) if is_priced else "Pick the cheapest.")
    return " ".join(filter(None, words))


def _price(subject: str, cost: float) -> str:
    return "" if math.isnan(cost) else f"{subject} costs {describe_cost(cost)}."


def describe_cost(cost: float) -> str:
    if cost == 0:
        return "nothing in fees"
    amount = f"{cost:,.2f}" if cost >= 0.1 else f"{max(cost, 0.0001):.2g}"
    return f"US${amount} a thousand items"
