"""The pages that edit one part of the study file, such as a pool, or the whole as text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse

from venire.accounts.access import Access, Right
from venire.problems import InputError, Problem
from venire.spec.questions import QUESTION_TYPES, Field, Question
from venire.spec.section import Section
from venire.spec.study.crowd import CheckSpec
from venire.spec.study.dumping import study_yaml
from venire.spec.study.judges import JudgeSpec
from venire.spec.study.schema import ITEM_SOURCE_KEYS, PoolSpec, StudySpec
from venire.studies.merging import with_variants_following
from venire.studies.study_files import editable_document
from venire.studies.views.controls import Control, Group
from venire.studies.views.controls_by_type import group_for
from venire.studies.views.review import base_spec, plan_or_store, signed_base, typed_translations
from venire.web.pages import render_study_page, study_view


@dataclass(frozen=True)
class EditorLayout:
    noun: str
    section: type[Section]
    first: Sequence[str]
    """The keys that most people need. The others are folded away."""
    hidden: Sequence[str] = ()


def _question(noun: str) -> EditorLayout:
    return EditorLayout(noun, Question, ("name", "text"), hidden=("type", "strings"))


KINDS = {
    "questions": _question("question"),
    "screening": _question("screening question"),
    "questionnaire": _question("question about the annotator"),
    "pools": EditorLayout(
        "pool",
        PoolSpec,
        ("name", "language", "ratings_per_item", "items_per_annotator", "description", "requires"),
    ),
    "judges": EditorLayout(
        "judge",
        JudgeSpec,
        ("name", "model", "persona", "language"),
        hidden=("grid", "robustness", "guidance"),
    ),
    "checks": EditorLayout("check", CheckSpec, tuple(CheckSpec.model_fields)),
}
GENERAL = EditorLayout(
    "study",
    StudySpec,
    ("title", "instructions", "consent"),
    hidden=(
        *("venire", "name", "strings", "ensembles", "calibration", "metadata_columns"),
        *ITEM_SOURCE_KEYS,
        *KINDS,
    ),
)


@study_view(Right.EDIT, post=Right.EDIT)
def general(request: HttpRequest, access: Access) -> HttpResponse:
    document = editable_document(base_spec(request, access.study))
    return _editor_page(
        request, access, GENERAL, document, dict, heading="Instructions and settings"
    )


@study_view(Right.EDIT, post=Right.EDIT)
def entry(
    request: HttpRequest, access: Access, kind: str, index: int | None = None
) -> HttpResponse:
    base = base_spec(request, access.study)
    document = editable_document(base)
    entries = document.get(kind, [])
    if kind not in KINDS or (index is not None and index >= len(entries)):
        raise Http404
    noun, place = KINDS[kind].noun, len(entries) if index is None else index

    def in_place(*edited: dict[str, Any]) -> dict[str, Any]:
        changed = document | {kind: [*entries[:place], *edited, *entries[place + 1 :]]}
        if kind == "pools" and index is not None and edited and "name" in edited[0]:
            _follow_rename(changed, entries[index]["name"], edited[0]["name"])
        if kind == "judges" and index is not None and edited:
            after = with_variants_following(entries, entries[index], edited[0])
            changed[kind] = [*after[:place], *edited, *after[place + 1 :]]
        return changed

    if index is not None and "remove" in request.POST and "edit" not in request.POST:
        return plan_or_store(request, access, in_place(), has_editor=True)
    if index and "up" in request.POST:
        entries[index - 1 : index + 1] = entries[index], entries[index - 1]
        return plan_or_store(request, access, document)
    if kind == "questionnaire" and "standard" in request.POST and not entries:
        return plan_or_store(request, access, document | {kind: "standard"})
    blank = {"type": request.GET.get("type", "likert")} if KINDS[kind].section is Question else {}
    if blank and blank["type"] not in QUESTION_TYPES:
        raise Http404
    return _editor_page(
        request,
        access,
        KINDS[kind],
        blank if index is None else entries[index],
        in_place,
        heading=f"New {noun}" if index is None else f"Edit the {noun}",
        askable=_askable_fields(base, kind, place),
        can_remove=index is not None,
    )


def _follow_rename(document: dict[str, Any], old: str, new: str) -> None:
    """Renames a pool in the checks and judges that name it, which are on other pages."""
    for check in document.get("checks", ()):
        check["pools"] = [new if name == old else name for name in check.get("pools", ())]
    for judge in document.get("judges", ()):
        for holder, key in ((judge, "persona"), (judge.get("demonstrations", {}), "pool")):
            if holder.get(key) == old:
                holder[key] = new


def _askable_fields(spec: StudySpec, kind: str, place: int) -> list[Field]:
    """Returns the fields that an entry's rule may be about. For a question, the earlier ones."""
    questions = {"pools": spec.screening, "checks": spec.questions, "judges": []}.get(kind)
    if questions is None:
        questions = getattr(spec, kind)[:place]
    return [field for question in questions for field in question.fields]


@study_view(Right.EDIT, post=Right.EDIT)
def study_file(request: HttpRequest, access: Access) -> HttpResponse:
    text, problems = study_yaml(editable_document(access.study.spec)), []
    if request.method == "POST":
        text = request.POST.get("text", "").replace("\r\n", "\n")
    if request.method == "POST" and "edit" not in request.POST:
        try:
            return plan_or_store(request, access, text, has_editor=True)
        except InputError as error:
            problems = error.first_problems()
    context = {"text": text, **_error_context(request, access, problems)}
    return render_study_page(request, access, "studies/setup/study_file.html", context)


def _editor_page(
    request: HttpRequest,
    access: Access,
    kind: EditorLayout,
    data: dict[str, Any],
    in_place: Callable[[dict[str, Any]], dict[str, Any]],
    *,
    heading: str,
    askable: Sequence[Field] = (),
    can_remove: bool = False,
) -> HttpResponse:
    """Shows or reads the controls for `data`. `in_place` makes a whole study file of the result."""
    section = QUESTION_TYPES[data["type"]] if kind.section is Question else kind.section
    own = [key for key in section.model_fields if key not in kind.section.model_fields]
    first = [*kind.first, *own]
    others = [key for key in section.model_fields if key not in (*first, *kind.hidden)]
    languages = list(
        dict.fromkeys(pool.language for pool in base_spec(request, access.study).pools)
    )

    def controls(values: dict[str, Any]) -> Group:
        blank = Control("key", "", values, languages, askable=askable)
        return group_for(section, blank, [*first, *others])

    problems = []
    if request.method == "POST":
        data = controls(data).read(request.POST) or {}
    if request.method == "POST" and "edit" not in request.POST:
        try:
            return plan_or_store(request, access, in_place(data), has_editor=True)
        except InputError as error:
            problems = error.first_problems()
    parts = controls(data).parts
    context = {
        "heading": heading,
        "about": section.__doc__ if kind.section is Question else "",
        "controls": parts[: len(first)],
        "more_controls": sorted(parts[len(first) :], key=lambda part: isinstance(part, Group)),
        "can_remove": can_remove,
        **_error_context(request, access, problems),
    }
    return render_study_page(request, access, "studies/setup/editor.html", context)


def _error_context(request: HttpRequest, access: Access, problems: list[Problem]) -> dict[str, Any]:
    """Returns the problems, and what a page that comes back keeps: its base and translations."""
    kept = {"base": signed_base(request, access.study), **typed_translations(request)}
    return {"problems": problems, "kept": kept.items()}
