"""Writing, reviewing and translating items."""

from typing import Any

from django.http import HttpResponse
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.annotation.images import MAX_BYTES, MEDIA_TYPES
from venire.authoring import serializers as shapes
from venire.authoring.balance import balance_of_domains, balance_of_groups
from venire.authoring.content import Content
from venire.authoring.drafting import link_draft, revise_draft, write_draft
from venire.authoring.models import Draft
from venire.authoring.reviewing import check_translation, give_verdict, translate_draft
from venire.authoring.turns import drafts_for, queue_of
from venire.authoring.visibility import VisibleDraft, find_draft, image_response
from venire.home import public_url
from venire.web.api import StudyView, list_response, page_schema
from venire.web.paging import page_by_id

WRITE = Right.WRITE_ITEMS
QUEUE_LENGTH = 200
# An image in base64, and the texts beside it.
MAX_BODY_BYTES = MAX_BYTES * 4 // 3 + 1_000_000


class WritingView(StudyView):
    def serialize(self, draft: Draft) -> Any:
        seen = VisibleDraft(self.access, draft)
        image_path = reverse("api:draft-image", args=[self.access.study.name, draft.name])
        return shapes.DraftRow(seen, context={"image_url": public_url() + image_path}).data

    def draft(self) -> Draft:
        return find_draft(self.access, self.kwargs["draft_name"])


class QueueView(WritingView):
    rights = {"GET": WRITE}

    @extend_schema(
        operation_id="writing_queue",
        parameters=[shapes.QueueQuery],
        responses=page_schema(shapes.WritingTurn),
    )
    def get(self, request: Request, name: str) -> Response:
        """The first 200 things that wait for the token's owner."""
        turns = queue_of(self.access, QUEUE_LENGTH, **self.query(shapes.QueueQuery))
        return list_response(turns, shapes.WritingTurn)


class BalanceView(WritingView):
    rights = {"GET": WRITE}

    @extend_schema(operation_id="writing_balance", responses=shapes.WritingBalance)
    def get(self, request: Request, name: str) -> Response:
        """Each pool's written items, by domain and by group of counterparts."""
        study = self.access.study
        lines = {"domains": balance_of_domains(study), "groups": balance_of_groups(study)}
        return Response(shapes.WritingBalance(lines).data)


class DraftsView(WritingView):
    rights = {"GET": WRITE, "POST": WRITE}
    max_body_bytes = MAX_BODY_BYTES

    @extend_schema(
        operation_id="drafts",
        parameters=[shapes.DraftsQuery],
        responses=page_schema(shapes.DraftRow),
    )
    def get(self, request: Request, name: str) -> Response:
        filters = self.query(shapes.DraftsQuery)
        cursor = filters.pop("cursor")
        page, next_url = page_by_id(request, drafts_for(self.access).filter(**filters), cursor)
        return list_response(map(self.serialize, page), next_url=next_url)

    @extend_schema(
        operation_id="write_draft", request=shapes.NewDraft, responses={201: shapes.DraftRow}
    )
    def post(self, request: Request, name: str) -> Response:
        """Hands in a draft. The same draft again is the same draft."""
        given = self.parsed(shapes.NewDraft)
        pool, image = given.pop("pool"), given.pop("image", None)
        draft = write_draft(self.access, pool, Content(**given), image)
        return Response(self.serialize(draft), 201)


class DraftView(WritingView):
    rights = {"GET": WRITE, "PUT": WRITE}
    max_body_bytes = MAX_BODY_BYTES

    @extend_schema(operation_id="draft", responses=shapes.DraftRow)
    def get(self, request: Request, name: str, draft_name: str) -> Response:
        """A reviewer sees the text alone, then the image alone, and only then the rest."""
        return Response(self.serialize(self.draft()))

    @extend_schema(
        operation_id="revise_draft", request=shapes.RevisedDraft, responses=shapes.DraftRow
    )
    def put(self, request: Request, name: str, draft_name: str) -> Response:
        """Voids every confirmation and translation. Without `image`, the draft keeps its own."""
        draft, given = self.draft(), self.parsed(shapes.RevisedDraft)
        revision, image = given.pop("revision"), given.pop("image", None)
        revise_draft(self.access, draft, revision, Content(**given), image)
        return Response(self.serialize(draft))


class ImageView(WritingView):
    rights = {"GET": WRITE}

    @extend_schema(
        operation_id="draft_image",
        responses={(200, media): OpenApiTypes.BINARY for media in MEDIA_TYPES.values()},
    )
    def get(self, request: Request, name: str, draft_name: str) -> HttpResponse:
        return image_response(self.access, draft_name)


class GroupView(WritingView):
    rights = {"PUT": WRITE}

    @extend_schema(operation_id="link_draft", request=shapes.DraftGroup, responses=shapes.DraftRow)
    def put(self, request: Request, name: str, draft_name: str) -> Response:
        """Links the draft, and its item, to the counterparts that share this group."""
        link_draft(self.access, draft := self.draft(), **self.parsed(shapes.DraftGroup))
        return Response(self.serialize(draft))


class VerdictsView(WritingView):
    rights = {"POST": WRITE}

    @extend_schema(
        operation_id="review_draft", request=shapes.NewVerdict, responses=shapes.DraftRow
    )
    def post(self, request: Request, name: str, draft_name: str) -> Response:
        give_verdict(self.access, draft := self.draft(), **self.parsed(shapes.NewVerdict))
        return Response(self.serialize(draft))


class TranslationsView(WritingView):
    rights = {"POST": WRITE}

    @extend_schema(
        operation_id="translate_draft", request=shapes.NewTranslation, responses=shapes.DraftRow
    )
    def post(self, request: Request, name: str, draft_name: str) -> Response:
        translate_draft(self.access, draft := self.draft(), **self.parsed(shapes.NewTranslation))
        return Response(self.serialize(draft))


class CheckView(WritingView):
    rights = {"POST": WRITE}

    @extend_schema(
        operation_id="check_translation", request=shapes.TranslationCheck, responses=shapes.DraftRow
    )
    def post(self, request: Request, name: str, draft_name: str, translation_id: int) -> Response:
        draft, given = self.draft(), self.parsed(shapes.TranslationCheck)
        check_translation(self.access, draft, translation_id, **given)
        return Response(self.serialize(draft))


_DRAFT = "writing/drafts/<slug:draft_name>/"
urlpatterns = [
    path("writing/queue/", QueueView.as_view(), name="writing-queue"),
    path("writing/balance/", BalanceView.as_view(), name="writing-balance"),
    path("writing/drafts/", DraftsView.as_view(), name="drafts"),
    path(_DRAFT, DraftView.as_view(), name="draft"),
    path(f"{_DRAFT}image/", ImageView.as_view(), name="draft-image"),
    path(f"{_DRAFT}group/", GroupView.as_view(), name="draft-group"),
    path(f"{_DRAFT}verdicts/", VerdictsView.as_view(), name="draft-verdicts"),
    path(f"{_DRAFT}translations/", TranslationsView.as_view(), name="draft-translations"),
    path(
        f"{_DRAFT}translations/<int:translation_id>/check/",
        CheckView.as_view(),
        name="translation-check",
    ),
]
