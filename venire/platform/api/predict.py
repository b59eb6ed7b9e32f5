"""A pipeline sends an item, and gets each pool's predicted answer."""

import base64
import json
import re
from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema, inline_serializer
from rest_framework import exceptions, parsers
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from venire.annotation.models import Study
from venire.annotation.queueing import add_item
from venire.judges.calibrated import JudgePausedError, Status, predict_item
from venire.platform.api.serializers import ROWS
from venire.spec.problems import InputError
from venire.spec.study.items import IMAGE_COLUMNS, TEXT_COLUMNS

MAX_BODY_BYTES = 100_000_000
RETRY_SECONDS = 2


class NewItem(s.Serializer):
    item = s.CharField(help_text="Your id for it. The same id and content is the same item.")
    prompt = s.JSONField(required=False, help_text="Text, or text by language.")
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
        if unknown := sorted(set(self.initial_data) - set(self.fields)):
            raise s.ValidationError({unknown[0]: f"The keys are {', '.join(self.fields)}."})
        for part in TEXT_COLUMNS:
            if re.search("[\ud800-\udfff]", json.dumps(data.get(part), ensure_ascii=False)):
                raise s.ValidationError({part: "Half of a surrogate pair is not text."})
        return data


_ANSWER = inline_serializer(
    "Predicted", {"results": inline_serializer("Prediction", ROWS["predictions"], many=True)}
)


class PredictView(APIView):
    parser_classes = [parsers.JSONParser]

    @extend_schema(
        operation_id="predict",
        request=NewItem,
        responses={
            200: _ANSWER,
            202: OpenApiResponse(_ANSWER, "The judge has yet to answer. Send the same again."),
            409: OpenApiResponse(description="The judge is paused."),
        },
    )
    def post(self, request: Request, name: str) -> Response:
        """Adds an item, has it judged, and sends it to each pool whose answer is in doubt."""
        study = Study.objects.filter(name=name).first()
        if study is None:
            raise exceptions.NotFound(f"There is no study {name!r}.")
        if not study.spec.calibration:
            raise exceptions.ParseError(f"Study {name!r} has no `calibration:` in its study file.")
        if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY_BYTES:
            return Response({"detail": f"The limit is {MAX_BODY_BYTES // 10**6} MB."}, 413)
        body = NewItem(data=request.data)
        body.is_valid(raise_exception=True)
        given = dict(body.validated_data)
        texts = {part: given.pop(part) for part in TEXT_COLUMNS if part in given}
        try:
            item = add_item(study, name=given.pop("item"), texts=texts, **given)
            rows = predict_item(study, item)
        except InputError as error:
            raise exceptions.ParseError(str(error)) from error
        except JudgePausedError as error:
            return Response({"detail": str(error)}, 409)
        answer = {"results": list(map(vars, rows))}
        if any(row.status == Status.PENDING for row in rows):
            return Response(answer, 202, headers={"Retry-After": str(RETRY_SECONDS)})
        return Response(answer)
