"""Rows that are in SQLite's tables, but are not there for any reader. See `staging.py`."""

from typing import TypeVar

from django.db import connection, models
from django.db.models import Func, Q

M = TypeVar("M", bound=models.Model)


class HiddenRange(models.Model):
    """Consecutive rows of one table. They are deleted, unless whoever wrote them reveals them."""

    study_id = models.BigIntegerField()
    model = models.CharField(max_length=100, help_text="Such as annotation.rating.")
    first_id = models.BigIntegerField()
    last_id = models.BigIntegerField()
    was_visible = models.BooleanField(default=False, help_text="They are on their way out.")

    class Meta:
        indexes = [models.Index(fields=["model", "last_id"], name="hidden_ranges")]

    def __str__(self) -> str:
        return f"{self.model} {self.first_id} to {self.last_id}"


# SQLite answers the first question once for a whole query, and the answer is nearly always no.
_IS_VISIBLE = """CASE WHEN EXISTS (SELECT 1 FROM annotation_hiddenrange WHERE model = '%(label)s')
THEN coalesce(%(expressions)s < (
    SELECT first_id FROM annotation_hiddenrange
    WHERE model = '%(label)s' AND last_id >= %(expressions)s ORDER BY last_id LIMIT 1
), 1) ELSE 1 END"""


def is_visible(model: type[models.Model], path: str = "pk") -> Q:
    """Returns the condition that a row is not hidden. A join needs it, since it has no manager."""
    if connection.vendor != "sqlite":
        return Q()
    label = model._meta.label_lower
    return Q(Func(path, template=_IS_VISIBLE, label=label, output_field=models.BooleanField()))


class VisibleManager(models.Manager[M]):
    """Leaves out the hidden rows. Every model whose rows may be hidden has it as `objects`."""

    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(is_visible(self.model))
