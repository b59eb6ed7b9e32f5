"""The pages on which the team writes, reviews and translates items."""

from dataclasses import asdict, fields
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from venire.accounts.access import Access, Right
from venire.annotation.images import MAX_BYTES
from venire.authoring.balance import balance_of_domains, balance_of_groups
from venire.authoring.content import MAX_LENGTH, Content
from venire.authoring.drafting import check_revisable, link_draft, revise_draft, write_draft
from venire.authoring.models import Draft, Verdict
from venire.authoring.reviewing import check_translation, give_verdict, translate_draft
from venire.authoring.turns import drafts_for, is_author, may_manage, queue_of, review_step
from venire.authoring.visibility import VisibleDraft, find_draft, image_response
from venire.problems import InputError
from venire.spec.text import direction, translate
from venire.web.pages import posted_number, render_study_page, study_view
from venire.web.tabs import Tab

WRITE = Right.WRITE_ITEMS
PAGE_SIZE = 30
LICENCES = ("CC0-1.0", "CC-BY-4.0", "CC-BY-SA-4.0", "CC-BY-NC-4.0", "Public domain")


def _page(
    request: HttpRequest, access: Access, template: str, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"section": template, "max_length": MAX_LENGTH}
    return render_study_page(request, access, f"authoring/{template}.html", context, status=status)


@study_view(WRITE)
def queue(request: HttpRequest, access: Access) -> HttpResponse:
    turns = queue_of(access, PAGE_SIZE + 1, request.GET.get("language", ""))
    own = drafts_for(access).filter(author=access.user).reverse()[:5]
    own_pool = access.own_pool and access.own_pool.name
    groups = balance_of_groups(access.study) if own_pool else []
    return _page(
        request,
        access,
        "queue",
        turns=[(turn, VisibleDraft(access, turn.draft)) for turn in turns[:PAGE_SIZE]],
        languages=sorted({pool.language for pool in access.study.spec.pools}),
        has_more=len(turns) > PAGE_SIZE,
        own=[VisibleDraft(access, draft) for draft in own],
        wanted=[line.name for line in groups if own_pool in line.missing][:10],
    )


@study_view(WRITE)
def drafts(request: HttpRequest, access: Access) -> HttpResponse:
    found = drafts_for(access).reverse()
    for key in ("stage", "group"):
        if wanted := request.GET.get(key, "").replace("\0", ""):
            found = found.filter(**{key: wanted})
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    listed = [VisibleDraft(access, draft) for draft in page]
    if request.GET.get("group"):  # its group would tell a reviewer what the whole is about
        listed = [seen for seen in listed if seen.content]
    return _page(request, access, "drafts", page=page, listed=listed, stages=Draft.Stage.choices)


@study_view(WRITE)
def balance(request: HttpRequest, access: Access) -> HttpResponse:
    domains, groups = balance_of_domains(access.study), balance_of_groups(access.study)
    most = max(count.accepted for row in domains for count in row.pools) or 1
    page = Paginator(groups, PAGE_SIZE).get_page(request.GET.get("page"))
    return _page(request, access, "balance", domains=domains, most=most, page=page)


@study_view(WRITE, post=WRITE)
def compose(request: HttpRequest, access: Access, draft_name: str = "") -> HttpResponse:
    """Shows and takes a new draft, or a revision. What was typed survives a mistake."""
    draft = find_draft(access, draft_name) if draft_name else None
    typed, errors = request.GET.dict(), {}
    if draft and (request.method != "POST" or not is_author(access, draft)):
        check_revisable(access, draft)
        content = VisibleDraft(access, draft).content
        typed = {**(asdict(content) if content else {}), "revision": str(draft.revision)}
    if request.method == "POST":
        typed = request.POST.dict()
        try:
            return _save_draft(request, access, draft)
        except InputError as error:
            errors = {problem.place or "form": problem.message for problem in error.problems}
        if draft:  # once the author has been told of a newer revision, they may replace it
            typed["revision"] = str(draft.revision)
    own_language = access.pools[0].spec.language if len(access.pools) == 1 else ""
    language = draft.language if draft else own_language
    rules = access.study.spec.writing
    return _page(
        request,
        access,
        "compose",
        status=400 if errors else 200,
        draft=draft,
        objection=draft and _objection(access, draft),
        typed=typed,
        errors=errors,
        lost_image="image" in request.FILES,
        written_in=language,
        written_direction=direction(language) if language else "auto",
        rules=rules,
        domains=[(d.value, translate(d.build().label, language or "en")) for d in rules.domains],
        groups=[line.name for line in balance_of_groups(access.study)[:100]],
        licences=LICENCES,
    )


