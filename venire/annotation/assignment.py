"""Decides which item an annotator gets next.

All pools work through one seeded order of the items, so a study that stops early has finished
items that the pools share. Each annotator draws at random from a window at the front of that
order, so that annotators overlap widely and their leniency can be estimated.
"""

import random
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from enum import Enum

from django.db.models import QuerySet
from django.utils import timezone

from venire.annotation import statements
from venire.annotation.locks import lock_annotator, lock_study_shared
from venire.annotation.models import Annotator, Assignment, FormVersion, Item, Pool, Slot, Study
from venire.annotation.people.checks import take_due_check
from venire.annotation.people.dropouts import has_dropout_places, is_idle, take_dropout_place
from venire.annotation.slots import LAST_POSITION, recount_slots
from venire.annotation.sql import Step, insert, run_combined

LEASED, EXPIRED = Assignment.State.LEASED, Assignment.State.EXPIRED
ITEM, PRACTICE = Assignment.Kind.ITEM, Assignment.Kind.PRACTICE
ATTEMPTS = 100
# One on screen, one loaded ahead, and one whose answer is on its way.
MAX_HELD = 3
# Expired leases are looked for on each whole page, and on one in so many screens loaded ahead.
RELEASE_EVERY = 10
# How many seen items an annotator steps over, on average, to find those that have opened again.
LOOK_BACK = 10
# Near the end each lease sorts the open items, which would be too many with a larger share.
MAX_BALANCED_SHARE = 500
# With so many leases begun within a minute, some fifty people are at work.
CROWD_LEASES = 100

OpenSlot = tuple[int, int]
"""A slot's id and its position."""


class NoItem(Enum):
    WAIT = "others hold the last places, and may give them back; or the study is paused"
    DONE = "nothing is left for this annotator"


