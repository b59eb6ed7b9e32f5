"""Takes a person's withdrawal at once, and erases them as soon as their study lets it.

An erasure has to wait for an import or an edit. The person's own pages, every command and the
workers all carry out what is waiting, so nobody has to come back.
"""

import logging

from django.db import OperationalError
from django.db.models import QuerySet, Sum

from venire.annotation.locks import lock_annotator
from venire.annotation.models import Annotator, Study
from venire.annotation.people.erasure import erase

Withdrawal = Annotator.Withdrawal

logger = logging.getLogger(__name__)


def record_withdrawal(annotator: Annotator, *, keep_pay: bool) -> None:
    """Stores that the person is to be erased. That cannot be taken back."""
    with lock_annotator(annotator):
        annotator.withdrawal = Withdrawal.KEEP_PAY if keep_pay else Withdrawal.GIVE_UP_PAY
        annotator.save(update_fields=["withdrawal"])


def try_to_erase(annotator: Annotator, *, wait: bool = False) -> bool:
    """Erases someone who has withdrawn, unless the study is locked or the file store is down."""
    try:
        erase(annotator, wait=wait)
    except (OperationalError, OSError) as error:
        logger.warning("A withdrawal waits for its study or the store: %s", type(error).__name__)
        return False
    return True


def waiting_withdrawals(study: Study | None = None) -> QuerySet[Annotator]:
    """Returns those who have withdrawn, from this study or from any, and are not erased yet."""
    people = Annotator.objects.exclude(withdrawal="")
    return people.filter(pool__study=study) if study else people


def erased_count(study: Study) -> int | None:
    """Counts those who have been erased. Returns None for a study that has been deleted."""
    return study.pools.aggregate(count=Sum("withdrawn_count"))["count"]


def finish_withdrawals(study: Study | None = None, *, wait: bool = False) -> None:
    """Erases everyone whose withdrawal is still waiting."""
    for annotator in waiting_withdrawals(study).select_related("pool__study"):
        try:
            try_to_erase(annotator, wait=wait)
        except Exception:  # which must hold up neither the others nor a command's start
            logger.exception("A withdrawal failed, and will be tried again")
