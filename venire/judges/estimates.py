"""What some calls, or a judge's whole run, would cost. No model is asked."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from venire.annotation.models import Study
from venire.judges.calls import CallSteps, ModelCall
from venire.judges.conditions.demonstrations import freeze_examples
from venire.judges.costs import cost, describe_spent, dollars, price_of
from venire.judges.evaluator import Evaluator, transcript
from venire.judges.ledger import spending_of, stored_replies
from venire.judges.models import Judge, Judgment
from venire.judges.pending import Topic, pending_items, topics_of
from venire.judges.providers.base import Reply, SetupError, Usage
from venire.judges.trials import choose_trial_items
from venire.judges.versions import new_reply_scope
from venire.spec.study.judges import MAX_SAMPLES, JudgeSpec
from venire.spec.study.schema import StudySpec

# What a reply usually takes, hidden reasoning aside.
TOKENS_PER_ANSWER = 5
TOKENS_OF_PROSE = 150

# A call, and whether its reply is stored already.
PlannedCall = tuple[ModelCall, bool]


def likely_tokens(judge: JudgeSpec, answers: int = 1, *, is_text: bool = False) -> int:
    """Returns the usual length of the judge's reply to a call that asks for so many answers."""
    return TOKENS_OF_PROSE * (is_text or judge.reading == "reasons") + TOKENS_PER_ANSWER * answers


def planned_calls(task: CallSteps[object]) -> Iterator[PlannedCall]:
    """Yields a task's calls. One with no stored reply is taken to give its first answer."""
    with suppress(StopIteration):
        calls = next(task)
        while True:
            stored = stored_replies(call.key for call in calls)
            yield from ((call, call.key in stored) for call in calls)
            calls = task.send(
                [stored.get(c.key) or Reply(next(iter(c.request.codes), "")) for c in calls]
            )


@dataclass(kw_only=True)
class Estimate:
    calls: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    likely_cost: float = 0
    """Of the calls to models that have a price."""
    highest_cost: float = 0
    """The same if every reply took all of `max_tokens`."""
    unpriced: set[str] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)
    """The keys of the calls so far. Estimates that share it count a request once."""

    def add(
        self, calls: Iterable[PlannedCall], reply_tokens: int, study: StudySpec | None = None
    ) -> None:
        """Counts calls whose replies are likely to take so many tokens, at the study's prices."""
        for call, is_stored in calls:
            if is_stored or call.key in self.seen:
                self.reused += 1
                continue
            self.seen.add(call.key)
            read, limit = call.input_tokens, call.request.max_tokens
            self.calls += 1
            self.input_tokens += read
            self.output_tokens += min(limit, reply_tokens)
            if price := price_of(call.model, study):
                self.likely_cost += cost(price, Usage(read, min(limit, reply_tokens)))
                self.highest_cost += cost(price, Usage(read, limit))
            else:
                self.unpriced.add(call.model)


