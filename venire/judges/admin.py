from django.contrib import admin

from venire.annotation.admin import RecordAdmin
from venire.judges.models import Call, Judge, Judgment, Pace


@admin.register(Judge)
class JudgeAdmin(RecordAdmin):
    list_display = ["name", "version", "study", "source", "is_current", "is_wanted"]
    list_filter = ["study", "is_current"]


@admin.register(Judgment)
class JudgmentAdmin(RecordAdmin):
    list_display = ["item", "judge", "judge__source", "question", "status", "value", "is_current"]
    list_filter = ["judge__study", "status"]
    list_select_related = ["item", "judge"]


admin.site.register(Call, RecordAdmin, list_display=["judge", "model", "cost", "created_at"])
admin.site.register(Pace, RecordAdmin, list_display=["provider", "next_call_at"])
