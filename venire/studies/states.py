"""Pilots, opens, pauses and closes a study."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy

from venire.accounts.access import Access
from venire.annotation.locks import lock_changes, lock_study
from venire.annotation.models import Study
from venire.annotation.people.dropouts import start_idle_clocks, stop_idle_clocks
from venire.annotation.people.outcomes import finish_active_annotators
from venire.annotation.quotas import items_not_to_rate, slot_changes
from venire.annotation.stored_items import stored_items
from venire.problems import InputError
from venire.spec.study.translations import Gap
from venire.studies.translations import gaps_among, require_translated

PILOT_ITEMS = 20
State = Study.State


def set_state(access: Access, state: str, pilot_items: int = PILOT_ITEMS) -> None:
    """Pilots, opens, pauses or closes the study, and logs that."""
    study = access.study
    with lock_changes(study.pk):
        study.refresh_from_db()
        match state:
            case State.PILOT:
                with _starting(study, pilot_items):
                    access.record("started a pilot", f"{pilot_items:,} items")
            case State.OPEN:
                with _starting(study, pilot_items=0):
                    access.record("opened the study")
            case State.PAUSED:
                with lock_study(study.pk):
                    _pause(study)
                    access.record("paused the study")
            case State.CLOSED:
                with lock_study(study.pk):
                    _close(study)
                    access.record("closed the study")
            case _:
                raise InputError("A study can be set to pilot, open, paused or closed.")


@contextmanager
def _starting(study: Study, pilot_items: int) -> Iterator[None]:
    """Goes through the items, and only then locks the study to start it and to run the block."""
    items = stored_items(study)
    gaps, slots = gaps_among(study, items), []
    if study.pilot_items != pilot_items:
        started = copy(study)
        started.pilot_items, left_out = pilot_items, items_not_to_rate(study.spec, items)
        slots = list(slot_changes(started, items, left_out, is_new_pilot=True))
    with lock_study(study.pk):
        start_rating(study, pilot_items, gaps)
        for changes in slots:
            changes.store(study)
        yield


def start_rating(study: Study, pilot_items: int, gaps: list[Gap]) -> None:
    """Makes the study a pilot of `pilot_items` items, or with 0 opens it in full.

    `gaps` are its missing translations. Call this under the study's lock. It changes no slots.
    """
    state = State.PILOT if pilot_items else State.OPEN
    was_open_in_full = study.state != State.DRAFT and not study.pilot_items
    if pilot_items and was_open_in_full and study.ratings.exists():
        raise InputError("This study has been open in full. To try a change, pilot a clone.")
    if not study.items.exists():
        raise InputError("The study has no items yet. Upload or write some first.")
    if study.state != state:
        require_translated(study, gaps)
    if study.pilot_items != pilot_items:
        study.pilot_items = pilot_items
        study.save(update_fields=["pilot_items"])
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
