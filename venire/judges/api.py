from collections.abc import Sequence

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.jobs.api import JobStatus, job_accepted
from venire.judges.current import runnable_judges
from venire.judges.models import Judge
from venire.judges.progress import JUDGE_STATES, JudgeProgress, judge_progress
from venire.judges.services import ACTIONS, control_judges, start_estimate
from venire.spec.study.judges import MAX_TRIAL_ITEMS
from venire.web.api import StudyView, list_response, page_schema


class JudgeTrial(s.Serializer):
    items = s.IntegerField()
    done = s.IntegerField()
    total = s.IntegerField()


class JudgeRun(s.Serializer):
    judge = s.CharField(source="judge.name")
    version = s.IntegerField(source="judge.version")
    simulated = s.SerializerMethodField()
    state = s.ChoiceField(JUDGE_STATES, help_text="`tried` after a run with a `limit`.")
    stop_reason = s.CharField(source="judge.stop_reason", allow_blank=True)
    done = s.IntegerField()
    total = s.IntegerField()
    trial = JudgeTrial(allow_null=True, help_text="The same counts for a run with a `limit`.")
    failures = s.DictField(child=s.IntegerField(), help_text="By status.")
    spent = s.FloatField(
        source="judge.known_spending",
        allow_null=True,
        help_text="In US dollars. Null if no call had a price.",
    )
    unpriced_calls = s.IntegerField(
        source="judge.unpriced_calls", help_text="Calls with no price, whose cost is unknown."
    )
    answered_by = s.DictField(
        source="judge.answered_by",
        child=s.ListField(child=s.CharField()),
        help_text="For each model, the names that its server gave it.",
    )
    warnings = s.ListField(source="judge.warnings", child=s.CharField())

    def get_simulated(self, run: JudgeProgress) -> bool:
        return run.judge.source == Judge.Source.SIMULATED


class JudgeChoice(s.Serializer):
    judge = s.CharField(default="*", max_length=200, help_text="A name, or a pattern like `gpt*`.")


class JudgeOrder(JudgeChoice):
    action = s.ChoiceField(
        ACTIONS,
        default="run",
        help_text="`retry` asks again, and pays again, where there was no answer. `afresh` asks"
        " everything again as a new version, and reuses no reply. `stop` keeps an unfinished run's"
        " judgments, and `cancel` takes them out of the tables.",
    )
    limit = s.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_TRIAL_ITEMS,
        help_text="Asks only about so many rated items, the same for every judge and version.",
    )


class JudgeRunsView(StudyView):
    rights = {"GET": Right.SEE_ALL, "POST": Right.EDIT}

    @extend_schema(operation_id="judge_runs", responses=page_schema(JudgeRun))
    def get(self, request: Request, name: str) -> Response:
        """How far each judge has come."""
        return list_response(judge_progress(self.access.study), JudgeRun)

    @extend_schema(
        operation_id="control_judges", request=JudgeOrder, responses=page_schema(JudgeRun)
    )
    def post(self, request: Request, name: str) -> Response:
        """Runs, retries, stops or cancels judges, and lists those that match."""
        order = self.parsed(JudgeOrder)
        judges: Sequence[Judge] = runnable_judges(self.access.study, order["judge"])
        judges = control_judges(self.access, judges, order["action"], order.get("limit", 0))
        return list_response(judge_progress(self.access.study, judges), JudgeRun)


class JudgeEstimateView(StudyView):
    rights = {"POST": Right.EDIT}

    @extend_schema(operation_id="estimate_judges", request=JudgeChoice, responses={202: JobStatus})
    def post(self, request: Request, name: str) -> Response:
        """Asks no model. The job's `judges` give the calls, tokens, cost and first prompts."""
        return job_accepted(start_estimate(self.access, self.parsed(JudgeChoice)["judge"]))


urlpatterns = [
    path("judge-runs/", JudgeRunsView.as_view(), name="judge-runs"),
    path("judge-estimate/", JudgeEstimateView.as_view(), name="judge-estimate"),
]
