from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.analytics.api import StaleQuery, StoredReportView
from venire.annotation.locks import without_hidden_rows
from venire.annotation.lookups import personal_link
from venire.annotation.models import Annotator, PaymentKind
from venire.annotation.people.review import reported_problems
from venire.crowd import payments
from venire.crowd import services as crowd
from venire.crowd.payments import LISTS, recorded_payments
from venire.crowd.reviews import StoredReviews
from venire.jobs.api import JobStatus
from venire.web.api import StudyView, list_response, page_schema
from venire.web.paging import IdCursor, page_by_id


class AnnotatorStatus(s.Serializer):
    rater = s.CharField(source="pseudonym")
    simulated = s.SerializerMethodField()
    outcome = s.CharField(allow_blank=True, help_text="Empty while they are unfinished.")
    ratings = s.IntegerField(source="rated_count")
    excluded_at = s.DateTimeField(allow_null=True)
    exclusion_reason = s.CharField(allow_blank=True)

    def get_simulated(self, annotator: Annotator) -> bool:
        return annotator.source == Annotator.Source.SIMULATED


class Review(s.Serializer):
    flags = s.ListField(child=s.CharField())
    skipped = s.IntegerField()
    median_seconds = s.FloatField(allow_null=True)
    attention_missed = s.IntegerField()
    attention_seen = s.IntegerField()
    gold_missed = s.IntegerField()
    gold_seen = s.IntegerField()
    repeat_distance = s.FloatField(allow_null=True)


class ReviewedAnnotator(AnnotatorStatus):
    panel_id = s.CharField(allow_null=True, help_text="Only for those who may pay the pool.")
    review = Review(allow_null=True, help_text="Null for someone newer than the figures.")


class AnnotatorsQuery(IdCursor, StaleQuery):
    search = s.CharField(default="", allow_blank=True, help_text="Part of a pseudonym or an id.")


class AnnotatorsView(StoredReportView):
    rights = {"GET": Right.SEE_POOL}

    @extend_schema(
        operation_id="annotators",
        parameters=[AnnotatorsQuery],
        responses={200: page_schema(ReviewedAnnotator), 202: JobStatus},
    )
    def get(self, request: Request, name: str, pool: str) -> Response:
        """A pool's annotators with their flags."""
        found, query = self.access.pool(pool), self.query(AnnotatorsQuery)
        stored = self.stored_report(query["allow_stale"])
        reviews = StoredReviews(found, stored.snapshot)
        shows_ids = self.access.allows(Right.RUN_POOL)

        def show(person: Annotator) -> dict[str, Any]:
            identity, review = getattr(person, "identity", None), reviews.get(person)
            return {
                **AnnotatorStatus(person).data,
                "panel_id": identity.panel_id if identity and shows_ids else None,
                "review": review._asdict() if review else None,
            }

        people = crowd.annotators_in(self.access, found, query["search"]).select_related("identity")
        with without_hidden_rows(found.study_id):
            rows, following = page_by_id(request, people, query["cursor"])
            listed = list(rows)
        return list_response(map(show, listed), next_url=following)


class Reinstatement(s.Serializer):
    rater = s.CharField(trim_whitespace=False, help_text="A pseudonym, or the panel's id.")


class Exclusion(Reinstatement):
    reason = s.CharField()


class ExclusionsView(StudyView):
    rights = {"POST": Right.RUN_POOL}

    @extend_schema(operation_id="exclude_annotator", request=Exclusion, responses=AnnotatorStatus)
    def post(self, request: Request, name: str, pool: str) -> Response:
        """Leaves an annotator's ratings out, and reopens their places."""
        found = self.access.pool(pool)
        person = crowd.exclude_annotator(self.access, found, **self.parsed(Exclusion))
        return Response(AnnotatorStatus(person).data)


class ReinstatementsView(StudyView):
    rights = {"POST": Right.RUN_POOL}

    @extend_schema(
        operation_id="reinstate_annotator", request=Reinstatement, responses=AnnotatorStatus
    )
    def post(self, request: Request, name: str, pool: str) -> Response:
        """Undoes an exclusion. Where others have filled a place since, the rating is surplus."""
        found = self.access.pool(pool)
        person = crowd.reinstate_annotator(self.access, found, **self.parsed(Reinstatement))
        return Response(AnnotatorStatus(person).data)


class ErasuresView(StudyView):
    rights = {"POST": Right.OWN}

    @extend_schema(operation_id="erase_annotator", request=Reinstatement, responses={204: None})
    def post(self, request: Request, name: str, pool: str) -> Response:
        """Erases an annotator and all that they gave. This cannot be undone."""
        self.access.require(Right.RUN_POOL)
        crowd.erase_annotator(self.access, self.access.pool(pool), **self.parsed(Reinstatement))
        return Response(status=204)


