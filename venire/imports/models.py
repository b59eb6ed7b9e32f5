from typing import Any

from django.db import models
from django.utils import timezone

from venire.annotation.models import Norm, Rating, Study, VisibleManager
from venire.judges.models import Judgment


class Import(models.Model):
    """One file that was imported. It knows the rows that it gave, so that it can be undone."""

    class Table(models.TextChoices):
        RATINGS = "ratings"
        NORMS = "norms"
        JUDGMENTS = "judgments"

    study = models.ForeignKey(Study, models.CASCADE, related_name="imports", db_index=False)
    number = models.PositiveIntegerField()
    table = models.CharField(max_length=10, choices=Table)
    file = models.TextField()
    names = models.JSONField(default=list, help_text="The pools or the judges in the file.")
    added = models.PositiveIntegerField(default=0)
    revised = models.PositiveIntegerField(default=0)
    unchanged = models.PositiveIntegerField(default=0)
    notices = models.JSONField(default=list, help_text="What was assumed or left out.")
    corrections = models.JSONField(
        default=dict, help_text="Judges' attributes before and after, by the judge's name."
    )
    upload = models.TextField(blank=True, help_text="Recognises a job that runs again.")
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True, blank=True)

    objects = VisibleManager["Import"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="import_number")]

    def __str__(self) -> str:
        return f"import {self.number} ({self.file})"

    @property
    def counts(self) -> str:
        return f"{self.added:,} added, {self.revised:,} revised, {self.unchanged:,} already there"


class ImportedRow(models.Model):
    """A link from an import to a row that it gave. The row stays while any import gave it."""

    given_by = models.ForeignKey(Import, models.CASCADE, related_name="+")

    objects = VisibleManager[Any]()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"a row of {self.given_by}"


class ImportedRating(ImportedRow):
    row = models.ForeignKey(Rating, models.CASCADE, related_name="+")
    replaced = models.ForeignKey(Rating, models.SET_NULL, null=True, related_name="+")
    questions = models.JSONField(null=True, help_text="Those that the file answered. Null is all.")
    details = models.JSONField(default=list, help_text="Those that it stated, such as seconds.")


class ImportedJudgment(ImportedRow):
    row = models.ForeignKey(Judgment, models.CASCADE, related_name="+")
    replaced = models.ForeignKey(Judgment, models.SET_NULL, null=True, related_name="+")


class ImportedNorm(ImportedRow):
    """A link to a norm. It keeps the figures that the import gave, as norms change in place."""

    row = models.ForeignKey(Norm, models.CASCADE, related_name="+")
    mean = models.FloatField()
    sd = models.FloatField(null=True)
    n = models.PositiveIntegerField(null=True)
