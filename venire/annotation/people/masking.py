"""Keeps panel ids and personal links out of what people type.

Text is masked as it is stored, so no page, export, prompt or log can show what is not there.
"""

import json
import threading
import time
from collections.abc import Callable, Iterator
from functools import lru_cache

from django.db.models import TextField
from django.db.models.functions import Cast

from venire.annotation.models import (
    Annotator,
    Assignment,
    CheckAnswer,
    PanelIdentity,
    Pool,
    Rating,
)
from venire.annotation.people.redaction import Redactor, map_strings
from venire.annotation.statements import CHECKSUM_OF_PEOPLE, NEWCOMERS_AND_SELF
from venire.hooks import hooks
from venire.spec.questions import Answers, Form

# An id this long is masked in its owner's own text even if it could be an ordinary word or number.
SHORTEST_OWN_ID = 4

# A link's shorter parameters are more likely a language or a condition than a person's session.
SHORTEST_PARAMETER = 16

# How often to look for rows that were erased, or committed after newer ones. Typing takes longer.
CHECK_SECONDS = 1


def study_secrets(study_id: int, shortest_parameter: int = SHORTEST_PARAMETER) -> Iterator[str]:
    """Yields whatever identifies a person to their panel, or lets someone into the study."""
    yield from _entry_keys(study_id)
    yield from Annotator.objects.filter(pool__study=study_id).values_list("secret", flat=True)
    identities = PanelIdentity.objects.filter(study=study_id)
    for panel_id, parameters in identities.values_list("panel_id", "parameters"):
        yield from _panel_secrets(panel_id, parameters, shortest_parameter)


def _entry_keys(study_id: int) -> list[str]:
    return list(Pool.objects.filter(study=study_id).values_list("entry_key", flat=True))


def _panel_secrets(panel_id: str, parameters: dict[str, object], shortest: int) -> list[str]:
    return [panel_id, *(v for v in map(str, parameters.values()) if len(v) >= shortest)]


class _Masker:
    """Reads a study's secrets once, and before each text only those of whoever has joined since."""

    def __init__(self, study_id: int) -> None:
        self._study_id, self._lock = study_id, threading.Lock()
        self._next_check = 0.0
        self._forget()

    def mask(self, text: str, about: Annotator) -> str:
        with self._lock:
            if time.monotonic() >= self._next_check:
                self._next_check = time.monotonic() + CHECK_SECONDS
                [[stored]] = CHECKSUM_OF_PEOPLE.rows(study=self._study_id, newest=self._newest)
                if stored != self._checksum:
                    self._forget()
            own_id = self._read_newcomers(about)
            return self._redactor.text(_without_own_id(text, own_id))

    def _forget(self) -> None:
        self._redactor, self._newest, self._checksum = Redactor(_entry_keys(self._study_id)), 0, 0

    def _read_newcomers(self, about: Annotator) -> str:
        """Learns the secrets of the newcomers and of the annotator, whose panel id it returns."""
        rows = NEWCOMERS_AND_SELF.rows(study=self._study_id, after=self._newest, annotator=about.pk)
        secrets, own_id = [], ""
        for _, pk, secret, panel_id, parameters in rows:
            link = json.loads(parameters or "{}")
            secrets += [secret, *_panel_secrets(panel_id or "", link, SHORTEST_PARAMETER)]
            if pk == about.pk:
                own_id = panel_id or ""
            if pk > self._newest:
                self._checksum += pk + (panel_id is not None)
        self._redactor.add(secrets)
        self._newest = rows[0][0] if rows else self._newest
        return own_id


def _without_own_id(text: str, panel_id: str) -> str:
    is_there = len(panel_id) >= SHORTEST_OWN_ID and panel_id.casefold() in text.casefold()
    return Redactor((), [panel_id]).prose(text) if is_there else text


@lru_cache(maxsize=8)
def _masker(study_id: int, *renewed_by: object) -> _Masker:
    return _Masker(study_id)


def masked(text: str, about: Annotator) -> str:
    """Returns the text of an annotator, or about them, without anyone's id."""
    study = about.pool.study
    # An edit may add a pool. A restore may give the id to another study, but not the key.
    return _masker(study.pk, study.spec_json, study.erasure_key).mask(text, about)


def masked_answers(answers: Answers, form: Form, annotator: Annotator) -> Answers:
    return _with_typed_text(answers, form, lambda text: masked(text, annotator))


def _with_typed_text(answers: Answers, form: Form, change: Callable[[str], str]) -> Answers:
    """Returns the answers, with `change` applied to those that are free text."""
    free = (name for name, field in form.fields.items() if not field.options)
    return answers | {n: change(text) for n in free if isinstance(text := answers.get(n), str)}


def mask_stored_mentions(annotator: Annotator) -> None:
    """Masks a person's id in the study's older text, which was typed before they had joined."""
    study = annotator.pool.study
    for identity in PanelIdentity.objects.filter(annotator=annotator):
        name, mask = identity.panel_id, Redactor([identity.panel_id]).text
        for rows, columns in (each for hook in hooks("stored_texts") for each in hook(study, name)):
            for row in rows.values("pk", *columns):
                if (changed := map_strings(row, mask)) != row:
                    rows.filter(pk=changed.pop("pk")).update(**changed)
        people = Annotator.objects.filter(pool__study=study)
        screens = Assignment.objects.filter(annotator__in=people)
        for rows, column in ((people, "exclusion_reason"), (screens, "problem")):
            for pk, text in rows.filter(**{f"{column}__icontains": name}).values_list("pk", column):
                rows.filter(pk=pk).update(**{column: mask(text)})
        for forms, column, form in (
            (Rating.objects.filter(study=study), "answers", study.spec.form),
            (CheckAnswer.objects.filter(assignment__in=screens), "answers", study.spec.form),
            (people, "screening", Form(study.spec.screening)),
            (people, "questionnaire", Form(study.spec.questionnaire)),
        ):
            if all(field.options for field in form.fields.values()):
                continue
            found = forms.alias(text=Cast(column, TextField())).filter(text__icontains=name)
            for pk, answers in found.values_list("pk", column):
                forms.filter(pk=pk).update(**{column: _with_typed_text(answers, form, mask)})
