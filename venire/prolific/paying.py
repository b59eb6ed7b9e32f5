"""Approves submissions and pays bonuses, from the record that the payment lists use too.

A payment is recorded before it is sent, and what is recorded is not due. So no time-out, crash or
second process can send it again. It leaves the record only if Prolific plainly refuses it, or if
a person says that it was not paid.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

from django.db.models import Max
from django.utils import timezone
from pydantic import BaseModel

from venire.accounts.access import Access
from venire.annotation.locks import lock_study
from venire.annotation.models import Payment, PaymentKind, Pool
from venire.crowd.payments import make_due_again, record_lines
from venire.problems import InputError
from venire.prolific.client import Prolific, ProlificError, UncertainError
from venire.prolific.listings import require_listing
from venire.prolific.models import Listing
from venire.prolific.quotes import Charge, Quote, StaleQuoteError, money
from venire.prolific.records import (
    APPROVE,
    BONUS,
    Amounts,
    Statement,
    amounts_due,
    look_up,
    take_due_lines,
    unsettled_ids,
    why_bonuses_wait,
)
from venire.tables.messages import listing as in_words
from venire.tables.messages import plural

BATCH_SIZE = 200  # the most that Prolific recommends for bonuses
MAX_IDS_NAMED = 20
MENTION_FOUND = timedelta(days=7)


class Batch(BaseModel):
    """One call to Prolific, and one payment on record."""

    kind: str
    amounts: dict[str, Decimal]
    total: Decimal
    bonus_id: str = ""


class PaymentQuote(Quote):
    batches: list[Batch]
    last_payment: int
    """Any later payment makes the quote stale, its own among them."""


def payable(listing: Listing, statement: Statement, kind: str) -> dict[str, Decimal]:
    """Returns what is due, to those whom Prolific can pay it."""
    due = statement.due[kind]
    status = {person: each.status for person, each in statement.by_person.items()}
    if kind == APPROVE:
        return {person: due[person] for person in due if status.get(person) == "AWAITING REVIEW"}
    if why_bonuses_wait(listing):
        return {}
    able = statement.bonuses.keys() - unsettled_ids(listing.pool, BONUS)
    return {
        person: due[person] for person in due if person in able and status[person] != "REJECTED"
    }


def left_out(listing: Listing, statement: Statement) -> list[str]:
    """Says whom Venire does not pay, though they are due or wait for a decision."""
    pool, people = listing.pool, statement.by_person
    approvals, bonuses = set(statement.due[APPROVE]), set(statement.due[BONUS])
    with_status = defaultdict(set)
    for person, submission in people.items():
        with_status[submission.status].add(person)
    waiting = with_status["AWAITING REVIEW"] - approvals - unsettled_ids(pool, APPROVE)
    recorded = pool.payment_lines.exclude(payment=None).values_list("panel_id", flat=True)
    on_a_list = set(recorded.filter(kind=APPROVE))
    lately = {"payment__created_at__gt": timezone.now() - MENTION_FOUND}
    found = set(recorded.filter(kind=BONUS, payment__state=Payment.State.FOUND, **lately)) - {""}
    groups = {
        "Due, but not in this Prolific study": (approvals | bonuses) - people.keys(),
        "Complete, but yet to give Prolific their code": approvals & with_status["ACTIVE"],
        "Complete, but returned or timed out, so yours to approve on Prolific": (
            approvals & (with_status["RETURNED"] | with_status["TIMED-OUT"])
        ),
        "Due, but rejected on Prolific": (approvals | bonuses) & with_status["REJECTED"],
        "Due a bonus once their last one is settled": bonuses & unsettled_ids(pool, BONUS),
        "Given a bonus on Prolific that the record lacked, which now counts as paid": found,
        "Recorded as approved, but still awaiting review on Prolific": waiting & on_a_list,
        "Awaiting review, but unfinished or excluded here, so yours to decide on Prolific": (
            waiting - on_a_list
        ),
    }
    notes = [
        f"{what}: {in_words(sorted(ids), MAX_IDS_NAMED)}." for what, ids in groups.items() if ids
    ]
    if bonuses and (wait := why_bonuses_wait(listing)):
        notes.append(wait)
    return notes


def quote_payment(access: Access, prolific: Prolific, pool: Pool) -> PaymentQuote:
    """Has Prolific price all that is due. With nothing due, the quote has no charges."""
    listing, remote = require_listing(prolific, pool)
    statement, last_payment = look_up(access, prolific, listing), _last_payment(pool)
    approvals, bonuses = (payable(listing, statement, kind) for kind in (APPROVE, BONUS))
    batches, charges = [], []
    for part in _in_batches(approvals):
        total = prolific.cost_with_fees(remote.reward, len(part))
        batches.append(Batch(kind=APPROVE, amounts=part, total=total))
    for part in _in_batches(bonuses):
        by_submission = {statement.by_person[person].id: part[person] for person in part}
        priced = prolific.set_up_bonuses(remote.id, by_submission)
        batches.append(
            Batch(kind=BONUS, amounts=part, total=priced.total_amount, bonus_id=priced.id)
        )
    if approvals:
        label = f"{plural(approvals, 'approval')} at {money(remote.reward, listing.currency)}"
        charges.append(Charge(label=label, amount=len(approvals) * remote.reward))
    if bonuses:
        label = f"{len(bonuses):,} bonus{'es' * (len(bonuses) > 1)}"
        largest = money(max(bonuses.values()), listing.currency)
        charges.append(
            Charge(label=f"{label} of up to {largest}", amount=Decimal(sum(bonuses.values())))
        )
    return PaymentQuote(
        verb="Pay",
        currency=listing.currency,
        charges=charges,
        total=sum((batch.total for batch in batches), Decimal(0)),
        notes=left_out(listing, statement),
        batches=batches,
        last_payment=last_payment,
    )


def _in_batches(amounts: Amounts) -> Iterator[dict[str, Decimal]]:
    pairs = list(amounts.items())
    return (dict(pairs[start : start + BATCH_SIZE]) for start in range(0, len(pairs), BATCH_SIZE))


def _last_payment(pool: Pool) -> int:
    return pool.payments.aggregate(last=Max("pk", default=0))["last"]


def pay(access: Access, prolific: Prolific, pool: Pool, quote: PaymentQuote) -> str:
    """Pays what was quoted, if it is all still due. What has been earned since stays due."""
    listing, _ = require_listing(prolific, pool)
    statement = look_up(access, prolific, listing)
    still_payable = {kind: payable(listing, statement, kind) for kind in PaymentKind.values}
    if not all(_covers(still_payable[batch.kind], batch.amounts) for batch in quote.batches):
        raise StaleQuoteError
    last_payment, sent = quote.last_payment, Decimal(0)
    for batch in quote.batches:
        try:
            payment = _record_intent(access, listing, batch, last_payment)
            _send(access, prolific, listing, statement, batch, payment)
        except InputError as error:
            before = f"Prolific took {money(sent, quote.currency)}, and then the rest stopped. "
            raise (InputError(f"{before}{error}") if sent else error) from None
        last_payment, sent = payment.pk, sent + batch.total
    return f"Prolific took the payment of {quote.sum}. It reaches people within minutes."


def _covers(due: Amounts, quoted: Amounts) -> bool:
    return all(person in due and due[person] >= amount for person, amount in quoted.items())


def _record_intent(access: Access, listing: Listing, batch: Batch, last_payment: int) -> Payment:
    pool = listing.pool
    with lock_study(pool.study_id):
        is_due = _covers(amounts_due(pool, batch.kind), batch.amounts)
        if not is_due or _last_payment(pool) != last_payment:
            raise StaleQuoteError
        lines = take_due_lines(pool, batch.kind, batch.amounts)
        payment = record_lines(pool, batch.kind, lines, Payment.State.SENDING)
        what = f"{batch.kind} {batch.bonus_id}".strip()
        total = money(batch.total, listing.currency)
        access.record("paid through Prolific", f"{payment}: {what}, for {pool}, {total}")
    return payment


def _send(
    access: Access,
    prolific: Prolific,
    listing: Listing,
    statement: Statement,
    batch: Batch,
    payment: Payment,
) -> None:
    sending = Payment.objects.filter(pk=payment.pk, state=Payment.State.SENDING)
    try:
        if batch.kind == BONUS:
            prolific.pay_bonuses(batch.bonus_id)
        else:
            prolific.approve([statement.by_person[person].id for person in batch.amounts])
    except UncertainError as error:
        with suppress(ProlificError):
            look_up(access, prolific, listing)
        if sending.exists():
            raise InputError(
                f"{error} Payment {payment.pk} may have been made, so it will not be sent again."
                " Venire keeps looking for it. If Prolific never shows it, you can settle it."
            ) from None
    except ProlificError as error:
        with lock_study(listing.pool.study_id):
            if sending.exists():
                access.record("had a payment refused", f"{payment}, for {listing.pool}")
                make_due_again(payment)
        raise InputError(f"{error} This was not paid, and is still due.") from None
    else:
        sending.update(state=Payment.State.ACCEPTED)
