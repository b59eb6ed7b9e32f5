"""Renders one item with its form, or with the feedback on a practice answer."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from venire.annotation.assignment import PRACTICE
from venire.annotation.models import Annotator, Assignment
from venire.annotation.pages.content import item_content
from venire.annotation.pages.form import blank_form, form_context, spell_answers
from venire.annotation.pages.identity import annotator_path
from venire.annotation.pages.images import image_path
from venire.annotation.pages.responses import render_page
from venire.annotation.people.checks import REPEAT_GAP, find_check, practice_checks, screens_planned
from venire.annotation.ratings import answers_given
from venire.spec.questions import Posted
from venire.spec.strings import fill
from venire.spec.study.crowd import answers_match
from venire.spec.text import translate


def render_screen(
    request: HttpRequest,
    annotator: Annotator,
    assignment: Assignment,
    *,
    template: str = "item",
    status: int = 200,
    posted: Posted | None = None,
    errors: dict[str, str] | None = None,
) -> HttpResponse:
    pool, item, form = annotator.pool, assignment.item, assignment.form_version.form
    is_practice, is_done = assignment.kind == PRACTICE, assignment.state == Assignment.State.DONE
    place, swapped = assignment.place, bool(assignment.swapped)
    if posted is None:
        posted = form.as_posted(answers_given(assignment), swapped=swapped) if is_done else {}
    is_blank = not (posted or errors)
    skipped = annotator.skipped_count
    total = max(
        place, len(practice_checks(pool)) if is_practice else screens_planned(pool, skipped)
    )
    has_previous = answered_before(annotator, assignment.number) if is_done else place > skipped + 1
    progress = pool.strings["practice_progress" if is_practice else "progress"]
    return render_page(
        request,
        pool,
        template,
        status,
        annotator=annotator,
        assignment=assignment,
        home=annotator_path(annotator),
        next_path=annotator_path(annotator, "ahead", assignment.number),
        images=[
            (image_path(annotator, image), image) for image in item.images_in(pool.spec.language)
        ],
        **item_content(item, pool, swapped=swapped),
        blank_form=blank_form(form, pool, swapped) if is_blank else "",
        questions=[] if is_blank else form_context(form, pool, posted, errors or {}, swapped),
        has_errors=bool(errors),
        is_practice=is_practice,
        is_done=is_done,
        feedback=_feedback(annotator, assignment) if is_practice and is_done else None,
        care=pool.study.spec.care,
        lease_seconds=int(pool.study.spec.lease_minutes * 60),
        done=place - 1,
        total=total,
        progress=fill(progress, number=place, total=total),
        previous=not is_practice
        and has_previous
        and annotator_path(annotator, "back", assignment.number),
        # This screen may have been made before the last one was skipped.
        warns_of_skipping=bool(pool.spec.panel) and skipped + 2 > annotator.rated_count,
    )


def answered_before(annotator: Annotator, number: int) -> Assignment | None:
    """Returns the answered screen before that one, if it is recent enough to go back to."""
    recent = range(
        max(0, annotator.screens_given - REPEAT_GAP), min(number, annotator.screens_given + 1)
    )
    answered = annotator.assignments.filter(state=Assignment.State.DONE, number__in=recent)
    return answered.order_by("number").last()


def _feedback(annotator: Annotator, assignment: Assignment) -> dict[str, Any]:
    pool, answers = annotator.pool, answers_given(assignment)
    fields = assignment.form_version.form.fields
    check = find_check(pool, assignment.kind, assignment.item.name)
    expected = {n: values for n, values in (check.expect if check else {}).items() if n in fields}
    return {
        "text": translate(check.feedback if check else {}, pool.spec.language),
        "marks": [
            {
                "question": translate(fields[name].text, pool.spec.language),
                "passed": answers_match(answers, {name: values}),
                "expected": fill(
                    pool.strings["practice_expected"],
                    answer=spell_answers(fields[name], values, pool),
                ),
            }
            for name, values in expected.items()
        ],
    }
