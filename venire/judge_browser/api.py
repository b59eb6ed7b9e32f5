from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.analytics.api import StaleQuery, StoredReportView
from venire.jobs.api import JobStatus
from venire.judge_browser.comparison import VERDICTS, Comparison
from venire.judge_browser.listing import DECISIONS, Version, list_versions
from venire.judges.models import Judge
from venire.web.api import list_response, page_schema


class VersionDecision(s.Serializer):
    question = s.CharField()
    pool = s.CharField()
    decision = s.ChoiceField(list(DECISIONS))
    reason = s.CharField()
    simulated = s.BooleanField()


class JudgeVersion(s.Serializer):
    judge = s.CharField(source="label", help_text="Such as `gpt@2`, which `judgments/` takes.")
    name = s.CharField(source="judge.name")
    version = s.IntegerField(source="judge.version")
    is_current = s.BooleanField(source="judge.is_current")
    simulated = s.SerializerMethodField()
    model = s.CharField(source="judge.attributes.model", default="")
    template = s.CharField(source="judge.recipe.template", default="")
    system_prompt = s.CharField(source="judge.recipe.system_prompt", default="")
    changes = s.ListField(child=s.CharField(), help_text="Since the version before.")
    answers = s.IntegerField()
    spent = s.FloatField(source="judge.known_spending", allow_null=True, help_text="In US dollars.")
    cost = s.FloatField(allow_null=True, help_text="Of a thousand items, in US dollars.")
    decisions = VersionDecision(many=True)

    def get_simulated(self, version: Version) -> bool:
        return bool(version.judge and version.judge.source == Judge.Source.SIMULATED)


class ComparisonQuery(StaleQuery):
    before = s.CharField(max_length=220, help_text="A judge, or a version such as `gpt@1`.")
    after = s.CharField(max_length=220)
    question = s.CharField(default="", max_length=200, help_text="By default, the first.")


class PoolChanges(s.Serializer):
    question = s.CharField()
    pool = s.CharField()
    items = s.IntegerField(help_text="That both judged, and on which the pool has an answer.")
    mended = s.ListField(child=s.CharField())
    broke = s.ListField(child=s.CharField())
    verdict = s.ChoiceField(list(VERDICTS))
    sentence = s.CharField()
    simulated = s.BooleanField()


class VersionsView(StoredReportView):
    rights = {"GET": Right.SEE_ALL}

    @extend_schema(
        operation_id="judge_versions",
        parameters=[StaleQuery],
        responses={200: page_schema(JudgeVersion), 202: JobStatus},
    )
    def get(self, request: Request, name: str) -> Response:
        """Every version of every judge, with its cost and the decisions on it."""
        stored = self.stored_report(self.query(StaleQuery)["allow_stale"])
        listed = list_versions(self.access.study, stored.snapshot).values()
        return list_response([v for versions in listed for v in versions if v.judge], JudgeVersion)


class ComparisonView(StoredReportView):
    rights = {"GET": Right.SEE_ALL}

    @extend_schema(
        operation_id="judge_comparison",
        parameters=[ComparisonQuery],
        responses={200: page_schema(PoolChanges), 202: JobStatus},
    )
    def get(self, request: Request, name: str) -> Response:
        """For each pool, the items that `after` mended and broke beside `before`."""
        query = self.query(ComparisonQuery)
        snapshot = self.stored_report(query.pop("allow_stale")).snapshot
        assert snapshot is not None
        return list_response(Comparison(self.access.study, snapshot, **query).pools, PoolChanges)


urlpatterns = [
    path("judge-versions/", VersionsView.as_view(), name="judge-versions"),
    path("judge-comparison/", ComparisonView.as_view(), name="judge-comparison"),
]
