"""Erases a person, at their own request or the owner's, and keeps them erased."""

import hashlib
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import F
from django.utils.crypto import salted_hmac

from venire.annotation.locks import lock_changes, lock_study
from venire.annotation.models import Annotator, Erasure, PanelIdentity, PaymentLine, Pool, Study
from venire.annotation.people.masking import mask_stored_mentions
from venire.annotation.people.payments import due_to, forget_paid_ids
from venire.annotation.people.redaction import is_ambiguous_id
from venire.annotation.slots import recount_slots
from venire.annotation.statements import ERASED_FROM, ERASURES
from venire.hooks import hooks

# A file for each erased person. It outlives the database, so that a restore can erase them again.
MARKS = "erasures/"
# Writers wait while a checkpoint waits for a reader, so it tries briefly, and then lets them in.
CHECKPOINT_WAIT_MS, CHECKPOINT_TRIES = 100, 10


def erase(annotator: Annotator, *, keep_pay: bool = True, wait: bool = True) -> None:
    """Deletes the person and all that they gave, and reopens their places.

    With `keep_pay`, their panel id stays on the payment lists until they have been paid, unless
    they have given up their pay. `wait` is as for `lock_changes`.
    """
    pool = annotator.pool
    keep_pay &= annotator.withdrawal != Annotator.Withdrawal.GIVE_UP_PAY
    if not default_storage.exists(mark := MARKS + _mark_name(annotator.secret, keep_pay)):
        default_storage.save(mark, ContentFile(b""))
    forgetters = hooks("before_erasure")  # importing them takes too long to do under the lock
    with lock_changes(pool.study_id, wait=wait), lock_study(pool.study_id):
        if not Annotator.objects.filter(pk=annotator.pk).exists():
            return
        if keep_pay:
            PaymentLine.objects.bulk_create(due_to(annotator))
        else:
            annotator.payment_lines.update(panel_id="")
        mask_stored_mentions(annotator)
        for before_erasure in forgetters:
            before_erasure(annotator)
        _store_digests(annotator)
        slot_ids = {
            *annotator.assignments.values_list("slot", flat=True),
            *annotator.ratings.values_list("slot", flat=True),
        }
        annotator.ratings.all().delete()
        Annotator.objects.filter(pk=annotator.pk).delete()
        forget_paid_ids()
        Pool.objects.filter(pk=pool.pk).update(withdrawn_count=F("withdrawn_count") + 1)
        recount_slots(slot_ids)
        transaction.on_commit(empty_write_ahead_log)


def _store_digests(annotator: Annotator) -> None:
    study = annotator.pool.study
    ids = PanelIdentity.objects.filter(annotator=annotator).values_list("panel", "panel_id")
    digests = [_id_digest(study, *each) for each in ids]
    if not ids and annotator.source != Annotator.Source.BROWSER:
        digests.append(_id_digest(study, annotator.pool.import_panel, annotator.pseudonym))
    digests += [_digest(annotator.pseudonym), _digest(annotator.secret)]
    erasures = [Erasure(pool=annotator.pool, digest=digest) for digest in sorted(digests)]
    Erasure.objects.bulk_create(erasures, ignore_conflicts=True)


def pool_of_erased(address: str) -> Pool | None:
    """Returns the pool of the erased person whose pseudonym or secret this was."""
    for (pool_id,) in ERASED_FROM.rows(digest=_digest(address)):
        return Pool.objects.select_related("study").filter(pk=pool_id).first()
    return None


def erased_among(pool: Pool, panel: str, names: Iterable[str]) -> set[str]:
    """Returns those names that were the ids, or in this pool the pseudonyms, of erased people."""
    pools = dict(ERASURES.rows(study=pool.study_id))
    return {
        name
        for name in (names if pools else ())
        if _id_digest(pool.study, panel, name) in pools or pools.get(_digest(name)) == pool.pk
    }


def _id_digest(study: Study, panel: str, panel_id: str) -> str:
    if not is_ambiguous_id(panel_id):  # it is one person's, in whichever pool, panel or file
        panel, panel_id = "any", panel_id.casefold()
    return salted_hmac(panel, panel_id, secret=study.erasure_key, algorithm="sha256").hexdigest()


def _digest(address: str) -> str:
    return hashlib.sha256(f"address {address}".encode(errors="replace")).hexdigest()


def _mark_name(secret: str, keep_pay: bool) -> str:
    return hashlib.sha256(f"mark {secret} {keep_pay}".encode()).hexdigest()


def stored_marks() -> set[str]:
    with suppress(FileNotFoundError):
        return set(default_storage.listdir(MARKS)[1])
    return set()


def reapply_erasures(marks: Collection[str]) -> int:
    """Erases the marked people from a restored database. Returns how many there were."""
    people = Annotator.objects.values_list("pk", "secret").iterator() if marks else ()
    found = {
        pk: k for pk, secret in people for k in (True, False) if _mark_name(secret, k) in marks
    }
    for pk, keep_pay in found.items():
        erase(Annotator.objects.select_related("pool__study").get(pk=pk), keep_pay=keep_pay)
    return len(found)


def empty_write_ahead_log() -> None:
    """Overwrites SQLite's log, which holds erased words too. A long reader makes this give up."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")
            try:
                for _ in range(CHECKPOINT_TRIES):
                    is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                    if not is_busy:
                        break
                    time.sleep(CHECKPOINT_WAIT_MS / 1000)
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {usual}")
