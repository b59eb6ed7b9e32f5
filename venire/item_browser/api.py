from typing import Any

from django.http import HttpResponse
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.analytics.api import StaleQuery, StoredReportView
from venire.annotation.images import MEDIA_TYPES
from venire.annotation.models import Item
from venire.home import public_url
from venire.item_browser.answers import item_answers
from venire.item_browser.browsing import SORTS, ItemBrowser, ItemQuery
from venire.item_browser.services import find_item, item_image
from venire.jobs.api import JobStatus
from venire.web.api import StudyView, ValueField, list_response, page_schema
from venire.web.paging import PAGE_SIZE, IdCursor, page_at


def _text(**options: Any) -> s.CharField:
    return s.CharField(allow_blank=True, **options)


class ShownItem(s.Serializer):
    item = s.CharField()
    url = s.URLField(help_text="Of its answers.")
    group = _text()
    texts = s.DictField(
        child=s.DictField(child=_text()),
        help_text="By part, then by language. `messages` is JSON text.",
    )
    metadata = s.DictField(child=_text())
    images = s.ListField(child=s.URLField())
    image_columns = s.ListField(child=s.CharField(), help_text="Of each image, such as `image.ja`.")


class ItemScore(s.Serializer):
    name = s.CharField()
    mean = s.FloatField(allow_null=True, help_text="Null for three or more unordered labels.")
    majority = _text(help_text="Empty on a tie.")
    n = s.IntegerField()
    simulated = s.BooleanField()


class ItemGap(s.Serializer):
    pool = s.CharField()
    versus = s.CharField()
    label = _text()  # type: ignore[assignment]
    size = s.FloatField(help_text="`pool` minus `versus`, in mean or in the share of `label`.")
    contested = s.BooleanField(help_text="Whether the report finds a pair of pools to differ.")


class ItemSummary(ShownItem):
    question = _text()
    pools = ItemScore(many=True)
    judges = ItemScore(many=True)
    gap = ItemGap(allow_null=True, help_text="The widest between two pools.")
    error = s.FloatField(allow_null=True, help_text="Of `judge` against `pool`.")


class SummariesQuery(IdCursor, StaleQuery):
    question = _text(default="", help_text="By default the first.")
    search = _text(default="", help_text="Words that the id, texts or metadata all hold.")
    where = s.ListField(child=s.CharField(), default=list, help_text="Such as `domain=food`.")
    contested = s.BooleanField(default=False, help_text="Only the contested items.")
    sort = s.ChoiceField(SORTS, default="table")
    judge = _text(default="", help_text="For `error`. By default the first.")
    pool = _text(default="", help_text="For `error`. By default the first.")


def _item_fields(item: Item, study: str) -> dict[str, Any]:
    def url_of(route: str, *more: int) -> str:
        return public_url() + reverse(route, args=[study, item.pk, *more])

    return {
        "item": item.name,
        "url": url_of("api:item"),
        **{name: getattr(item, name) for name in ("group", "texts", "metadata")},
        "images": [url_of("api:item-image", n + 1) for n in range(len(item.images))],
        "image_columns": list(item.images_by_column),
    }


class SummariesView(StoredReportView):
    rights = {"GET": Right.SEE_POOL}

    @extend_schema(
        operation_id="item_summaries",
        parameters=[SummariesQuery],
        responses={200: page_schema(ItemSummary), 202: JobStatus},
    )
    def get(self, request: Request, name: str) -> Response:
        """Items with each pool's and judge's figure on one question."""
        query = self.query(SummariesQuery)
        start = query.pop("cursor")
        end = start + PAGE_SIZE
        stored = self.stored_report(query.pop("allow_stale"))
        assert stored.snapshot is not None
        browser = ItemBrowser(self.access, stored.snapshot, ItemQuery(**query))
        rows = [
            _item_fields(item, name) | each
            for item, each in browser.summaries(browser.ids[start:end])
        ]
        following = page_at(request, end) if end < len(browser.ids) else None
        return list_response(rows, next_url=following)


class AnswerCount(s.Serializer):
    value = ValueField()
    label = _text()  # type: ignore[assignment]
    count = s.IntegerField()


class AnnotatorReason(s.Serializer):
    rater = s.CharField()
    text = _text()
    answer = _text()


class PoolAnswers(s.Serializer):
    pool = s.CharField()
    n = s.IntegerField()
    mean = s.FloatField(allow_null=True)
    norm = s.BooleanField(help_text="A published mean, with no ratings behind it.")
    simulated = s.BooleanField()
    counts = AnswerCount(many=True)
    reasons = AnnotatorReason(many=True)


class JudgeAnswer(s.Serializer):
    judge = s.CharField()
    status = s.CharField()
    value = ValueField(allow_null=True)
    label = _text()  # type: ignore[assignment]
    reply = _text()
    simulated = s.BooleanField()


class QuestionAnswers(s.Serializer):
    question = s.CharField()
    text = _text()
    pools = PoolAnswers(many=True)
    judges = JudgeAnswer(many=True)


class AnsweredItem(ShownItem):
    questions = QuestionAnswers(many=True)


class ItemView(StudyView):
    rights = {"GET": Right.SEE_POOL}

    @extend_schema(operation_id="item_answers", responses=AnsweredItem)
    def get(self, request: Request, name: str, item_id: int) -> Response:
        """Each pool's answers and reasons beside each judge's, as they are now."""
        item = find_item(self.access, item_id)
        return Response(_item_fields(item, name) | {"questions": item_answers(self.access, item)})


class ImageView(StudyView):
    rights = {"GET": Right.SEE_POOL}

    @extend_schema(
        operation_id="item_image",
        responses={(200, media): OpenApiTypes.BINARY for media in MEDIA_TYPES.values()},
    )
    def get(self, request: Request, name: str, item_id: int, number: int) -> HttpResponse:
        """One of an item's images, as annotators see it. The first is number 1."""
        return item_image(self.access, item_id, number)


urlpatterns = [
    path("item-summaries/", SummariesView.as_view(), name="item-summaries"),
    path("item-summaries/<int:item_id>/", ItemView.as_view(), name="item"),
    path(
        "item-summaries/<int:item_id>/images/<int:number>/", ImageView.as_view(), name="item-image"
    ),
]
