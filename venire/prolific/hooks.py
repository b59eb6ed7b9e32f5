from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.conf import settings
from django.utils import timezone

from venire.accounts.access import Access
from venire.annotation.models import Payment, PaymentKind, Pool, Study
from venire.problems import InputError, Problem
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


def review_edit(edit: Any) -> Iterator[Problem]:
    for message in _still_recruiting(edit.removed_pools):
        yield edit.file.document.problem(("pools",), message)


def before_deletion(study: Study) -> None:
    if messages := _still_recruiting(study.pools.all()):
        raise InputError(map(Problem, messages))


def _still_recruiting(pools: Iterable[Pool]) -> list[str]:
    """Once a pool is gone, no worker would stop Prolific from sending people to its dead link."""
    listings = Listing.objects.filter(pool__in=pools, may_be_active=True)
    return [
        f"Prolific may still send people to pool {each.pool.name!r}. First press Pause on the"
        f" Prolific tab, or run `venire prolific pause {each.pool.study.name} {each.pool.name}`."
        for each in listings
        if settings.PROLIFIC_TOKEN and uses_prolific(each.pool)  # or else it cannot be paused
    ]


def after_restore() -> None:
    Listing.objects.update(record_doubted_at=timezone.now(), may_be_active=True)


def chores() -> Iterator[tuple[float, Callable[[], object]]]:
    if settings.PROLIFIC_TOKEN:
        yield 30, watch_listings
