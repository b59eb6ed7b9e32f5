"""Keeps a listing's places in step with its pool's quota.

More places cost money, so a person confirms them. Prolific cannot take places away, so a listing
that has too many is paused.
"""

from decimal import ROUND_UP, Decimal

from venire.accounts.access import Access
from venire.annotation.models import Pool
from venire.annotation.slots import is_full
from venire.problems import InputError
from venire.prolific.client import CENT, Prolific, RemoteStudy, Submission, UncertainError
from venire.prolific.demand import newcomers_needed, places_taken
from venire.prolific.listings import (
    ACTIVE_OR_SOON,
    DRAFT,
    SCREEN_OUT,
    differences,
    draft,
    find_listing,
    require_listing,
    screen_out_terms,
)
from venire.prolific.models import Listing
from venire.prolific.quotes import Charge, Quote, StaleQuoteError, money
from venire.tables.messages import plural

ENDED = ("AWAITING REVIEW", "COMPLETED")
TRANSITIONS = {DRAFT: "PUBLISH", "PAUSED": "START"}
VERBS = {DRAFT: "Publish", "PAUSED": "Resume"}


class PlacesQuote(Quote):
    terms: str
    """The listing as it was quoted."""
    places: int
    """How many it is to have in all."""
    screen_out_slots: int


def why_not_recruiting(pool: Pool) -> str:
    """Says why anyone who came now would be turned away, if they would."""
    if not pool.study.is_open:
        return f"the study is {'a ' * (pool.study.state == 'draft')}{pool.study.state}"
    return "the pool is full" if is_full(pool) else ""


def places_to_open(
    pool: Pool, remote: RemoteStudy, submissions: list[Submission]
) -> tuple[int, int]:
    """Returns the places that the listing is to have in all, and how many that would open."""
    places, taken = remote.total_available_places, places_taken(submissions)
    if not (needed := newcomers_needed(pool, submissions)):
        return places, 0
    # Only more places set a study going that has ended.
    total = max(taken + needed, places + (remote.status in ENDED))
    return total, total - (places if remote.status in ACTIVE_OR_SOON else taken)


def quote_places(access: Access, prolific: Prolific, pool: Pool) -> PlacesQuote:
    """Prices publishing the draft, which it brings up to date, or resuming, or adding places."""
    if reason := why_not_recruiting(pool):
        raise InputError(f"Nobody could rate in pool {pool.name!r} now, because {reason}.")
    found = find_listing(prolific, pool)
    listing, remote = found if found and found[1].status != DRAFT else draft(access, prolific, pool)
    submissions = prolific.submissions(remote.id)
    places, opened = places_to_open(pool, remote, submissions)
    if not opened:
        raise InputError(f"Prolific has all the places that pool {pool.name!r} needs.")
    label = f"{plural(opened, 'place')} at {money(remote.reward, listing.currency)}"
    charges = [Charge(label=label, amount=opened * remote.reward)]
    slots = 0
    if screen_out := screen_out_terms(remote):  # one person may be screened out for each free place
        used = sum(each.status == "SCREENED OUT" for each in submissions)
        slots = max(screen_out.slots, used + places - places_taken(submissions))
        if more := slots - (screen_out.slots if remote.status in ACTIVE_OR_SOON else used):
            label = f"Up to {more:,} screened out at {money(screen_out.reward, listing.currency)}"
            charges.append(Charge(label=label, amount=more * screen_out.reward))
    fee_rate = prolific.cost_with_fees(remote.reward, opened) / charges[0].amount
    total = round(sum(charge.amount for charge in charges) * fee_rate, 6).quantize(CENT, ROUND_UP)
    if remote.status == DRAFT:  # Prolific's own figure knows of what was chosen on its site
        total = max(total, remote.total_cost or Decimal(0))
    return PlacesQuote(
        verb=VERBS.get(remote.status, "Add places"),
        currency=listing.currency,
        charges=charges,
        total=total,
        notes=[*differences(prolific, pool, remote), *_notes(pool, remote, places)],
        terms=_terms(remote),
        places=places,
        screen_out_slots=slots,
    )


def _notes(pool: Pool, remote: RemoteStudy, places: int) -> list[str]:
    notes = [f"The Prolific study will have {plural(places, 'place')} in all."]
    if remote.status == DRAFT and not remote.filters:
        notes.append("It has no `countries` and no other filter, so anyone on Prolific may join.")
    if pool.spec.bonus_per_item:
        notes.append("Bonuses come on top, and you confirm them when you pay.")
    return notes


def _terms(remote: RemoteStudy) -> str:
    """Describes all that a quote's sum rests on."""
    terms = (remote.id, remote.status, remote.total_available_places, remote.reward)
    return str((*terms, screen_out_terms(remote), remote.status == DRAFT and remote.total_cost))


def open_places(access: Access, prolific: Prolific, pool: Pool, quote: PlacesQuote) -> str:
    """Does what was quoted. The calls name a status and a total, so a repeat adds nothing."""
    listing, remote = require_listing(prolific, pool)
    if _terms(remote) != quote.terms or why_not_recruiting(pool):
        raise StaleQuoteError
    Listing.objects.filter(pk=listing.pk).update(may_be_active=True)
    access.record("ordered places on Prolific", f"{quote.places:,} in all for {pool}: {quote.sum}")
    try:
        if (screen_out := screen_out_terms(remote)) and quote.screen_out_slots > screen_out.slots:
            actions = [{"action": SCREEN_OUT, "slots": quote.screen_out_slots}]
            codes = [{"code": screen_out.code, "actions": actions}]
            prolific.update_study(remote.id, {"completion_codes": codes})
        if quote.places > remote.total_available_places:
            remote = prolific.update_study(remote.id, {"total_available_places": quote.places})
        if action := TRANSITIONS.get(remote.status):
            prolific.transition(remote.id, action)
    except UncertainError as error:
        _, now = require_listing(prolific, pool)
        if now.status not in ACTIVE_OR_SOON or now.total_available_places < quote.places:
            raise InputError(f"{error} It does not show the new places. Look again soon.") from None
    return f"Prolific is recruiting for pool {pool.name}, with {plural(quote.places, 'place')}."


def pause(access: Access, prolific: Prolific, pool: Pool, reason: str = "") -> str:
    """Has Prolific send nobody new. Those who are at work can finish."""
    listing, remote = require_listing(prolific, pool)
    if remote.status == "ACTIVE":
        prolific.transition(remote.id, "PAUSE")
        access.record("paused a Prolific study", f"{listing}, for {pool}{reason}")
    elif remote.status in ACTIVE_OR_SOON:
        return f"The Prolific study is {remote.status.lower()}, and cannot be paused yet."
    Listing.objects.filter(pk=listing.pk).update(may_be_active=remote.status == "AWAITING REVIEW")
    return f"Prolific sends nobody new to pool {pool.name}."
