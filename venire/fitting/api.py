"""A pipeline sends an item, and gets each pool's predicted answer."""

import base64
import json
import re
from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.annotation.added_items import add_item
from venire.fitting.predictions import Status
from venire.fitting.services import predict_item, require_calibration
from venire.spec.study.items import IMAGE_COLUMNS, TEXT_COLUMNS
from venire.web.api import StudyView

RETRY_SECONDS = 2


class NewItem(s.Serializer):
    item = s.CharField(help_text="Your id for it. The same id and content is the same item.")
    prompt = s.JSONField(required=False, help_text="Text, or text by language.")
    messages = s.JSONField(required=False, help_text="A list of turns, or lists by language.")
    response = s.JSONField(required=False)
    response_b = s.JSONField(required=False)
    images = s.ListField(
        child=s.CharField(), default=list, max_length=len(IMAGE_COLUMNS), help_text="In base64."
    )
    group = s.CharField(default="", allow_blank=True)
    metadata = s.DictField(child=s.CharField(allow_blank=True), default=dict)

    def validate_images(self, images: list[str]) -> list[bytes]:
        try:
            return [base64.b64decode("".join(image.split()), validate=True) for image in images]
        except ValueError as error:
            raise s.ValidationError("Give each image file's bytes in base64.") from error

    def validate(self, data: Any) -> Any:
        for part in TEXT_COLUMNS:
            if re.search("[\ud800-\udfff]", json.dumps(data.get(part), ensure_ascii=False)):
                raise s.ValidationError({part: "Half of a surrogate pair is not text."})
        return data


class PredictionsRow(s.Serializer):
    item = s.CharField(allow_blank=True)
    question = s.CharField(allow_blank=True)
    pool = s.CharField(allow_blank=True)
    status = s.CharField(help_text="`predicted`, `doubtful`, `rated` or `pending`.")
    value = s.FloatField(allow_null=True)
    low = s.FloatField(allow_null=True)
    high = s.FloatField(allow_null=True)
    pools_differ = s.BooleanField(allow_null=True)
    queued = s.BooleanField()
    ratings = s.IntegerField()
    score = s.FloatField(allow_null=True)
    simulated = s.BooleanField()
    note = s.CharField(allow_blank=True)


class Predicted(s.Serializer):
    results = PredictionsRow(many=True)


class PredictView(StudyView):
    rights = {"POST": Right.EDIT}
    max_body_bytes = 100_000_000

    @extend_schema(
        operation_id="predict",
        request=NewItem,
        responses={
            200: Predicted,
            202: OpenApiResponse(Predicted, "The judge has yet to answer. Send the same again."),
            409: OpenApiResponse(description="The judge is stopped."),
        },
    )
    def post(self, request: Request, name: str) -> Response:
        """Adds an item, has it judged, and sends it to each pool whose answer is in doubt."""
        study = self.access.study
        require_calibration(study)
        given = self.parsed(NewItem)
        texts = {part: given.pop(part) for part in TEXT_COLUMNS if part in given}
        items_before = study.item_count
        item = add_item(study, name=given.pop("item"), texts=texts, **given)
        if study.item_count > items_before:
            self.access.record("added an item", item.name)
        rows = predict_item(study, item)
        answer = {"results": list(map(vars, rows))}
        if any(row.status == Status.PENDING for row in rows):
            return Response(answer, 202, headers={"Retry-After": str(RETRY_SECONDS)})
        return Response(answer)


urlpatterns = [path("predict/", PredictView.as_view(), name="predict")]
