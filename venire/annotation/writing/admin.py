from django.contrib import admin

from venire.annotation.admin import RecordAdmin
from venire.annotation.writing.models import Draft, Translation, Verdict

admin.site.register(Draft, RecordAdmin, list_display=["name", "study", "pool", "domain", "stage"])
admin.site.register(Verdict, RecordAdmin, list_display=["draft", "revision", "kind"])
admin.site.register(Translation, RecordAdmin, list_display=["draft", "language", "state"])
