"""Editing one part of the study file: a question, a pool, a judge, or the whole as text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from venire.annotation.loading.stored import study_document
from venire.platform.accounts.access import Access, Right
from venire.platform.dashboard.pages import needs, study_page
from venire.platform.dashboard.setup.controls import Control, Group
from venire.platform.dashboard.setup.controls_by_type import group_for
from venire.platform.setup.editing import revise_study, version_of
from venire.spec.problems import InputError, Problem
from venire.spec.questions import QUESTION_TYPES, Field, Question
from venire.spec.section import Section
from venire.spec.study import CheckSpec, JudgeSpec, PoolSpec, StudySpec
from venire.spec.study.writing_out import study_yaml


@dataclass(frozen=True)
class Kind:
    noun: str
    section: type[Section]
    first: Sequence[str]
    """The keys that most people need. The others are folded away."""
    hidden: Sequence[str] = ()


@dataclass(frozen=True)
class _Page:
    heading: str
    url: str
    """Where it is edited once it has been saved."""
    askable: Sequence[Field] = ()
    can_remove: bool = False


def _question(noun: str) -> Kind:
    return Kind(noun, Question, ("name", "text"), hidden=("type", "strings"))


KINDS = {
    "questions": _question("question"),
    "screening": _question("screening question"),
    "questionnaire": _question("question about the annotator"),
    "pools": Kind(
        "pool",
        PoolSpec,
        ("name", "language", "ratings_per_item", "items_per_annotator", "description", "requires"),
    ),
    "judges": Kind("judge", JudgeSpec, ("name", "model", "persona", "language"), hidden=("grid",)),
    "checks": Kind("check", CheckSpec, tuple(CheckSpec.model_fields)),
}
GENERAL = Kind(
    "study",
    StudySpec,
    ("title", "instructions", "consent"),
    hidden=(
        "venire",
        "name",
        "items",
        "items_encoding",
        "strings",
        "ensembles",
        "calibration",
        *KINDS,
    ),
)


@needs(Right.EDIT, post=Right.EDIT)
def general(request: HttpRequest, access: Access) -> HttpResponse:
    document = study_document(access.study)
    return _edit(
        request,
        access,
        GENERAL,
        document,
        lambda edited: edited,
        _Page("Instructions and settings", request.path),
    )


@needs(Right.EDIT, post=Right.EDIT)
def entry(
    request: HttpRequest, access: Access, kind: str, index: int | None = None
) -> HttpResponse:
    document = study_document(access.study)
    entries = document.get(kind, [])
    if kind not in KINDS or (index is not None and index >= len(entries)):
        raise Http404
    noun, place = KINDS[kind].noun, len(entries) if index is None else index

    def in_place(*edited: dict[str, Any]) -> dict[str, Any]:
        return document | {kind: [*entries[:place], *edited, *entries[place + 1 :]]}

    if index is not None and "remove" in request.POST:
        removed = entries[index].get("name") or entries[index]["item"]
        return _save(request, access, in_place(), f"removed the {noun} {removed}")
    if index and "up" in request.POST:
        entries[index - 1 : index + 1] = entries[index], entries[index - 1]
        return _save(request, access, document, f"moved a {noun}")
    if kind == "questionnaire" and "standard" in request.POST and not entries:
        return _save(request, access, document | {kind: "standard"}, "added the questionnaire")
    blank = {"type": request.GET.get("type", "likert")} if KINDS[kind].section is Question else {}
    if blank and blank["type"] not in QUESTION_TYPES:
        raise Http404
    page = _Page(
        heading=f"New {noun}" if index is None else f"Edit the {noun}",
        url=reverse("dashboard:entry", args=[access.study.name, kind, place]),
        askable=_askable(access.study.spec, kind, place),
        can_remove=index is not None,
    )
    return _edit(
        request, access, KINDS[kind], blank if index is None else entries[index], in_place, page
    )


def _askable(spec: StudySpec, kind: str, place: int) -> list[Field]:
    """A question's rule is about the questions before it."""
    questions = {"pools": spec.screening, "checks": spec.questions, "judges": []}.get(kind)
    if questions is None:
        questions = getattr(spec, kind)[:place]
    return [field for question in questions for field in question.fields]


@needs(Right.EDIT, post=Right.EDIT)
def study_file(request: HttpRequest, access: Access) -> HttpResponse:
    text, problems = study_yaml(study_document(access.study)), []
    if request.method == "POST":
        text = request.POST.get("text", "").replace("\r\n", "\n")
        try:
            return _save(request, access, text)
        except InputError as error:
            problems = error.first_problems()
    context = {"text": text, **_outcome(request, access, problems)}
    return study_page(request, access, "dashboard/setup/study_file.html", context)


def _edit(
    request: HttpRequest,
    access: Access,
    kind: Kind,
    data: dict[str, Any],
    in_place: Callable[[dict[str, Any]], dict[str, Any]],
    page: _Page,
) -> HttpResponse:
    section = QUESTION_TYPES[data["type"]] if kind.section is Question else kind.section
    first = [
        *kind.first,
        *(key for key in section.model_fields if key not in kind.section.model_fields),
    ]
    others = [key for key in section.model_fields if key not in (*first, *kind.hidden)]
    languages = list(dict.fromkeys(pool.language for pool in access.study.spec.pools))

    def controls(values: dict[str, Any]) -> Group:
        return group_for(
            section, Control("key", "", values, languages, askable=page.askable), [*first, *others]
        )

    problems = []
    if request.method == "POST":
        data = controls(data).read(request.POST) or {}
        try:
            saved = _save(request, access, in_place(data), f"{kind.noun} {data.get('name', '')}")
            return redirect(page.url) if "stay" in request.POST else saved
        except InputError as error:
            problems = error.first_problems()
    parts = controls(data).parts
    context = {
        "heading": page.heading,
        "about": section.__doc__ if kind.section is Question else "",
        "controls": parts[: len(first)],
        "more_controls": sorted(parts[len(first) :], key=lambda part: isinstance(part, Group)),
        "can_remove": page.can_remove,
        **_outcome(request, access, problems),
    }
    return study_page(request, access, "dashboard/setup/editor.html", context)


def _outcome(request: HttpRequest, access: Access, problems: list[Problem]) -> dict[str, Any]:
    """A page that comes back keeps the version that it began from."""
    return {
        "problems": problems,
        "version": request.POST.get("version") or version_of(access.study),
    }


def _save(
    request: HttpRequest, access: Access, data: dict[str, Any] | str, what: str = ""
) -> HttpResponse:
    loaded = revise_study(access, data, version=request.POST.get("version", ""), what=what)
    messages.info(request, f"Saved: {what.strip()}." if what else "Saved.")
    told = f"notices of {access.study.pk}"
    for notice in loaded.notices:
        if notice not in request.session.get(told, ()):
            messages.warning(request, notice)
    request.session[told] = loaded.notices
    return redirect("dashboard:setup", access.study.name)
