"""What a researcher can do on Prolific, and what workers do there by themselves."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.utils import timezone

from venire.accounts.access import Access, Right
from venire.accounts.models import Via
from venire.annotation.models import Payment, Pool
from venire.crowd.payments import recorded_payments
from venire.problems import InputError
from venire.prolific import listings, paying, publishing, records
from venire.prolific.client import Prolific, ProlificError, RemoteStudy
from venire.prolific.demand import people_needed, places_taken
from venire.prolific.listings import DRAFT, find_listing, require_listing, uses_prolific
from venire.prolific.models import Listing
from venire.prolific.paying import PaymentQuote
from venire.prolific.publishing import PlacesQuote
from venire.prolific.quotes import money
from venire.tables.messages import plural

NOT_ALLOWED = (
    "The Prolific token spends the installation's money. Only a superuser may use it, or an owner"
    " of this study who has staff status."
)
# After this long only a person's visit looks a payment up.
WATCH_PAYMENTS = timedelta(days=1)

logger = logging.getLogger(__name__)


@dataclass
class Status:
    """How a pool stands on Prolific."""

    pool: Pool
    listing: Listing | None = None
    remote: RemoteStudy | None = None
    places: int = 0
    taken: int = 0
    to_open: int = 0
    """The places that publishing would open now."""
    approvals: int = 0
    bonuses: list[Decimal] = field(default_factory=list)
    unsettled: list[Payment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def is_published(self) -> bool:
        return bool(self.remote and self.remote.status != DRAFT)

    @property
    def state(self) -> str:
        if self.remote is None:
            return "not drafted"
        return self.remote.status.lower() if self.is_published else "draft"

    @property
    def verb(self) -> str:
        return publishing.VERBS.get(self.remote.status if self.remote else DRAFT, "Add places")

    @property
    def advice(self) -> str:
        if reason := publishing.why_not_recruiting(self.pool):
            return f"Nobody can rate now, because {reason}."
        if self.to_open:
            return f"Open {plural(self.to_open, 'place')} to fill the quota."
        return "Prolific has all the places that the quota needs."

    @property
    def due(self) -> str:
        if not self.listing or not (self.approvals or self.bonuses):
            return "Nothing can be paid now."
        bonuses = money(sum(self.bonuses, Decimal(0)), self.listing.currency)
        parts = [plural(self.approvals, "approval")] * bool(self.approvals)
        return f"Due: {', and '.join(parts + [f'{bonuses} in bonuses'] * bool(self.bonuses))}."


def may_spend(access: Access) -> bool:
    """Allows only those whom the installation trusts. Any owner can make others owners."""
    if access.user is None:
        return access.via == Via.COMMAND_LINE
    return access.allows(Right.OWN) and (access.user.is_staff or access.user.is_superuser)


@contextmanager
def _connect(access: Access, pool: Pool) -> Iterator[Prolific]:
    if not may_spend(access):
        raise PermissionDenied(NOT_ALLOWED)
    if not uses_prolific(pool):
        raise InputError(f"Pool {pool.name!r} does not have a panel of the kind `prolific`.")
    with Prolific() as prolific:
        yield prolific


def status_of(access: Access, pool: Pool) -> Status:
    """Asks Prolific how the pool stands, and brings the record of payments up to date."""
    with _connect(access, pool) as prolific:
        status = Status(pool)
        if found := find_listing(prolific, pool):
            status.listing, status.remote = found
        if not (found and status.is_published):
            status.places = status.to_open = people_needed(pool)
            status.notes = [f"This pool {fault}." for fault in listings.draft_problems(pool)]
            return status
        listing, remote = found
        statement = records.look_up(access, prolific, listing)
        status.notes = listings.differences(prolific, pool, remote)
    status.places, status.taken = remote.total_available_places, places_taken(statement.submissions)
    _, status.to_open = publishing.places_to_open(pool, remote, statement.submissions)
    status.approvals = len(paying.payable(listing, statement, records.APPROVE))
    status.bonuses = list(paying.payable(listing, statement, records.BONUS).values())
    status.unsettled = list(recorded_payments(pool).filter(state__in=Payment.UNSETTLED))
    status.notes += paying.left_out(listing, statement)
    return status


def draft(access: Access, pool: Pool) -> Listing:
    with _connect(access, pool) as prolific:
        return listings.draft(access, prolific, pool)[0]


def pause(access: Access, pool: Pool) -> str:
    with _connect(access, pool) as prolific:
        return publishing.pause(access, prolific, pool)


def quote_places(access: Access, pool: Pool) -> PlacesQuote:
    with _connect(access, pool) as prolific:
        return publishing.quote_places(access, prolific, pool)


def quote_payment(access: Access, pool: Pool) -> PaymentQuote:
    with _connect(access, pool) as prolific:
        return paying.quote_payment(access, prolific, pool)


def confirm(access: Access, pool: Pool, quote: PlacesQuote | PaymentQuote) -> str:
    """Spends a sum that the person has seen, and returns what to tell them."""
    quote.require_fresh()
    pool = Pool.objects.select_related("study").get(pk=pool.pk)  # it may have been edited since
    with _connect(access, pool) as prolific:
        if isinstance(quote, PaymentQuote):
            return paying.pay(access, prolific, pool, quote)
        return publishing.open_places(access, prolific, pool, quote)


def settle(access: Access, pool: Pool, number: int, *, was_paid: bool) -> str:
    with _connect(access, pool) as prolific:
        records.look_up(access, prolific, require_listing(prolific, pool)[0])
    return records.settle(access, pool, number, was_paid=was_paid)


def look_up_before_listing(access: Access, pool: Pool) -> None:
    """Keeps what Prolific has paid off a list for pasting, even where a restore has lost it."""
    try:
        with Prolific() as prolific:
            if found := find_listing(prolific, pool):
                records.look_up(access, prolific, found[0])
    except ProlificError as error:
        raise InputError(f"Venire must first ask Prolific what it has paid. {error}") from None


def watch_listings() -> None:
    """Pauses the listings whose people would be turned away, and looks up unsettled payments."""
    recent = Payment.objects.filter(
        state__in=Payment.UNSETTLED, created_at__gt=timezone.now() - WATCH_PAYMENTS
    )
    watched = Listing.objects.filter(Q(may_be_active=True) | Q(pool__in=recent.values("pool")))
    for listing in watched.select_related("pool__study"):
        pool, access = listing.pool, Access.of_command_line(listing.pool.study)
        try:
            if listing.may_be_active and (reason := publishing.why_not_recruiting(pool)):
                with Prolific() as prolific:
                    publishing.pause(access, prolific, pool, f", by a worker, because {reason}")
            if recent.filter(pool=pool).exists():
                with Prolific() as prolific:
                    records.look_up(access, prolific, listing)
        except InputError as error:  # Prolific's words may quote people's ids
            status = getattr(error, "status", 0)
            logger.warning("Prolific study %s cannot be checked (status %s)", listing, status)
