from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import path

from venire.accounts.access import Access, Right
from venire.analytics.scores import analysed_fields
from venire.analytics.services import latest_report
from venire.analytics.views import render_snapshot_page
from venire.annotation.models import Item
from venire.annotation.pages.content import TextStyle, chat
from venire.item_browser.answers import item_answers, label_of
from venire.item_browser.browsing import SORTS, ItemBrowser, ItemQuery
from venire.item_browser.services import find_item, item_image
from venire.problems import InputError
from venire.spec.questions import Field
from venire.spec.strings import catalogues
from venire.spec.study.item_turns import readable, split_conversation
from venire.spec.study.items import MESSAGES
from venire.tables.conversations import opening_of
from venire.web.pages import render_study_page, study_view
from venire.web.tabs import Tab
from venire.web.templatetags.prose import minus

PAGE_SIZE = 30
JUDGES_LISTED = 3
PARTS = {
    "prompt": "Prompt",
    MESSAGES: "Conversation",
    "response": "Response",
    "response_b": "Response B",
}


@study_view(Right.SEE_POOL)
def items(request: HttpRequest, access: Access) -> HttpResponse:
    stored, query = latest_report(access), _query(request)
    context: dict[str, Any] = {"query": query}
    if stored.snapshot:
        try:
            browser = ItemBrowser(access, stored.snapshot, query)
        except InputError as error:
            context["mistake"] = str(error)
            browser = ItemBrowser(access, stored.snapshot, ItemQuery())
        page = Paginator(browser.ids, PAGE_SIZE).get_page(request.GET.get("page"))
        field = analysed_fields(access.study).get(browser.question)
        context["has_many_judges"] = has_many = len(browser.judges) > JUDGES_LISTED
        judges = [browser.judge] if has_many or query.sort == "error" else browser.judges
        rows = [_row(*each, field, judges) for each in browser.summaries(list(page))]
        filters = {
            column: [(f"{column}={value}", value) for value in values]
            for column, values in browser.filters.items()
        }
        context |= {"browser": browser, "page": page, "rows": rows, "filters": filters.items()}
    return render_snapshot_page(request, access, "item_browser/items.html", stored, context)


@study_view(Right.SEE_POOL)
def item(request: HttpRequest, access: Access, item_id: int) -> HttpResponse:
    found = find_item(access, item_id)
    context: dict[str, Any] = {
        "item": found,
        "texts": _texts(found, access.study.spec.markdown),
        "has_image_languages": any("." in column for column in found.images_by_column),
        "details": sorted(found.metadata.items()),
        "questions": item_answers(access, found),
    }
    if access.allows(Right.SEE_ALL):
        context["stored"] = stored = latest_report(access)
        if snapshot := stored.snapshot:
            contested = snapshot.read_frame("items/contested")
            context["contested"] = contested[contested["item"] == found.name].to_dict("records")
            context["gaps"] = [g for g in snapshot.read_json("gaps") if g["item"] == found.name]
    return render_study_page(request, access, "item_browser/item.html", context)


@study_view(Right.SEE_POOL)
def image(request: HttpRequest, access: Access, item_id: int, number: int) -> HttpResponse:
    return item_image(access, item_id, number)


def _query(request: HttpRequest) -> ItemQuery:
    given = request.GET
    return ItemQuery(
        **{name: given.get(name, "") for name in ("question", "search", "judge", "pool")},
        where=[wanted for wanted in given.getlist("where") if wanted],
        contested="contested" in given,
        sort=given["sort"] if given.get("sort") in SORTS else "table",
    )


def _texts(item: Item, markdown: bool) -> list[dict[str, Any]]:
    """Returns every text in every language, each as `html` or as the `turns` of a chat."""
    texts = []
    for part, label in PARTS.items():
        for language, text in sorted(item.texts.get(part, {}).items()):
            style = TextStyle(language, "en", markdown and part != "prompt")
            shown: dict[str, Any] = {"label": label, "language": language}
            if part == MESSAGES:
                turns = split_conversation(item.texts_in(language))[0]
                texts.append(shown | {"turns": chat(turns, style, catalogues()["en"])})
            else:
                texts.append(shown | {"html": style.html(text)})
    return texts


def _row(
    item: Item, summary: dict[str, Any], field: Field | None, judges: list[str]
) -> dict[str, Any]:
    """Adds to an item's summary the texts that the list prints."""

    def shown(score: dict[str, Any]) -> str:
        if score["mean"] is not None:
            return minus(f"{score['mean']:z.2f}")
        if majority := score["majority"]:
            return label_of(field, majority) if field else majority
        return "tie" if score["n"] else "–"

    texts = item.texts_in("en")
    if MESSAGES in texts:
        texts = {
            **texts,
            MESSAGES: opening_of(texts[MESSAGES]) or readable(MESSAGES, texts[MESSAGES]),
        }
    return summary | {
        "item": item,
        "text": next((texts[part] for part in PARTS if part in texts), ""),
        "scores": [  # each with whether it is a pool's
            *((each, shown(each), True) for each in summary["pools"]),
            *((each, shown(each), False) for each in summary["judges"] if each["name"] in judges),
        ],
    }


TABS = [Tab(72, "Items", "items", Right.SEE_POOL)]
urlpatterns = [
    path("items/", items, name="items"),
    path("items/<int:item_id>/", item, name="item"),
    path("items/<int:item_id>/images/<int:number>/", image, name="item-image"),
]
