"""How an annotator's part in a study ends. The end page, the code and the pay all read this.

    unfinished -> complete       did their share, or there was nothing left after they had rated
               -> full           there was nothing left before they had rated
               -> stopped        left early, skipped more than they rated, or was excluded
               -> screened_out, no_consent
    stopped, full -> complete    an answer that was on its way, or an undone exclusion, earns it

Nothing leads away from `complete`, so a code that was shown stays true.
"""

from datetime import datetime

from django.utils import timezone

from venire.annotation.assignment import release_leases_of
from venire.annotation.locks import lock_annotator
from venire.annotation.models import Annotator, Pool, Study
from venire.annotation.people.dropouts import dropouts, is_idle
from venire.annotation.statements import STORE_OUTCOME

Outcome = Annotator.Outcome


def finish(annotator: Annotator, outcome: str) -> None:
    """Ends the annotator's part as they are told of it. An earlier outcome stands."""
    with lock_annotator(annotator):
        if not annotator.finished_at:
            annotator.finished_at = timezone.now()
            if annotator.has_done_share and not annotator.excluded_at:
                outcome = Outcome.COMPLETE
            _store(annotator, annotator.outcome or outcome)


def finish_for_lack_of_work(annotator: Annotator) -> None:
    with lock_annotator(annotator):
        finish(annotator, outcome_without_work(annotator))


def outcome_without_work(annotator: Annotator, at: datetime | None = None) -> str:
    """Returns the outcome of someone who would go on, if there were anything to give them."""
    if annotator.excluded_at:
        return Outcome.STOPPED
    if annotator.has_done_share:
        return Outcome.COMPLETE
    if annotator.skipped_count > annotator.rated_count:
        return Outcome.STOPPED
    if not annotator.rated_count:
        return Outcome.FULL
    # The work ran out while they were away, and their replacement has been paid for it.
    is_early = 2 * annotator.rated_count < (annotator.pool.spec.items_per_annotator or 0)
    dropped_out = is_early and is_idle(annotator, at or timezone.now())
    return Outcome.STOPPED if dropped_out else Outcome.COMPLETE


def outcome_of_leaving(annotator: Annotator, *, has_work: bool) -> str:
    """Returns the outcome of someone who chooses to finish. A paused study has work to come."""
    has_work = has_work or annotator.pool.study.state == Study.State.PAUSED
    if has_work and not annotator.has_done_share:
        return Outcome.STOPPED
    return outcome_without_work(annotator)


def finish_active_annotators(pool: Pool) -> None:
    """Completes whoever is rating as the study closes, even if they never ask for another page.

    They have not been told yet, so the answer on their screen is still taken.
    """
    at_work = pool.annotators.filter(
        source=Annotator.Source.BROWSER, outcome="", rated_count__gt=0, excluded_at=None
    )
    for annotator in at_work.exclude(pk__in=dropouts(pool)):
        if outcome_without_work(annotator) == Outcome.COMPLETE:
            complete(annotator)


def complete(annotator: Annotator) -> None:
    """Completes someone who is not there to be told."""
    _store(annotator, Outcome.COMPLETE)


def count_late_rating(annotator: Annotator) -> None:
    """Completes someone whose last rating, given before they finished, has only now arrived."""
    was_short = annotator.outcome == Outcome.STOPPED and annotator.has_done_share
    if was_short or annotator.outcome == Outcome.FULL:
        _complete_if_earned(annotator, annotator.finished_at)


def undo_exclusion(annotator: Annotator) -> None:
    """Lifts an exclusion. Someone whom it sent away is paid, since they will not come back."""
    since, ended, pool = annotator.excluded_at, annotator.finished_at, annotator.pool
    if since is None:
        return
    annotator.excluded_at, annotator.exclusion_reason = None, ""
    annotator.save(update_fields=["excluded_at", "exclusion_reason"])
    was_at_work = not is_idle(annotator, since)
    was_closed_out = not ended and was_at_work and pool.study.state == Study.State.CLOSED
    was_sent_away = bool(ended and ended >= since and annotator.outcome == Outcome.STOPPED)
    is_cut_off = was_sent_away or was_closed_out or annotator.has_done_share
    if is_cut_off and annotator.source == Annotator.Source.BROWSER:
        _complete_if_earned(annotator, since)
    if was_sent_away and annotator.outcome == Outcome.STOPPED:  # they have yet to earn the pay
        annotator.finished_at = None
        _store(annotator, "")


def _complete_if_earned(annotator: Annotator, at: datetime | None) -> None:
    if outcome_without_work(annotator, at) == Outcome.COMPLETE:
        complete(annotator)


def _store(annotator: Annotator, outcome: str) -> None:
    annotator.outcome = outcome
    STORE_OUTCOME.execute(
        annotator=annotator.pk, outcome=str(outcome), finished_at=annotator.finished_at
    )
    release_leases_of(annotator)
