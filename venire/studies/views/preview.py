"""The pages of a pool, one after another, as its annotators get them. Nothing is stored."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from venire.accounts.access import Access, Right
from venire.annotation.models import Item, Pool
from venire.annotation.pages.content import item_content
from venire.annotation.pages.form import form_context
from venire.annotation.pages.responses import render_page
from venire.annotation.people.checks import screens_planned
from venire.annotation.people.onboarding import Step, form_for_step
from venire.spec.strings import fill
from venire.spec.text import translate
from venire.web.pages import study_view

MAX_ITEMS = 50
# Until there are items, the questions are shown beside this.
PLACEHOLDER = {"prompt": {"": "Your item goes here."}}


@study_view(Right.SEE_POOL, post=Right.SEE_POOL)
def preview(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    found = access.pool(pool)
    steps, items = _steps(found), _first_items(found)
    typed, last = request.GET.get("page", ""), len(steps) + len(items)
    number = min(max(int(typed[:9]), 1), last) if typed.isdecimal() else 1
    route = "dashboard:setup" if access.allows(Right.EDIT) else "dashboard:study"
    leave = reverse(route, args=[access.study.name])
    if request.method == "POST":
        return redirect(f"{request.path}?page={number + 1}" if number < last else leave)
    place = number - len(steps)
    shown = _item(found, items[place - 1], place) if place > 0 else _step(found, steps[number - 1])
    bar = {"pool": found.name, "number": number, "last": last, "leave": leave}
    return render_page(request, found, "preview", bar=bar, **shown)


def _steps(pool: Pool) -> list[Step]:
    spec = pool.study.spec
    asked = (spec.consent, pool.spec.requires, spec.questionnaire, True)
    return [step for step, is_asked in zip(Step, asked, strict=True) if is_asked]


def _first_items(pool: Pool) -> list[Item]:
    slots = pool.slots.filter(quota__gt=0, extra_for="").select_related("item").order_by("pk")
    return [slot.item for slot in slots[:MAX_ITEMS]] or [Item(texts=PLACEHOLDER)]


def _step(pool: Pool, step: Step) -> dict[str, Any]:
    if step == Step.INSTRUCTIONS:
        return {"shown": "annotation/instructions.html"}
    if step == Step.CONSENT and (consent := pool.study.spec.consent):
        text = translate(consent.text, pool.spec.language)
        return {"shown": "annotation/consent.html", "text": text}
    return {
        "shown": "annotation/about_you.html",
        "step": step,
        "heading": pool.strings[f"{step}_title"],
        "questions": form_context(form_for_step(step, pool), pool, {}, {}),
    }


def _item(pool: Pool, item: Item, place: int) -> dict[str, Any]:
    study, total = pool.study, max(place, screens_planned(pool))
    numbers = {image: number for number, image in enumerate(item.images, start=1)}
    return {
        "shown": "annotation/item.html",
        "images": [
            (reverse("dashboard:item-image", args=[study.name, item.pk, numbers[image]]), image)
            for image in item.images_in(pool.spec.language)
        ],
        **item_content(item, pool),
        "questions": form_context(study.spec.form, pool, {}, {}),
        "is_practice": True,  # which is not followed by a lease of the next item
        "care": study.spec.care,
        "done": place - 1,
        "total": total,
        "progress": fill(pool.strings["progress"], number=place, total=total),
    }
