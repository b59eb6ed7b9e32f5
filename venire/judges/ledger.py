"""The record of calls, by which no request is paid for twice and no budget is overrun.

A call is written down before it is sent, at the most that it can cost. That one row keeps other
runners from making the same request, and keeps them from spending the same money.
"""

import secrets
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import connection
from django.db.models import F, Sum
from django.utils import timezone

from venire.annotation.chunks import in_chunks
from venire.annotation.locks import lock_study_shared
from venire.annotation.models import Study
from venire.hooks import hooks
from venire.judges.calls import ModelCall
from venire.judges.costs import PRICES_VARIABLE, Billing, dollars, price_of
from venire.judges.models import Call, Judge
from venire.judges.providers.base import NOT_BILLED, UNKNOWN_USAGE, ProviderError, Reply

LEASE = timedelta(seconds=20)
RENEW_SECONDS = 2.0
RECENT_BILLS = 1000

# Calls that have ended, each with its reply or its error.
Attempts = list[tuple[ModelCall, Reply | BaseException]]


@dataclass
class Spending:
    """What one command may spend and has spent, in US dollars. It can span several ledgers."""

    budget: float | None = None
    spent: float = 0
    """Calls in flight count at their most."""
    unpriced_calls: int = 0


@dataclass
class Admission:
    """What the ledger decided about the calls that were wanted next."""

    to_send: list[ModelCall] = field(default_factory=list)
    stored: dict[str, Reply] = field(default_factory=dict)
    later: list[ModelCall] = field(default_factory=list)
    """Those that another runner is making, or that need money which calls in flight hold."""
    refusal: str = ""
    """Why the run cannot go on."""


def spending_of(study: Study) -> Spending:
    totals = study.judges.aggregate(spent=Sum("spent"), unpriced=Sum("unpriced_calls"))
    spent = round(totals["spent"] or 0.0, 9) or 0.0
    return Spending(study.spec.budget, spent, totals["unpriced"] or 0)


def stored_replies(keys: Iterable[str]) -> dict[str, Reply]:
    answered = Call.objects.filter(runner="").values_list("key", "reply_json")
    return {
        str(key): Reply.from_json(reply)
        for batch in in_chunks(keys)
        for key, reply in answered.filter(key__in=batch)
    }


def forget_replies(keys: Iterable[str]) -> None:
    """Lets these calls be made again. Their records and their cost stay."""
    for batch in in_chunks(keys):
        Call.objects.filter(key__in=batch, runner="").update(key=None)


