"""The admin shows everything, and changes only what cannot falsify a rating."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from venire.annotation import annotators
from venire.annotation.models import (
    Annotator,
    Assignment,
    CheckAnswer,
    Consent,
    ConsentText,
    FormVersion,
    Item,
    Norm,
    PanelIdentity,
    Pool,
    Rating,
    Slot,
    Study,
)


class RecordAdmin(admin.ModelAdmin):
    """Rows come from the study file, annotators and judges, never from the admin."""

    editable: tuple[str, ...] = ()
    show_full_result_count = False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        fields = self.opts.concrete_fields
        return [
            field.name for field in fields if field.editable and field.name not in self.editable
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.editable) and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Study)
class StudyAdmin(RecordAdmin):
    list_display = ["name", "state", "item_count", "created_at"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """A study's parts go with it, though none can be deleted alone. Ratings protect it."""
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected


class AnnotatorForm(forms.ModelForm):
    exclusion_reason = forms.CharField(
        required=False,
        help_text="A reason excludes this annotator and frees their places in the quota."
        " Clear it to undo that. Their ratings stay on record.",
    )


@admin.register(Annotator)
class AnnotatorAdmin(RecordAdmin):
    form = AnnotatorForm
    editable = ("exclusion_reason",)
    list_display = ["pseudonym", "pool", "source", "rated_count", "outcome", "excluded_at"]
    list_filter = ["pool__study", "source"]
    search_fields = ["pseudonym"]

    def save_model(self, request: HttpRequest, obj: Annotator, form: Any, change: bool) -> None:
        if obj.exclusion_reason:
            annotators.exclude(obj, reason=obj.exclusion_reason)
        else:
            annotators.reinstate(obj)


@admin.register(Item)
class ItemAdmin(RecordAdmin):
    list_display = ["name", "study", "group"]
    list_filter = ["study"]
    search_fields = ["name"]


@admin.register(Rating)
class RatingAdmin(RecordAdmin):
    list_display = ["slot", "annotator", "annotator__source", "answers", "status", "created_at"]
    list_filter = ["study", "status"]
    list_select_related = ["annotator", "slot__item", "slot__pool"]


@admin.register(Assignment)
class AssignmentAdmin(RecordAdmin):
    list_display = ["slot", "annotator", "state", "expires_at"]
    list_filter = ["state"]
    list_select_related = ["annotator", "slot__item", "slot__pool"]


admin.site.register(Pool, RecordAdmin, list_display=["name", "study"])
admin.site.register(FormVersion, RecordAdmin, list_display=["number", "study"])
admin.site.register(Slot, RecordAdmin, list_display=["item", "pool", "free"])
admin.site.register(Norm, RecordAdmin, list_display=["slot", "question", "mean", "sd", "n"])
admin.site.register(CheckAnswer, RecordAdmin, list_display=["assignment", "answers"])
admin.site.register(ConsentText, RecordAdmin, list_display=["version", "study"])
admin.site.register(Consent, RecordAdmin, list_display=["annotator", "text", "given_at"])
admin.site.register(PanelIdentity, RecordAdmin, list_display=["panel", "study"])
