"""Holds the record of payments against what Prolific shows. Nothing here moves money.

Prolific cannot be asked about a payment. It shows each submission's status and bonuses, so a
payment has arrived once every person on it has had all that the record says.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import QuerySet, Sum
from django.utils import timezone

from venire.accounts.access import Access
from venire.annotation.locks import lock_study
from venire.annotation.models import Payment, PaymentKind, PaymentLine, Pool
from venire.crowd.payments import make_due_again, payments_due, record_lines
from venire.problems import InputError
from venire.prolific.client import Prolific, Submission
from venire.prolific.models import Listing

# Prolific pays "in the following minutes". Until this has passed, its silence proves nothing.
PAYMENT_DELAY = timedelta(minutes=30)
APPROVE, BONUS = PaymentKind.APPROVE, PaymentKind.BONUS
APPROVED = ("APPROVED", "PARTIALLY APPROVED")
# Of a person's several submissions, the one whose status comes last here stands for them.
PRECEDENCE = ("ACTIVE", "AWAITING REVIEW", *APPROVED)

Amounts = Mapping[str, Decimal]
"""By panel id. An approval's amount is 0."""


@dataclass(frozen=True)
class Statement:
    """What Prolific showed at one moment."""

    submissions: list[Submission]
    by_person: dict[str, Submission]
    bonuses: dict[str, Decimal]
    """All that a person has had, for those whose bonus is due or unsettled."""
    due: dict[str, Amounts] = field(default_factory=dict)
    """By kind, what is due once the record holds all of that."""

    def is_approved(self, panel_id: str) -> bool:
        return panel_id in self.by_person and self.by_person[panel_id].status in APPROVED


def look_up(access: Access, prolific: Prolific, listing: Listing) -> Statement:
    """Marks the payments that have arrived, and records those that only Prolific knows of."""
    pool = listing.pool
    # Prolific is read first, so that whatever another process has sent is on record by then.
    statement = _read_statement(prolific, listing)
    unsettled, recorded = list(unsettled_payments(pool)), _recorded_bonuses(pool)
    arrived = [each.pk for each in unsettled if _has_arrived(each, statement, recorded)]
    if arrived:
        Payment.objects.filter(pk__in=arrived).update(state=Payment.State.PAID)
    for kind in PaymentKind.values:
        statement.due[kind] = amounts_due(pool, kind)
        if _unrecorded(statement, kind, recorded):  # seldom, so annotators seldom wait for the lock
            with lock_study(pool.study_id):
                amounts = _unrecorded(statement, kind, _recorded_bonuses(pool))
                if lines := take_due_lines(pool, kind, amounts):
                    payment = record_lines(pool, kind, lines, Payment.State.FOUND)
                    access.record("found a payment on Prolific", f"{payment}: {kind}, for {pool}")
                statement.due[kind] = amounts_due(pool, kind)
    return statement


def amounts_due(pool: Pool, kind: str) -> Amounts:
    amounts: dict[str, Decimal] = defaultdict(Decimal)
    for line in payments_due(pool, kind):
        amounts[line.panel_id] += line.amount
    return dict(amounts)


def _unrecorded(statement: Statement, kind: str, recorded: Amounts) -> Amounts:
    """Returns what Prolific has paid beyond the record, to the people who seem to be due."""
    due, paid = statement.due[kind], statement.bonuses
    if kind == APPROVE:
        return dict.fromkeys(filter(statement.is_approved, due), Decimal(0))
    extra = {person: paid.get(person, Decimal(0)) - recorded.get(person, 0) for person in due}
    return {person: amount for person, amount in extra.items() if amount > 0}


def _read_statement(prolific: Prolific, listing: Listing) -> Statement:
    pool, submissions = listing.pool, prolific.submissions(listing.prolific_id)
    in_question = {line.panel_id for line in payments_due(pool, BONUS)} | unsettled_ids(pool, BONUS)
    bonuses: dict[str, Decimal] = defaultdict(Decimal)
    for each in submissions:
        if each.participant_id in in_question:
            bonuses[each.participant_id] += prolific.bonus_paid(each)
    rank = {status: place for place, status in enumerate(PRECEDENCE, 1)}
    in_order = sorted(submissions, key=lambda each: rank.get(each.status, 0))
    return Statement(submissions, {each.participant_id: each for each in in_order}, dict(bonuses))


