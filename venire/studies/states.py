"""Pilots, opens, pauses and closes a study."""

from venire.accounts.access import Access
from venire.annotation.locks import lock_study
from venire.annotation.models import Study
from venire.annotation.people.dropouts import start_idle_clocks, stop_idle_clocks
from venire.annotation.people.outcomes import finish_active_annotators
from venire.annotation.quotas import sync_slots
from venire.problems import InputError
from venire.studies.translations import require_translated

PILOT_ITEMS = 20
State = Study.State


def set_state(access: Access, state: str, pilot_items: int = PILOT_ITEMS) -> None:
    """Pilots, opens, pauses or closes the study, and logs that."""
    study = access.study
    with lock_study(study.pk):
        study.refresh_from_db()
        match state:
            case State.PILOT:
                start_rating(study, pilot_items)
                access.record("started a pilot", f"{pilot_items:,} items")
            case State.OPEN:
                start_rating(study, pilot_items=0)
                access.record("opened the study")
            case State.PAUSED:
                _pause(study)
                access.record("paused the study")
            case State.CLOSED:
                _close(study)
                access.record("closed the study")
            case _:
                raise InputError("A study can be set to pilot, open, paused or closed.")


def start_rating(study: Study, pilot_items: int) -> None:
    """Gives out the first `pilot_items` items of the order, or with 0 all of them.

    A pilot's ratings count like any others. Call this under the study's lock.
    """
    state = State.PILOT if pilot_items else State.OPEN
    was_open_in_full = study.state != State.DRAFT and not study.pilot_items
    if pilot_items and was_open_in_full and study.ratings.exists():
        raise InputError("This study has been open in full. To try a change, pilot a clone.")
    if not study.items.exists():
        raise InputError("The study has no items yet. Upload or write some first.")
    if study.state != state:
        require_translated(study)
    if study.pilot_items != pilot_items:
        study.pilot_items = pilot_items
        study.save(update_fields=["pilot_items"])
        sync_slots(study, is_new_pilot=True)
    start_idle_clocks(study)
    _save_state(study, state)


def _pause(study: Study) -> None:
    """Asks annotators to wait. Answers that are on their way are kept."""
    if not (study.is_open or study.state == State.PAUSED):
        raise InputError(f"Only a study that is running can be paused. This is {study.state}.")
    stop_idle_clocks(study)
    _save_state(study, State.PAUSED)


def _close(study: Study) -> None:
    """Gives out no more items, and completes those who are at work."""
    _save_state(study, State.CLOSED)
    for pool in study.pools.all():
        finish_active_annotators(pool)


def _save_state(study: Study, state: State) -> None:
    study.state = state
    study.save(update_fields=["state"])
