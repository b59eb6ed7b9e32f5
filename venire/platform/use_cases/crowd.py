"""Excluding, inviting and paying annotators.

The log names people by pseudonym alone: it outlives their withdrawal.
"""

from collections.abc import Iterator, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse

from venire.annotation.annotators import exclude, reinstate
from venire.annotation.crowd.panels import invite
from venire.annotation.crowd.payments import write_list
from venire.annotation.locks import holding
from venire.annotation.models import Annotator, Pool
from venire.platform.accounts.access import Access, Right
from venire.platform.use_cases.downloads import attachment
from venire.platform.use_cases.studies import find_annotator
from venire.spec.problems import InputError

MAX_INVITATIONS = 1000


def annotators_in(access: Access, pool: Pool, search: str = "") -> QuerySet[Annotator]:
    """Only those who may see panels' ids can search by them."""
    people, matches = pool.annotators.order_by("pk"), Q(pseudonym__icontains=search)
    if access.allows(Right.RUN_POOL):
        matches |= Q(identity__panel_id__icontains=search)
    return people.filter(matches) if search else people


def exclude_annotator(access: Access, pool: Pool, rater: str, reason: str) -> Annotator:
    """`rater` is a pseudonym or a panel's id."""
    with holding(access.study.pk):  # they cannot withdraw between being found and being changed
        annotator = find_annotator(pool, rater)
        exclude(annotator, reason=reason)
        access.record("excluded an annotator", f"{annotator} in {pool}")
    return annotator


def reinstate_annotator(access: Access, pool: Pool, rater: str) -> Annotator:
    with holding(access.study.pk):
        annotator = find_annotator(pool, rater)
        if annotator.excluded_at:
            reinstate(annotator)
            # All is as before the exclusion, yet figures from that time may have read it.
            access.study.save(update_fields=["revised_at"])
            access.record("undid an exclusion", f"{annotator} in {pool}")
    return annotator


@transaction.atomic
def invite_people(access: Access, pool: Pool, names: Sequence[str]) -> list[Annotator]:
    if not 0 < len(names) <= MAX_INVITATIONS:
        raise InputError(f"Give 1 to {MAX_INVITATIONS:,} names at a time.")
    invited = invite(pool, names)
    access.record("invited annotators", f"{len(set(invited)):,} to {pool}")
    return invited


def invited_to(pool: Pool) -> QuerySet[Annotator]:
    return pool.annotators.filter(identity__panel="invitation").select_related("identity")


def payment_list(access: Access, pool: Pool, which: str) -> Iterator[bytes]:
    access.record("exported a payment list", f"{which}, for {pool}")
    return write_list(pool, which)


def payment_download(access: Access, pool: Pool, which: str) -> StreamingHttpResponse:
    ending, media = ("csv", "text/csv") if which == "everyone" else ("txt", "text/plain")
    file_name = f"{access.study.name}-{pool}-{which}.{ending}"
    return attachment(payment_list(access, pool, which), file_name, f"{media}; charset=utf-8")
