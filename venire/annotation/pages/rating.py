"""One item per screen, until there is none left."""

from contextlib import suppress

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_safe

from venire.annotation import annotators
from venire.annotation.assignment import NoItem, next_assignment
from venire.annotation.models import Annotator, Assignment
from venire.annotation.pages.form import show_form
from venire.annotation.pages.frame import render_page
from venire.annotation.pages.identity import annotator_path, annotator_required
from venire.annotation.ratings import submit_rating
from venire.spec.questions import Posted
from venire.spec.strings import strings_in

WAIT_SECONDS = 15


@require_http_methods(["GET", "POST"])
@annotator_required
def rate(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        return _submit(request, annotator)
    assignment = next_assignment(annotator)
    if assignment is NoItem.WAIT:
        response = render_page(request, annotator.pool, "wait", annotator=annotator)
        response["Refresh"] = str(WAIT_SECONDS)
        return response
    if assignment is NoItem.DONE:
        annotators.finish(annotator)
        return redirect(annotator_path(annotator, "finish"))
    return _item_page(request, annotator, assignment, posted={}, errors={})


@require_http_methods(["GET", "POST"])
@annotator_required
def finish(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    if request.method == "POST":
        annotators.finish(annotator)
        return redirect(request.path)
    if annotator.finished_at is None:
        return redirect(annotator_path(annotator))
    count = strings_in(annotator.pool.spec.language, {})["complete_count"]
    return render_page(
        request, annotator.pool, "finish", count=count.format(count=annotator.rated_count)
    )


@require_safe
@annotator_required
def image(request: HttpRequest, annotator: Annotator, assignment: int, index: int) -> HttpResponse:
    """An annotator may see the images of the items that they were given, and no others."""
    found = _own_assignment(annotator, str(assignment))
    if found is None or index >= len(images := found.slot.item.images):
        raise Http404
    headers = {"Cache-Control": "private, max-age=3600"}
    return HttpResponse(images[index].read_display(), content_type="image/webp", headers=headers)


def _own_assignment(annotator: Annotator, number: str) -> Assignment | None:
    if not (number.isdecimal() and len(number) < 19):
        return None
    return (
        annotator.assignments.select_related("slot__item", "form_version").filter(pk=number).first()
    )


def _submit(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    # There is no assignment if the researcher has just removed the item or its question.
    if assignment := _own_assignment(annotator, request.POST.get("_assignment", "")):
        posted = dict(request.POST.lists())
        filled = assignment.form_version.form.read_posted(posted)
        if filled.errors:
            return _item_page(request, annotator, assignment, posted, filled.errors)
        with suppress(Assignment.DoesNotExist):
            submit_rating(annotator=annotator, assignment=assignment, answers=filled.answers)
    return redirect(annotator_path(annotator))


def _item_page(
    request: HttpRequest,
    annotator: Annotator,
    assignment: Assignment,
    posted: Posted,
    errors: dict[str, str],
) -> HttpResponse:
    pool, item = annotator.pool, assignment.slot.item
    language = pool.spec.language
    strings = strings_in(language, {})
    total = min(pool.spec.items_per_annotator or pool.study.item_count, pool.study.item_count)
    messages = {name: strings[reason] for name, reason in errors.items()}
    return render_page(
        request,
        pool,
        "item",
        assignment=assignment,
        images=[
            (annotator_path(annotator, "image", assignment.pk, index), stored)
            for index, stored in enumerate(item.images)
        ],
        texts=item.texts_in(language),
        questions=show_form(assignment.form_version.form, language, posted, messages),
        has_errors=bool(errors),
        done=annotator.rated_count,
        total=total,
        progress=strings["progress"].format(
            number=min(annotator.rated_count + 1, total), total=total
        ),
    )
