"""Fitting judges, and getting each pool's predicted answer on a new item."""

import base64
import json
import re
import threading
from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers as s
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.accounts.models import Scope
from venire.annotation.added_items import add_item
from venire.annotation.transactions import WEB_WAIT_SECONDS
from venire.fitting import services
from venire.fitting.models import Fit
from venire.fitting.pipeline import predict_item, require_calibration
from venire.fitting.scores import Status
from venire.fitting.sources import FITTED
from venire.fitting.storing import changes_since
from venire.jobs.api import JobStatus, job_accepted
from venire.spec.study.items import IMAGE_COLUMNS, TEXT_COLUMNS
from venire.web.api import StudyView, ValueField, list_response, page_schema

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


class NewFit(s.Serializer):
    name = s.CharField(default=FITTED, help_text="A fit of the same name is replaced.")
    encoders = s.ListField(
        child=s.CharField(), default=list, help_text="`images`, `texts`, or names of models."
    )
    judges = s.ListField(child=s.CharField(), default=list, help_text="Judges to learn from.")
    questions = s.ListField(child=s.CharField(), default=list, help_text="By default, all.")
    confidence = s.FloatField(default=0.9)
    borrow = s.BooleanField(default=True, help_text="Use other pools' ratings where they help.")


class FitRow(s.Serializer):
    name = s.CharField()
    version = s.IntegerField()
    card = s.DictField(help_text="Its data, pools, held-out figures and limits.")
    changes = s.SerializerMethodField(help_text="What has changed since it was fitted.")

    def get_changes(self, fit: Fit) -> list[str]:
        return list(changes_since(fit))


class FitsView(StudyView):
    rights = {"GET": Right.SEE_ALL, "POST": Right.EDIT}

    @extend_schema(operation_id="fits", responses=page_schema(FitRow))
    def get(self, request: Request, name: str) -> Response:
        """The study's fitted judges, with their cards."""
        return list_response(services.list_fits(self.access), FitRow)

    @extend_schema(operation_id="fit_judges", request=NewFit, responses={202: JobStatus})
    def post(self, request: Request, name: str) -> Response:
        """Fits a judge for each pool. With no encoder or judge named, it uses whatever there is."""
        options = services.fit_options(self.access, **self.parsed(NewFit))
        return job_accepted(services.start_fit(self.access, options))


class FitView(StudyView):
    rights = {"GET": Right.SEE_ALL, "DELETE": Right.EDIT}

    @extend_schema(operation_id="fit", responses=FitRow)
    def get(self, request: Request, name: str, fit: str) -> Response:
        """One fit, with its card."""
        return Response(FitRow(services.find_fit(self.access, fit)).data)

    @extend_schema(operation_id="remove_fit", responses={204: None})
    def delete(self, request: Request, name: str, fit: str) -> Response:
        """Removes a fit with its judges."""
        services.remove_fit(self.access, services.find_fit(self.access, fit))
        return Response(status=204)


NOT_READY = OpenApiResponse(description="It is being fitted again after an erasure.")


class FitFileView(StudyView):
    rights = {"GET": Right.SEE_ALL}

    @extend_schema(operation_id="fit_file", responses={200: OpenApiTypes.OBJECT, 409: NOT_READY})
    def get(self, request: Request, name: str, fit: str) -> StreamingHttpResponse:
        """The file for `venire score`."""
        return services.download_fit(self.access, services.find_fit(self.access, fit))


class GivenJudgment(s.Serializer):
    judge = s.CharField()
    question = s.CharField()
    value = s.JSONField(allow_null=True, help_text="Null if the judge failed.")
    probabilities = s.DictField(child=s.FloatField(), required=False)


class ItemToScore(NewItem):
    item = s.CharField(default="item", help_text="It is only sent back.")
    judgments = GivenJudgment(many=True, default=list, help_text="Of the judges that it needs.")
    group = metadata = None  # type: ignore[assignment]


class ScoresRow(s.Serializer):
    item = s.CharField()
    question = s.CharField()
    pool = s.CharField()
    value = ValueField(allow_null=True)
    low = s.FloatField(allow_null=True)
    high = s.FloatField(allow_null=True)
    status = s.CharField(help_text="`predicted`, `doubtful` or `pending`.")
    answer = ValueField(allow_null=True)
    labels = s.CharField(allow_null=True, help_text="The label set, in JSON.")
    probabilities = s.CharField(allow_null=True, help_text="In JSON.")
    simulated = s.BooleanField()
    note = s.CharField(allow_blank=True)


class Scored(s.Serializer):
    results = ScoresRow(many=True)


class ScoreView(StudyView):
    rights = {"POST": Right.SEE_ALL}
    max_body_bytes = 100_000_000
    # The encoders take one item at a time. Here the others wait for them with a time-out.
    turn = threading.Lock()

    def check_scope(self, request: Request) -> None:
        self.require_scope(Scope.READ)  # it changes nothing

    @extend_schema(
        operation_id="score", request=ItemToScore, responses={200: Scored, 409: NOT_READY}
    )
    def post(self, request: Request, name: str, fit: str) -> Response:
        """Scores an item for each pool, and stores nothing."""
        found, given = services.find_fit(self.access, fit), self.parsed(ItemToScore)
        judge = services.open_fit(found)
        judged = judge.read_judged(
            [row | {"item": given["item"]} for row in given.pop("judgments")]
        )
        images = dict(zip(IMAGE_COLUMNS, given.pop("images"), strict=False))
        items = judge.read_items([given | images])
        if not self.turn.acquire(timeout=WEB_WAIT_SECONDS):
            raise Throttled(WEB_WAIT_SECONDS, "The server is busy scoring other items.")
        try:
            rows = judge.scores(items, judged)
        finally:
            self.turn.release()
        return Response({"results": list(map(vars, rows))})


urlpatterns = [
    path("predict/", PredictView.as_view(), name="predict"),
    path("fits/", FitsView.as_view(), name="fits"),
    path("fits/<str:fit>/", FitView.as_view(), name="fit"),
    path("fits/<str:fit>/file/", FitFileView.as_view(), name="fit-file"),
    path("fits/<str:fit>/score/", ScoreView.as_view(), name="score"),
]
