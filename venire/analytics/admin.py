from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from venire.analytics.models import Snapshot, SnapshotPart
from venire.annotation.admin import RecordAdmin


@admin.register(Snapshot)
class SnapshotAdmin(RecordAdmin):
    list_display = ["study", "variant", "ratings", "as_of", "finished_at"]


@admin.register(SnapshotPart)
class SnapshotPartAdmin(RecordAdmin):
    list_display = ["name", "snapshot"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).defer("content")