class Ledger:
    """One runner's calls. They keep to the budget of `spending`, and to that of `judge`'s study."""

    def __init__(self, judge: Judge | None, spending: Spending) -> None:
        self._judge, self._spending = judge, spending
        self._study = judge.study if judge else None
        self._runner, self._renewed = secrets.token_hex(16), time.monotonic()
        self._in_flight: dict[str, Call] = {}
        self._unrecorded = Spending()  # what this transaction has yet to add to the totals
        self._billings: dict[str, Billing] = {}

    def settle_and_admit(self, ended: Attempts, calls: Sequence[ModelCall]) -> Admission:
        """Settles the attempts that have ended, and decides on the calls that are wanted next."""
        with lock_study_shared(self._study.pk if self._study else 0):
            # A study's runners take turns: they share its budget, and often its requests.
            if self._study and connection.features.has_select_for_update:
                studies = Study.objects.select_for_update(no_key=True)
                list(studies.filter(pk=self._study.pk).values_list("pk"))
            self._settle(ended)
            admission = self._admit(calls)
            self._record_totals()
        return admission

    def renew(self) -> None:
        """Keeps the calls in flight from being taken for lost, and takes up a changed budget."""
        if time.monotonic() - self._renewed < RENEW_SECONDS:
            return
        self._renewed = time.monotonic()
        if self._in_flight:
            Call.objects.filter(runner=self._runner).update(runner_until=timezone.now() + LEASE)
        if self._study:
            self._study = Study.objects.get(pk=self._study.pk)

    def _record_totals(self) -> None:
        added, self._unrecorded = self._unrecorded, Spending()
        self._spending.spent += added.spent
        self._spending.unpriced_calls += added.unpriced_calls
        if self._judge and (added.spent or added.unpriced_calls):
            Judge.objects.filter(pk=self._judge.pk).update(
                spent=F("spent") + added.spent,
                unpriced_calls=F("unpriced_calls") + added.unpriced_calls,
            )

    def _admit(self, calls: Sequence[ModelCall]) -> Admission:
        records = Call.objects.filter(key__in=[call.key for call in calls])
        replies = dict(records.values_list("key", "reply_json"))
        stored = {str(key): Reply.from_json(reply) for key, reply in replies.items() if reply}
        affordable, refusal = self._affordable([call for call in calls if call.key not in replies])
        to_send = self._reserve(affordable)
        dealt_with = {*stored, *(call.key for call in to_send)}
        if later := [call for call in calls if call.key not in dealt_with]:
            _expire_lost_calls()
        return Admission(to_send, stored, later, refusal)

    def _settle(self, ended: Attempts) -> None:
        """Stores replies and their cost. A failure can be repeated, and counts if maybe billed."""
        billed, free = [], []
        for call, result in ended:
            record = self._in_flight.pop(call.key)
            self._unrecorded.spent -= record.cost
            usage = result.usage if isinstance(result, Reply | ProviderError) else UNKNOWN_USAGE
            if isinstance(result, Reply):
                record.reply_json = result.to_json()
            elif usage == NOT_BILLED:
                free.append(record.pk)
                continue
            else:
                record.key = None
            billing = self._billing(call.model)
            record.cost, record.runner = billing.bill(call, usage), ""
            record.runner_until = timezone.now()
            record.billed_ratio = (usage.input_tokens or 0) / call.input_tokens
            self._unrecorded.spent += record.cost
            self._unrecorded.unpriced_calls += billing.price is None
            billed.append(record)
        # An upsert is one plain statement, and threads stand idle while this runs.
        Call.objects.bulk_create(
            billed,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["key", "cost", "billed_ratio", "reply_json", "runner", "runner_until"],
        )
        if free:
            Call.objects.filter(pk__in=free).delete()

    def _affordable(self, calls: list[ModelCall]) -> tuple[list[ModelCall], str]:
        """Returns the first calls that fit every budget, or why not even one ever will."""
        limits = [(self._spending, "This command", "Give a higher --budget.")]
        if calls and self._study and self._study.spec.budget is not None:
            advice = "Raise the study's budget, and run the judge again."
            limits.append((spending_of(self._study), "The study", advice))
        for spending, who, advice in limits:
            if spending.budget is None or not calls:
                continue
            spent = spending.spent + self._unrecorded.spent
            left, fitting = spending.budget - spent, []
            for call in calls:
                if (billing := self._billing(call.model)).price is None:
                    return [], self._missing_price_message(who, call.model)
                if (most := billing.highest_cost(call)) > max(left, 0) + 1e-12:
                    break
                left -= most
                fitting.append(call)
            if not fitting and not self._has_money_reserved(spending):
                study = None if spending is self._spending else self._study
                for budget_ran_out in hooks("budget_ran_out"):
                    budget_ran_out(study, spending.budget, spent)
                return [], (
                    f"{who} has spent {dollars(spent)} of its budget of {dollars(spending.budget)},"
                    f" and the next call could cost {dollars(most)}. {advice}"
                )
            calls = fitting
        return calls, ""

    def _has_money_reserved(self, spending: Spending) -> bool:
        if spending is self._spending:
            return any(record.cost for record in self._in_flight.values())
        return Call.objects.filter(judge__study=self._study, cost__gt=0).exclude(runner="").exists()

    def _missing_price_message(self, who: str, model: str) -> str:
        places = "among the study's prices, or " if self._study else ""
        return (
            f"{who} has a budget, but {model} has no price. Give it one {places}in"
            f" {PRICES_VARIABLE}, as {model}=INPUT,OUTPUT in dollars for a million tokens."
        )

    def _reserve(self, calls: list[ModelCall]) -> list[ModelCall]:
        """Records the calls at their highest cost, and returns those no other runner took."""
        if not calls:
            return []
        records = [
            Call(
                judge=self._judge,
                key=call.key,
                model=call.model,
                runner=self._runner,
                runner_until=timezone.now() + LEASE,
                cost=self._billing(call.model).highest_cost(call),
            )
            for call in sorted(calls, key=lambda call: call.key)  # two runners then cannot deadlock
        ]
        Call.objects.bulk_create(records, ignore_conflicts=True)
        won = Call.objects.filter(key__in=[call.key for call in calls], runner=self._runner)
        ours = {str(record.key): record for record in won}
        self._in_flight |= ours
        self._unrecorded.spent += sum(record.cost for record in ours.values())
        return [call for call in calls if call.key in ours]

    def _billing(self, model: str) -> Billing:
        """Returns a model's billing. Until this run has a bill, earlier runs' are the guide."""
        if model not in self._billings:
            price = price_of(model, self._study.spec if self._study else None)
            self._billings[model] = Billing(price)
        billing = self._billings[model]
        if billing.price and not billing.input_ratio:
            records = Call.objects.filter(judge__study=self._study, model=model, runner="")
            ratios = records.order_by("-pk").values_list("billed_ratio", flat=True)[:RECENT_BILLS]
            billing.input_ratio = max([1, *ratios]) if ratios else 0
        return billing


def _expire_lost_calls() -> None:
    """Lets a dead runner's calls be made again. They may have been billed, so their cost stands."""
    lost = Call.objects.exclude(runner="").filter(runner_until__lte=timezone.now())
    lost.update(runner="", key=None)
