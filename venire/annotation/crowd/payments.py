"""Whom to pay. These are the only lists that hold panel ids."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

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
        """Someone who was halfway when the study closed has done all that they could."""
        person = self.annotator
        was_cut_short = not (person.outcome or person.pool.study.is_open) and person.rated_count > 0
        has_finished = person.outcome == Annotator.Outcome.COMPLETE or was_cut_short
        return has_finished and not person.excluded_at


def payments_of(pool: Pool) -> list[Payment]:
    """Every rating given earns the bonus, surplus or not. Parts of a cent round up."""
    identities = PanelIdentity.objects.filter(annotator__pool=pool).order_by("pk")
    rate, cent = pool.spec.bonus_per_item, Decimal("0.01")
    return [
        Payment(one, one.annotator, (rate * one.annotator.rated_count).quantize(cent, ROUND_UP))
        for one in identities.select_related("annotator__pool__study")
    ]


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
