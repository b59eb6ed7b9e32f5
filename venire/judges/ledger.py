"""The record of calls, by which no request is paid for twice and no budget is overrun.

A call is written down before it is sent, at the most that it can cost. That one row keeps other
runners from making the same request, and keeps them from spending the same money.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.db import connection
from django.db.models import F, Sum
from django.utils import timezone

from venire.annotation.locks import writing_to
from venire.annotation.models import Study
from venire.annotation.quota import in_batches
from venire.judges.calls import Ask
from venire.judges.costs import (
    FREE,
    PRICES_VARIABLE,
    cost,
    dollars,
    estimated_input_tokens,
    price_of,
)
from venire.judges.models import Call, Judge
from venire.judges.providers.base import Reply

# How much more than estimated a prompt is taken to cost, until a bill shows that it is more.
MARGIN = 1.5
RECENT_BILLS = 1000


@dataclass
class Admission:
    to_send: list[Ask] = field(default_factory=list)
    known: dict[str, Reply] = field(default_factory=dict)
    later: list[Ask] = field(default_factory=list)
    """Being asked by another runner, or waiting for money that calls in flight hold."""
    refusal: str = ""
    """Why the run cannot go on."""


def spent_by(study: Study) -> float:
    return round(study.judges.aggregate(total=Sum("spent"))["total"] or 0.0, 9) or 0.0


def known_replies(keys: Iterable[str]) -> dict[str, Reply]:
    answered = Call.objects.filter(runner="").values_list("key", "reply_json")
    return {
        str(key): Reply.from_json(reply)
        for batch in in_batches(keys)
        for key, reply in answered.filter(key__in=batch)
    }


def forget_replies(keys: Iterable[str]) -> None:
    for batch in in_batches(keys):
        Call.objects.filter(key__in=batch, runner="").update(key=None)


class Ledger:
    """One runner's calls."""

    def __init__(self, judge: Judge, runner: str) -> None:
        self._judge, self._runner = judge, runner
        self._open: dict[str, Call] = {}
        self._unrecorded = 0.0  # what this transaction has yet to add to the judge's total
        self._ratios: dict[str, float] = {}
        self._prices = {m: price_of(m, judge.study.spec) for m in judge.spec.all_models}

    def account(
        self, ended: Iterable[tuple[Ask, object]], asks: Sequence[Ask], budget: float | None
    ) -> Admission:
        """Settles the calls that have ended, and decides on those that are wanted next."""
        with writing_to(self._judge.study_id):
            # A study's runners take turns: they share its budget, and often its requests.
            if connection.features.has_select_for_update:
                studies = Study.objects.select_for_update(no_key=True)
                list(studies.filter(pk=self._judge.study_id).values_list("pk"))
            self._settle(ended)
            admission = self._admit(asks, budget)
            if self._unrecorded:
                Judge.objects.filter(pk=self._judge.pk).update(spent=F("spent") + self._unrecorded)
                self._unrecorded = 0
        return admission

    def _admit(self, asks: Sequence[Ask], budget: float | None) -> Admission:
        stored = Call.objects.filter(key__in=[ask.key for ask in asks])
        replies = dict(stored.values_list("key", "reply_json"))
        admission = Admission()
        admission.known = {str(key): Reply.from_json(r) for key, r in replies.items() if r}
        new = [ask for ask in asks if ask.key not in replies]
        affordable = new
        if new and budget is not None:
            affordable, admission.refusal = self._within(budget, new)
        admission.to_send = self._write_down(affordable)
        dealt_with = {*admission.known, *(ask.key for ask in admission.to_send)}
        admission.later = [ask for ask in asks if ask.key not in dealt_with]
        if admission.later:
            _write_off_lost_calls()
        return admission

    def _settle(self, ended: Iterable[tuple[Ask, object]]) -> None:
        """A call with no reply is struck out, and may be made again."""
        answered, failed = [], []
        for ask, reply in ended:
            call = self._open.pop(ask.key)
            self._unrecorded -= call.cost
            if isinstance(reply, Reply):
                self._bill(call, ask, reply)
                call.reply_json, call.runner = reply.to_json(), ""
                self._unrecorded += call.cost
                answered.append(call)
            else:
                failed.append(call.pk)
        # An upsert is one plain statement, and threads stand idle while this runs.
        Call.objects.bulk_create(
            answered,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["cost", "billed_ratio", "reply_json", "runner"],
        )
        if failed:
            Call.objects.filter(pk__in=failed).delete()

    def _within(self, budget: float, asks: list[Ask]) -> tuple[list[Ask], str]:
        spent = spent_by(self._judge.study) + self._unrecorded
        left, affordable = budget - spent, []
        for ask in asks:
            if self._prices[ask.model] is None:
                return [], (
                    f"The study has a budget, but {ask.model} has no price. Give it one under"
                    f" `prices:` in the study file, or in {PRICES_VARIABLE}."
                )
            if (most := self._at_most(ask)) > max(left, 0):
                break
            left -= most
            affordable.append(ask)
        in_flight = Call.objects.filter(judge__study=self._judge.study_id).exclude(runner="")
        if affordable or in_flight.filter(cost__gt=0).exists():  # they may hand some back
            return affordable, ""
        return [], (
            f"The study has spent {dollars(spent)} of its budget of {dollars(budget)}, and the next"
            f" call could cost {dollars(most)}. Raise `budget:` and load the study again."
        )

    def _write_down(self, asks: list[Ask]) -> list[Ask]:
        if not asks:
            return []
        calls = [
            Call(
                judge=self._judge,
                key=ask.key,
                model=ask.model,
                runner=self._runner,
                cost=self._at_most(ask),
            )
            for ask in sorted(asks, key=lambda ask: ask.key)  # two runners then cannot deadlock
        ]
        Call.objects.bulk_create(calls, ignore_conflicts=True)
        won = Call.objects.filter(key__in=[ask.key for ask in asks], runner=self._runner)
        ours = {str(call.key): call for call in won}
        self._open |= ours
        self._unrecorded += sum(call.cost for call in ours.values())
        return [ask for ask in asks if ask.key in ours]

    def _at_most(self, ask: Ask) -> float:
        if (price := self._prices[ask.model]) is None or price == FREE:
            return 0.0
        read = estimated_input_tokens(ask.request) * max(MARGIN, 1.1 * self._ratio(ask.model))
        return cost(price, read, ask.request.max_tokens)

    def _bill(self, call: Call, ask: Ask, reply: Reply) -> None:
        """Where a server reports no usage, the call keeps the most that it could cost."""
        price = self._prices[ask.model]
        if price and reply.input_tokens is not None and reply.output_tokens is not None:
            call.cost = cost(price, reply.input_tokens, reply.output_tokens)
            call.billed_ratio = reply.input_tokens / estimated_input_tokens(ask.request)
            self._ratios[ask.model] = max(self._ratio(ask.model), call.billed_ratio)

    def _ratio(self, model: str) -> float:
        """Until this run has a bill of its own, those of the study's other runs are the guide."""
        if model not in self._ratios:
            calls = Call.objects.filter(judge__study=self._judge.study_id, model=model)
            latest = calls.filter(runner="").order_by("-pk").values_list("billed_ratio", flat=True)
            if not (ratios := list(latest[:RECENT_BILLS])):
                return 0
            self._ratios[model] = max(ratios)
        return self._ratios[model]


def _write_off_lost_calls() -> None:
    """Those of a runner that died. They may have been billed, so their cost stands."""
    alive = Judge.objects.filter(runner_until__gt=timezone.now()).values("runner")
    Call.objects.exclude(runner="").exclude(runner__in=alive).update(runner="", key=None)
