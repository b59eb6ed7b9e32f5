"""People who come with an id: from a panel's link, or by personal invitation."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import IntegrityError
from django.db.models import Q

from venire.annotation.locks import lock_study_shared
from venire.annotation.models import Annotator, PanelIdentity, Pool
from venire.annotation.sql import insert
from venire.annotation.statements import HAS_PANEL_ID, OWN_IDENTITY
from venire.problems import InputError
from venire.spec.study.crowd import PanelSpec

MAX_LENGTH = 200
# What a link holds when the panel, or a script on the way, failed to fill it in.
_NOT_AN_ID = {"null", "none", "undefined", "nan", "participantid", "participant_id", "survey_code"}
# To a panel these all mean that the place is given back, so any of their codes serves.
_RETURNED_OUTCOMES = ("stopped", "no_consent", "full")
_PROLIFIC_SUBMISSIONS = "https://app.prolific.com/submissions"


@dataclass(frozen=True)
class Arrival:
    """The id and the parameters that a panel's link carried."""

    panel_id: str
    parameters: dict[str, str]


@dataclass(frozen=True)
class PanelReturn:
    """The code and the address that tell a person's panel of their outcome."""

    code: str = ""
    url: str = ""
    is_missing: bool = False
    """The person came from a panel, and the study has no code or address for their outcome."""


def read_arrival(panel: PanelSpec, query: Mapping[str, str]) -> Arrival | None:
    """Reads a panel's link. None if the id is missing, or a placeholder like `{{%PID%}}`."""
    panel_id = query.get(panel.id_parameter, "").strip()
    is_placeholder = panel_id.lower() in {*_NOT_AN_ID, panel.id_parameter.lower()}
    if is_placeholder or not re.fullmatch(r"[A-Za-z0-9_-][\w.@+=:/-]{0,199}", panel_id):
        return None
    kept = {name: query[name].replace("\0", "") for name in panel.parameters if name in query}
    return Arrival(panel_id, {name: value[:MAX_LENGTH] for name, value in kept.items()})


def find_by_panel_id(pool: Pool, panel: str, panel_id: str) -> Annotator | None:
    """Finds this person in any pool of the study, even if their panel has been renamed."""
    if not HAS_PANEL_ID.rows(study=pool.study_id, panel_id=panel_id):  # true of most who arrive
        return None
    joined_here = Q(pool=pool, source=Annotator.Source.BROWSER) & ~Q(identity__panel="invitation")
    return (
        Annotator.objects.select_related("pool__study")
        .filter(identity__study=pool.study_id, identity__panel_id=panel_id)
        .filter(Q(identity__panel=panel) | joined_here)
        .first()
    )


def join_from_panel(pool: Pool, panel: str, arrival: Arrival) -> Annotator:
    """Returns the person's one annotator, which is in another pool if they joined that first."""
    try:
        with lock_study_shared(pool.study_id):
            insert(annotator := Annotator(pool=pool, promised_bonus=pool.spec.bonus_per_item))
            identity = PanelIdentity(
                annotator=annotator,
                study_id=pool.study_id,
                panel=panel,
                panel_id=arrival.panel_id,
                parameters=arrival.parameters,
            )
            insert(identity)
            return annotator
    except IntegrityError:
        if known := find_by_panel_id(pool, panel, arrival.panel_id):
            return known
        raise


def invite(pool: Pool, names: Sequence[str]) -> list[Annotator]:
    """Returns an annotator for each name. Inviting a name again gives the same one."""
    invited = []
    with lock_study_shared(pool.study_id):
        for name in map(str.strip, names):
            if not 0 < len(name) <= MAX_LENGTH or not name.isprintable():
                raise InputError(f"A name is 1 to {MAX_LENGTH} characters on one line: {name!r}")
            annotator = join_from_panel(pool, "invitation", Arrival(name, {}))
            if annotator.pool_id != pool.pk:
                raise InputError(f"{name!r} is already invited to another pool.")
            invited.append(annotator)
    return invited


def arrival_of(annotator: Annotator) -> Arrival | None:
    """Returns what the link of the annotator's paid panel carried."""
    if not annotator.pool.has_paid_panel:
        return None
    for (identity,) in OWN_IDENTITY.records(annotator=annotator.pk):
        return Arrival(identity.panel_id, identity.parameters)
    return None


def panel_return(pool: Pool, outcome: str, arrival: Arrival | None) -> PanelReturn:
    """Returns the panel's code and address for this outcome, or for one that means the same."""
    panel = pool.spec.panel
    if panel is None or not pool.has_paid_panel or arrival is None:
        return PanelReturn()
    known = panel.codes | panel.return_urls
    for each in (outcome, *_RETURNED_OUTCOMES) if outcome in _RETURNED_OUTCOMES else (outcome,):
        if each in known:
            url = panel.return_url(each, arrival.panel_id, arrival.parameters)
            return PanelReturn(panel.codes.get(each, ""), url)
    return PanelReturn(url=_PROLIFIC_SUBMISSIONS * (panel.kind == "prolific"), is_missing=True)