def _recorded_bonuses(pool: Pool) -> dict[str, Decimal]:
    lines = pool.payment_lines.filter(kind=BONUS).exclude(payment=None)
    totals = lines.values_list("panel_id").annotate(Sum("amount"))
    return {person: round(total, 2) for person, total in totals}  # SQLite adds floats


def _has_arrived(payment: Payment, statement: Statement, recorded: Amounts) -> bool:
    people = set(payment.lines.exclude(panel_id="").values_list("panel_id", flat=True))
    if payment.kind == APPROVE:
        return bool(people) and all(map(statement.is_approved, people))
    return bool(people) and all(statement.bonuses.get(one, 0) >= recorded[one] for one in people)


def take_due_lines(pool: Pool, kind: str, amounts: Amounts) -> list[PaymentLine]:
    """Returns these people's due lines, cut down to these amounts. Call inside `lock_study`."""
    left, taken = dict(amounts), []
    for line in payments_due(pool, kind):
        if (most := left.get(line.panel_id)) is None or (kind == BONUS and not most):
            continue
        if line.amount > most:
            if line.pk:  # an erased person's line is stored, and keeps the rest
                PaymentLine.objects.filter(pk=line.pk).update(amount=line.amount - most)
            line.pk, line.amount = None, most
        left[line.panel_id] -= line.amount
        taken.append(line)
    return taken


def unsettled_payments(pool: Pool) -> QuerySet[Payment]:
    return pool.payments.filter(state__in=Payment.UNSETTLED).order_by("pk")


def unsettled_ids(pool: Pool, kind: str) -> set[str]:
    lines = PaymentLine.objects.filter(payment__in=unsettled_payments(pool), kind=kind)
    return set(lines.values_list("panel_id", flat=True))


def wait_after(moment: datetime | None) -> str:
    """Returns when Prolific must show what it was sent at `moment`, unless that is past."""
    if moment and (end := moment + PAYMENT_DELAY) > timezone.now():
        return f"{end + timedelta(minutes=1):%H:%M} UTC"
    return ""


def why_bonuses_wait(listing: Listing) -> str:
    if until := wait_after(listing.record_doubted_at):
        return (
            f"Bonuses wait until {until}, because Prolific may not show the latest payments yet. A"
            " list has just been undone, a backup restored, or this Prolific study found."
        )
    return ""


def check_bonus_list(listing: Listing, *, is_recorded: bool) -> None:
    """Refuses a list whose people could be paid twice. No wait would make an unrecorded one safe,
    since it can be pasted at any time."""
    if not is_recorded:
        raise InputError(
            "Venire can pay this pool's bonuses on Prolific, so a list that is not recorded could"
            " be paid twice. Record the list to get it. To only look, take the list `everyone`."
        )
    if wait := why_bonuses_wait(listing):
        raise InputError(wait)


def settle(access: Access, pool: Pool, number: int, *, was_paid: bool) -> str:
    """Takes a person's word on a payment that Prolific does not show. Look it up first."""
    with lock_study(pool.study_id):
        if not (payment := pool.payments.filter(pk=number).first()):
            raise InputError(f"Pool {pool.name!r} has no payment {number}.")
        if payment.state not in Payment.UNSETTLED:
            return f"Payment {number} is settled already: {payment.get_state_display().lower()}."
        if not was_paid and (until := wait_after(payment.created_at)):
            raise InputError(f"Prolific may still be making payment {number}. Wait until {until}.")
        access.record("settled a payment", f"{payment}: {'paid' if was_paid else 'not paid'}")
        if was_paid:
            Payment.objects.filter(pk=number).update(state=Payment.State.PAID)
            return f"Payment {number} counts as paid."
        make_due_again(payment)
        return f"Payment {number} is due again."
