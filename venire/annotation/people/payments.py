"""What annotators have earned and not yet been paid. `venire.crowd` lists and records payments."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import ROUND_UP, Decimal

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from venire.annotation.models import Annotator, Payment, PaymentKind, PaymentLine, Pool

# An erased person's id stays on their payment this long, so that its list can be fetched again.
KEEP_ERASED_IDS = timedelta(days=30)


def payees(pool: Pool) -> QuerySet[Annotator]:
    """Returns everyone who came with an id, each with their `approvals` and `bonus_paid`."""
    people = pool.annotators.filter(identity__isnull=False).select_related("identity")
    return people.order_by("pk").annotate(
        approvals=Count("payment_lines", filter=Q(payment_lines__kind=PaymentKind.APPROVE)),
        bonus_paid=Sum("payment_lines__amount", default=Decimal(0)),
    )


def bonus_earned(annotator: Annotator) -> Decimal:
    """Returns the bonus for every rating given here, surplus or not. Parts of a cent round up."""
    rate = max(annotator.pool.spec.bonus_per_item, annotator.promised_bonus)
    ratings = annotator.rated_count if annotator.source == Annotator.Source.BROWSER else 0
    return (rate * ratings).quantize(Decimal("0.01"), ROUND_UP)


def unpaid_lines(people: QuerySet[Annotator]) -> Iterator[PaymentLine]:
    """Yields an unsaved line for each approval and bonus that is due to these `payees`."""
    people = people.exclude(withdrawal=Annotator.Withdrawal.GIVE_UP_PAY)
    for person in people.filter(excluded_at=None, source=Annotator.Source.BROWSER):
        payee = {"pool": person.pool, "annotator": person, "panel_id": person.identity.panel_id}
        if _has_earned_approval(person) and not vars(person)["approvals"]:
            yield PaymentLine(kind=PaymentKind.APPROVE, **payee)
        if (amount := round(bonus_earned(person) - vars(person)["bonus_paid"], 2)) > 0:
            yield PaymentLine(kind=PaymentKind.BONUS, amount=amount, **payee)


def _has_earned_approval(person: Annotator) -> bool:
    if person.outcome:
        return person.outcome == Annotator.Outcome.COMPLETE
    # They may have done their share, and left before the page that would have completed them.
    return person.has_done_share


def due_to(annotator: Annotator) -> list[PaymentLine]:
    return list(unpaid_lines(payees(annotator.pool).filter(pk=annotator.pk)))


def is_being_paid(annotator: Annotator) -> bool:
    """Whether anything is due to them, or was recorded too lately to have surely arrived."""
    recent = Q(payment__created_at__gte=timezone.now() - KEEP_ERASED_IDS)
    return bool(due_to(annotator)) or annotator.payment_lines.filter(recent).exists()


def forget_paid_ids() -> None:
    """Clears the panel ids of erased people from the payments that are old enough.

    An id stays while more is owed to it, since the panel's record is compared with the whole sum.
    """
    is_open = Q(payment=None) | Q(payment__state__in=Payment.UNSETTLED)
    owed = PaymentLine.objects.filter(is_open, pool=OuterRef("pool"), panel_id=OuterRef("panel_id"))
    old = PaymentLine.objects.filter(payment__created_at__lt=timezone.now() - KEEP_ERASED_IDS)
    old.filter(annotator=None).exclude(panel_id="").exclude(Exists(owed)).update(panel_id="")
