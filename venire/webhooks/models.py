import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from venire.annotation.models import Pool, Study


def new_message_id() -> str:
    return f"msg_{secrets.token_hex(16)}"


class Event(models.Model):
    """Something that happened, and how far its delivery has come."""

    message_id = models.CharField(max_length=40, unique=True, default=new_message_id)
    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="+")
    type = models.CharField(max_length=40)
    data = models.JSONField()
    occurrence = models.CharField(
        max_length=100, blank=True, help_text="Names what several processes may notice at once."
    )
    created_at = models.DateTimeField(default=timezone.now)

    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(
        null=True, default=timezone.now, db_index=True, help_text="Null once it is not sent again."
    )
    tried_at = models.DateTimeField(null=True, blank=True, help_text="When an attempt last ended.")
    error = models.TextField(blank=True, help_text="Why that attempt failed.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["occurrence"], condition=~Q(occurrence=""), name="one_event"
            )
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.message_id}"


class OpenPool(models.Model):
    """A pool that has had a free place since it was last full. Its filling is an event."""

    pool = models.OneToOneField(Pool, models.CASCADE, related_name="open_mark")

    def __str__(self) -> str:
        return f"pool {self.pool_id}"
