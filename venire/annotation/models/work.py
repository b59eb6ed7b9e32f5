"""What annotators are given, and what they answer."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from venire.annotation.models.hidden import VisibleManager
from venire.annotation.models.people import Annotator
from venire.annotation.models.studies import FormVersion, Item, Slot, Study


class Assignment(models.Model):
    """One screen that was given to an annotator."""

    class State(models.TextChoices):
        LEASED = "leased"
        EXPIRED = "expired"
        DONE = "done"
        SKIPPED = "skipped"

    class Kind(models.TextChoices):
        """Only an item takes a place in the quota. The others are checks, and never expire."""

        ITEM = "item"
        PRACTICE = "practice"
        ATTENTION = "attention"
        GOLD = "gold"
        REPEAT = "repeat"

    annotator = models.ForeignKey(
        Annotator, models.CASCADE, related_name="assignments", db_index=False
    )
    slot = models.ForeignKey(Slot, models.CASCADE, related_name="assignments")
    form_version = models.ForeignKey(FormVersion, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ITEM)
    number = models.PositiveIntegerField(help_text="In the order that the annotator was given.")
    place = models.PositiveIntegerField(
        default=1, help_text="The number on the screen. Practice has a count of its own."
    )
    swapped = models.BooleanField(null=True, help_text="Whether response_b was shown first.")
    problem = models.TextField(blank=True, help_text="What the annotator reported.")
    state = models.CharField(max_length=10, choices=State, default=State.LEASED)
    leased_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["annotator", "item", "kind"], name="seen_once")
        ]
        indexes = [
            models.Index(fields=["state", "expires_at"], name="leases_by_expiry"),
            models.Index(fields=["annotator", "state"], name="assignments_by_state"),
            models.Index(fields=["annotator"], condition=~Q(problem=""), name="reported_problems"),
        ]

    def __str__(self) -> str:
        return f"{self.slot} for {self.annotator}"


class Rating(models.Model):
    """An annotator's answers on an item. A revision is a new row, and only `status` changes."""

    class Status(models.TextChoices):
        COUNTED = "counted"
        SURPLUS = "surplus"
        EXCLUDED = "excluded"
        SUPERSEDED = "superseded"

    study = models.ForeignKey(Study, models.PROTECT, related_name="ratings", db_index=False)
    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="ratings")
    slot = models.ForeignKey(Slot, models.PROTECT, related_name="ratings")
    form_version = models.ForeignKey(FormVersion, models.PROTECT, related_name="+", db_index=False)
    answers = models.JSONField()
    status = models.CharField(max_length=10, choices=Status, default=Status.COUNTED)
    language = models.CharField(max_length=40, blank=True, help_text="The language shown.")
    swapped = models.BooleanField(null=True, help_text="Whether response_b was shown first.")
    submission = models.CharField(max_length=40, blank=True, help_text="Recognises a retry.")
    seconds = models.FloatField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = VisibleManager["Rating"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["annotator", "slot"], condition=~Q(status="superseded"), name="one_rating"
            )
        ]
        indexes = [
            models.Index(fields=["study", "id"], name="ratings_in_order"),
            models.Index(
                fields=["study", "status", "slot"],
                condition=~Q(status="counted"),
                name="uncounted_ratings",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.slot} by {self.annotator}"


class CheckAnswer(models.Model):
    """The answers to a check. They say something about the annotator, not about the item."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="check_answers")
    answers = models.JSONField()
    submission = models.CharField(max_length=40, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.assignment.kind}: {self.assignment}"


class Norm(models.Model):
    """A pool's published mean for an item, where the ratings behind it are not to be had."""

    slot = models.ForeignKey(Slot, models.PROTECT, related_name="norms", db_index=False)
    question = models.CharField(max_length=200)
    mean = models.FloatField()
    sd = models.FloatField(null=True, blank=True)
    n = models.PositiveIntegerField(null=True, blank=True)

    objects = VisibleManager["Norm"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["slot", "question"], name="one_norm")]

    def __str__(self) -> str:
        return f"{self.question} of {self.slot}"


WITHDRAWN = "withdrawn"


class StatusChange(models.Model):
    """The record that a rating got another status, or was erased. It says nothing of the person.

    Only the database writes these, by the triggers of the migration `0001_status_changes`, so no
    way of changing a rating can forget to. A new rating needs none: its id says that it is new.
    """

    # Plain numbers, because the record outlasts what they name.
    study_id = models.BigIntegerField()
    pool_id = models.BigIntegerField(null=True)
    rating_id = models.BigIntegerField()
    was = models.CharField(max_length=10)
    status = models.CharField(max_length=10)

    class Meta:
        db_table = "changes_statuschange"
        indexes = [models.Index(fields=["study_id", "id"], name="changes_in_order")]

    def __str__(self) -> str:
        return f"rating {self.rating_id}: {self.was} to {self.status}"
