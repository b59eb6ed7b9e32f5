"""What a run would ask and cost, without asking anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from venire.judges.calls import Ask, Outcome
from venire.judges.conditions.demonstrations import freeze_examples
from venire.judges.costs import cost, estimated_input_tokens, price_of
from venire.judges.examiner import Examination, Examiner, carry_out
from venire.judges.ledger import known_replies
from venire.judges.models import Judge, Judgment
from venire.judges.providers.base import Reply, SetupError
from venire.judges.work import Topic, topics_of, unfinished_sheets

# What a reply usually takes, hidden reasoning aside.
TOKENS_PER_ANSWER = 5
TOKENS_OF_PROSE = 150


@dataclass
class Estimate:
    judge: Judge
    first_asks: dict[str, Ask] = field(default_factory=dict)
    """By the question's name."""
    calls: int = 0
    follow_ups: int = 0
    """Those of the calls that are made only if an earlier answer calls for them."""
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    likely_cost: float = 0
    highest_cost: float = 0
    """If every reply took all of `max_tokens`."""
    unpriced: set[str] = field(default_factory=set)
    obstacle: str = ""


def estimate_runs(judges: Sequence[Judge]) -> Iterator[Estimate]:
    """Stores nothing. A request that an earlier judge would make counts as reused."""
    seen: set[str] = set()
    for judge in judges:
        estimate = Estimate(judge)
        try:
            _estimate(estimate, seen)
        except SetupError as error:
            estimate.obstacle = str(error)
        yield estimate


def _estimate(estimate: Estimate, seen: set[str]) -> None:
    judge = estimate.judge
    if shown := judge.spec.demonstrations:
        judge.examples = freeze_examples(judge.study, shown, judge.examples)
    examiner, topics = Examiner(judge), topics_of(judge.spec, judge.study.spec.form)
    judged = judge.judgments.filter(is_current=True).exclude(status=Judgment.Status.ERROR)
    for sheet in unfinished_sheets(judge, judged):
        possible: set[str] = set()
        for topic in filter(sheet.lacks, topics):
            conditions = topic[0].conditions
            if all(each.holds(sheet.answers) or each.field in possible for each in conditions):
                possible |= {asked.name for asked in topic}
                asks = _rehearse(examiner.examine(sheet.item, topic, sheet.answers))
                before = estimate.calls
                _count(estimate, asks, topic, seen)
                estimate.follow_ups += (estimate.calls - before) * (
                    not topic[0].applies(sheet.answers)
                )


def _rehearse(examination: Examination) -> list[tuple[Ask, bool]]:
    """Every call, and whether its reply is on record. Others are given the first answer."""
    rehearsed: list[tuple[Ask, bool]] = []

    def answer(asks: list[Ask]) -> list[Outcome]:
        known = known_replies(ask.key for ask in asks)
        rehearsed.extend((ask, ask.key in known) for ask in asks)
        return [known.get(ask.key) or Reply(next(iter(ask.request.codes), "")) for ask in asks]

    carry_out(examination, answer)
    return rehearsed


def _count(estimate: Estimate, asks: list[tuple[Ask, bool]], topic: Topic, seen: set[str]) -> None:
    judge = estimate.judge
    distinct = [ask for ask, _ in asks if not ask.request.sample]
    for number, ask in enumerate(distinct, 1):
        name = topic[0].name + f" (call {number} of {len(distinct)})" * (len(distinct) > 1)
        estimate.first_asks.setdefault(name, ask)
    is_prose = judge.spec.reading == "reasons" or not topic[0].codes
    for ask, is_known in asks:
        if is_known or ask.key in seen:
            estimate.reused += 1
            continue
        seen.add(ask.key)
        read, limit = estimated_input_tokens(ask.request), ask.request.max_tokens
        written = min(limit, TOKENS_OF_PROSE * is_prose + TOKENS_PER_ANSWER * len(topic))
        estimate.calls += 1
        estimate.input_tokens += read
        estimate.output_tokens += written
        if price := price_of(ask.model, judge.study.spec):
            estimate.likely_cost += cost(price, read, written)
            estimate.highest_cost += cost(price, read, limit)
        else:
            estimate.unpriced.add(ask.model)