@dataclass
class RunEstimate(Estimate):
    """The estimate of what one judge has still to be asked."""

    judge: Judge
    first_calls: dict[str, ModelCall] = field(default_factory=dict)
    """Each question's first call, which shows its prompt."""
    follow_ups: int = 0
    """Those of the calls that are made only if an earlier answer calls for them."""
    obstacle: str = ""
    """Why the judge cannot run."""

    def add_pending_items(self, only: Sequence[int] | None, *, afresh: bool) -> None:
        judge = self.judge
        if shown := judge.spec.demonstrations:
            judge.examples = freeze_examples(judge.study, shown, judge.examples)
        evaluator, topics = Evaluator(judge), topics_of(judge.spec, judge.study.spec.form)
        judged = judge.judgments.filter(is_current=True).exclude(status=Judgment.Status.ERROR)
        for pending in pending_items(judge, only, judged.none() if afresh else judged):
            possible: set[str] = set()
            for topic in filter(pending.lacks, topics):
                conditions = topic[0].conditions
                if not all(c.holds(pending.answers) or c.field in possible for c in conditions):
                    continue
                possible |= {asked.name for asked in topic}
                before = self.calls
                self._add_topic(topic, evaluator.evaluate(pending.item, topic, pending.answers))
                if not topic[0].applies(pending.answers):
                    self.follow_ups += self.calls - before

    def _add_topic(self, topic: Topic, task: CallSteps[object]) -> None:
        calls = list(planned_calls(task))
        distinct = [call for call, _ in calls if not call.request.sample % MAX_SAMPLES]
        for number, call in enumerate(distinct, 1):
            name = topic[0].name + f" (call {number} of {len(distinct)})" * (len(distinct) > 1)
            self.first_calls.setdefault(name, call)
        reply_tokens = likely_tokens(self.judge.spec, len(topic), is_text=not topic[0].codes)
        self.add(calls, reply_tokens, self.judge.study.spec)

    def as_dict(self) -> dict[str, Any]:
        """Returns the judge's entry in the result of the job `estimate_cost`."""
        copied = ("calls", "follow_ups", "reused", "input_tokens", "output_tokens", "obstacle")
        return {
            "judge": self.judge.name,
            **{name: getattr(self, name) for name in copied},
            "likely_cost": None if self.unpriced else self.likely_cost,
            "highest_cost": None if self.unpriced else self.highest_cost,
            "unpriced": sorted(self.unpriced),
            "prompts": [
                {"question": name, "images": len(c.request.images), "text": transcript(c.request)}
                for name, c in self.first_calls.items()
            ],
        }

    def describe(self) -> str:
        """Returns a sentence on the calls, tokens and cost, or on why there can be no run."""
        if self.obstacle:
            return self.obstacle
        maybe = f" ({self.follow_ups:,} only after certain answers)" * bool(self.follow_ups)
        reused = f", {self.reused:,} replies reused" * bool(self.reused)
        unpriced = ", ".join(sorted(self.unpriced))
        price = f"no price for {unpriced}" if unpriced else f"about {dollars(self.likely_cost)}"
        return (
            f"{self.calls:,} calls{maybe}{reused}; about {self.input_tokens:,} tokens in and"
            f" {self.output_tokens:,} out; {price}."
        )


def estimate_runs(
    judges: Sequence[Judge], limit: int = 0, *, afresh: bool = False
) -> Iterator[RunEstimate]:
    """Yields each judge's estimate. A request that an earlier judge would make counts as reused."""
    only = choose_trial_items(judges[0].study, limit) if limit else None
    seen, scope = set[str](), new_reply_scope()
    for judge in judges:
        estimate = RunEstimate(copy(judge), seen=seen)
        if afresh:
            estimate.judge.reply_scope = scope
        try:
            estimate.add_pending_items(only, afresh=afresh)
        except SetupError as error:
            estimate.obstacle = str(error)
        yield estimate


def describe_cost(estimates: Sequence[Estimate]) -> str:
    """Returns a sentence on the total. What has no price is unknown, and never free."""
    likely = sum(estimate.likely_cost for estimate in estimates)
    highest = sum(estimate.highest_cost for estimate in estimates)
    amount = f"about {dollars(likely)}, or {dollars(highest)} if every reply is at its limit"
    if not (unpriced := sorted({model for each in estimates for model in each.unpriced})):
        return f"Cost: {amount}."
    rest = f" The other models cost {amount}." if highest else ""
    return f"Cost: unknown, since there is no price for {', '.join(unpriced)}.{rest}"


def describe_runs(study: Study, estimates: Sequence[RunEstimate]) -> str:
    """Returns the judges' total in words, and how much of the study's budget is spent."""
    words = f"In all: {sum(each.calls for each in estimates):,} calls. {describe_cost(estimates)}"
    if blocked := [estimate.judge.name for estimate in estimates if estimate.obstacle]:
        words += f" That leaves out {', '.join(blocked)}."
    if (spending := spending_of(study)).budget is not None:
        spent = describe_spent(spending.spent, spending.unpriced_calls) or dollars(0)
        words += f"\nSpent so far: {spent} of {dollars(spending.budget)}."
    return words
