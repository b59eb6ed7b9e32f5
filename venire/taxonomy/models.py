"""Categories of free-text answers. No word of an answer is kept here, only its rating's id."""

from django.db import models
from django.db.models import Q

from venire.annotation.models import Rating, Study


class Taxonomy(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="taxonomies", db_index=False)
    question = models.CharField(max_length=200, help_text="The free-text field.")
    grouped_at = models.DateTimeField()
    by_meaning = models.BooleanField(default=False, help_text="Or else by shared words only.")
    answers_found = models.PositiveIntegerField(help_text="Before any were left out of the sample.")
    sampled = models.BooleanField(default=False)
    simulated = models.BooleanField(default=False, help_text="Whether any answer was simulated.")
    added_as = models.JSONField(default=list, help_text="The questions that were made from it.")

    class Meta:
        verbose_name_plural = "taxonomies"
        constraints = [models.UniqueConstraint(fields=["study", "question"], name="one_taxonomy")]

    def __str__(self) -> str:
        return self.question

    def named_categories(self) -> list["Category"]:
        """Returns them by name, so that the options' order hides which answer was most common."""
        named = self.categories.filter(dropped=False).exclude(name="")
        return sorted(named, key=lambda category: category.name)


class Category(models.Model):
    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, related_name="categories")
    name = models.CharField(max_length=100, blank=True, help_text="The option's value.")
    label = models.JSONField(default=dict, help_text="By language.")
    dropped = models.BooleanField(default=False)
    edited = models.BooleanField(default=False, help_text="Grouping again leaves it as it is.")

    class Meta:
        verbose_name_plural = "categories"
        constraints = [
            models.UniqueConstraint(
                fields=["taxonomy", "name"], condition=~Q(name=""), name="category_name"
            )
        ]

    def __str__(self) -> str:
        return self.name or f"proposal {self.pk}"


class Placement(models.Model):
    """The category of one answer. It is deleted with its rating when a person withdraws."""

    taxonomy = models.ForeignKey(
        Taxonomy, models.CASCADE, related_name="placements", db_index=False
    )
    rating = models.ForeignKey(Rating, models.CASCADE, related_name="+")
    category = models.ForeignKey(
        Category, models.SET_NULL, null=True, blank=True, related_name="placements"
    )
    typicality = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["taxonomy", "rating"], name="placed_once")]

    def __str__(self) -> str:
        return f"answer {self.pk}"
