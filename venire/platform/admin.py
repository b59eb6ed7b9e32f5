from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from venire.annotation.admin import RecordAdmin
from venire.platform.models import ApiToken

admin.site.site_header = admin.site.site_title = "Venire admin"


@admin.register(ApiToken)
class ApiTokenAdmin(RecordAdmin):
    list_display = ["prefix", "user", "created_at"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Deleting a token revokes it."""
        return admin.ModelAdmin.has_delete_permission(self, request, obj)
