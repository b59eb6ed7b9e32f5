"""The admin shows every table and changes no study, because only a study's services guard it."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db import models
from django.http import HttpRequest

from venire.annotation.models import VisibleManager, is_visible

FILTERS = ("study", "state", "status", "source", "is_current")
SEARCHED = ("name", "pseudonym")
LONG_FIELDS = (models.JSONField, models.TextField)
MAX_COLUMNS = 8
# These tell simulated and imported rows from real ones.
SOURCE_COLUMNS = {"rating": ["annotator__source"], "judgment": ["judge__source"]}


class RecordAdmin(admin.ModelAdmin):
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> Any:
        large = [f.name for f in self.opts.concrete_fields if isinstance(f, models.BinaryField)]
        rows = super().get_queryset(request).defer(*large)
        for key in self.opts.concrete_fields:  # a row goes with the hidden one that it belongs to
            other = key.related_model
            if other and not key.null and isinstance(other._default_manager, VisibleManager):
                rows = rows.filter(is_visible(other, key.name))
        return rows

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Allows only revoking a token. So an account that is in a team cannot be deleted."""
        return self.opts.model_name == "apitoken" and super().has_delete_permission(request, obj)


def _register(model: type[models.Model]) -> None:
    """Shows a model with the columns, filters and search that its fields allow."""
    # Secrets and digests are not `editable`, which keeps them off the pages.
    shown = {field.name: field for field in model._meta.concrete_fields if field.editable}
    short = [name for name, field in shown.items() if not isinstance(field, LONG_FIELDS)]
    columns = [name for name in short if name != "panel_id"][:MAX_COLUMNS]
    admin.site.register(
        model,
        RecordAdmin,
        readonly_fields=list(shown),
        list_display=columns + SOURCE_COLUMNS.get(str(model._meta.model_name), []),
        list_filter=[name for name in FILTERS if name in shown],
        search_fields=[name for name in SEARCHED if name in shown],
    )


admin.site.site_header = admin.site.site_title = "Venire admin"
for _model in apps.get_models():
    if _model.__module__.startswith("venire."):
        _register(_model)
