from collections.abc import Callable, Iterator

from django.conf import settings
from django.utils import timezone

from venire.accounts.access import Access
from venire.annotation.models import Payment, PaymentKind, Pool
from venire.prolific.listings import uses_prolific
from venire.prolific.models import Listing
from venire.prolific.records import check_bonus_list
from venire.prolific.services import look_up_before_listing, watch_listings


def before_payment_list(access: Access, pool: Pool, kind: str, is_recorded: bool) -> None:
    if settings.PROLIFIC_TOKEN and uses_prolific(pool):
        look_up_before_listing(access, pool)
    # Also without the token, which another process of the installation may have.
    if kind == PaymentKind.BONUS and (listing := Listing.objects.filter(pool=pool).first()):
        check_bonus_list(listing, is_recorded=is_recorded)


def payment_undone(payment: Payment) -> None:
    if payment.kind == PaymentKind.BONUS:  # it may have been pasted a moment ago
        Listing.objects.filter(pool=payment.pool).update(record_doubted_at=timezone.now())


def after_restore() -> None:
    Listing.objects.update(record_doubted_at=timezone.now(), may_be_active=True)


def chores() -> Iterator[tuple[float, Callable[[], object]]]:
    if settings.PROLIFIC_TOKEN:
        yield 30, watch_listings
