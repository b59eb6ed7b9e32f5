from django.db import models
from django.utils import timezone

from venire.annotation.models import Study


class Fit(models.Model):
    """The latest fit of one name. Its judges are the study's, one for each pool."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="fits", db_index=False)
    name = models.CharField(max_length=64)
    version = models.PositiveIntegerField(default=0)
    options = models.JSONField(default=dict)
    basis = models.JSONField(default=dict, help_text="Counts of what it learned from.")
    card = models.JSONField(default=dict, help_text="Empty from an erasure until it is made again.")
    file = models.TextField(blank=True)
    fitted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="fit_name")]

    def __str__(self) -> str:
        return self.name
