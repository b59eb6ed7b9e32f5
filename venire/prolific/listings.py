"""Finds a pool's listing, and drafts one from the study file."""

import hashlib
import re
from collections import Counter
from decimal import ROUND_UP, Decimal
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.html import escape

from venire.accounts.access import Access
from venire.annotation.lookups import entry_link
from venire.annotation.models import PanelIdentity, Pool
from venire.home import public_url
from venire.problems import InputError, Problem
from venire.prolific.client import CENT, COUNTRY_FILTER, ID_PATTERN, Prolific, RemoteStudy, in_cents
from venire.prolific.demand import people_needed
from venire.prolific.models import Listing
from venire.spec.section import did_you_mean
from venire.spec.study.crowd import PanelSpec
from venire.spec.text import translate
from venire.tables.messages import listing as in_words

DRAFT = "UNPUBLISHED"
ACTIVE_OR_SOON = ("ACTIVE", "PUBLISHING", "SCHEDULED")
# A study that awaits review recruits again if someone gives their place back.
MAY_RECRUIT = (*ACTIVE_OR_SOON, "AWAITING REVIEW")
LINK_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
SCREEN_OUT = "FIXED_SCREEN_OUT_PAYMENT"
# Anyone can put a STUDY_ID into the link, so only the commonest few are looked up.
MAX_ARRIVAL_IDS = 3
RETURN_REASONS = {
    "no_consent": "Did not give consent",
    "stopped": "Did not finish the study",
    "full": "No work was left",
}


class ScreenOut(NamedTuple):
    """Prolific pays `reward` to whoever gives this code, and pauses once `slots` people have."""

    code: str
    reward: Decimal
    slots: int


def uses_prolific(pool: Pool) -> bool:
    return bool(pool.spec.panel and pool.spec.panel.kind == "prolific")


def find_listing(prolific: Prolific, pool: Pool) -> tuple[Listing, RemoteStudy] | None:
    """Returns the pool's listing as it is now. One that is not on record is looked for."""
    if listing := Listing.objects.filter(pool=pool).first():
        listing.pool = pool
        if remote := prolific.study(listing.prolific_id):
            _note_status(listing, remote)
            return listing, remote
        if listing.prolific_id in _arrival_ids(pool):
            raise InputError(
                f"Prolific does not show the study {listing} of pool {pool.name!r}. Check that"
                " VENIRE_PROLIFIC_TOKEN is of the account that published it."
            )
        listing.delete()  # the draft was deleted on Prolific
    remote = _search(prolific, pool)
    return (_store(prolific, pool, remote), remote) if remote else None


def require_listing(prolific: Prolific, pool: Pool) -> tuple[Listing, RemoteStudy]:
    if found := find_listing(prolific, pool):
        return found
    raise InputError(f"Pool {pool.name!r} has no study on Prolific yet. Draft one first.")


def _note_status(listing: Listing, remote: RemoteStudy) -> None:
    if remote.status in MAY_RECRUIT and not listing.may_be_active:
        listing.may_be_active = True
        listing.save(update_fields=["may_be_active"])


def _search(prolific: Prolific, pool: Pool) -> RemoteStudy | None:
    """Finds a study that was made by hand, or whose record a time-out or a restore has lost."""
    marked = [each for each in prolific.studies() if _mark(pool) in (each.internal_name or "")]
    marked.sort(key=lambda each: each.status == DRAFT)
    for study_id in dict.fromkeys([*_arrival_ids(pool), *(each.id for each in marked)]):
        remote = prolific.study(study_id)
        if remote and pool.entry_path in (remote.external_study_url or ""):
            return remote
    return None


def _arrival_ids(pool: Pool) -> list[str]:
    """Returns the ids of the Prolific studies that the pool's people came from."""
    links = PanelIdentity.objects.filter(annotator__pool=pool).values_list("parameters", flat=True)
    given = (str(link.get("STUDY_ID", "")) for link in links)
    ids = Counter(each for each in given if re.fullmatch(ID_PATTERN, each))
    return [each for each, _ in ids.most_common(MAX_ARRIVAL_IDS)]


def _mark(pool: Pool) -> str:
    """Returns what tells this pool's listing from a clone's, or from another installation's."""
    return f"venire-{hashlib.sha256(pool.entry_key.encode()).hexdigest()[:12]}"


