from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.annotation.models import Study
from venire.platform.accounts.access import studies_of
from venire.platform.api.base import TokenView, page_of


class StudySummary(s.Serializer):
    name = s.CharField()
    title = s.CharField()
    state = s.ChoiceField(Study.State.values)
    is_open = s.BooleanField()
    items = s.IntegerField(source="item_count")
    pools = s.SerializerMethodField()
    questions = s.SerializerMethodField()

    def get_pools(self, study: Study) -> list[str]:
        return [pool.name for pool in study.spec.pools]

    def get_questions(self, study: Study) -> list[str]:
        return list(study.spec.form.fields)


class StudiesView(TokenView):
    @extend_schema(operation_id="studies", responses=page_of(StudySummary))
    def get(self, request: Request) -> Response:
        """The studies that you are a member of."""
        studies = studies_of(self.user, self.token).order_by("name")
        return Response({"next": None, "results": StudySummary(studies, many=True).data})
