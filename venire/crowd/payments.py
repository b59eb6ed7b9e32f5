"""Payment lists, and the record of what was paid. These are the only lists that hold panel ids."""

import json
from collections.abc import Iterator, Sequence

from django.db.models import Count, Q, QuerySet, Sum
from django.http import StreamingHttpResponse

from venire.accounts.access import Access
from venire.annotation.locks import lock_study
from venire.annotation.models import Annotator, Payment, PaymentKind, PaymentLine, Pool
from venire.annotation.people.outcomes import complete
from venire.annotation.people.payments import bonus_earned, forget_paid_ids, payees, unpaid_lines
from venire.hooks import hooks
from venire.problems import InputError
from venire.tables.writing import write_table
from venire.web.downloads import attachment

LISTS = ("everyone", "approve", "bonus", "paid")
COLUMNS = (
    *("panel_id", "rater", "outcome", "ratings", "bonus", "exclusion_reason", "parameters"),
    *("approved", "bonus_paid"),
)
PAID_COLUMNS = ("payment", "list", "recorded_at", "panel_id", "bonus", "state")


def payments_due(pool: Pool, kind: str) -> list[PaymentLine]:
    """Returns what has been earned and is on no recorded payment. New lines are not saved."""
    lines = [line for line in unpaid_lines(payees(pool)) if line.kind == kind]
    return [*lines, *pool.payment_lines.filter(kind=kind, payment=None).order_by("pk")]


def record(access: Access, pool: Pool, kind: str) -> Payment | None:
    """Records all approvals or all bonuses that are due as one payment. None if none is due."""
    _check_with_panel(access, pool, kind, is_recorded=True)
    with lock_study(pool.study_id):
        forget_paid_ids()
        if not (lines := payments_due(pool, kind)):
            return None
        payment = record_lines(pool, kind, lines, Payment.State.LISTED)
        access.record("recorded a payment", f"{payment}: {kind}, for {pool}")
        return payment


def _check_with_panel(access: Access, pool: Pool, kind: str, *, is_recorded: bool) -> None:
    for before_payment_list in hooks("before_payment_list"):
        before_payment_list(access, pool, kind, is_recorded)


def record_lines(pool: Pool, kind: str, lines: Sequence[PaymentLine], state: str) -> Payment:
    """Stores lines of `payments_due` as one payment. Get them inside the same `lock_study`."""
    payment = pool.payments.create(kind=kind, state=state)
    for line in lines:
        line.payment = payment
        if kind == PaymentKind.APPROVE and line.annotator and not line.annotator.outcome:
            complete(line.annotator)
    PaymentLine.objects.bulk_update([line for line in lines if line.pk], ["payment"], 300)
    PaymentLine.objects.bulk_create([line for line in lines if not line.pk], 1000)
    return payment


def undo(access: Access, pool: Pool, number: int) -> None:
    """Makes a payment's lines due again, for a list that the panel did not pay."""
    with lock_study(pool.study_id):
        payment = _find_payment(pool, number)
        access.record("undid a payment", f"{payment}: {payment.kind}, for {pool}")
        for payment_undone in hooks("payment_undone"):
            payment_undone(payment)
        make_due_again(payment)


def make_due_again(payment: Payment) -> None:
    """Deletes a payment. Erased people's lines stay, as the only record of what they are owed."""
    payment.lines.filter(Q(annotator__isnull=False) | Q(panel_id="")).delete()
    payment.delete()


def recorded_payments(pool: Pool) -> QuerySet[Payment]:
    """Returns the pool's payments, newest first, each with its `people` and `total`."""
    return pool.payments.order_by("-pk").annotate(people=Count("lines"), total=Sum("lines__amount"))


def count_unapproved(pool: Pool) -> int:
    """Counts those who rated here for a panel, and are on no approval list."""
    rated = pool.annotators.filter(
        identity__isnull=False, source=Annotator.Source.BROWSER, rated_count__gt=0
    )
    earned = Q(outcome=Annotator.Outcome.COMPLETE)
    if share := pool.spec.items_per_annotator:
        earned |= Q(outcome="", rated_count__gte=share)
    return rated.exclude(earned, excluded_at=None).count()


def download(access: Access, pool: Pool, which: str, number: int | None) -> StreamingHttpResponse:
    """Returns `payment_list` as a file to download."""
    name = f"{_find_payment(pool, number).kind}-{number}" if number else which
    ending, media = ("txt", "plain") if number or which in PaymentKind.values else ("csv", "csv")
    file_name = f"{access.study.name}-{pool}-{name}.{ending}"
    content = payment_list(access, pool, which, number)
    return attachment(content, file_name, f"text/{media}; charset=utf-8")


def payment_list(access: Access, pool: Pool, which: str, number: int | None) -> Iterator[bytes]:
    """Logs and returns the list of the payment with this number, or else the list `which`."""
    payment = _find_payment(pool, number) if number else None
    if payment is None and which in PaymentKind.values:
        _check_with_panel(access, pool, which, is_recorded=False)
    access.record("exported a payment list", f"{payment or which}, for {pool}")
    if payment is None:
        return write_list(pool, which)
    return _panel_file(pool, payment.kind, list(payment.lines.exclude(panel_id="").order_by("pk")))


def write_list(pool: Pool, which: str) -> Iterator[bytes]:
    """Returns one of `LISTS` as a file. `approve` and `bonus` hold what is due."""
    if which == "everyone":
        return write_table(COLUMNS, _payee_rows(pool), "csv")
    if which == "paid":
        lines = pool.payment_lines.exclude(payment=None).order_by("payment", "pk")
        columns = ("payment", "kind", "payment__created_at", "panel_id", "amount", "payment__state")
        rows = ((*row, float(amount), state) for *row, amount, state in lines.values_list(*columns))
        return write_table(PAID_COLUMNS, rows, "csv")
    return _panel_file(pool, which, payments_due(pool, which))


def _panel_file(pool: Pool, kind: str, lines: Sequence[PaymentLine]) -> Iterator[bytes]:
    if kind == PaymentKind.BONUS:
        yield from (f"{line.panel_id},{line.amount:.2f}\n".encode() for line in lines)
    elif lines:
        is_prolific = pool.spec.panel and pool.spec.panel.kind == "prolific"
        between = "," if is_prolific else "\n"  # its box for bulk approval asks for commas
        yield f"{between.join(line.panel_id for line in lines)}\n".encode()


def _payee_rows(pool: Pool) -> Iterator[tuple[object, ...]]:
    for person in payees(pool):
        is_paid = person.source == Annotator.Source.BROWSER
        yield (
            *(person.identity.panel_id, person.pseudonym),
            (person.outcome or "unfinished") if is_paid else person.source,
            *(person.rated_count, float(bonus_earned(person)), person.exclusion_reason),
            json.dumps(person.identity.parameters, ensure_ascii=False),
            *(bool(vars(person)["approvals"]), float(vars(person)["bonus_paid"])),
        )
    owed = pool.payment_lines.filter(payment=None).values_list("panel_id").order_by("panel_id")
    for panel_id, bonus in owed.annotate(Sum("amount")):
        yield panel_id, "", "withdrew", None, float(bonus), "", "{}", False, 0.0


def _find_payment(pool: Pool, number: int) -> Payment:
    """Finds a payment that was listed. Pasting or undoing any other would pay its people twice."""
    if not (payment := pool.payments.filter(pk=number).first()):
        raise InputError(f"Pool {pool.name!r} has no payment {number}. The `paid` list has all.")
    if payment.state != Payment.State.LISTED:
        raise InputError(f"The panel has payment {number} already, so it has no list and no undo.")
    return payment
