from django.db import models

from venire.annotation.models import Pool


class Listing(models.Model):
    """The study on Prolific that sends people to a pool."""

    pool = models.OneToOneField(Pool, models.CASCADE, related_name="listing")
    prolific_id = models.CharField(max_length=64, unique=True)
    currency = models.CharField(max_length=10)
    may_be_active = models.BooleanField(default=False, help_text="Then workers watch its pool.")
    record_doubted_at = models.DateTimeField(
        null=True, blank=True, help_text="When payments may last have been missing from the record."
    )

    def __str__(self) -> str:
        return self.prolific_id

    @property
    def url(self) -> str:
        return f"https://app.prolific.com/researcher/workspaces/studies/{self.prolific_id}"
