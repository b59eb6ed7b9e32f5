"""The people who rate, their consent, and what they were paid."""

import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from venire.annotation.models.hidden import VisibleManager
from venire.annotation.models.studies import Pool, Study, new_secret


def new_pseudonym() -> str:
    # Starts with a letter, so that no spreadsheet reads it as a number.
    return "r" + "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(11))


class Annotator(models.Model):
    class Source(models.TextChoices):
        BROWSER = "browser"
        IMPORTED = "imported"
        SIMULATED = "simulated"

    class Outcome(models.TextChoices):
        COMPLETE = "complete"
        STOPPED = "stopped"
        FULL = "full"
        SCREENED_OUT = "screened_out"
        NO_CONSENT = "no_consent"

    class Withdrawal(models.TextChoices):
        KEEP_PAY = "keep_pay"
        GIVE_UP_PAY = "give_up_pay"

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="annotators", db_index=False)
    pseudonym = models.CharField(max_length=200, default=new_pseudonym)
    secret = models.CharField(max_length=64, unique=True, default=new_secret, editable=False)
    source = models.CharField(max_length=10, choices=Source, default=Source.BROWSER)
    created_at = models.DateTimeField(default=timezone.now)

    # Onboarding. Answers are null until their page has been passed.
    consent_version = models.CharField(max_length=64, blank=True)
    screening = models.JSONField(null=True, blank=True)
    questionnaire = models.JSONField(null=True, blank=True)
    has_read_instructions = models.BooleanField(default=False)

    screens_given = models.PositiveIntegerField(default=0)
    items_given = models.PositiveIntegerField(default=0)
    checks_given = models.PositiveIntegerField(default=0)
    screens_answered = models.PositiveIntegerField(default=0, help_text="Practice aside.")
    window_start = models.BigIntegerField(
        default=0, help_text="The position of the first open item that they had not seen."
    )
    rated_count = models.PositiveIntegerField(default=0)
    skipped_count = models.PositiveIntegerField(default=0, help_text="Practice aside.")
    active_at = models.DateTimeField(
        null=True, blank=True, help_text="Their last request. Null while they wait through a pause."
    )
    rested_after = models.PositiveIntegerField(
        default=0, help_text="Screens before the last break."
    )

    # The rate when they joined. They get the higher of this and today's.
    promised_bonus = models.DecimalField(max_digits=8, decimal_places=4, default=0)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True, help_text="When they were told.")
    excluded_at = models.DateTimeField(null=True, blank=True)
    exclusion_reason = models.TextField(blank=True)
    withdrawal = models.CharField(
        max_length=20, choices=Withdrawal, blank=True, help_text="They are about to be erased."
    )

    objects = VisibleManager["Annotator"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pool", "pseudonym"], name="pseudonym"),
            models.CheckConstraint(
                condition=Q(excluded_at__isnull=True) | ~Q(exclusion_reason=""),
                name="exclusion_has_reason",
            ),
        ]
        indexes = [
            models.Index(fields=["withdrawal"], condition=~Q(withdrawal=""), name="withdrawals")
        ]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def has_done_share(self) -> bool:
        share = self.pool.spec.items_per_annotator
        return bool(share and self.rated_count >= share)


class PanelIdentity(models.Model):
    """Who an annotator is to their panel. Only the payment list joins this to the pseudonym."""

    annotator = models.OneToOneField(Annotator, models.CASCADE, related_name="identity")
    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    panel = models.TextField()
    panel_id = models.CharField(max_length=200)
    parameters = models.JSONField(default=dict)

    objects = VisibleManager["PanelIdentity"]()

    class Meta:
        verbose_name_plural = "panel identities"
        constraints = [
            models.UniqueConstraint(fields=["study", "panel", "panel_id"], name="one_pool_a_person")
        ]

    def __str__(self) -> str:
        return f"{self.panel} participant"


class Erasure(models.Model):
    """The digest of an erased person's id, pseudonym or secret. It says that and nothing else."""

    digest = models.CharField(max_length=64, primary_key=True)
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="erasures")

    def __str__(self) -> str:
        return self.digest


class ConsentText(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="consent_texts", db_index=False)
    version = models.CharField(max_length=64)
    text = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="consent_version")]

    def __str__(self) -> str:
        return f"consent version {self.version}"


class Consent(models.Model):
    annotator = models.ForeignKey(
        Annotator, models.CASCADE, related_name="consents", db_index=False
    )
    text = models.ForeignKey(ConsentText, models.CASCADE, related_name="consents")
    language = models.CharField(max_length=40)
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "text"], name="one_consent")]

    def __str__(self) -> str:
        return f"{self.text} by {self.annotator}"


class PaymentKind(models.TextChoices):
    APPROVE = "approve"
    BONUS = "bonus"


class Payment(models.Model):
    """One list that was handed to the panel, by a person or by Venire."""

    class State(models.TextChoices):
        LISTED = "listed", "Listed for the panel"
        SENDING = "sending", "Uncertain"
        ACCEPTED = "accepted", "On its way"
        PAID = "paid", "Paid by Venire"
        FOUND = "found", "Found at the panel"

    UNSETTLED = (State.SENDING, State.ACCEPTED)

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="payments")
    kind = models.CharField(max_length=10, choices=PaymentKind)
    state = models.CharField(max_length=10, choices=State, default=State.LISTED)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"payment {self.pk}"


class PaymentLine(models.Model):
    """One person's part of a payment. Without a payment, it is owed to someone who was erased."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="payment_lines")
    kind = models.CharField(max_length=10, choices=PaymentKind)
    payment = models.ForeignKey(Payment, models.SET_NULL, null=True, related_name="lines")
    annotator = models.ForeignKey(
        Annotator, models.SET_NULL, null=True, related_name="payment_lines"
    )
    panel_id = models.CharField(max_length=200, blank=True, help_text="Empty once it is erased.")
    amount = models.DecimalField(max_digits=14, decimal_places=2, default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["annotator"], condition=Q(kind="approve"), name="approved_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} line {self.pk}"
