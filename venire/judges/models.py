from django.db import models
from django.db.models import Q
from django.utils import timezone

from venire.annotation.models import Item, Study, VisibleManager
from venire.jobs.models import Leased
from venire.spec.study.judges import JudgeSpec


class Judge(Leased):
    """One version of a judge. A change to what it is asked makes another version."""

    class Source(models.TextChoices):
        MODEL = "model"
        IMPORTED = "imported"
        SIMULATED = "simulated"
        FITTED = "fitted"

    study = models.ForeignKey(Study, models.CASCADE, related_name="judges")
    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField(default=1)
    is_current = models.BooleanField(default=True)
    source = models.CharField(max_length=10, choices=Source, default=Source.MODEL)
    recipe = models.JSONField(default=dict, help_text="Everything that affects its answers.")
    attributes = models.JSONField(default=dict, help_text="Its row of the judges table.")
    notes = models.JSONField(default=list, help_text="The passages of its notes files.")
    examples = models.JSONField(default=dict, help_text="For demonstrations; fixed when first run.")
    reply_scope = models.CharField(
        max_length=32, blank=True, help_text="Set once it is asked afresh, to reuse no older reply."
    )
    spent = models.FloatField(
        default=0, help_text="Its calls' cost, those in flight at their most."
    )
    unpriced_calls = models.PositiveIntegerField(default=0, help_text="Their cost is unknown.")

    is_wanted = models.BooleanField(default=False, help_text="Asked to run, and not finished.")
    item_limit = models.PositiveIntegerField(
        default=0, help_text="If its last run was a trial, on how many items."
    )
    is_cancelled = models.BooleanField(default=False)
    finished_through = models.BigIntegerField(
        default=0, help_text="The id of its last judgment when it last finished a run."
    )
    stop_reason = models.TextField(blank=True)
    answered_by = models.JSONField(default=dict, help_text="Servers' names for each model.")
    warnings = models.JSONField(default=list, help_text="Doubts about its replies.")

    objects = VisibleManager["Judge"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name", "version"], name="judge_version"),
            models.UniqueConstraint(
                fields=["study", "name"], condition=Q(is_current=True), name="one_current_judge"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.version}"

    @property
    def label(self) -> str:
        """The name by which commands and the API know this version, such as `gpt@2`."""
        return f"{self.name}@{self.version}"

    @property
    def spec(self) -> JudgeSpec:
        return next(judge for judge in self.study.spec.judges if judge.name == self.name)

    @property
    def had_instructions(self) -> bool | None:
        """Whether it is given the study's instructions. None if unknown, or if there are none."""
        if self.source != self.Source.MODEL:
            return self.recipe.get("instructions")  # as its file said
        if not self.study.spec.instructions:
            return None
        return bool(self.recipe.get("instructions"))

    @property
    def known_spending(self) -> float | None:
        """What its calls have cost in US dollars, or None if none of them had a price."""
        return None if self.unpriced_calls and not self.spent else self.spent

    @property
    def has_learned_from_items(self) -> bool:
        return bool(self.recipe.get("demonstrations") or self.recipe.get("guidance"))

    @property
    def is_running(self) -> bool:
        return self.runner_until > timezone.now()

    def judgments_of_unfinished_run(self) -> "models.QuerySet[Judgment]":
        return self.judgments.filter(is_current=True, pk__gt=self.finished_through)


class Judgment(models.Model):
    """A judge's answer to one question about one item, or why there is none."""

    class Status(models.TextChoices):
        ANSWERED = "answered"
        REFUSED = "refused"
        TRUNCATED = "truncated"
        UNREADABLE = "unreadable"
        ERROR = "error"
        ABSTAINED = "abstained"  # only in imports: neither a score nor a failure

    class Method(models.TextChoices):
        LOGITS = "logits"
        SAMPLES = "samples"
        REASONS = "reasons"
        TEXT = "text"
        IMPORTED = "imported"

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="judgments", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="judgments")
    question = models.CharField(max_length=200)
    is_current = models.BooleanField(default=True, help_text="Off once it is to be asked again.")
    status = models.CharField(max_length=10, choices=Status)
    value = models.JSONField(null=True, blank=True, help_text="Expected value, or label.")
    answer = models.JSONField(null=True, blank=True, help_text="The most likely answer.")
    probabilities = models.JSONField(null=True, blank=True)
    valid_mass = models.FloatField(null=True, blank=True)
    answer_ab = models.CharField(max_length=100, blank=True, help_text="`response` came first.")
    answer_ba = models.CharField(max_length=100, blank=True, help_text="`response_b` came first.")
    method = models.CharField(max_length=10, choices=Method, blank=True)
    prompt = models.TextField(blank=True)
    reply = models.TextField(blank=True)
    answered_by = models.TextField(blank=True, help_text="The model, as the server names it.")
    context = models.CharField(max_length=64, blank=True, help_text="Digest of the item's details.")
    cost = models.FloatField(
        null=True, blank=True, help_text="Of its replies, in US dollars, even if they were reused."
    )
    failed_calls = models.JSONField(
        default=list, help_text="Keys of the calls that a retry repeats."
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = VisibleManager["Judgment"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["judge", "item", "question"],
                condition=Q(is_current=True),
                name="one_judgment",
            ),
            models.CheckConstraint(
                condition=Q(status="answered", value__isnull=False)
                | (~Q(status="answered") & Q(value__isnull=True)),
                name="a_failure_has_no_score",
            ),
        ]
        indexes = [
            models.Index(fields=["judge", "id"], name="judgments_in_order"),
            models.Index(
                fields=["judge", "question", "status", "is_current"],
                condition=Q(is_current=True),
                name="current_judgments",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.question} of {self.item} by {self.judge}"


class TrialItem(models.Model):
    """An item that judges are tried on. A trial on 30 items takes the study's first 30 of these."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return str(self.item)


class Call(models.Model):
    """One request to a model: written before it is sent, and kept so as not to pay for it again."""

    judge = models.ForeignKey(
        Judge,
        models.CASCADE,
        null=True,
        related_name="calls",
        help_text="None for a command's own.",
    )
    key = models.CharField(  # noqa: DJ001 (any number of rows may have none)
        max_length=64, null=True, unique=True, help_text="None once it may be asked again."
    )
    runner = models.CharField(max_length=32, blank=True, help_text="Set while it is in flight.")
    runner_until = models.DateTimeField(default=timezone.now, help_text="After this it is lost.")
    model = models.CharField(max_length=300)
    billed_ratio = models.FloatField(default=0, help_text="Input tokens billed, over our estimate.")
    reply_json = models.TextField(blank=True)
    cost = models.FloatField(default=0, help_text="Until the reply comes, the most it may cost.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["runner"], condition=~Q(runner=""), name="calls_in_flight")]

    def __str__(self) -> str:
        return f"call {self.pk} to {self.model}"


class Pace(models.Model):
    """When a provider with a rate limit may next be called, by any worker."""

    provider = models.CharField(max_length=200, primary_key=True)
    next_call_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.provider
