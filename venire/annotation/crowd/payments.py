"""Whom to pay. These are the only lists that hold panel ids."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

from django.db.models import QuerySet

from venire.annotation.models import Annotator, PanelIdentity, Pool
from venire.spec.tables import write_table

LISTS = ("everyone", "approve", "bonus")
COLUMNS = ("panel_id", "rater", "outcome", "ratings", "bonus", "exclusion_reason", "parameters")


@dataclass(frozen=True)
class Payment:
    identity: PanelIdentity
    annotator: Annotator
    bonus: Decimal

    @property
    def is_approved(self) -> bool:
        person = self.annotator
        return person.outcome == Annotator.Outcome.COMPLETE and not person.excluded_at


def identities_in(pool: Pool) -> QuerySet[PanelIdentity]:
    identities = PanelIdentity.objects.filter(annotator__pool=pool)
    return identities.select_related("annotator").order_by("pk")


def payments_of(pool: Pool) -> list[Payment]:
    return [Payment(one, one.annotator, _bonus(pool, one.annotator)) for one in identities_in(pool)]


def count_approved(pool: Pool) -> int:
    completed = identities_in(pool).filter(annotator__outcome=Annotator.Outcome.COMPLETE)
    return completed.filter(annotator__excluded_at=None).count()


def keep_bonus_promise(pool: Pool, rate: Decimal) -> None:
    """Before a pool's bonus is lowered: those who have joined keep the rate that they had."""
    pool.annotators.filter(promised_bonus__lt=rate).update(promised_bonus=rate)


def _bonus(pool: Pool, annotator: Annotator) -> Decimal:
    """Every rating given earns it, surplus or not. Parts of a cent round up."""
    rate = max(pool.spec.bonus_per_item, annotator.promised_bonus)
    return (rate * annotator.rated_count).quantize(Decimal("0.01"), ROUND_UP)


def write_list(pool: Pool, which: str) -> Iterator[bytes]:
    """`approve` and `bonus` are in the form that Prolific's bulk boxes take."""
    payments = payments_of(pool)
    if which == "approve":
        return (f"{p.identity.panel_id}\n".encode() for p in payments if p.is_approved)
    if which == "bonus":
        earned = (p for p in payments if p.bonus and not p.annotator.excluded_at)
        return (f"{p.identity.panel_id},{p.bonus}\n".encode() for p in earned)
    rows = (
        (
            *(p.identity.panel_id, p.annotator.pseudonym, p.annotator.outcome or "unfinished"),
            *(p.annotator.rated_count, float(p.bonus), p.annotator.exclusion_reason),
            json.dumps(p.identity.parameters, ensure_ascii=False),
        )
        for p in payments
    )
    return write_table(COLUMNS, rows, "csv")
