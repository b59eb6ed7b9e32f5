"""The bodies that the API takes and gives for a study."""

from typing import get_args

from rest_framework import serializers as s

from venire.annotation.lookups import entry_link
from venire.annotation.models import Study
from venire.jobs.api import Problem
from venire.spec.study.differences import Action
from venire.studies.progress import PoolProgress
from venire.studies.states import PILOT_ITEMS

KEEP_TRANSLATIONS = "Translations whose original was reworded are still right."


def _names(**options: str) -> s.ListField:
    return s.ListField(child=s.CharField(), **options)  # type: ignore[arg-type]


class StudySummary(s.Serializer):
    name = s.CharField()
    title = s.CharField()
    state = s.ChoiceField(Study.State.values)
    items = s.IntegerField(source="item_count")
    pools = s.SerializerMethodField()
    questions = s.SerializerMethodField()
    answers = s.SerializerMethodField(help_text="By question. Free text has an empty list.")

    def get_pools(self, study: Study) -> list[str]:
        return [pool.name for pool in study.spec.pools]

    def get_questions(self, study: Study) -> list[str]:
        return list(study.spec.form.fields)

    def get_answers(self, study: Study) -> dict[str, list[int | str]]:
        return {name: list(field.values) for name, field in study.spec.form.fields.items()}


class PoolStatus(s.Serializer):
    pool = s.CharField()
    entry_link = s.SerializerMethodField(help_text="For those who may run the pool.")
    places = s.IntegerField(help_text="The ratings that the quota asks for, extra ones included.")
    extra_places = s.IntegerField()
    places_filled = s.IntegerField()
    items_finished = s.IntegerField()
    annotators = s.IntegerField(help_text="Those who have rated.")
    simulated_annotators = s.IntegerField()
    surplus_ratings = s.IntegerField(source="ratings.surplus", default=0)
    excluded_ratings = s.IntegerField(source="ratings.excluded", default=0)
    seconds_per_rating = s.FloatField(allow_null=True, help_text="The median of late.")
    ratings_per_hour = s.FloatField(allow_null=True, help_text="Null if few rate at present.")
    seconds_left = s.FloatField(allow_null=True, help_text="At the present pace.")
    work_seconds_left = s.FloatField(allow_null=True, help_text="Annotators' time, added up.")
    cost_left = s.FloatField(allow_null=True, help_text="By `pay_per_hour` and `bonus_per_item`.")

    def get_entry_link(self, progress: PoolProgress) -> str | None:
        return entry_link(progress.pool) if self.context["may_run"] else None


class _ItemsConcerned(s.Serializer):
    item_count = s.IntegerField(help_text="How many items it concerns.")
    items = _names(help_text="The first of them.")


class Change(_ItemsConcerned):
    action = s.ChoiceField(get_args(Action))
    place = s.CharField(help_text="A key of the study file, `items`, or `items.` and a column.")
    before = s.CharField(allow_blank=True)
    after = s.CharField(allow_blank=True)


class TranslationGap(_ItemsConcerned):
    language = s.CharField()
    place = s.CharField()
    state = s.ChoiceField(["missing", "outdated"])
    original = s.CharField()


class Plan(s.Serializer):
    id = s.CharField(allow_blank=True, help_text="Send it as `plan` to store this and no other.")
    changes = Change(many=True)
    refusals = Problem(many=True, help_text="With any of these, nothing can be stored.")
    notices = _names(help_text="What is allowed, but may not be what was meant.")
    translations = TranslationGap(many=True, help_text="What would be missing or outdated.")


class HowToRevise(s.Serializer):
    dry_run = s.BooleanField(default=False, help_text="Gives the plan, and stores nothing.")
    plan = s.CharField(required=False, help_text="The `id` of the plan that may be stored.")
    keep_translations = s.BooleanField(default=False, help_text=KEEP_TRANSLATIONS)


class NewState(s.Serializer):
    state = s.ChoiceField([state for state in Study.State.values if state != Study.State.DRAFT])
    pilot_items = s.IntegerField(min_value=1, max_value=1_000_000, default=PILOT_ITEMS)


class Clone(s.Serializer):
    name = s.CharField()


class UploadFiles(s.Serializer):
    file = s.ListField(
        source="files",
        child=s.FileField(),
        max_length=3,
        default=list,
        help_text="Once for each of a spreadsheet, a zip and a study file.",
    )
    encoding = s.CharField(default="", allow_blank=True, help_text="If it is not UTF-8.")
    keep_translations = s.BooleanField(default=False, help_text=KEEP_TRANSLATIONS)


class LoadFiles(UploadFiles):
    study_file = s.CharField(
        default="", help_text="A study file's keys as JSON, in place of a file."
    )
    update = s.BooleanField(  # type: ignore[assignment]
        default=False, help_text="Without it, only a study that has no items is added to."
    )


class UploadFindings(s.Serializer):
    items = s.IntegerField()
    images = s.IntegerField()
    groups = s.IntegerField()
    texts = _names(help_text="The columns that annotators read.")
    metadata = _names(help_text="The columns that they do not see.")
    questions = _names()
    pools = _names()
    added = s.IntegerField()
    changed = s.IntegerField()
    removed = s.IntegerField()
    notices = _names()
    problems = Problem(many=True)
    plan = Plan(required=False)


class PendingUpload(s.Serializer):
    id = s.IntegerField()
    files = _names(source="file_names")
    findings = UploadFindings(allow_null=True, help_text="Null until it has been checked.")
