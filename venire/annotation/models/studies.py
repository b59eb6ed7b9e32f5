"""What the researcher sets up: a study with its form, items, pools and quotas."""

import secrets
from collections.abc import Mapping
from functools import cached_property, lru_cache

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from venire.annotation.images import StoredImage, stored_by_column
from venire.spec.questions import Form
from venire.spec.strings import strings_in
from venire.spec.study.items import images_in
from venire.spec.study.schema import PoolSpec, StudySpec
from venire.spec.text import translate


def new_secret() -> str:
    return secrets.token_urlsafe(16)


@lru_cache(maxsize=256)
def _strings(spec_json: str, language: str) -> dict[str, str]:
    return strings_in(language, StudySpec.from_json(spec_json).strings)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        PILOT = "pilot"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    name = models.CharField(max_length=64, unique=True)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    pilot_items = models.PositiveIntegerField(
        default=0, help_text="Until it opens in full, only so many items are given out."
    )
    spec_json = models.TextField("study file, as loaded")
    judge_files = models.JSONField(default=dict, help_text="Templates and notes, by path.")
    item_count = models.PositiveIntegerField(default=0)
    erasure_key = models.CharField(max_length=32, default=new_secret, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    revised_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    @property
    def spec(self) -> StudySpec:
        return StudySpec.from_json(self.spec_json)

    @property
    def is_open(self) -> bool:
        """Whether items are given out."""
        return self.state in (Study.State.PILOT, Study.State.OPEN)

    @property
    def title(self) -> str:
        return self.title_in("en")

    def title_in(self, language: str) -> str:
        return translate(self.spec.title, language) or self.name

    def current_form(self) -> "FormVersion":
        return self.forms.latest("number")

    def pools_in_order(self) -> list["Pool"]:
        pools = {pool.name: pool for pool in self.pools.all()}
        return [pools[spec.name] for spec in self.spec.pools]

    def pipeline_items(self) -> "models.QuerySet[Item]":
        """Returns the items added for the calibrated judge, which people rate only if doubtful."""
        return self.items.filter(in_study_file=False, draft=None)

    def pool_colours(self) -> dict[str, int]:
        return dict(self.pools.values_list("name", "colour"))


class FormVersion(models.Model):
    """The questions as they once stood. Ratings keep the version that they answered."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="forms")
    number = models.PositiveIntegerField()
    questions_json = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="form_number")]

    def __str__(self) -> str:
        return f"version {self.number}"

    @property
    def form(self) -> Form:
        return Form.from_json(self.questions_json)


class OutdatedTranslation(models.Model):
    """A translation that stayed as it was when its original was reworded."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="outdated_translations")
    place = models.TextField(help_text="Of the text, such as questions.appeal.text.")
    language = models.CharField(max_length=40)
    translated_from = models.TextField()

    def __str__(self) -> str:
        return f"{self.place} in {self.language}"


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    name = models.CharField(max_length=200)
    group = models.TextField(blank=True)
    texts = models.JSONField(default=dict, help_text="Prompt and responses, each by language.")
    images_json = models.JSONField("images", default=list)
    image_files = models.JSONField(default=list, help_text="As the item table named them.")
    metadata = models.JSONField(default=dict)
    in_study_file = models.BooleanField(default=True, help_text="Loading leaves the others alone.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="item_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def images(self) -> list[StoredImage]:
        """Its images in every language. Whoever rates it gets those of `images_in`."""
        return list(stored_by_column(self.images_json).values())

    @property
    def images_by_column(self) -> dict[str, StoredImage]:
        return stored_by_column(self.images_json)

    def images_in(self, language: str) -> list[StoredImage]:
        return images_in(self.images_by_column, language) if self.images_json else []

    def texts_in(self, language: str) -> Mapping[str, str]:
        return {part: translate(text, language) for part, text in self.texts.items()}


class Pool(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="pools")
    name = models.CharField(max_length=64)
    entry_key = models.CharField(max_length=32, unique=True, default=new_secret)
    item_count = models.PositiveIntegerField(default=0, help_text="The items that it is to rate.")
    withdrawn_count = models.PositiveIntegerField(default=0)
    colour = models.PositiveIntegerField(default=0, help_text="Its place in the palette, for good.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="pool_name")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def spec(self) -> PoolSpec:
        return self.study.spec.pool(self.name)

    @cached_property
    def strings(self) -> dict[str, str]:
        return _strings(self.study.spec_json, self.spec.language)

    @property
    def has_paid_panel(self) -> bool:
        """Whether a panel sends its people, pays those who complete, and replaces the others."""
        return bool(self.spec.panel and self.spec.panel.kind != "invitation")

    @property
    def import_panel(self) -> str:
        """The panel name under which the ids of this pool's imported files are kept."""
        return f"import {self.pk}"

    @property
    def entry_path(self) -> str:
        return reverse("annotation:entry", args=[self.entry_key])


class Slot(models.Model):
    """One item's places in one pool's quota. A lease or a counted rating takes a place."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="slots", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="slots")
    position = models.BigIntegerField(help_text="In the order that all pools work through.")
    quota = models.PositiveIntegerField(help_text="Zero for an item that the pool is not to rate.")
    extra_for = models.CharField(
        max_length=200,
        blank=True,
        help_text="In the second slot of a contested item, the question that it was picked for.",
    )
    picked_by = models.JSONField(null=True, blank=True, help_text="The gap that it had then.")
    free = models.PositiveIntegerField(help_text="The database refuses to go below zero.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pool", "item", "extra_for"], name="one_slot")
        ]
        indexes = [
            models.Index(fields=["pool", "position"], condition=Q(free__gt=0), name="open_slots")
        ]

    def __str__(self) -> str:
        return f"{self.item} in {self.pool}"
