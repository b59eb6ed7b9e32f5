"""What a person is shown before money is spent. Confirming it does that, and nothing else."""

from datetime import timedelta
from decimal import Decimal

from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field

from venire.problems import InputError

# It is shorter than `records.PAYMENT_DELAY`, so no quote outlives a payment that was made from it.
LIFETIME = timedelta(minutes=15)


class StaleQuoteError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "This sum is out of date, or has been confirmed already, so it was not spent."
            " Review it again."
        )


class Charge(BaseModel):
    label: str
    amount: Decimal


class Quote(BaseModel):
    verb: str
    currency: str
    charges: list[Charge]
    """What people get."""
    total: Decimal
    """The charges with Prolific's fees and VAT."""
    notes: list[str] = []
    made_at: AwareDatetime = Field(default_factory=timezone.now)

    @property
    def rows(self) -> list[Charge]:
        fees = self.total - sum(charge.amount for charge in self.charges)
        return [*self.charges, Charge(label="Prolific's fees and VAT", amount=fees)]

    @property
    def sum(self) -> str:
        return money(self.total, self.currency)

    def require_fresh(self) -> None:
        if timezone.now() - self.made_at > LIFETIME:
            raise StaleQuoteError


def money(amount: Decimal, currency: str) -> str:
    return f"{amount:,.2f} {currency}"