def _window_size(pool: Pool) -> int:
    return min(max(pool.item_count // 10, 4), statements.MAX_WINDOW)


def next_assignment(
    annotator: Annotator, *, after: int = 0, store_answer: Callable[..., object] | None = None
) -> Assignment | NoItem:
    """Returns the annotator's first held assignment, or a new lease, or why there is none.

    A page that loads the next item ahead gives the number of its own assignment as `after`.
    `store_answer` stores what came with the request, so that one commit serves for both. It may
    leave steps in the list `later`, and then also leaves the annotator's counters to be saved.
    """
    if after % RELEASE_EVERY == 0:
        _release_expired_leases(annotator.pool)
    # Every open place may be locked this instant. Waiting for one inside the transaction could
    # deadlock with a release, so let go of everything and look again.
    for attempt in range(ATTEMPTS):
        with lock_annotator(annotator):
            later: list[Step] = []
            if store_answer and attempt == 0:
                store_answer(later=later)
            unanswered = statements.UNANSWERED.records(*later, annotator=annotator.pk)
            given = annotator.screens_given
            outcome = _try_to_assign(annotator, after, [found for (found,) in unanswered])
            # A new lease has saved the counters. Whoever waits has not dropped out.
            if annotator.screens_given == given and (later or outcome is NoItem.WAIT):
                run_combined(save_counters_step(annotator))
            if outcome:
                return outcome
        time.sleep(random.uniform(0.002, 0.02))
    return NoItem.WAIT


def save_counters_step(annotator: Annotator) -> Step:
    """Marks the annotator active, and returns the step that saves their counters. Lock them."""
    if not is_idle(annotator, now := timezone.now()):  # a dropout is one until they get more work
        annotator.active_at = now if annotator.pool.study.is_open else None
    counters = {name: getattr(annotator, name) for name in statements.COUNTERS}
    return statements.SAVE_COUNTERS, counters | {"annotator": annotator.pk}


def lease_end(study: Study, now: datetime) -> datetime:
    return now + timedelta(minutes=study.spec.lease_minutes)


def _release_expired_leases(pool: Pool) -> None:
    if statements.OVERDUE.rows(pool=pool.pk, now=(now := timezone.now())):
        overdue = Assignment.objects.filter(state=LEASED, expires_at__lte=now, annotator__pool=pool)
        with lock_study_shared(pool.study_id):
            # A locked lease is being submitted or released by someone else.
            _release(overdue.select_for_update(skip_locked=True, no_key=True, of=["self"]))


def _release(leases: QuerySet[Assignment]) -> None:
    slot_of = dict(leases.values_list("pk", "slot"))
    Assignment.objects.filter(pk__in=slot_of).update(state=EXPIRED)
    recount_slots(slot_of.values())


def release_leases_of(annotator: Annotator) -> None:
    if statements.COUNT_IN_STATE.rows(annotator=annotator.pk, state=LEASED.value)[0][0]:
        leases = annotator.assignments.filter(state=LEASED, kind=ITEM)
        _release(leases.select_for_update(no_key=True))


def _try_to_assign(
    annotator: Annotator, after: int, unanswered: list[Assignment]
) -> Assignment | NoItem | None:
    """Does the work of `next_assignment`. None if every open place is locked this instant."""
    pool = annotator.pool
    if annotator.outcome or annotator.excluded_at or pool.study.state == Study.State.CLOSED:
        return NoItem.DONE
    if not pool.study.is_open:
        return NoItem.DONE if annotator.has_done_share else NoItem.WAIT
    held = [assignment for assignment in unanswered if assignment.state == LEASED]
    if ahead := [assignment for assignment in held if assignment.number > after]:
        return min(ahead, key=lambda assignment: assignment.number)
    if len(held) >= MAX_HELD:
        return NoItem.WAIT
    if check := take_due_check(annotator):
        kind, slot = check
        return _lease_without_place(annotator, kind, slot, held)
    cap = pool.spec.items_per_annotator
    if cap and annotator.rated_count + sum(a.kind == ITEM for a in held) >= cap:
        return NoItem.DONE
    return _lease_item(annotator, held, any_lapsed=len(unanswered) > len(held))


def _lease_item(
    annotator: Annotator, held: list[Assignment], *, any_lapsed: bool
) -> Assignment | NoItem | None:
    # An item that lapsed unanswered goes back to the same person first, if there is still room.
    lapsed = any_lapsed and annotator.assignments.filter(state=EXPIRED, slot__free__gt=0).first()
    if lapsed:
        if not statements.LOCK_OPEN_SLOT.rows(slot=lapsed.slot_id):
            return None
        return _save_lease(annotator, lapsed, held, _take_place_step(lapsed))
    candidates = _draw_slots(annotator)
    if not candidates and (slot := take_dropout_place(annotator)):
        return _lease_without_place(annotator, ITEM, slot, held)
    if not candidates:
        # Someone who still holds a screen asks again after it, and learns then if that was all.
        return NoItem.WAIT if held or _may_get_item_later(annotator) else NoItem.DONE
    for slot_id, _ in candidates:
        for item, version in statements.LOCK_OPEN_SLOT.records(slot=slot_id):
            assignment = _new_assignment(annotator, ITEM, slot_id, item, version)
            return _save_lease(annotator, assignment, held, _take_place_step(assignment))
    return None


def _lease_without_place(
    annotator: Annotator, kind: str, slot: Slot, held: list[Assignment]
) -> Assignment:
    """Leases a check, or an item whose place a dropout's rating has just given up."""
    [[item, version]] = statements.ITEM_AND_CURRENT_FORM.records(slot=slot.pk)
    return _save_lease(annotator, _new_assignment(annotator, kind, slot.pk, item, version), held)


def _draw_slots(annotator: Annotator) -> list[OpenSlot]:
    """Returns a random slot of the window, and then others in case it is taken this instant."""
    if _is_near_the_end(annotator):
        return statements.EMPTIEST_UNSEEN.rows(pool=annotator.pool_id, annotator=annotator.pk)
    count = random.randint(1, _window_size(annotator.pool))
    # Someone far ahead of the crowd has seen thousands of items that are still open, so they go on
    # from where their window began. The more they have seen, the less often they look back.
    resumes = random.random() * annotator.items_given > LOOK_BACK
    front = _open_unseen_slots(annotator, annotator.window_start, count) if resumes else []
    front = front or _open_unseen_slots(annotator, 0, count)
    if front:
        annotator.window_start = front[0][1]
    if len(front) < count:
        random.shuffle(front)
    return front[::-1]


def _is_near_the_end(annotator: Annotator) -> bool:
    """Whether only about a share's worth of items is open. Positions are spread evenly.

    The emptiest then go first. Otherwise the last places would lie on a few items, and the last
    people, who can rate each item once, could not fill them.
    """
    pool = annotator.pool
    share = pool.spec.items_per_annotator or 0
    left = pool.item_count * (1 - annotator.window_start / LAST_POSITION)
    return 1 < share <= MAX_BALANCED_SHARE and left <= 1.5 * share + _window_size(pool) + 10


def _open_unseen_slots(annotator: Annotator, start: int, count: int) -> list[OpenSlot]:
    return statements.OPEN_AND_UNSEEN.rows(
        pool=annotator.pool_id, annotator=annotator.pk, start=start, count=count
    )


def _take_place_step(assignment: Assignment) -> Step:
    return statements.TAKE_PLACE, {"slot": assignment.slot_id}


def _new_assignment(
    annotator: Annotator, kind: str, slot_id: int, item: Item, version: FormVersion
) -> Assignment:
    assignment = Assignment(
        annotator=annotator, slot_id=slot_id, item=item, kind=kind, form_version=version
    )
    if version.form.compares_responses:
        # Practice feedback may speak of "Response A", so there the sides stay put.
        assignment.swapped = kind != PRACTICE and random.random() < 0.5
    annotator.items_given += kind == ITEM
    return assignment


def _save_lease(
    annotator: Annotator, assignment: Assignment, held: list[Assignment], *steps: Step
) -> Assignment:
    now = timezone.now()
    annotator.screens_given += 1
    annotator.active_at = now
    assignment.number, assignment.state, assignment.leased_at = annotator.screens_given, LEASED, now
    if assignment.kind == ITEM:
        assignment.expires_at = lease_end(annotator.pool.study, now)
    if assignment.kind == PRACTICE:
        assignment.place = annotator.assignments.filter(kind=PRACTICE).count() + 1
    else:
        passed = annotator.screens_answered + annotator.skipped_count
        assignment.place = passed + sum(a.kind != PRACTICE for a in held) + 1
    if assignment.pk:
        run_combined(*steps, save_counters_step(annotator))
        assignment.save()
    else:
        insert(assignment, *steps, save_counters_step(annotator))
    return assignment


def _may_get_item_later(annotator: Annotator) -> bool:
    """Whether someone else holds a lease on an item that this annotator could still rate."""
    leased = statements.LEASED_AND_UNSEEN.rows(pool=annotator.pool_id, annotator=annotator.pk)
    # A lease that lapsed since the window was read has left an open place instead.
    return bool(leased or _open_unseen_slots(annotator, 0, 1))


def has_places(pool: Pool) -> bool:
    """Whether a newcomer, who has seen nothing, may get an item, now or after a wait."""
    return bool(
        statements.FIRST_OPEN.rows(pool=pool.pk)
        or statements.LEASED_AND_UNSEEN.rows(pool=pool.pk, annotator=0)
        or has_dropout_places(pool)
    )


def is_crowd_at_work() -> bool:
    """Whether so many are rating, in any study, that a web process has no time for long work."""
    now = timezone.now()
    leases = Assignment.objects.filter(state=LEASED, expires_at__gt=now)
    recent = leases.filter(leased_at__gt=now - timedelta(minutes=1))
    return recent[:CROWD_LEASES].count() == CROWD_LEASES