class PersonalLink(s.Serializer):
    name = s.CharField(source="identity.panel_id")
    rater = s.CharField(source="pseudonym")
    link = s.SerializerMethodField()

    def get_link(self, annotator: Annotator) -> str:
        return personal_link(annotator)


class Invitees(s.Serializer):
    names = s.ListField(child=s.CharField(), min_length=1, max_length=crowd.MAX_INVITATIONS)


PersonalLinkPage = page_schema(PersonalLink)


class InvitationsView(StudyView):
    rights = {"GET": Right.RUN_POOL, "POST": Right.RUN_POOL}

    @extend_schema(operation_id="personal_links", parameters=[IdCursor], responses=PersonalLinkPage)
    def get(self, request: Request, name: str, pool: str) -> Response:
        """Those who were invited to rate, each with their own link."""
        return self.page_response(crowd.invited_to(self.access.pool(pool)), PersonalLink)

    @extend_schema(operation_id="invite_annotators", request=Invitees, responses=PersonalLinkPage)
    def post(self, request: Request, name: str, pool: str) -> Response:
        """Makes a link for each name. Inviting a name again gives the same link."""
        invited = crowd.invite_people(self.access, self.access.pool(pool), **self.parsed(Invitees))
        return list_response(invited, PersonalLink)


class ReportedProblem(s.Serializer):
    item = s.CharField()
    rater = s.CharField(source="annotator")
    text = s.CharField(source="problem")


class ProblemsView(StudyView):
    rights = {"GET": Right.SEE_POOL}

    @extend_schema(
        operation_id="reported_problems",
        parameters=[IdCursor],
        responses=page_schema(ReportedProblem),
    )
    def get(self, request: Request, name: str, pool: str) -> Response:
        """What annotators have reported about items."""
        return self.page_response(reported_problems(self.access.pool(pool)), ReportedProblem)


class PaymentsQuery(s.Serializer):
    list = s.ChoiceField(
        LISTS,
        default="everyone",
        help_text="A CSV table of everyone, the ids that are due approval, lines of `id,amount`"
        " for the bonuses that are due, or a CSV table of all that was paid.",
    )
    payment = s.IntegerField(
        min_value=1, required=False, help_text="The list of this recorded payment instead."
    )


class PaymentOrder(s.Serializer):
    kind = s.ChoiceField(PaymentKind.values)


class RecordedPayment(PaymentOrder):
    payment = s.IntegerField(source="pk")
    people = s.IntegerField()
    total = s.FloatField(help_text="The sum of the bonuses.")


class PaymentsView(StudyView):
    rights = {"GET": Right.RUN_POOL, "POST": Right.RUN_POOL}

    @extend_schema(
        operation_id="payments",
        parameters=[PaymentsQuery],
        responses={(200, "text/csv"): OpenApiTypes.STR, (200, "text/plain"): OpenApiTypes.STR},
    )
    def get(self, request: Request, name: str, pool: str) -> StreamingHttpResponse:
        """Whom to pay, by their panel's id."""
        found, query = self.access.pool(pool), self.query(PaymentsQuery)
        return payments.download(self.access, found, query["list"], query.get("payment"))

    @extend_schema(
        operation_id="record_payment",
        request=PaymentOrder,
        responses={201: RecordedPayment, 204: None},
    )
    def post(self, request: Request, name: str, pool: str) -> Response:
        """Records all that is due as paid. Then fetch that payment's list. 204 if none is due."""
        found = self.access.pool(pool)
        if payment := payments.record(self.access, found, **self.parsed(PaymentOrder)):
            return Response(RecordedPayment(recorded_payments(found).get(pk=payment.pk)).data, 201)
        return Response(status=204)


class PaymentView(StudyView):
    rights = {"DELETE": Right.RUN_POOL}

    @extend_schema(operation_id="undo_payment", responses={204: None})
    def delete(self, request: Request, name: str, pool: str, payment_id: int) -> Response:
        """Makes a recorded payment due again."""
        payments.undo(self.access, self.access.pool(pool), payment_id)
        return Response(status=204)


urlpatterns = [
    path("pools/<name:pool>/annotators/", AnnotatorsView.as_view(), name="annotators"),
    path("pools/<name:pool>/exclusions/", ExclusionsView.as_view(), name="exclusions"),
    path("pools/<name:pool>/reinstatements/", ReinstatementsView.as_view(), name="reinstatements"),
    path("pools/<name:pool>/invitations/", InvitationsView.as_view(), name="personal-links"),
    path("pools/<name:pool>/erasures/", ErasuresView.as_view(), name="erasures"),
    path("pools/<name:pool>/problems/", ProblemsView.as_view(), name="reported-problems"),
    path("pools/<name:pool>/payments/", PaymentsView.as_view(), name="payments"),
    path("pools/<name:pool>/payments/<int:payment_id>/", PaymentView.as_view(), name="payment"),
]
