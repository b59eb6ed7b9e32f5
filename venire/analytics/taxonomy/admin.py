from django.contrib import admin

from venire.analytics.taxonomy.models import Category, Placement, Taxonomy
from venire.annotation.admin import RecordAdmin

admin.site.register(Taxonomy, RecordAdmin, list_display=["question", "study", "grouped_at"])
admin.site.register(Category, RecordAdmin, list_display=["id", "name", "taxonomy", "dropped"])
admin.site.register(Placement, RecordAdmin, list_display=["id", "taxonomy", "category"])