def _store(prolific: Prolific, pool: Pool, remote: RemoteStudy) -> Listing:
    facts = {
        "prolific_id": remote.id,
        "currency": prolific.currency_of(remote),
        "may_be_active": remote.status in MAY_RECRUIT,
        "record_doubted_at": None if remote.status == DRAFT else timezone.now(),
    }
    listing = Listing.objects.get_or_create(pool=pool, defaults=facts)[0]
    listing.pool = pool
    return listing


def draft(access: Access, prolific: Prolific, pool: Pool) -> tuple[Listing, RemoteStudy]:
    """Creates the pool's draft, or brings it up to date. A draft costs nothing."""
    found = find_listing(prolific, pool)
    if found and found[1].status != DRAFT:
        raise InputError(f"The Prolific study of pool {pool.name!r} is no longer a draft.")
    fields = _managed_fields(prolific, pool, found[1] if found else None)
    if found:
        return found[0], prolific.update_study(found[0].prolific_id, fields)
    remote = prolific.create_study(_first_fields(pool) | fields)
    listing = _store(prolific, pool, remote)
    if listing.prolific_id != remote.id:  # another process drafted one at the same moment
        prolific.delete_draft(remote.id)
        return require_listing(prolific, pool)
    access.record("drafted a Prolific study", f"{listing}, for {pool}")
    return listing, remote


def _first_fields(pool: Pool) -> dict[str, Any]:
    """Returns the words of a new draft. They may be edited on Prolific, so they are sent once."""
    study, language = pool.study, pool.spec.language
    text = translate(study.spec.instructions, language) or study.title_in(language)
    warning = translate(study.spec.care.content_warning, language)
    return {
        "name": study.title_in(language),
        "internal_name": f"{study.name} / {pool.name} ({_mark(pool)})",
        "description": "".join(f"<p>{escape(part)}</p>" for part in re.split(r"\n\s*\n", text)),
        "study_labels": ["annotation"],
        "device_compatibility": ["desktop", "tablet", "mobile"],
    } | ({"content_warnings": ["sensitive"], "content_warning_details": warning} if warning else {})


def _managed_fields(prolific: Prolific, pool: Pool, old: RemoteStudy | None) -> dict[str, Any]:
    """Returns what the study file decides. Filters that were added on Prolific are kept."""
    panel = pool.spec.panel
    assert panel
    if problems := draft_problems(pool):
        raise InputError(Problem(f"Pool {pool.name!r} {problem}.") for problem in problems)
    if not (places := people_needed(pool)):
        raise InputError(f"Pool {pool.name!r} needs no more ratings.")
    filters = (old.filters if old else None) or []
    if panel.countries:
        filters = [each for each in filters if each.get("filter_id") != COUNTRY_FILTER]
        chosen = _country_ids(prolific, panel.countries)
        filters.append({"filter_id": COUNTRY_FILTER, "selected_values": chosen})
    return {
        "external_study_url": entry_link(pool) + LINK_QUERY,
        "prolific_id_option": "url_parameters",
        "completion_codes": _completion_codes(panel, places),
        "total_available_places": places,
        "estimated_completion_time": panel.minutes,
        "reward": in_cents(reward_of(pool)),
        "filters": filters,
    }


def reward_of(pool: Pool) -> Decimal:
    minutes = (pool.spec.panel and pool.spec.panel.minutes) or 0
    return ((pool.spec.pay_per_hour or Decimal(0)) * minutes / 60).quantize(CENT, ROUND_UP)


