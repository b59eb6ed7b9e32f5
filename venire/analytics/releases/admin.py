from django.contrib import admin

from venire.analytics.releases.models import Release, Verification
from venire.annotation.admin import RecordAdmin


@admin.register(Release)
class ReleaseAdmin(RecordAdmin):
    list_display = ["study", "version", "created_at", "licence"]


@admin.register(Verification)
class VerificationAdmin(RecordAdmin):
    list_display = ["release", "outcome", "verified_at"]
