from django.db import models
from django.utils import timezone


class Restore(models.Model):
    """The restore that filled this database. Ids past its last ones may have been used before."""

    last_rating = models.BigIntegerField()
    last_change = models.BigIntegerField()
    previous_at = models.DateTimeField(
        null=True, blank=True, help_text="When the backup's own database was restored."
    )
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"restore of {self.created_at:%Y-%m-%d %H:%M}"