def _objection(access: Access, draft: Draft) -> Verdict | None:
    """Returns the verdict that sent the draft back, if it waits for its author."""
    history = VisibleDraft(access, draft).history
    return history[-1] if history and draft.stage == Draft.Stage.SENT_BACK else None


def _save_draft(request: HttpRequest, access: Access, draft: Draft | None) -> HttpResponse:
    content = Content(**{field.name: request.POST.get(field.name, "") for field in fields(Content)})
    upload = request.FILES.get("image")
    image = upload.read(MAX_BYTES + 1) if upload else None
    if draft:
        revise_draft(access, draft, posted_number(request, "revision"), content, image)
    else:
        draft = write_draft(access, request.POST.get("pool", ""), content, image)
    messages.success(request, f"Thank you. Draft {draft} now waits for others to confirm it.")
    return redirect("dashboard:writing", access.study.name)


@study_view(WRITE, post=WRITE, typed=("text", "reason"))
def draft_page(request: HttpRequest, access: Access, draft_name: str) -> HttpResponse:
    draft = find_draft(access, draft_name)
    if request.method == "POST":
        _apply_form(request, access, draft)
        if review_step(access, draft) or "group" in request.POST:
            return redirect(request.path)
        messages.success(request, f"Saved. Draft {draft} is {draft.get_stage_display().lower()}.")
        return redirect("dashboard:writing", access.study.name)
    people = ("author", "verdicts__person", "translations__translator", "translations__checker")
    prefetch_related_objects([draft], *people)
    step = review_step(access, draft)
    return _page(
        request,
        access,
        "review" if step else "draft",
        draft=draft,
        seen=VisibleDraft(access, draft),
        step=step,
        may_manage=may_manage(access, draft),
        is_author=is_author(access, draft),
    )


def _apply_form(request: HttpRequest, access: Access, draft: Draft) -> None:
    posted, revision = request.POST, posted_number(request, "revision")
    reason = posted.get("reason", "")
    if "group" in posted:
        link_draft(access, draft, posted.get("group", ""))
    elif "text" in posted:
        language, text = posted.get("language", ""), posted.get("text", "")
        translate_draft(access, draft, revision, language, text)
    elif "faithful" in posted:
        is_faithful = posted["faithful"] == "yes"
        check_translation(access, draft, posted_number(request, "translation"), is_faithful, reason)
    elif (verdict := posted.get("verdict", "")) in Verdict.Kind.values:
        give_verdict(access, draft, revision, verdict, reason)
    else:
        raise InputError("Choose one of the answers.")


@study_view(WRITE)
def image(request: HttpRequest, access: Access, draft_name: str) -> HttpResponse:
    return image_response(access, draft_name)


TABS = [Tab(88, "Writing", "writing", WRITE)]
urlpatterns = [
    path("writing/", queue, name="writing"),
    path("writing/new/", compose, name="write"),
    path("writing/balance/", balance, name="balance"),
    path("writing/drafts/", drafts, name="drafts"),
    path("writing/drafts/<slug:draft_name>/", draft_page, name="draft"),
    path("writing/drafts/<slug:draft_name>/revise/", compose, name="revise-draft"),
    path("writing/drafts/<slug:draft_name>/image", image, name="draft-image"),
]
