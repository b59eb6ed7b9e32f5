import secrets
from collections.abc import Mapping
from functools import cached_property

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from venire.annotation.images import StoredImage
from venire.spec.questions import Form
from venire.spec.study import PoolSpec, StudySpec
from venire.spec.text import translate


def new_secret() -> str:
    return secrets.token_urlsafe(16)


def new_pseudonym() -> str:
    # Starts with a letter, so that no spreadsheet reads it as a number.
    return "r" + "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(11))


class Study(models.Model):
    name = models.CharField(max_length=64, unique=True)
    is_open = models.BooleanField(default=True, help_text="Whether annotators can rate.")
    spec_json = models.TextField("study file, as loaded")
    item_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    @property
    def spec(self) -> StudySpec:
        return StudySpec.from_json(self.spec_json)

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


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    name = models.CharField(max_length=200)
    group = models.TextField(blank=True)
    texts = models.JSONField(default=dict, help_text="Prompt and responses, each by language.")
    images_json = models.JSONField("images", default=list)
    image_files = models.JSONField(default=list, help_text="As the item table named them.")
    metadata = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="item_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def images(self) -> list[StoredImage]:
        return [StoredImage(**image) for image in self.images_json]

    def texts_in(self, language: str) -> Mapping[str, str]:
        return {part: translate(text, language) for part, text in self.texts.items()}


class Pool(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="pools")
    name = models.CharField(max_length=64)
    entry_key = models.CharField(max_length=32, unique=True, default=new_secret)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="pool_name")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def spec(self) -> PoolSpec:
        return self.study.spec.pool(self.name)

    @property
    def entry_path(self) -> str:
        return reverse("annotation:entry", args=[self.entry_key])


class Slot(models.Model):
    """One item's places in one pool's quota. A lease or a counted rating takes a place."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="slots", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="slots")
    position = models.BigIntegerField(help_text="In the order that all pools work through.")
    free = models.PositiveIntegerField(help_text="The database refuses to go below zero.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pool", "item"], name="one_slot")]
        indexes = [
            models.Index(fields=["pool", "position"], condition=Q(free__gt=0), name="open_slots")
        ]

    def __str__(self) -> str:
        return f"{self.item} in {self.pool}"


class Annotator(models.Model):
    class Source(models.TextChoices):
        BROWSER = "browser"
        IMPORTED = "imported"
        SIMULATED = "simulated"

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="annotators", db_index=False)
    pseudonym = models.CharField(max_length=200, default=new_pseudonym)
    secret = models.CharField(max_length=64, unique=True, default=new_secret, editable=False)
    source = models.CharField(max_length=10, choices=Source, default=Source.BROWSER)
    rated_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    excluded_at = models.DateTimeField(null=True, blank=True)
    exclusion_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pool", "pseudonym"], name="pseudonym"),
            models.CheckConstraint(
                condition=Q(excluded_at__isnull=True) | ~Q(exclusion_reason=""),
                name="exclusion_has_reason",
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Assignment(models.Model):
    class State(models.TextChoices):
        LEASED = "leased"
        EXPIRED = "expired"
        DONE = "done"

    annotator = models.ForeignKey(
        Annotator, models.CASCADE, related_name="assignments", db_index=False
    )
    slot = models.ForeignKey(Slot, models.CASCADE, related_name="assignments")
    form_version = models.ForeignKey(FormVersion, models.CASCADE, related_name="+", db_index=False)
    state = models.CharField(max_length=10, choices=State, default=State.LEASED)
    leased_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "slot"], name="seen_once")]
        indexes = [
            models.Index(fields=["state", "expires_at"], name="leases_by_expiry"),
            models.Index(fields=["annotator", "state"], name="assignments_by_state"),
        ]

    def __str__(self) -> str:
        return f"{self.slot} for {self.annotator}"


class Rating(models.Model):
    """Answers are never overwritten: a revision is a new row, and only `status` changes."""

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
    seconds = models.FloatField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["annotator", "slot"], condition=~Q(status="superseded"), name="one_rating"
            )
        ]
        indexes = [models.Index(fields=["study", "id"], name="ratings_in_order")]

    def __str__(self) -> str:
        return f"{self.slot} by {self.annotator}"


class Norm(models.Model):
    """A pool's published mean for an item, where the ratings behind it are not to be had."""

    slot = models.ForeignKey(Slot, models.PROTECT, related_name="norms", db_index=False)
    question = models.CharField(max_length=200)
    mean = models.FloatField()
    sd = models.FloatField(null=True, blank=True)
    n = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["slot", "question"], name="one_norm")]

    def __str__(self) -> str:
        return f"{self.question} of {self.slot}"
