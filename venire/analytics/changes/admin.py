from django.contrib import admin

from venire.analytics.changes.models import StatusChange
from venire.annotation.admin import RecordAdmin

admin.site.register(StatusChange, RecordAdmin, list_display=["rating_id", "was", "status"])