def draft_problems(pool: Pool) -> list[str]:
    """Returns what the pool still needs before it can be drafted, in words that follow its name."""
    spec, panel = pool.spec, pool.spec.panel
    assert panel
    paid = [panel.codes[name] for name in ("complete", "screened_out") if name in panel.codes]
    returned = {panel.codes[name] for name in panel.codes if name in RETURN_REASONS}
    faults = {
        "needs `items_per_annotator`, the work that one reward pays for": (
            not spec.items_per_annotator
        ),
        "needs `pay_per_hour` and its panel's `minutes`, which give the reward": (
            not reward_of(pool)
        ),
        "needs a `complete` code": "complete" not in panel.codes,
        "screens people, so its panel needs a `screened_out` code and a `screened_out_reward`": (
            spec.requires and not ("screened_out" in panel.codes and panel.screened_out_reward)
        ),
        "needs a `screened_out_reward` that is less than its reward": (
            0 < reward_of(pool) <= (panel.screened_out_reward or 0)
        ),
        "needs `complete` and `screened_out` codes that no other outcome has": (
            len(set(paid) - returned) < len(paid)
        ),
        "needs the panel's `id_parameter` to be PROLIFIC_PID": panel.id_parameter != "PROLIFIC_PID",
        "needs an entry link that Prolific's people can open. Set VENIRE_URL to an https address": (
            not public_url().startswith("https://")
        ),
    }
    return [fault for fault, applies in faults.items() if applies]


def _country_ids(prolific: Prolific, names: list[str]) -> list[str]:
    known = {name.lower(): choice for name, choice in prolific.countries().items()}
    for name in names:
        if name.lower() not in known:
            raise InputError(
                f"Prolific has no country {name!r}{did_you_mean(name, known)}. Write `countries`"
                " in English and in full, as in United States."
            )
    return sorted({known[name.lower()] for name in names})


def _completion_codes(panel: PanelSpec, places: int) -> list[dict[str, Any]]:
    """Returns the codes. None approves by itself, so that an excluded person is not paid."""
    codes: dict[str, tuple[str, dict[str, Any]]] = {}
    for outcome, code in panel.codes.items():
        if outcome == "complete":
            codes[code] = "COMPLETED", {"action": "MANUALLY_REVIEW"}
        elif outcome in RETURN_REASONS:
            action = {"action": "REQUEST_RETURN", "return_reason": RETURN_REASONS[outcome]}
            codes.setdefault(code, ("NO_CONSENT" if outcome == "no_consent" else "OTHER", action))
        elif panel.screened_out_reward:
            reward = {"fixed_screen_out_reward": in_cents(panel.screened_out_reward)}
            codes[code] = "FIXED_SCREENOUT", {"action": SCREEN_OUT, **reward, "slots": places}
    return [
        {"code": code, "code_type": kind, "actions": [action]}
        for code, (kind, action) in codes.items()
    ]


def screen_out_terms(remote: RemoteStudy) -> ScreenOut | None:
    for code in remote.completion_codes or ():
        for action in code.get("actions") or ():
            if action.get("action") == SCREEN_OUT:
                reward = Decimal(action["fixed_screen_out_reward"]) / 100
                return ScreenOut(code["code"], reward, int(action["slots"]))
    return None


def differences(prolific: Prolific, pool: Pool, remote: RemoteStudy) -> list[str]:
    """Says where a listing does not fit the study file, and drafting it again cannot mend that."""
    panel, notes = pool.spec.panel, []
    assert panel
    if remote.status == DRAFT:
        kept = [] if panel.countries else _countries_of(prolific, remote)
        return [f"The draft keeps its limit to {in_words(kept)}. Lift it on Prolific."] * bool(kept)
    if not (remote.external_study_url or "").startswith(entry_link(pool)):
        notes.append("Prolific sends people to another address than the pool's entry link.")
    known = [each.get("code") for each in remote.completion_codes or ()]
    for outcome, code in panel.codes.items():
        if code not in known and (outcome != "screened_out" or pool.spec.requires):
            notes.append(f"Prolific does not know the pool's `{outcome}` code, {code}.")
    if reward_of(pool) not in (0, remote.reward):
        notes.append(f"The reward stays {remote.reward}, as published, and not {reward_of(pool)}.")
    countries = _countries_of(prolific, remote) if panel.countries else []
    if {*map(str.lower, countries)} != {*map(str.lower, panel.countries)}:
        where = in_words(countries) if countries else "any country"
        notes.append(f"Prolific recruits in {where}, as published, whatever `countries` says.")
    return notes


def _countries_of(prolific: Prolific, remote: RemoteStudy) -> list[str]:
    limits = (each for each in remote.filters or () if each.get("filter_id") == COUNTRY_FILTER)
    chosen = {choice for each in limits for choice in each.get("selected_values") or ()}
    names = prolific.countries() if chosen else {}
    return [name for name, choice in names.items() if choice in chosen]
