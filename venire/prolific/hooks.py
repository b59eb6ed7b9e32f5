from collections.abc import Callable, Iterator

from django.conf import settings
from django.utils import timezone

from venire.accounts.access import Access
from venire.annotation.models import Pool
from venire.prolific.listings import uses_prolific
from venire.prolific.models import Listing
from venire.prolific.services import look_up_before_listing, watch_listings


def before_payment_list(access: Access, pool: Pool, kind: str) -> None:
    if settings.PROLIFIC_TOKEN and uses_prolific(pool):
        look_up_before_listing(access, pool, kind)


def after_restore() -> None:
    Listing.objects.update(record_doubted_at=timezone.now(), may_be_active=True)


def chores() -> Iterator[tuple[float, Callable[[], object]]]:
    if settings.PROLIFIC_TOKEN:
        yield 30, watch_listings
