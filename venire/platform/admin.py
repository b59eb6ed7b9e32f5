from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from venire.annotation.admin import RecordAdmin
from venire.platform.models import (
    Activity,
    ApiToken,
    Invitation,
    Job,
    Membership,
    SignInAttempt,
    Upload,
)

admin.site.site_header = admin.site.site_title = "Venire admin"


@admin.register(ApiToken)
class ApiTokenAdmin(RecordAdmin):
    list_display = ["prefix", "user", "created_at"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Deleting a token revokes it."""
        return admin.ModelAdmin.has_delete_permission(self, request, obj)


admin.site.register(Membership, RecordAdmin, list_display=["user", "study", "role", "pool"])
admin.site.register(Invitation, RecordAdmin, list_display=["note", "study", "role", "expires_at"])
admin.site.register(Activity, RecordAdmin, list_display=["created_at", "study", "user", "action"])
admin.site.register(Job, RecordAdmin, list_display=["title", "study", "state", "created_at"])
admin.site.register(SignInAttempt, RecordAdmin, list_display=["made_at"])
admin.site.register(Upload, RecordAdmin, list_display=["study", "created_at"])
